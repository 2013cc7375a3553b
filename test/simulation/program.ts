// Turns laid-out nodes into a program that uses the real SDK.
import { all, Component, effect, expand, interpolate, secret } from "../../src/index.ts";
import { BuiltInScope, expressionOf } from "../../src/providers/kit/index.ts";
import { keyedScope, moveRecords, replaceOnChangeOf, setUp, throughFormulas } from "./formulas.ts";
import { isReachedBySlot, isUpsert } from "./kinds.ts";
import { conditionHolds } from "./layout.ts";
import { lookUp, Provider, TYPES } from "./provider.ts";

export const CANARY = "canary-4d1f";

class Box extends Component {
  constructor(name) {
    super("sim.Box", name);
  }
}

/** Waiting out the default timeouts would only burn time. */
const SHORT_TIMEOUTS = { create: "20s", update: "20s", delete: "30s" };
const STRICT_TIMEOUTS = { delete: "3m" };

export function programOf(laid, { formerAddresses, importIds, witness, cloud }) {
  const impatient = cloud.faults.neverReady || cloud.live().some((object) => object.stuck);
  const timeoutsOf = (node) =>
    node.timeouts || impatient ? SHORT_TIMEOUTS : cloud.strict ? STRICT_TIMEOUTS : undefined;

  return () => {
    const boxes = [new Box("box0"), new Box("box1")];
    const handles = new Map();
    const providers = new Map();
    const callback = (source, transform) => {
      let calls = 0;
      return (value) => {
        witness.called(source, value, ++calls);
        return transform(value);
      };
    };
    const revisionOf = (other) => handles.get(other.who).revision;
    const fromRevision = (other, transform) => revisionOf(other).apply(callback(other, transform));

    const referenceTo = (other, { via, lookupAfter }) => {
      if (!other) return null;
      const id = handles.get(other.who)[isReachedBySlot(other.kind) ? "ref" : "id"];
      if (!via) return id;
      if (via === "formula") return throughFormulas(id);
      if (via === "apply") return id.apply(callback(other, (value) => value));
      if (via === "promise") return Promise.resolve(all({ id })).then(() => id);
      if (via === "nested lookup") return id.apply(callback(other, (value) => lookUp({ id: value }).id));
      return lookUp({ id }, { dependsOn: lookupAfter ? [handles.get(lookupAfter.who)] : [] }).id;
    };

    // What is not set is null, because a read reports only the inputs that were sent.
    const inputsOf = (node) => ({
      who: isUpsert(node.kind) ? null : node.who,
      size: node.size,
      zone: node.zone,
      name: node.nameFrom ? fromRevision(node.nameFrom, () => node.name) : (node.name ?? null),
      uses: referenceTo(node.uses, node),
      pins: referenceTo(node.pins, node),
      parent: referenceTo(node.parent, node),
      host: referenceTo(node.host, node),
      note: node.reads ? interpolate`saw ${revisionOf(node.reads)}` : null,
      fixed: node.readsFixed ? fromRevision(node.readsFixed, (revision) => revision.split("#")[0]) : null,
      password: node.secret ? secret(CANARY) : null,
    });

    const declare = (node, parent?) => {
      witness.declared(node);
      const comesAfter = node.comesAfter && node.dependsOn && !node.dependsOn.scope;
      const backer = comesAfter ? node.dependsOn : node.backedBy;
      const options = {
        provider: node.realm && providers.get(node.realm.who),
        dependsOn: [node.dependsOn && !comesAfter && handles.get(node.dependsOn.who), boxes[node.awaits]].filter(
          Boolean,
        ),
        aliases: node.aliased && !node.moved ? formerAddresses(node) : [],
        createBeforeDelete: node.createBeforeDelete,
        protect: node.protect,
        retainOnDelete: node.retainOnDelete,
        ignoreChanges: node.ignoreSize ? ["size"] : [],
        replaceOnChanges: node.replaceOnSize ? ["size"] : [],
        replaceWith: node.triggeredBy && node.lasting ? [handles.get(node.triggeredBy.who)] : undefined,
        rule: node.rule && cloud.rule,
        import: importIds.get(node.who),
        timeouts: timeoutsOf(node),
      };
      const given = node.transformed ? { transforms: [() => ({ options })] } : options;
      const resource = new TYPES[node.kind](`n${node.who}-${node.label}`, inputsOf(node), { parent, ...given });
      const declaration: any = expressionOf(resource);
      if (node.ifFound && options.import) declaration.traits = { ...declaration.traits, importsIfFound: true };
      if (backer) declaration.backing = { resources: () => [expressionOf(handles.get(backer.who))], comesAfter };
      if (node.triggeredBy && !node.lasting) replaceOnChangeOf(resource, handles.get(node.triggeredBy.who));
      if (node.setsUp) setUp(resource);
      if (node.effect) effect(`e${node.who}`, resource.ref, (ref) => witness.effect(ref));
      return resource;
    };

    const declareScope = (node, parent) => {
      const { name, on, conditional, chart, keyed } = node.scope;
      const members = callback(on, (revision) => {
        witness.opened(node.scope);
        if (conditional && !conditionHolds(revision)) return undefined;
        return laid.flatMap((each) => (each.scope === node.scope ? [declare(each)] : [])).at(-1);
      });
      if (keyed && !chart) return keyedScope(name, revisionOf(on), members, parent);
      if (!chart) return expand(name, revisionOf(on), members, { parent });
      const spec = { type: "sim.Chart", name, input: revisionOf(on), options: { parent } };
      return new BuiltInScope({ ...spec, expand: (revision) => ({ result: members(revision) }) }).result;
    };

    moveRecords(laid.filter((node) => node.aliased && node.moved).map((node) => [node.address, formerAddresses(node)]));
    const own = laid.filter((node) => node.kind !== "Hook");
    for (const node of own) {
      const handle = (node.scope ? declareScope : declare)(node, boxes[node.component]);
      handles.set(node.who, handle);
      if (laid.some((other) => other.realm === node)) {
        providers.set(node.who, new Provider(`in${node.who}`, { endpoint: handle.endpoint }));
      }
    }
    const exported = own.filter((node) => !node.scope?.conditional).slice(-2);
    return Object.fromEntries(exported.map((node) => [`echo${node.who}`, handles.get(node.who).echo]));
  };
}
