import { formatDuration } from "../../model/duration.ts";
import type { Done, Operation, Progress } from "../../model/events.ts";
import { type Line, paragraph, type Tone, toned } from "../render/text.ts";

const VERBS: Readonly<Record<Operation, { readonly doing: string; readonly did: string; readonly tone: Tone }>> = {
  create: { doing: "creating", did: "created", tone: "create" },
  update: { doing: "updating", did: "updated", tone: "update" },
  resume: { doing: "resuming", did: "ready", tone: "create" },
  delete: { doing: "deleting", did: "deleted", tone: "destroy" },
  read: { doing: "reading", did: "read", tone: "quiet" },
  run: { doing: "running", did: "ran", tone: "waiting" },
};

/** What an operation is doing, in the cloud's own words where there are any. */
export function statusOf({ operation, phase, detail }: Progress): string {
  const goal = operation === "delete" ? "waiting until gone" : "waiting until ready";
  const status = { working: VERBS[operation].doing, waiting: goal, parked: "will try again" }[phase];
  return detail ? `${status}: ${oneLine(detail)}` : status;
}

export function progressLine(progress: Progress, elapsed?: number): Line {
  const time = elapsed === undefined ? "" : ` (${formatDuration(elapsed)} so far)`;
  return [`  ${progress.address}  `, toned("quiet", statusOf(progress) + time)];
}

export function resultOf({ operation, outcome }: Done): { readonly text: string; readonly tone: Tone } {
  const { did, tone } = VERBS[operation];
  switch (outcome) {
    case "ok":
      return { text: did, tone };
    case "unneeded":
      return operation === "delete"
        ? { text: "forgotten", tone: "update" }
        : { text: `needed no ${operation}`, tone: "quiet" };
    case "failed":
      return { text: `FAILED to ${operation}`, tone: "alarm" };
    case "held":
      return { text: `${operation} held`, tone: "update" };
    case "interrupted":
      return { text: `${operation} interrupted`, tone: "update" };
  }
}

/** A lookup that answers while the plan is being made is routine. */
export function isWorthALine(done: Done, planned: boolean): boolean {
  return planned || done.operation !== "read" || done.outcome !== "ok";
}

export function doneLine(done: Done, elapsed: number | undefined): Line {
  const { text, tone } = resultOf(done);
  const facts = [elapsed === undefined ? "" : formatDuration(elapsed), done.evidence].filter(Boolean).join(", ");
  return [
    `  ${done.address}  `,
    toned(tone, text),
    toned("quiet", facts && ` (${facts})`),
    done.detail && done.detail !== done.outcome ? `: ${oneLine(done.detail)}` : "",
  ];
}

export function logLines(address: string, message: string): Line[] {
  return paragraph(message).map((line) => [toned("quiet", `  ${address} | `), ...line]);
}

function oneLine(text: string): string {
  return text.trim().replace(/\s+/g, " ");
}
