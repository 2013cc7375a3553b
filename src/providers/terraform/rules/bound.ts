import { SettleError } from "../../../model/diagnostic.ts";
import type {
  CallContext,
  LiveObject,
  Observation,
  ObserveContext,
  Presence,
  ResourceType,
} from "../../../model/provider.ts";
import { type Attributes, isKnown } from "../../../model/value.ts";
import { type PlannedChange, type Rule, type RuleContext, traitsOf } from "./rule.ts";

/** A rule on one provider instance. Its answers are checked, since it may be a user's untyped code. */
export class BoundRule {
  constructor(
    private readonly rule: Rule,
    private readonly contextFor: (context: CallContext) => RuleContext,
    /** The rule from its provider's tables, which `rule` extends. */
    private readonly tabled: Rule = {},
  ) {}

  /** Whether this part comes from outside the tables. Such a rule is trusted alone; a table's signal is only partial. */
  hasLastWord(part: "ready" | "gone" | "refuse"): boolean {
    return this.rule[part] !== undefined && this.rule[part] !== this.tabled[part];
  }

  get checksReady(): boolean {
    return this.rule.ready !== undefined;
  }

  get repeatable(): boolean {
    return this.rule.repeatable ?? false;
  }

  get holdsData(): boolean {
    return this.rule.holdsData ?? false;
  }

  get checksGone(): boolean {
    return this.rule.gone !== undefined;
  }

  get finds(): boolean {
    return this.rule.find !== undefined;
  }

  /** Whether the user has set aside all that Settle would do for this type by itself. */
  get standsAlone(): boolean {
    return this.rule.extends === false;
  }

  get runsOnce(): boolean {
    return this.rule.runsOnce ?? false;
  }

  get readLag(): number {
    return traitsOf(this.rule).readLag ?? 0;
  }

  /** Undefined when the rule has checked nothing. */
  async ready({ outputs, inputs }: LiveObject, context: ObserveContext): Promise<Presence | undefined> {
    if (!this.rule.ready) return undefined;
    const { elapsed, purpose, isAwaited = () => false } = context;
    const wait = { elapsed, inputs, isAwaited, afterChange: purpose === "ready" };
    const reply = await this.rule.ready(outputs, { ...this.contextFor(context), ...wait });
    requireStatus(reply, "ready");
    if (reply.status === "ready" && reply.verified === false) return undefined;
    return { status: reply.status, detail: reply.detail, usable: reply.usable, ...verified(reply) };
  }

  async gone({ outputs, inputs }: LiveObject, context: ObserveContext): Promise<Observation | undefined> {
    if (!this.rule.gone) return undefined;
    const { elapsed, purpose } = context;
    const afterDelete = purpose === "gone";
    const reply = await this.rule.gone(outputs, { ...this.contextFor(context), elapsed, inputs, afterDelete });
    requireStatus(reply, "gone");
    const { status, detail } = reply;
    if (status === "gone" && reply.verified === false) return undefined;
    return status === "gone" ? { status, ...verified(reply) } : { status, detail, evidence: "verified" };
  }

  async find(inputs: Attributes, context: CallContext & { readonly token?: string }): Promise<string | undefined> {
    const id = await this.rule.find?.(inputs, { ...this.contextFor(context), inputs, token: context.token });
    if (id === undefined || id === null || typeof id === "string") return id || undefined;
    throw new SettleError({ code: "invalid-rule", summary: "The rule's find must return an import id, or nothing" });
  }

  retryCreate(message: string): boolean {
    return this.rule.retryCreate?.(message) ?? false;
  }

  inUse(message: string): boolean {
    return this.rule.inUse?.(message) ?? false;
  }

  readError(message: string): "gone" | "retry" | undefined {
    return this.rule.readError?.(message);
  }

  /** Undefined when the rule has no such check, so that the engine gathers no neighbours for it. */
  get vetoDelete(): ResourceType["vetoDelete"] {
    if (!this.rule.refuseDelete) return undefined;
    return async ({ outputs }, neighbours, context) => {
      const others = neighbours.map(({ type, object, stays }) => ({ type, outputs: object.outputs, stays }));
      const detail = await this.rule.refuseDelete?.(outputs, others, this.contextFor(context));
      return detail ? { code: "refused-by-rule", summary: "A rule refuses this delete", detail } : undefined;
    };
  }

  async check(change: PlannedChange, context: CallContext): Promise<void> {
    if (!this.rule.refuse) return;
    const after = Object.fromEntries(Object.entries(change.after).filter(([, value]) => isKnown(value)));
    const reason = await this.rule.refuse({ ...change, after }, this.contextFor(context));
    if (reason)
      throw new SettleError({
        code: "refused-by-rule",
        summary: `A rule refuses this ${change.action}`,
        detail: reason,
      });
  }
}

/** A result with a caveat counts as "read back", and not as "verified". */
function verified({ caveat }: { readonly caveat?: string }): Pick<Presence, "evidence" | "caveat"> {
  return caveat ? { evidence: "read back", caveat } : { evidence: "verified" };
}

function requireStatus(reply: { status?: string } | undefined, done: "ready" | "gone"): void {
  const statuses = done === "ready" ? [done, "pending", "failed"] : [done, "pending"];
  if (statuses.includes(reply?.status ?? "")) return;
  throw new SettleError({
    code: "invalid-rule",
    summary: `The rule's ${done} check gave no status`,
    detail: `It must return { status, detail }, where status is one of: ${statuses.join(", ")}.`,
  });
}
