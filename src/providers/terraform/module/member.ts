import { positionOf } from "../../../hcl/syntax/source.ts";
import {
  EPHEMERAL,
  flagged,
  fromOrigin,
  hidden,
  type MaybeMarks,
  SECRET,
  union,
  visible,
  without,
} from "../../../hcl/values/marks.ts";
import { allMarks, mapMembers, marked, nullOf, object, typeOf, type Val } from "../../../hcl/values/value.ts";
import type { Declaration, Group, LookupDeclaration, ResourceDeclaration } from "../../../model/declaration.ts";
import type { InputSite } from "../../../model/diagnostic.ts";
import { type Derived, type Formula, type FormulaContext, GATE, type Provenance } from "../../../model/formula.ts";
import { child, relativeTo } from "../../../model/path.ts";
import { addressAt, type InstanceKey, type Step } from "../../../model/terraform-address.ts";
import { isKnown } from "../../../model/value.ts";
import { EPHEMERAL_TYPE } from "../ephemeral.ts";
import { asError } from "../plugin/diagnostics.ts";
import type { Field, Block as Schema } from "../schema/types.ts";
import { NO_ID } from "../stored.ts";
import type { Block } from "./block.ts";
import { entriesOf } from "./entries.ts";
import { hclMark } from "./hcl-mark.ts";
import type { Particulars } from "./instances.ts";
import { liftBlock, liftField, withMarksOf } from "./lift.ts";
import { formula, onlyOrder } from "./node.ts";
import { setUpOf } from "./provisioners.ts";
import { triggersOf } from "./triggers.ts";
import type { Viewpoint } from "./viewpoint.ts";

/** One instance of a `resource`, `data` or `ephemeral` block. */
export class Member {
  readonly key: InstanceKey;
  readonly declaration: ResourceDeclaration | LookupDeclaration;
  readonly #postconditions: Formula<void> | undefined;
  /** The latest values of its arguments. A resource keeps only the sensitive ones, to mark its attributes with. */
  readonly #given = new Map<string, Val>();

