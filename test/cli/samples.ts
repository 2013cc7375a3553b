import { type Line, plain } from "../../src/cli/render/text.ts";
import type { Plan, PlanStep } from "../../src/model/plan.ts";
import { NO_COUNTS } from "../../src/model/plan.ts";

export const UNKNOWN = { $unknown: true } as const;

export function step(address: string, action: PlanStep["action"], more: Partial<PlanStep> = {}): PlanStep {
  return { address, action, kind: "resource", dependencies: [], ...more };
}

export function planOf(steps: PlanStep[], more: Partial<Plan> = {}): Plan {
  const counts: any = { ...NO_COUNTS };
  for (const { action } of steps) {
    const name = { forget: "delete", resume: "update" }[action as string] ?? action;
    if (name in counts) counts[name]++;
  }
  return { steps, counts, outputs: [], pending: steps.some(({ action }) => action !== "same"), ...more };
}

export function recordOf(plan: Plan, more: object = {}): any {
  const summary = { ok: true, outcome: "done", counts: plan.counts, outputs: {} };
  const run = { command: "preview", stack: "dev", directory: "/project", startedAt: 0, endedAt: 1000 };
  return { ...run, plan, summary, diagnostics: [], events: [], ...more };
}

/** The events of one operation: a call from `start`, a wait from `called`, and the end. */
export function operation(address: string, operation: string, start: number, called: number, end: number): any[] {
  return [
    { type: "progress", address, operation, phase: "working", at: start },
    { type: "progress", address, operation, phase: "waiting", detail: "0/1 ready", at: called },
    { type: "done", address, operation, outcome: "ok", evidence: "verified", at: end },
  ];
}

export function text(lines: readonly Line[]): string {
  return lines.map(plain).join("\n");
}
