// Turns a scenario's nodes into a program that uses the real SDK, and says what world that program describes.
import { all, Component, effect, expand, interpolate, secret } from "../../src/index.ts";
import { lookUp, Provider, TYPES } from "./provider.ts";

export const CANARY = "canary-4d1f";

class Box extends Component {
  constructor(name) {
    super("sim.Box", name);
  }
}

/** The nodes that are declared, in order, with every reference that cannot hold removed. */
export function layOut(nodes) {
  const ordered = nodes
    .map((node, who) => ({ ...node, who }))
    .filter((node) => !node.absent)
    .sort((a, b) => a.rank - b.rank || a.who - b.who);
  const laid = [];
  const names = new Set();
  for (const [index, node] of ordered.entries()) {
    // Nothing can refer to what may not be declared.
    const earlier = laid.filter((other) => !other.scope?.conditional);
    const pick = (who, among = earlier) =>
      who === undefined ? undefined : (among.find((other) => other.who === who) ?? among[who % among.length]);
    const on = pick(node.scope?.on);
    const awaitsItself = ordered.slice(index).some((other) => other.component === node.awaits);
    const clusters = earlier.filter((other) => other.kind === "Cluster" && !other.scope);
    const name = names.has(node.name) ? `own${node.who}` : `name${node.name}`;
    if (node.kind === "Named") names.add(node.name);
    const entry = {
      ...node,
      name: node.kind === "Named" ? name : undefined,
      nameFrom: node.kind === "Named" ? pick(node.nameFrom) : undefined,
      ...Object.fromEntries(
        ["uses", "pins", "reads", "readsFixed", "dependsOn"].map((field) => [field, pick(node[field])]),
      ),
      parent:
        node.kind === "Inner"
          ? pick(
              node.within,
              earlier.filter((other) => other.kind !== "Job"),
            )
          : undefined,
      host: node.kind === "Plumbing" ? pick(node.within) : undefined,
      realm: pick(node.realm, clusters),
      scope: on && { on, conditional: node.scope.conditional },
      awaits: awaitsItself ? undefined : node.awaits,
    };
    const prefix = `${entry.component === undefined ? "" : `box${entry.component}/`}${on ? `scope${node.who}/` : ""}`;
    laid.push({ ...entry, address: `${prefix}sim.${node.kind}:n${node.who}-${node.label}` });
  }
  return laid;
}

/** A conditional scope declares its resource only while what it is on has an odd revision number. */
export const conditionHolds = (revision) => Number(revision.split("#")[1]) % 2 === 1;

export function programOf(laid, { formerAddresses, importIds, witness }) {
  return () => {
    const boxes = [new Box("box0"), new Box("box1")];
    const handles = new Map();
    const providers = new Map();
    const callback = (transform) => {
      let calls = 0;
      return (value) => {
        witness.called(value, ++calls);
        return transform(value);
      };
    };

    const declare = (node, parent) => {
      const idOf = (other) => {
        const id = other && handles.get(other.who).id;
        if (!id || !node.via) return id;
        if (node.via === "apply") return id.apply(callback((value) => value));
        if (node.via === "promise") return Promise.resolve(all({ id })).then(() => id);
        if (node.via === "lookup") return lookUp({ id }).id;
        return id.apply(callback((value) => lookUp({ id: value }).id));
      };
      const revisionOf = (other) => other && handles.get(other.who).revision;
      const inputs = {
        who: node.who,
        size: node.size,
        zone: node.zone,
        name: node.nameFrom ? revisionOf(node.nameFrom).apply(callback(() => node.name)) : node.name,
        uses: idOf(node.uses),
        pins: idOf(node.pins),
        parent: idOf(node.parent),
        host: idOf(node.host),
        note: node.reads && interpolate`saw ${revisionOf(node.reads)}`,
        fixed: revisionOf(node.readsFixed)?.apply(callback((revision) => revision.split("#")[0])),
        password: node.secret ? secret(CANARY) : undefined,
      };
      const resource = new TYPES[node.kind](`n${node.who}-${node.label}`, inputs, {
        parent,
        provider: node.realm && providers.get(node.realm.who),
        dependsOn: [node.dependsOn && handles.get(node.dependsOn.who), boxes[node.awaits]].filter(Boolean),
        aliases: node.aliased ? [...formerAddresses(node.who)].filter((address) => address !== node.address) : [],
        createBeforeDelete: node.createBeforeDelete,
        protect: node.protect,
        retainOnDelete: node.retainOnDelete,
        ignoreChanges: node.ignoreSize ? ["size"] : [],
        replaceOnChanges: node.replaceOnSize ? ["size"] : [],
        rule: node.rule && witness.cloud.rule,
        import: importIds.get(node.who),
        timeouts: node.timeouts || witness.impatient ? { create: "20s", update: "20s", delete: "30s" } : undefined,
      });
      if (node.effect) effect(`e${node.who}`, resource.id, (id) => witness.effect(id));
      return resource;
    };

    for (const node of laid) {
      const parent = boxes[node.component];
      const inScope = callback((revision) =>
        node.scope.conditional && !conditionHolds(revision) ? undefined : declare(node, undefined),
      );
      const handle = node.scope
        ? expand(`scope${node.who}`, handles.get(node.scope.on.who).revision, inScope, { parent })
        : declare(node, parent);
      handles.set(node.who, handle);
      if (laid.some((other) => other.realm?.who === node.who)) {
        providers.set(node.who, new Provider(`in${node.who}`, { endpoint: handle.endpoint }));
      }
    }
    const exported = laid.filter((node) => !node.scope?.conditional).slice(-2);
    return Object.fromEntries(exported.map((node) => [`echo${node.who}`, handles.get(node.who).echo]));
  };
}
