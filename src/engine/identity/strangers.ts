import { SettleError } from "../../model/diagnostic.ts";
import type { FirstLook, ResourceType, TypePlan } from "../../model/provider.ts";
import { shellWord } from "../../model/shell-word.ts";
import type { ResourceRecord, Uid } from "../../model/state.ts";
import { equal, type Value } from "../../model/value.ts";
import type { Resolved } from "../evaluate/resolve.ts";
import { locality } from "../observe/locality.ts";
import type { Observer } from "../observe/observer.ts";
import type { CreateOrder } from "../plan/create-order.ts";
import type { Planned } from "../plan/planner.ts";
import type { Schedule } from "../plan/schedule.ts";
import { ask } from "../runtime/attempt.ts";
import type { Run } from "../runtime/context.ts";
import { identify, nameOf, spelledAlike } from "./identity.ts";

type Existing = NonNullable<FirstLook["existing"]>;

/**
 * Refuses a create whose name belongs to an object that this stack did not make. Many APIs would answer it by handing
 * that object over, and a later delete would then take it from its owner.
 */
export class Strangers {
  /** By type, every record that this run has known. One that it has deleted may still be read for a while. */
  readonly #known = new Map<string, Map<Uid, ResourceRecord>>();

  constructor(
    private readonly run: Run,
    private readonly creates: CreateOrder,
    observer: Observer,
  ) {
    const note = (record: ResourceRecord): void => {
      this.#known.set(record.type, (this.#known.get(record.type) ?? new Map()).set(record.uid, record));
    };
    // Whatever has the name of a record that was observed gone has come since, and is somebody else's.
    for (const record of run.ledger.resources.values()) {
      const observed = observer.observations.started.get(record.uid)?.value;
      // An open create has an id only as it was observed.
      if (!observed?.gone) note(observed?.record ?? record);
    }
    run.ledger.watch(note);
  }

  /** Reports the creates of a plan that would be refused, as far as that is certain before anything has changed. */
  async review({ planned, holds }: Schedule): Promise<void> {
    const { run } = this;
    if (run.options.refresh === false) return;
    const check = async ({ resolved, plan, prior }: Planned): Promise<void> => {
      const { declaration, view, inputs, key } = resolved;
      const type = await view.connection?.provider.resourceType(declaration.type, declaration.rule);
      if (!type?.look || !plan) return;
      const name = key ?? type.deriveKey?.(inputs.value);
      const keepsName = prior && this.#hasName(prior.record, name, type, view);
      if (!keepsName && !this.creates.mayBeInTheWay(resolved)) await this.look(resolved, type, plan);
    };
    const certain = [...planned.values()].filter(
      ({ action, resolved: { declaration, trace } }) =>
        (action === "create" || action === "replace") && trace.changing.size === 0 && !holds.has(declaration),
    );
    await Promise.all(
      certain.map((each) => check(each).catch((error) => run.fail(run.blame(each.resolved.declaration, error)))),
    );
  }

  /** Resolves to what the type wants journalled with the intent. There is no `token` at plan. */
  async look(resolved: Resolved, type: ResourceType, plan: TypePlan, token?: Uid): Promise<Value | undefined> {
    if (!type.look) return undefined;
    const { address } = resolved.declaration;
    const seen = await ask(this.run, address, async (context) => type.look?.(plan, Object.assign(context, { token })));
    const existing = seen?.existing;
    if (
      existing &&
      !this.creates.mayBeInTheWay(resolved) &&
      !(await this.#mayBeOurs(resolved, type, existing, token !== undefined))
    ) {
      throw nameTaken(resolved, existing, this.run.secrets);
    }
    return seen?.noted;
  }

  /** A plan gives the benefit of the doubt to an id that a record has. Just `beforeCall`, their inputs are compared. */
  async #mayBeOurs(
    { declaration, view, inputs, key }: Resolved,
    type: ResourceType,
    { object }: Existing,
    beforeCall: boolean,
  ): Promise<boolean> {
    const { providers } = this.run.ledger;
    const name = key ?? type.deriveKey?.(inputs.value);
    for (const record of this.#known.get(declaration.type)?.values() ?? []) {
      const provider = providers.get(record.provider);
      if (provider?.package !== declaration.provider.package.name) continue;
      // A create that is still open has no id yet.
      if (this.#hasName(record, name, type, view)) return true;
      const request = { prior: object, inputs: record.object.inputs, ignoreChanges: [] };
      const forcingInputsDiffer = async (): Promise<boolean | undefined> => {
        if (!beforeCall || equal(object.outputs, record.object.outputs)) return undefined;
        const planning = ask(this.run, `${declaration.address} (aside)`, (context) =>
          type.plan(request, { ...context, warn() {} }),
        );
        return planning.then(
          ({ action }) => action === "replace",
          () => undefined,
        );
      };
      // In another place, the same name with another id is another object.
      const found = { ...record, object, key: spelledAlike(nameOf({ object }), nameOf(record)) ? key : undefined };
      if ((await identify(found, record, forcingInputsDiffer)) !== "different") return true;
    }
    return false;
  }

  #hasName(record: ResourceRecord, name: string | undefined, type: ResourceType, view: Resolved["view"]): boolean {
    const provider = this.run.ledger.providers.get(record.provider);
    return name !== undefined && name === keyOf(record, type) && !!provider && locality(provider, view) === "here";
  }
}

function keyOf({ key, object }: ResourceRecord, type: ResourceType): string | undefined {
  return key ?? type.deriveKey?.(object.inputs);
}

function nameTaken({ declaration }: Resolved, existing: Existing, secrets: Run["secrets"]): SettleError {
  const { address, type } = declaration;
  // Masked first, since quoting could split a secret.
  const importId = secrets.mask(existing.importId);
  return new SettleError({
    code: "name-taken",
    summary: `The ${type} ${existing.object.id === "-" ? importId : existing.object.id} exists already, and this stack did not make it`,
    detail: "A create would fail, or take it over unasked. It has not been changed.",
    next: {
      text: "Give yours another name. To manage the one that is there, import it:",
      commands: [`settle import ${shellWord(address)} ${shellWord(importId)}`],
    },
  });
}
