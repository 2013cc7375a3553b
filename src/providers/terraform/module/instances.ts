import type { Repeatable, Repetition } from "../../../hcl/config/module.ts";
import { errorAt, fail } from "../../../hcl/fault.ts";
import { MAX_INSTANCES } from "../../../hcl/limits.ts";
import { positionOf } from "../../../hcl/syntax/source.ts";
import { convert } from "../../../hcl/values/convert.ts";
import { EPHEMERAL, fromOrigin, has, SECRET, SENSITIVE } from "../../../hcl/values/marks.ts";
import { isMapping } from "../../../hcl/values/type.ts";
import {
  DYNAMIC,
  describe,
  isMappingVal,
  isWhollyKnown,
  marked,
  NULL,
  object,
  string,
  tuple,
  typeOf,
  type Val,
} from "../../../hcl/values/value.ts";
import type { Declaration, Group, ScopeDeclaration } from "../../../model/declaration.ts";
import type { Derived, Formula, FormulaContext, Provenance } from "../../../model/formula.ts";
import { blockAddressAt, blockStem, type InstanceKey } from "../../../model/terraform-address.ts";
import { isKnown, UNKNOWN, type Value } from "../../../model/value.ts";
import type { ModuleInstance } from "./instance.ts";
import { sourcesOf } from "./lower.ts";
import { type Edge, formula, type Node, type Order } from "./node.ts";
import { type Turn, Viewpoint } from "./viewpoint.ts";

/** What must be known of an instance before it can be declared, beside its key. */
export type Particulars = { readonly providerKeys?: readonly (string | null)[]; readonly importId?: string };

export interface Maker<Member> {
  /** Left out where nothing has to be worked out. An unknown in the result defers the block. */
  particulars?(view: Viewpoint, key: InstanceKey, context: FormulaContext): Promise<Value>;
  /** Told of all the keys, before any instance is made. */
  checkKeys?(keys: readonly InstanceKey[], context: FormulaContext): Promise<void>;
  make(
    view: Viewpoint,
    key: InstanceKey,
    particulars: Particulars,
    groups: readonly Group[],
    into: Declaration[],
  ): Member;
}

const ONCE: Node = { value: NULL, order: [] };

/** The instances of a resource block or a module call. Unless there is simply one, a keyed scope declares them. */
export class Instances<Member> {
  readonly scope: ScopeDeclaration | undefined;
  readonly #collection: Formula<Node> | undefined;
  #keys: readonly InstanceKey[] = [];
  #members: readonly Member[] = [];
  #byKey: ReadonlyMap<string, Member> | undefined;

  constructor(
    private readonly owner: ModuleInstance,
    private readonly block: Repeatable,
    private readonly maker: Maker<Member>,
    into: Declaration[],
  ) {
    const { repetition } = block;
    const groups = owner.groupsAround(block.id, into);
    if (!repetition && !maker.particulars) {
      this.#members = [maker.make(owner.view, undefined, {}, groups, into)];
      return;
    }
    const address = blockAddressAt(owner.prefix, block.id);
    const check = (value: Val): Val => checkedCollection(repetition as Repetition, value);
    this.#collection =
      repetition &&
      formula(address, repetition.expr, (context) => owner.view.evaluate(repetition.expr, context, check));
    const scope: ScopeDeclaration = {
      kind: "scope",
      address,
      stem: blockStem(address),
      site: () => positionOf(block),
      groups,
      builtIn: true,
      aliases: [],
      input: formula(address, block, (context) => this.#describe(context)),
      expand: async (input) => {
        const declarations: Declaration[] = [];
        const inside = [...groups, scope];
        const described = input as readonly (readonly [string | number | null, Particulars])[];
        owner.root.count(described.length, block);
        this.#keys = described.map(([key]) => key ?? undefined);
        this.#byKey = undefined;
        this.#members = described.map(([, particulars], index) => {
          const key = this.#keys[index];
          return maker.make(this.#viewOf(key), key, particulars, inside, declarations);
        });
        return { declarations, result: { kind: "literal", value: true } };
      },
    };
    this.scope = scope;
    into.push(scope);
  }

  /** What `count` or `for_each` comes after. */
  async order(context: FormulaContext): Promise<Order> {
    return this.#collection ? (await context.need(this.#collection)).order : [];
  }

