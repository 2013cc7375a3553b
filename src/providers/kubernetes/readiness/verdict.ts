import type { Presence } from "../../../model/provider.ts";
import type { ApiObject, Condition } from "../connection/api.ts";

export type Verdict = Pick<Presence, "status" | "detail" | "evidence">;

export const READY: Verdict = { status: "ready" };

export function pending(detail: string): Verdict {
  return { status: "pending", detail };
}

export function failed(detail: string): Verdict {
  return { status: "failed", detail };
}

/** A custom resource's status can be anything, so its shape is not taken on trust. */
export function conditionOf(object: ApiObject<unknown, unknown>, type: string): Condition | undefined {
  const conditions = object.status?.conditions;
  return Array.isArray(conditions) ? conditions.find((condition) => condition?.type === type) : undefined;
}

export function holds(object: ApiObject<unknown, unknown>, type: string): Condition | undefined {
  const condition = conditionOf(object, type);
  return condition?.status === "True" ? condition : undefined;
}

export function explain({ type, status, reason, message }: Condition): string {
  return [reason, message].filter(Boolean).join(": ") || `${type} is ${status}`;
}

/** Whether a status, or one condition, describes an earlier version of the object. */
export function isStale(object: ApiObject<unknown, unknown>, report: { observedGeneration?: unknown } | undefined) {
  const observed = report?.observedGeneration;
  return typeof observed === "number" && observed < (object.metadata.generation ?? 0);
}

export const STALE: Verdict = pending("its controller has not seen this version yet");

export function byCondition(object: ApiObject<unknown, unknown>, type: string, wanted = "True"): Verdict {
  const condition = conditionOf(object, type);
  if (!condition) return pending(`no ${type} condition yet`);
  if (isStale(object, condition)) return STALE;
  return String(condition.status).toLowerCase() === wanted.toLowerCase() ? READY : pending(explain(condition));
}