  constructor(
    private readonly block: Block,
    private readonly view: Viewpoint,
    key: InstanceKey,
    particulars: Particulars,
    groups: readonly Group[],
    into: Declaration[],
  ) {
    const { owner, config } = block;
    const { type, name, mode } = config;
    const step = { type: mode === "managed" ? type : `${mode}.${type}`, name, key };
    const address = addressAt(owner.prefix, step);
    const site: InputSite = (path) => positionOf(owner.root.namesSetBy(config).get(String(path?.[0])) ?? config);
    const provider = owner.providers.choose(owner.tree.module, config.provider, particulars.providerKeys?.[0]);
    const common = { address, site, type, provider };
    this.key = key;
    this.declaration =
      mode === "managed"
        ? owner.root.transformed(this.#resource(common, step, groups, particulars), into)
        : this.#lookup(common);
    // An ephemeral resource is opened only by what needs it.
    if (mode !== "ephemeral") into.push(this.declaration);
    if (config.postconditions.length === 0) return;
    this.#postconditions = formula(address, config, (context) => this.#checkAfterwards(context));
    if (mode !== "ephemeral") into.push(this.#postconditions);
  }

  awaitPostconditions(context: FormulaContext): Promise<void> | undefined {
    return this.#postconditions && context.need(this.#postconditions);
  }

  /** With a `field`, an object of that alone. */
  async read(
    schema: Schema,
    field: Field | undefined,
    context: FormulaContext,
  ): Promise<{ value: Val; provenance: Provenance }> {
    const { declaration } = this;
    const read = await context.read(declaration, field?.name);
    const { provenance, about } = read;
    const alone =
      declaration.kind === "resource" || !field
        ? read
        : { about, value: child(read.value, field.name), secretPaths: relativeTo(read.secretPaths, [field.name]) };
    const lifted = field ? object([[field.name, liftField(field, alone)]]) : liftBlock(schema, read);
    const deferred = declaration.kind === "lookup" && !isKnown(read.value);
    const value = mapMembers(lifted, (member, name) => {
      const given = this.#given.get(name as string);
      if (deferred) return asForeseen(schema.fields.get(name as string) as Field, given, member);
      if (name === "id" && member.data === NO_ID && declaration.kind === "resource") return nullOf(typeOf(member));
      return given && !schema.fields.get(name as string)?.writeOnly ? withMarksOf(given, member) : member;
    });
    const origins = declaration.kind === "resource" || deferred ? fromOrigin(provenance) : this.#originsOfArguments();
    return { value: marked(value, union(origins, flagged(read.ephemeral ? EPHEMERAL : 0))), provenance };
  }

  /** A lookup's answer comes from its arguments, and not from what it only waits for. */
  #originsOfArguments(): MaybeMarks {
    const all = [...this.#given.values()].reduce<MaybeMarks>(
      (marks, value) => union(marks, allMarks(value)),
      undefined,
    );
    return without(hidden(all), SECRET);
  }

  #resource(common: Common, step: Step, groups: readonly Group[], { importId }: Particulars): ResourceDeclaration {
    const { owner, config, compiled } = this.block;
    const options = owner.root.optionsOf(config, [...owner.placing.steps, step]);
    const about = hclMark(owner.root.isFolder, config.createBeforeDestroy);
    const gate = formula(common.address, config, async (context): Promise<Derived> => {
      const { value, secretPaths, from, after } = onlyOrder(await context.need(this.block.order));
      await this.#checkBeforehand(context);
      return { value, secretPaths, from, after, about };
    });
    const note = (name: string, value: Val): void =>
      void (visible(allMarks(value)) ? this.#given.set(name, value) : this.#given.delete(name));
    return {
      kind: "resource",
      groups,
      inputs: [[GATE, gate], ...entriesOf(common.address, config, compiled, this.view, note)],
      dependsOn: [],
      aliases: [],
      triggers: config.triggers.length > 0 ? triggersOf(common.address, config, this.view) : undefined,
      setUp: setUpOf(config, compiled, this.view),
      tearsDown: config.provisioners.some(({ when }) => when === "destroy"),
      importId,
      ...common,
      ...options,
    };
  }

  #lookup(common: Common): LookupDeclaration {
    const { owner, config, compiled } = this.block;
    const ephemeral = config.mode === "ephemeral";
    const gate = formula(common.address, config, async (context) => {
      const order = await context.need(this.block.order);
      await this.#checkBeforehand(context);
      // OpenTofu defers a read when a resource that it names directly will change. If the block has conditions, a
      // change in any indirect dependency defers it too.
      if (config.preconditions.length + config.postconditions.length > 0) return onlyOrder(order);
      const awaited = [...(await owner.before(context)).explicit];
      for (const reference of await this.block.references(context)) {
        if (reference.kind !== "resource" || reference.block.mode !== "managed") continue;
        awaited.push({ provenance: await owner.block(reference.block).changes(context) });
      }
      const indirect = config.dependsOn.filter((node) => this.view.referencesOf(node)[0]?.kind !== "resource");
      return onlyOrder([...awaited, ...(await owner.awaitAll(indirect, context))]);
    });
    return {
      ...common,
      kind: "lookup",
      type: ephemeral ? `${EPHEMERAL_TYPE}${config.type}` : config.type,
      args: entriesOf(common.address, config, compiled, this.view, (name, value) => this.#given.set(name, value), true),
      dependsOn: [gate],
      pure: owner.root.isPure(config),
      advisory: config.check !== undefined,
      pinned: !ephemeral,
      ephemeral,
    };
  }

  async #checkBeforehand(context: FormulaContext): Promise<void> {
    const { preconditions } = this.block.config;
    const error =
      preconditions.length > 0 &&
      asError((await this.view.broken(preconditions, "precondition-failed", context)).problems);
    if (error) throw error;
  }

  async #checkAfterwards(context: FormulaContext): Promise<void> {
    const { config, compiled } = this.block;
    const { value } = await this.read((await context.need(compiled)).schema, undefined, context);
    const { problems } = await this.view
      .withSelf({ id: config.id, value })
      .broken(config.postconditions, "postcondition-failed", context);
    const error = asError(problems);
    if (error) throw error;
  }
}

type Common = Pick<ResourceDeclaration, "address" | "site" | "type" | "provider">;

/** An attribute of a deferred read: the argument if one was given, unknown if the provider computes it, else null. */
function asForeseen(field: Field, given: Val | undefined, unknown: Val): Val {
  if (field.nested) return unknown;
  if (given && given.kind !== "null") return given;
  return field.computed ? unknown : nullOf(typeOf(unknown));
}
