// The simulated cloud's types: one for each trait, and for each way that a create can be recovered.
import { defineProvider } from "../../src/providers/kit/index.ts";
import { outputsOf, READ_LAG, ROOT } from "./cloud.ts";
import { KINDS } from "./scenario.ts";

/** The run that is alive, and its cloud. A simulation does one at a time. */
export const current: any = {};

const sim = defineProvider<any, any>({
  name: "sim",
  locatedBy: ["endpoint"],
  connect(config) {
    const { cloud, process } = current;
    cloud.witness.given(config);
    const realm = config.endpoint?.replace("at:", "") ?? ROOT;
    return { cloud, realm, call: (effect, changes?) => cloud.request(process, realm, effect, changes) };
  },
  identity: ({ call, realm }) => call(() => realm),
});

const made = (object) => object && { id: object.id, outputs: outputsOf(object) };

const TRAITS = {
  Blind: { find: undefined },
  Named: { key: (inputs) => inputs.name },
  Frozen: { update: undefined },
  Inner: { containedBy: ["parent"] },
  Plumbing: { attachedTo: ["host"] },
  Token: { repeatable: true, find: undefined },
  Job: { runsOnce: true, update: undefined },
  Early: { find: undefined },
};

function definitionOf(kind) {
  const base = {
    type: `sim.${kind}`,
    replaceOn: ["zone", "name", "pins", "fixed", "parent", "host"],
    stable: ["endpoint"],
    readLag: `${READ_LAG}ms`,
    async create(inputs, context) {
      const { cloud, call, realm } = context.client;
      const object = await call(() => cloud.create(kind, realm, inputs, context), true);
      if (kind === "Early") await context.checkpoint(made(object));
      // A type that can neither find nor checkpoint promises that a plain error made nothing.
      if (kind !== "Blind" && cloud.chance("errorsAfter", 0.3)) throw new Error("internal error");
      return made(object);
    },
    observe: ({ id }, { client }) => client.call(() => client.cloud.observe(id)),
    async update({ id }, next, { client, address }) {
      const object = await client.call(() => client.cloud.update(id, next, address), true);
      if (client.cloud.chance("errorsAfter", 0.3)) throw new Error("internal error");
      return { outputs: outputsOf(object) };
    },
    async delete({ id }, { client, address }) {
      await client.call(() => client.cloud.delete(id, address), true);
      if (client.cloud.chance("errorsAfter", 0.3)) throw new Error("internal error");
    },
    find: (_inputs, { client: { call, cloud }, token }) =>
      call(() => made(cloud.read(cloud.live().find((object) => object.token === token)?.id))),
  };
  return { ...base, ...TRAITS[kind] };
}

export const TYPES = Object.fromEntries(KINDS.map((kind) => [kind, sim.resource(definitionOf(kind))]));
export const { Provider, providerPackage } = sim;

export const lookUp = sim.lookup({
  type: "sim.object",
  read: ({ id }, { client }) =>
    client.call(() => {
      client.cloud.witness.lookedUp(id);
      return { id };
    }),
});
