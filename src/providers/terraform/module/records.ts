import type { Move, Removal, Repeatable } from "../../../hcl/config/module.ts";
import { unsupported } from "../../../hcl/config/settings.ts";
import { modulesIn, type Tree } from "../../../hcl/config/tree.ts";
import { invalid } from "../../../hcl/fault.ts";
import type { Address } from "../../../model/address.ts";
import type { RecordRules } from "../../../model/declaration.ts";
import type { CallContext, LiveObject } from "../../../model/provider.ts";
import { addressOfSteps, formatSteps, MODULE, type Step, stepsOf } from "../../../model/terraform-address.ts";
import { sourceNamed } from "./plugins.ts";
import { tearDown } from "./provisioners.ts";
import type { Root } from "./root.ts";

/** A `moved` or `removed` block, with the path to its module. It applies in every instance of that module. */
type Stated<T> = T & { readonly tree: Tree; readonly base: readonly Step[] };

const sameBlock = (a: Pick<Step, "type" | "name">, b: Step | undefined): boolean =>
  a.type === b?.type && a.name === b.name;
const isUnder = (steps: readonly Step[], start: readonly Step[]): boolean =>
  start.every((step, index) => sameBlock(step, steps[index]));

/** The block at each step, as far as the configuration has one, and the module that holds the last of them. */
export function follow(
  root: Tree,
  steps: readonly Pick<Step, "type" | "name">[],
): { blocks: Repeatable[]; tree: Tree } {
  const blocks: Repeatable[] = [];
  let tree = root;
  for (const [index, { type, name }] of steps.entries()) {
    const block = type === MODULE ? tree.module.calls.get(name) : tree.module.resources.get(`${type}.${name}`);
    if (!block) break;
    blocks.push(block);
    if (type === MODULE && index < steps.length - 1) tree = tree.children.get(name) as Tree;
  }
  return { blocks, tree };
}

const isKeyed = ({ repetition }: Repeatable): boolean => repetition !== undefined && repetition.kind !== "enabled";

/** What `moved` and `removed` blocks, and destroy-time provisioners, say of the records under one root module. */
export class ModuleRecords implements RecordRules {
  readonly kind = "records";
  /** The most particular first: a resource leaves a module before the module itself moves. */
  readonly #moves: Stated<Move>[] = [];
  readonly #removals: Stated<Removal>[] = [];

  constructor(
    private readonly root: Root,
    private readonly prefix: string,
    private readonly formerPrefixes: readonly string[],
  ) {
    const depth = root.tree.key.split(".").filter(Boolean).length;
    for (const tree of modulesIn(root.tree)) {
      const base = tree.key
        .split(".")
        .filter(Boolean)
        .slice(depth)
        .map((name) => ({ type: MODULE, name }));
      for (const move of tree.module.moves) this.#moves.push({ ...checked(move, tree), tree, base });
      for (const removal of tree.module.removals) {
        if (follow(tree, removal.from).blocks.length === removal.from.length) {
          throw invalid(removal, `${formatSteps(removal.from)} is said to be removed, and is still declared`);
        }
        this.#removals.push({ ...removal, tree, base });
      }
    }
    const depthOf = ({ base, from }: Stated<Move>): number =>
      2 * (base.length + from.length) + Number(from.at(-1)?.key !== undefined);
    this.#moves.sort((a, b) => depthOf(b) - depthOf(a));
  }

  moveOf(address: Address, isStored: (address: Address) => boolean): Address | undefined {
    const start = [this.prefix, ...this.formerPrefixes].find((prefix) => address.startsWith(prefix));
    let steps = start === undefined ? undefined : stepsOf(address.slice(start.length));
    if (!steps) return undefined;
    const seen = new Set<Address>();
    for (;;) {
      const now = addressOfSteps(this.prefix, steps);
      if (now !== address && isStored(now)) return now;
      const [next, move] = this.#next(steps) as [Step[]?, Move?];
      if (!next) return now === address ? undefined : now;
      if (seen.has(now)) throw invalid(move, `The moved blocks take ${formatSteps(steps)} round in a circle`);
      seen.add(now);
      steps = next;
    }
  }

