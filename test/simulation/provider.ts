// The simulated cloud's types: one for each trait, and for each way that a create can be recovered.
import { CannotTellError, UnreachableError } from "../../src/model/errors.ts";
import { DEFINITIONS } from "../../src/program/native/checked-type.ts";
import { defineProvider } from "../../src/providers/kit/index.ts";
import { outputsOf, READ_LAG, ROOT } from "./cloud.ts";
import { asHosted } from "./hosted.ts";
import { FORCING, idOf, isReachedBySlot, KINDS } from "./kinds.ts";

/** The run that is alive, and its cloud. A simulation does one at a time. */
export const current: any = {};

export const realmOf = (config) => config.endpoint?.replace("at:", "") ?? ROOT;

const sim = defineProvider<any, any>({
  name: "sim",
  locatedBy: ["endpoint"],
  connect(config) {
    const { cloud, process } = current;
    cloud.witness.given(config);
    const realm = realmOf(config);
    return { cloud, realm, call: (effect, changes?) => cloud.request(process, realm, effect, changes) };
  },
  identity: ({ call, realm }) => call(() => realm),
});

const TRAITS = {
  Blind: { find: undefined },
  Named: { key: (inputs) => inputs.name },
  Frozen: { update: undefined },
  Inner: { containedBy: ["parent"] },
  Plumbing: { attachedTo: ["host"] },
  Token: { repeatable: true, find: undefined },
  Job: { runsOnce: true, update: undefined },
  Early: { find: undefined },
  Vault: { holdsData: true },
};

function definitionOf(kind) {
  const made = (object, inputs, token) =>
    object && { id: idOf(kind, inputs, object.ref, token), outputs: outputsOf(object) };
  const failAfter = (cloud) => {
    if (cloud.chance("errorsAfter", 0.3)) throw new Error("internal error");
  };
  const base = {
    type: `sim.${kind}`,
    replaceOn: FORCING,
    stable: ["ref", "endpoint"],
    readLag: `${isReachedBySlot(kind) ? 0 : READ_LAG}ms`,
    async create(inputs, context) {
      const { cloud, call, realm } = context.client;
      const object = made(await call(() => cloud.create(kind, realm, inputs, context), true), inputs, context.token);
      if (kind === "Early") await context.checkpoint(object);
      // A type that can neither find nor checkpoint promises that a plain error made nothing.
      if (kind !== "Blind") failAfter(cloud);
      return object;
    },
    observe: (known, { client: { call, cloud, realm }, purpose }) =>
      call(() => cloud.observe(cloud.locate(kind, realm, known), known, purpose)),
    import: (id, inputs, { client: { call, cloud, realm } }) =>
      call(() => {
        const object = cloud.visible(cloud.locate(kind, realm, { id, inputs }));
        if (!object) return undefined;
        cloud.witness.importing(object);
        return { id, inputs: cloud.observe(object).inputs, outputs: outputsOf(object) };
      }),
    async update(known, next, { client: { call, cloud, realm }, address }) {
      const outputs = await call(() => outputsOf(cloud.update(cloud.locate(kind, realm, known), next, address)), true);
      failAfter(cloud);
      return { outputs };
    },
    async delete(known, { client: { call, cloud, realm }, address }) {
      const sent = cloud.witness.sendingDelete(address, known, realm);
      await call(() => cloud.delete(cloud.locate(kind, realm, known), sent), true);
      failAfter(cloud);
    },
    find: (inputs, { client: { call, cloud }, token }) =>
      call(() => {
        if (cloud.faults.forbidden && cloud.forbidden.has(token)) throw new UnreachableError("HTTP 403");
        const object = cloud.madeUnder(token);
        if (cloud.chance("unclearSearches", 0.5)) throw new CannotTellError("It is not clear", object?.ref);
        return made(cloud.visible(object), inputs, token);
      }),
  };
  return { ...base, ...TRAITS[kind] };
}

export const TYPES = Object.fromEntries([...KINDS, "Hook"].map((kind) => [kind, sim.resource(definitionOf(kind))]));
export const { Provider, providerPackage } = sim;

// A definition can give neither `guardsScope` nor a veto, so they are added to what was made of it.
providerPackage[DEFINITIONS]("sim.Hook").traits.guardsScope = true;

const { connect } = providerPackage;
providerPackage.connect = async (config, context) => {
  const { cloud, process } = current;
  const provider = await connect(config, context);
  const vetoDelete = async ({ id }, others) => {
    const pinned = others.some(({ object, stays }) => stays && object.inputs.pins === id);
    const refuses = cloud.vetoes && (pinned || cloud.objects.get(id).sealed);
    return refuses ? { code: "vetoed", summary: `${id} is ${pinned ? "pinned" : "sealed"}` } : undefined;
  };
  const resourceType = async (type, rule) => {
    const own = Object.assign(await provider.resourceType(type, rule), type === "sim.Vault" && { vetoDelete });
    return cloud.hosted ? asHosted(own, type.slice("sim.".length), cloud, process, realmOf(config)) : own;
  };
  return { ...provider, resourceType };
};

export const lookUp = sim.lookup({
  type: "sim.object",
  read: ({ id }, { client }) =>
    client.call(() => {
      client.cloud.witness.lookedUp(id);
      return { id };
    }),
});
