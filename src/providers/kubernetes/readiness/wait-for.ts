import { messageOf, SettleError } from "../../../model/diagnostic.ts";
import { parsePath, valueAt } from "../../../model/path.ts";
import { type ApiObject, asAttributes } from "../connection/api.ts";
import { byCondition, pending, READY, type Verdict } from "./verdict.ts";

export type WaitFor<T> =
  string | false | ((object: T) => boolean | { status: "ready" | "pending" | "failed"; detail?: string });

export type ReadinessRule = (object: ApiObject) => Verdict;

/** The forms of `kubectl wait --for`, with a plain path in place of JSONPath. */
export function parseWaitFor(waitFor: WaitFor<never> | undefined): ReadinessRule | false | undefined {
  if (waitFor === undefined) return undefined;
  if (waitFor === false || waitFor === "false") return false;
  if (typeof waitFor === "function") return (object) => ask(waitFor, object);
  const [, type, status] = /^condition=([^=]+)(?:=(.+))?$/.exec(String(waitFor)) ?? [];
  if (type) return (object) => byCondition(object, type, status);

  const [, field = "", wanted] = /^((?:status|spec|data|metadata)\b[^={}?*]*)(?:=(.*))?$/.exec(String(waitFor)) ?? [];
  const path = field && parsePath(field);
  if (!path) {
    throw new SettleError({
      code: "invalid-option",
      summary: `Cannot wait for ${JSON.stringify(waitFor)}`,
      next: { text: 'Write "condition=Ready", "status.phase=Running", "status.address", false, or a function.' },
    });
  }
  return (object) => {
    const value = valueAt(asAttributes(object), path) ?? "";
    // The value is never shown: it may be a Secret's.
    if (wanted === undefined) return value === "" || value === false ? pending(`${field} is not set yet`) : READY;
    return String(value) === wanted ? READY : pending(`${field} is not ${wanted} yet`);
  };
}

function ask(waitFor: Extract<WaitFor<never>, (object: never) => unknown>, object: ApiObject): Verdict {
  let answer: ReturnType<typeof waitFor>;
  try {
    answer = waitFor(structuredClone(object) as never);
  } catch (error) {
    throw new SettleError({ code: "rule-failed", summary: "The waitFor function threw", detail: messageOf(error) });
  }
  if (typeof answer !== "object" || answer === null)
    return answer ? READY : pending("its waitFor function is not satisfied");
  if (["ready", "pending", "failed"].includes(answer.status)) return { status: answer.status, detail: answer.detail };
  throw new SettleError({
    code: "rule-failed",
    summary: "A waitFor function must return a boolean or { status, detail }, and cannot be async",
  });
}
