import type { Address } from "./address.ts";
import type { Attributes } from "./value.ts";

/** `forget`: the record goes, and the object stays. */
export type PolicyAction = "create" | "update" | "replace" | "delete" | "forget" | "same";

export interface PolicyQuestion {
  readonly type: string;
  readonly address: Address;
  readonly action: PolicyAction;
  readonly inputs: Attributes;
  readonly before: Attributes | undefined;
}

/** A policy as the gate asks it. */
export interface LoadedPolicy {
  readonly name: string;
  readonly level: "error" | "warning";
  /** The file or package that it came from. */
  readonly source?: string;
  /** Resolves to its reason to refuse, if it has one. */
  check(question: PolicyQuestion): Promise<string | undefined>;
}
