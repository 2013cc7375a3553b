// Turns a scenario's nodes into a program that can hold: each has an address, and refers only to earlier ones.
import { isDocument, isReachedBySlot, isSetting, isUpsert, slotOf, spell } from "./kinds.ts";

const NAME_PREFIX = { Named: "name", Unique: "unique", Grant: "statement", Doc: "doc", Paper: "doc" };
const REFERENCES = ["uses", "pins", "reads", "readsFixed", "dependsOn"];
/** Hooks are numbered apart from the nodes of the scenario. */
const FIRST_HOOK = 100;
/** One list of nodes serves several runs. */
const layouts = new WeakMap();

export function edited(nodes, edits) {
  const apply = (all, { who, change }) =>
    all.map((node, index) => (who === "all" || index === who % all.length ? { ...node, ...change } : node));
  return edits.reduce(apply, nodes);
}

/** The nodes that are declared, in order, with every reference that cannot hold removed. */
export function layOut(nodes) {
  if (!layouts.has(nodes)) layouts.set(nodes, layOutAfresh(nodes));
  return layouts.get(nodes);
}

function layOutAfresh(nodes) {
  const ordered = nodes
    .map((node, who) => ({ ...node, who }))
    .filter((node) => !node.absent)
    .sort((a, b) => a.rank - b.rank || a.who - b.who);
  const laid = [];
  for (const [index, node] of ordered.entries()) {
    const awaitsItself = ordered.slice(index).some((other) => other.component === node.awaits);
    const entry = withOwnSlot({ ...linked(node, laid), awaits: awaitsItself ? undefined : node.awaits }, laid);
    if (isDocument(entry.kind)) entry.name = spell(entry.name, node.spelling);
    if (entry.scope?.chart) laid.push(addressed(hookFor(entry)));
    laid.push(addressed(entry));
  }
  return laid;
}

function linked(node, laid) {
  const { kind } = node;
  // Nothing can refer to what may not be declared.
  const earlier = laid.filter((other) => !other.scope?.conditional && other.kind !== "Hook");
  const pick = (who, fits = (_other) => true) => {
    if (who === undefined) return undefined;
    const among = earlier.filter(fits);
    return among.find((other) => other.who === who) ?? among[who % among.length];
  };
  const canHold = (other) => other.kind !== "Job" && !isReachedBySlot(other.kind);
  const on = pick(node.scope?.on);
  const entry = {
    ...node,
    ...Object.fromEntries(REFERENCES.map((field) => [field, pick(node[field])])),
    name: NAME_PREFIX[kind] && `${NAME_PREFIX[kind]}${node.name}`,
    nameFrom: kind === "Named" ? pick(node.nameFrom) : undefined,
    lookupAfter: node.via === "ordered lookup" ? pick(node.lookupAfter) : undefined,
    parent: kind === "Inner" ? pick(node.within, canHold) : undefined,
    host: kind === "Plumbing" ? pick(node.within) : isSetting(kind) ? pick(node.within, canHold) : undefined,
    realm: pick(node.realm, (other) => other.kind === "Cluster" && !other.scope),
    scope: on && { ...node.scope, on, name: scopeName(node) },
    // As in HCL, it names a resource itself, and not what a scope gives.
    triggeredBy: isUpsert(kind) ? undefined : pick(node.triggeredBy, (other) => !other.scope),
    backedBy: pick(node.backedBy, (other) => !other.scope),
    rule: isReachedBySlot(kind) ? undefined : node.rule,
  };
  // A provider's own scope holds no user code, so nothing in it has an alias or an import.
  if (entry.scope?.chart) Object.assign(entry, { aliased: undefined, imported: undefined });
  // A create that overwrites can change anything but its slot.
  if (isUpsert(kind)) Object.assign(entry, { zone: 0, pins: undefined, readsFixed: undefined, ignoreSize: undefined });
  if (![entry.uses, entry.pins, entry.parent, entry.host].some(Boolean)) entry.lookupAfter = undefined;
  return entry;
}

/** A keyed scope stands for a module with `count = 1`. */
function scopeName({ who, scope }) {
  return scope.chart ? `chart${who}` : scope.keyed ? `keyed${who}.0` : `scope${who}`;
}

/** Two declarations may share an object only if they say the same of it. Any other gets a name of its own. */
function withOwnSlot(entry, laid) {
  const slot = (node) => slotOf(node.kind, { ...node, host: node.host?.who });
  const first = slot(entry) && laid.find((other) => slot(other) === slot(entry));
  if (!first) return entry;
  if (!isUpsert(entry.kind)) return { ...entry, name: `own${entry.who}` };
  const { size, uses, reads, secret, via, lookupAfter } = first;
  return { ...entry, size, uses, reads, secret, via, lookupAfter };
}

/** It changes whenever its chart's other member does. */
function hookFor({ who, size, zone, label, component, scope }) {
  const revision = size + 3 * zone + 6 * label;
  return { who: FIRST_HOOK + who, kind: "Hook", label: 0, size: revision, zone: 0, component, scope };
}

function addressed(node) {
  const prefix = `${node.component === undefined ? "" : `box${node.component}/`}${node.scope ? `${node.scope.name}/` : ""}`;
  return { ...node, address: `${prefix}sim.${node.kind}:n${node.who}-${node.label}` };
}

/** A conditional scope declares its resource only while what it is on has an odd revision number. */
export const conditionHolds = (revision) => Number(revision.split("#")[1]) % 2 === 1;

/** The nodes whose values reach an input that forces replacement, or its provider. */
export const forcingSourcesOf = (node) =>
  [node.pins, node.parent, node.host, node.readsFixed, node.nameFrom, node.realm].filter(Boolean);

/** Every node that has to be ready before this one can be. */
export function needsOf(node, laid) {
  const direct = [
    ...forcingSourcesOf(node),
    node.uses,
    node.reads,
    node.dependsOn,
    node.lookupAfter,
    node.triggeredBy,
  ].filter(Boolean);
  const inSameScope = (other) => other.scope && direct.some((each) => each.scope === other.scope);
  const inAwaitedBox = (other) => node.awaits !== undefined && other.component === node.awaits;
  return [
    ...direct,
    ...laid.filter((other) => inSameScope(other) || inAwaitedBox(other)),
    ...(node.scope ? [node.scope.on] : []),
  ];
}