  /** The instances. While their keys are not known there are none, and `deferred` says what the keys wait for. */
  async open(context: FormulaContext): Promise<{ members: readonly Member[]; deferred?: Provenance }> {
    const opened = this.scope && (await context.read(this.scope));
    if (opened && !isKnown(opened.value)) return { members: [], deferred: opened.provenance };
    return { members: this.#members };
  }

  /** The instance with this key, where `1` and `"1"` are alike. Undefined too while the keys are not known. */
  async find(key: string | number, context: FormulaContext): Promise<Member | undefined> {
    const { members, deferred } = await this.open(context);
    if (deferred) return undefined;
    this.#byKey ??= new Map(members.map((member, index) => [String(this.#keys[index]), member]));
    return this.#byKey.get(String(key));
  }

  /** The value of the block, from that of each instance that `open` gave. */
  gather(values: readonly Val[], deferred: Provenance | undefined): Val {
    if (deferred) return marked(DYNAMIC, fromOrigin(deferred));
    const kind = this.block.repetition?.kind;
    if (kind === "count") return tuple(values);
    if (kind === "for_each") return object(values.map((value, index) => [this.#keys[index] as string, value]));
    return values[0] ?? NULL;
  }

  edge(provenance: Provenance): Edge {
    return { provenance, block: { owner: this.owner, id: this.block.id } };
  }

  #viewOf(key: InstanceKey): Viewpoint {
    const each: Turn["each"] = async (context) =>
      elementOf((await context.need(this.#collection as Formula<Node>)).value, key as string);
    return new Viewpoint(this.owner, { block: this.block, key, each });
  }

  /** The scope's input is the keys alone, so the rest of `each.value` may stay unknown. */
  async #describe(context: FormulaContext): Promise<Derived> {
    const { block, maker } = this;
    const { value, order } = this.#collection ? await context.need(this.#collection) : ONCE;
    const keys = block.repetition ? keysOf(block.repetition, value) : [undefined];
    if (!keys)
      return {
        value: UNKNOWN,
        secretPaths: [],
        from: [...sourcesOf(value), ...order.map(({ provenance }) => provenance)],
      };
    if (has(value.marks, SECRET) && keys.some((key) => typeof key === "string" && context.holdsSecret(key))) {
      throw errorAt(block.repetition?.expr, "invalid-expression", SECRET_KEYS, SECRET_KEYS_ADVICE);
    }
    await maker.checkKeys?.(keys, context);
    const described: Value[] = [];
    for (const key of keys)
      described.push([key ?? null, (await maker.particulars?.(this.#viewOf(key), key, context)) ?? {}]);
    return { value: described, secretPaths: [], from: [] };
  }
}

const SECRET_KEYS = "The keys of for_each are sensitive, and would be shown in addresses";
const SECRET_KEYS_ADVICE = "Key it by something else, or use nonsensitive() if the keys are harmless.";

export function checkedCollection({ kind }: Pick<Repetition, "kind">, given: Val): Val {
  if (given.kind === "null") fail(`${kind} cannot be null`);
  if (has(given.marks, EPHEMERAL)) fail(`${kind} cannot be made from an ephemeral value`);
  if (kind === "enabled") return convert(given, "bool");
  if (kind === "count") {
    const count = convert(given, "number");
    if (count.kind === "unknown") return count;
    if (!Number.isInteger(count.data) || (count.data as number) < 0) fail("count is a whole number, from 0 up");
    return (count.data as number) > MAX_INSTANCES ? tooMany() : count;
  }
  if (has(given.marks, SENSITIVE)) fail(SECRET_KEYS, SECRET_KEYS_ADVICE);
  const type = typeOf(given);
  const isKeySet =
    type[0] === "set" &&
    (type[1] === "string" || type[1] === "dynamic" || (given.kind === "set" && given.data.length === 0));
  if (type !== "dynamic" && !isMapping(type) && !isKeySet) {
    fail(
      `for_each takes a map or a set of strings, and this is ${describe(given)}`,
      type[0] === "set" ? undefined : "Convert a list with toset().",
    );
  }
  if (given.kind === "set" && given.data.some((item) => item.kind === "null")) fail("A key of for_each cannot be null");
  const size = given.kind === "set" ? given.data.length : isMappingVal(given) ? given.data.size : 0;
  return size > MAX_INSTANCES ? tooMany() : given;
}

function tooMany(): never {
  return fail(`A block has more instances than the limit of ${MAX_INSTANCES}`);
}

/** Undefined while they are not known. */
export function keysOf({ kind }: Pick<Repetition, "kind">, value: Val): InstanceKey[] | undefined {
  if (isMappingVal(value)) return [...value.data.keys()];
  if (!isWhollyKnown(value)) return undefined;
  if (kind === "enabled") return value.data ? [undefined] : [];
  return value.kind === "set"
    ? value.data.map(({ data }) => data as string)
    : Array.from({ length: value.data as number }, (_, index) => index);
}

export function elementOf(collection: Val, key: string): Val {
  return marked(isMappingVal(collection) ? (collection.data.get(key) ?? DYNAMIC) : string(key), collection.marks);
}
