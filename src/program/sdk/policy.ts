import type { Address } from "../../model/address.ts";
import type { Site } from "../../model/diagnostic.ts";
import type { PolicyAction } from "../../model/policy.ts";
import type { UntypedObject } from "../native/definition.ts";
import { captureSite } from "../runtime/frame.ts";
import { OptionReader } from "./options.ts";

/** One resource, and what the run is about to do with it. */
export interface PolicySubject {
  /** As in addresses: `aws_s3_bucket`, `k8s.Deployment`. */
  readonly type: string;
  readonly address: Address;
  readonly action: PolicyAction;
  /** For a delete, as they were. Reading one that a preview does not know puts the check off until it is known. */
  readonly inputs: UntypedObject;
  /** The attributes of the object as it is now. Undefined for a create. */
  readonly before?: UntypedObject;
}

// biome-ignore lint/suspicious/noConfusingVoidType: a function with no return on some path has this type.
type Verdict = string | undefined | void;

export interface Policy {
  readonly name: string;
  /** Default: `"error"`, which refuses. */
  readonly level?: "error" | "warning";
  /** Returns a reason to refuse, or nothing. */
  check(resource: PolicySubject): Verdict | Promise<Verdict>;
}

/**
 * A rule for every resource of a stack. Export it from a file that `policies` in settle.yaml names.
 *
 * @example
 * export default definePolicy({
 *   name: "keep-databases",
 *   check({ type, action }) {
 *     if (type === "aws_db_instance" && (action === "delete" || action === "replace")) return "it holds orders";
 *   },
 * });
 */
export function definePolicy<P extends Policy>(policy: P): P {
  checkPolicy(policy, captureSite(definePolicy));
  return policy;
}

export function checkPolicy(given: unknown, site: Site): Policy {
  const fields = new OptionReader(given, ["name", "level", "check"], "A policy", site);
  const [name, level, check] = [fields.text("name"), fields.text("level") ?? "error", fields.raw("check")];
  if (name === undefined) throw fields.invalid("name", "text", name);
  if (level !== "error" && level !== "warning") throw fields.invalid("level", '"error" or "warning"', level);
  if (typeof check !== "function") throw fields.invalid("check", "a function", check);
  return given as Policy;
}
