import type { Address } from "../../model/address.ts";
import { messageOf, type Problem, SettleError } from "../../model/diagnostic.ts";
import type { LoadedPolicy, PolicyAction, PolicyQuestion } from "../../model/policy.ts";
import { attributesOf } from "../../model/provider.ts";
import type { ResourceRecord } from "../../model/state.ts";
import { type Attributes, UNKNOWN } from "../../model/value.ts";
import type { Resolved } from "../evaluate/resolve.ts";
import { Trap } from "../evaluate/trap.ts";
import type { Decision } from "../plan/decide.ts";
import type { Subject } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";

/** Puts steps to the project's policies. A refusal is thrown, and so is the failure of a policy that could refuse. */
export class Policies {
  /** By resource: the policies that read a value of it which the plan does not know. */
  readonly postponed = new Map<Address, Set<string>>();
  readonly #all: readonly LoadedPolicy[];

  constructor(private readonly run: Run) {
    this.#all = run.request.policies ?? [];
  }

  get any(): boolean {
    return this.#all.length > 0;
  }

  /** `replaced` is its old object, where that has been deleted already. */
  async checkResource({ declaration, inputs }: Resolved, decision: Decision, replaced?: ResourceRecord): Promise<void> {
    const { type, address, traits } = declaration;
    const old = decision.prior?.record ?? replaced;
    const action = replaced ? "replace" : decision.action === "resume" ? "same" : decision.action;
    // As its type has normalised them, so that "true" for true, or one block for a list, cannot slip past a policy.
    const given = decision.plan?.inputs ?? inputs.value;
    const question = { type, address, action, inputs: given, before: old && attributesOf(old.object) };
    const parts = (traits.partsOf?.(given) ?? []).map((part) => ({ ...question, ...part, before: undefined }));
    await this.#ask(declaration, [question, ...parts], !decision.plan);
  }

  /** For the old half of a replacement, the inputs to judge are the new half's, which `checkResource` is given. */
  async checkRemoval(record: ResourceRecord, action: PolicyAction): Promise<void> {
    const owner = this.run.claims.ownerOf(record.uid);
    const { type, address } = owner ?? record;
    const inputs = action === "replace" ? (UNKNOWN as unknown as Attributes) : record.object.inputs;
    await this.#ask(owner ?? record, [{ type, address, action, inputs, before: attributesOf(record.object) }]);
  }

  /** Inputs are `raw` while their type cannot be asked, and a policy that trips over them is asked again later. */
  async #ask(subject: Subject, questions: readonly PolicyQuestion[], raw = false): Promise<void> {
    const { run } = this;
    const refusals: Problem[] = [];
    for (const policy of this.#all) {
      for (const { inputs, before, ...rest } of questions) {
        const trap = new Trap();
        const answer = await policy
          .check({ ...rest, inputs: trap.set(inputs), before: before && trap.set(before) })
          .then(
            (reason) => ({ reason, error: undefined }),
            (error: unknown) => ({ reason: undefined, error: { error } }),
          );
        if (trap.sprung || (raw && answer.error)) {
          if (inputs !== (UNKNOWN as unknown)) this.#postpone(rest.address, policy);
          continue;
        }
        const problem = answer.error ? failed(policy, answer.error.error) : refused(policy, answer.reason);
        if (problem && policy.level === "error") refusals.push(problem);
        else if (problem)
          for (const each of run.blame(subject, new SettleError(problem)).diagnostics) run.reporter.warn(each);
      }
    }
    const [first, ...more] = refusals;
    if (first) throw run.blame(subject, new SettleError(first, ...more));
  }

  #postpone(address: Address, { name }: LoadedPolicy): void {
    this.postponed.set(address, (this.postponed.get(address) ?? new Set()).add(name));
  }
}

function refused({ name, level, source }: LoadedPolicy, reason: string | undefined): Problem | undefined {
  if (reason === undefined) return undefined;
  return {
    code: "policy-violation",
    summary: `The policy "${name}" ${level === "error" ? "refuses it" : "warns"}: ${reason}`,
    detail: source && `The policy is in ${source}.`,
  };
}

function failed({ name, level, source }: LoadedPolicy, error: unknown): Problem {
  const [cause] = error instanceof SettleError ? error.diagnostics : [];
  const where = cause?.position?.line ? `${cause.position.file}:${cause.position.line}` : source;
  return {
    code: "policy-failed",
    summary: `The policy "${name}" could not judge it${level === "error" ? ", so it is refused" : ""}`,
    detail: cause?.summary ?? messageOf(error),
    next: where === undefined ? undefined : { text: `Mend the policy, in ${where}.` },
  };
}
