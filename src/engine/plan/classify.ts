import type { Address } from "../../model/address.ts";
import type { Change } from "../../model/diff.ts";
import type { Presence, TypePlan } from "../../model/provider.ts";
import type { RecordStatus } from "../../model/state.ts";
import { isKnown } from "../../model/value.ts";

/** Why a replacement is not certain. */
export interface Doubt {
  /** The changing resources whose values will decide it. */
  readonly sources: ReadonlySet<Address>;
}

/** A reason to replace an object that does not lie in its own inputs. */
export interface ReplaceReason {
  readonly text: string;
  readonly doubt?: Doubt;
}

/** What to do about an object that exists. */
export type Classification =
  | { readonly action: "same" | "update" }
  | { readonly action: "resume"; readonly reason: string }
  | { readonly action: "replace"; readonly reason?: string; readonly doubt?: Doubt };

export interface Findings {
  readonly status: RecordStatus;
  readonly presence: Presence | undefined;
  /** What its type would do. Undefined if that was not asked, since the object is not where its provider points. */
  readonly proposed: TypePlan["action"] | undefined;
  readonly changes: readonly Change[];
  readonly reasons: readonly ReplaceReason[];
  readonly inputsKnown: boolean;
  /** The changing resources behind the unknown values that force a replacement. */
  readonly forcingSources: Iterable<Address>;
}

export function classify(findings: Findings): Classification {
  const { status, presence, proposed, changes, reasons, inputsKnown, forcingSources } = findings;
  const forcing = changes.filter((change) => change.forcesReplacement);
  if (proposed && proposed !== "replace" && forcing.length === 0 && reasons.length === 0) {
    if (proposed === "update") return { action: "update" };
    if (status === "ready" || presence?.status === "ready") return { action: "same" };
    return { action: "resume", reason: presence?.detail ?? "never seen ready" };
  }

  const reason = reasons[0]?.text;
  const certain =
    reasons.some(({ doubt }) => !doubt) ||
    forcing.some(({ after }) => isKnown(after)) ||
    (proposed === "replace" && forcing.length === 0) ||
    (inputsKnown && reasons.length === 0);
  if (certain) return { action: "replace", reason };
  const sources = new Set([...forcingSources, ...reasons.flatMap(({ doubt }) => [...(doubt?.sources ?? [])])]);
  return { action: "replace", reason, doubt: { sources } };
}
