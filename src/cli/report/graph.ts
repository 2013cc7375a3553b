import { type Address, parseAddress, prefixesOf } from "../../model/address.ts";
import type { PlanStep } from "../../model/plan.ts";
import type { Relations } from "../render/relations.ts";
import { isDestructive, isNotable } from "../render/step.ts";
import { plural } from "../render/text.ts";

/** Past these a drawing is slow to lay out and no help to look at. */
const MOST_NODES = 80;
const MOST_EDGES = 240;

export interface GraphNode {
  readonly id: string;
  readonly title: string;
  readonly subtitle: string;
  /** Of the steps that it stands for, the one that a reviewer most needs to see. None for a component. */
  readonly step: PlanStep | undefined;
}

export interface Graph {
  readonly nodes: readonly GraphNode[];
  /** From a dependency to its dependent. */
  readonly edges: readonly (readonly [string, string])[];
  /** How it was simplified, if it was. */
  readonly notes: readonly string[];
}

interface Level {
  readonly note?: string;
  /** Addresses with the same key share a box. */
  key(address: Address): string;
}

const typeKey = (address: Address): string => address.replace(/:[^:/]*$/, ":*");

/** From every resource in its own box down to a box for each type. */
const LEVELS: readonly Level[] = [
  { key: (address) => address },
  { key: typeKey, note: "Resources of one type in one component share a box." },
  { key: (address) => prefixesOf(address)[0] ?? typeKey(address), note: "Each component, or type, is one box." },
  { key: (address) => `${parseAddress(address).type}:*`, note: "Resources of one type share a box." },
];

/** The plan's dependencies, in the finest detail that stays legible. */
export function graphOf(relations: Relations): Graph {
  const steps = relations.steps;
  const components = new Set(
    steps.flatMap((step) => relations.uses(step.address)).filter((used) => !relations.step(used)),
  );
  const addresses = [...steps.map((step) => step.address), ...components];
  const level = LEVELS.find(
    ({ key }, index) => index === LEVELS.length - 1 || new Set(addresses.map(key)).size <= MOST_NODES,
  ) as Level;

  const boxes = new Map<string, Address[]>();
  for (const address of addresses) {
    const box = boxes.get(level.key(address));
    if (box) box.push(address);
    else boxes.set(level.key(address), [address]);
  }
  const all = [...boxes].map(([id, members]) => nodeOf(id, members, relations));
  const nodes =
    all.length > MOST_NODES ? all.sort((a, b) => weight(b.step) - weight(a.step)).slice(0, MOST_NODES) : all;

  const drawn = new Set(nodes.map((node) => node.id));
  const edges = new Map<string, [string, string]>();
  const connect = (used: Address, user: Address): void => {
    const [from, to] = [level.key(used), level.key(user)];
    if (from !== to && drawn.has(from) && drawn.has(to)) edges.set(`${from} ${to}`, [from, to]);
  };
  for (const { address } of steps) {
    for (const used of relations.uses(address)) connect(used, address);
    for (const group of relations.groupsOf(address)) connect(address, group);
  }
  const needed = withoutShortcuts([...edges.values()]);
  const notes = [
    level.note,
    all.length > nodes.length && `${all.length - nodes.length} boxes are left out.`,
    needed.length > MOST_EDGES && `${needed.length - MOST_EDGES} arrows are left out.`,
  ];
  return { nodes, edges: needed.slice(0, MOST_EDGES), notes: notes.filter((note) => typeof note === "string") };
}

function nodeOf(id: string, members: readonly Address[], relations: Relations): GraphNode {
  const steps = members.flatMap((address) => relations.step(address) ?? []);
  const step = steps.reduce<PlanStep | undefined>((a, b) => (weight(b) > weight(a) ? b : a), undefined);
  const [only] = members;
  if (members.length === 1 && only !== undefined) {
    const { prefix, type, name } = parseAddress(only);
    return { id, step, title: prefix + name, subtitle: type };
  }
  const changing = steps.filter(isNotable).length;
  return { id, step, title: id, subtitle: `${plural(members.length, "item")}, ${changing} changing` };
}

function weight(step: PlanStep | undefined): number {
  return step ? 1 + Number(isNotable(step)) + Number(isDestructive(step)) : 0;
}

/** Transitive reduction. Merged boxes can form cycles, so each edge is tested against the edges that remain. */
function withoutShortcuts(edges: readonly [string, string][]): [string, string][] {
  const next = new Map<string, Set<string>>();
  for (const [from, to] of edges) next.set(from, (next.get(from) ?? new Set<string>()).add(to));
  return edges.filter(([from, to]) => {
    next.get(from)?.delete(to);
    const reached = new Set([from]);
    for (const node of reached) {
      for (const other of next.get(node) ?? []) reached.add(other);
      if (reached.has(to)) return false;
    }
    next.get(from)?.add(to);
    return true;
  });
}