  forgets(address: Address): boolean {
    return this.#removalOf(this.#stepsOf(address))?.destroy === false;
  }

  async tearDown(address: Address, object: LiveObject, context: CallContext): Promise<void> {
    const steps = this.#stepsOf(address);
    const last = steps.at(-1);
    if (!last) return;
    const { blocks, tree } = follow(this.root.tree, steps);
    const block = blocks.length === steps.length ? tree.module.resources.get(`${last.type}.${last.name}`) : undefined;
    const removal = this.#removalOf(steps);
    const provisioners = (block ?? removal)?.provisioners ?? [];
    await tearDown(
      provisioners,
      { root: this.root, tree: block ? tree : (removal?.tree ?? tree), key: last.key },
      object,
      context,
    );
  }

  #stepsOf(address: Address): Step[] {
    return (address.startsWith(this.prefix) && stepsOf(address.slice(this.prefix.length))) || [];
  }

  #removalOf(steps: readonly Step[]): Stated<Removal> | undefined {
    const all = this.#removals.filter(({ base, from }) => isUnder(steps, [...base, ...from]));
    return all.find(({ destroy }) => !destroy) ?? all[0];
  }

  #next(steps: readonly Step[]): [Step[]?, Move?] {
    for (const move of this.#moves) {
      const moved = applied(move, steps);
      if (moved) return [moved, move];
    }
    // Adding `count` keeps the one object as instance 0, and removing it keeps instance 0.
    for (const [index, block] of follow(this.root.tree, steps).blocks.entries()) {
      const step = steps[index] as Step;
      const key =
        block.repetition?.kind === "count" ? (step.key ?? 0) : step.key === 0 && !isKeyed(block) ? undefined : step.key;
      const names = (end: readonly Step[], base: readonly Step[]): boolean =>
        base.length + end.length === index + 1 && isUnder(steps, [...base, ...end]);
      if (key !== step.key && !this.#moves.some(({ base, from, to }) => names(from, base) || names(to, base)))
        return [steps.with(index, { ...step, key })];
    }
    return [];
  }
}

function applied(move: Stated<Move>, steps: readonly Step[]): Step[] | undefined {
  const { base, from, to, tree } = move;
  if (!isUnder(steps, [...base, ...from])) return undefined;
  const [source, target] = [from.at(-1) as Step, to.at(-1) as Step];
  const ofAll = source.key === undefined && target.key === undefined;
  const matched = steps.slice(base.length, base.length + from.length);
  if (!matched.every(({ key }, index) => key === from[index]?.key || (ofAll && index === from.length - 1)))
    return undefined;
  const providerOf = ({ type }: Step): string => sourceNamed(tree.module, type.replace(/_.*/, "")).address;
  if (source.type !== target.type && providerOf(source) !== providerOf(target)) {
    const advice = "Forget the old one with a removed block, and import or create the new one.";
    throw unsupported(move, `a move between providers, from ${source.type} to ${target.type}`, advice);
  }
  const last = ofAll ? { ...target, key: matched.at(-1)?.key } : target;
  return [...steps.slice(0, base.length), ...to.slice(0, -1), last, ...steps.slice(base.length + from.length)];
}

function checked(move: Move, tree: Tree): Move {
  const { from, to } = move;
  const { blocks } = follow(tree, from);
  const ofAll = from.at(-1)?.key === undefined && to.at(-1)?.key === undefined;
  const stays = (block: Repeatable, index: number): boolean =>
    (ofAll && index === from.length - 1) || (!block.repetition && from[index]?.key === undefined);
  if (blocks.length < from.length || !blocks.every(stays)) return move;
  throw invalid(
    move,
    `${formatSteps(from)} is said to have moved, and is still declared`,
    "Rename or remove that block.",
  );
}
