import type { Presence } from "../../../model/provider.ts";
import type { ApiObject, Condition } from "../connection/api.ts";

export interface Verdict extends Pick<Presence, "status" | "detail" | "evidence"> {
  /** Pending on a fault that its controller reports. It fails once that has lasted. */
  readonly isFault?: boolean;
}

export const READY: Verdict = { status: "ready" };

export function pending(detail: string): Verdict {
  return { status: "pending", detail };
}

export function failed(detail: string): Verdict {
  return { status: "failed", detail };
}

export function conditionOf(object: ApiObject<unknown, unknown>, type: string): Condition | undefined {
  return conditionsOf(object).find((condition) => condition.type === type);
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
  const observed = generationOf(report);
  return observed !== undefined && observed < (object.metadata.generation ?? 0);
}

/** Some controllers write it as text. */
function generationOf(report: { observedGeneration?: unknown } | undefined): number | undefined {
  const observed = String(report?.observedGeneration);
  return /^[1-9]\d*$/.test(observed) || report?.observedGeneration === 0 ? Number(observed) : undefined;
}

/** A custom resource's status can be anything, so its shape is not taken on trust. */
export function conditionsOf({ status }: ApiObject<unknown, unknown>): Condition[] {
  return Array.isArray(status?.conditions) ? status.conditions.filter((condition) => condition?.type) : [];
}

/** The part of a status that names the highest generation. It speaks for the conditions that name none. */
export function latestReport(object: ApiObject<unknown, unknown>): { observedGeneration?: unknown } | undefined {
  const dated = [object.status, ...conditionsOf(object)].filter((report) => generationOf(report) !== undefined);
  return dated.sort((a, b) => Number(generationOf(b)) - Number(generationOf(a)))[0];
}

export const STALE: Verdict = pending("its controller has not seen this version yet");

export function byCondition(object: ApiObject<unknown, unknown>, type: string, wanted = "True"): Verdict {
  const condition = conditionOf(object, type);
  if (!condition) return pending(`no ${type} condition yet`);
  if (isStale(object, condition) || (generationOf(condition) === undefined && isStale(object, latestReport(object)))) {
    return STALE;
  }
  return String(condition.status).toLowerCase() === wanted.toLowerCase() ? READY : pending(explain(condition));
}
