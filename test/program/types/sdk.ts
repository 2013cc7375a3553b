// Never run: `types.test.ts` has the compiler check it.
import {
  all,
  Component,
  config,
  defineLookup,
  defineResource,
  effect,
  expand,
  type Input,
  interpolate,
  type Output,
  secret,
  stackOutput,
} from "settle-iac";
import { z } from "zod";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
/** Compiles only if the output's value is exactly a `T`. */
declare function holds<T>(): <V>(
  output: { apply(transform: (value: V) => never): unknown },
  ...proof: Same<T, V> extends true ? [] : [never]
) => void;

interface PoolInputs {
  region: "eu" | "us";
  size?: number;
  disks?: { gb: number; tags?: Record<string, string> }[];
}

const Pool = defineResource({
  type: "demo.Pool",
  replaceOn: ["region", "disks[0].gb"],
  stable: ["endpoint"],
  async create(inputs: PoolInputs, ctx) {
    await ctx.checkpoint({ id: ctx.token });
    return { id: inputs.region, outputs: { endpoint: "e", nodes: [{ name: "n", ip: null as string | null }] } };
  },
  async observe({ id, inputs, outputs }) {
    if (id === "") return { status: "gone" };
    if (inputs.size) return { status: "pending", detail: "2/3 nodes ready", outputs, usable: ["id"] };
    return { status: "ready", outputs: { endpoint: outputs.endpoint }, inputs: { size: 1 } };
  },
  async update({ outputs }, next) {
    return { outputs: { endpoint: outputs.endpoint + next.region } };
  },
  async delete() {},
  async find(inputs) {
    return inputs.size ? { id: "1" } : undefined;
  },
  key: (inputs) => inputs.region,
});

const Loose = defineResource({
  type: "demo.Loose",
  replaceOn: ["anything"],
  async create(inputs) {
    return { id: inputs.name };
  },
  async update() {},
  delete() {},
});
new Loose("a", { name: "x", more: 1 }).whatever?.apply((value) => value.length);

defineResource({
  type: "demo.Wrong",
  // @ts-expect-error: not an input
  replaceOn: ["regoin"],
  create: (_: PoolInputs) => ({ id: "1", outputs: { a: 1 } }),
  // @ts-expect-error: not a status
  observe: () => ({ status: "ok" }),
  delete() {},
});

const getNodes = defineLookup({ type: "demo.nodes", read: async (args: { pool: string }) => ({ names: [args.pool] }) });

const pool = new Pool("a", { region: "eu" }, { protect: true, timeouts: { create: "90s" } });
new Pool(
  "b",
  { region: pool.region, size: Promise.resolve(1), disks: [{ gb: pool.size, tags: { of: pool.id } }] },
  { dependsOn: [pool, pool.id] },
);
new Pool("c", { region: "us", disks: pool.nodes.apply((nodes) => nodes.map(() => ({ gb: pool.nodes.length }))) });
// @ts-expect-error: a text where a number belongs
new Pool("d", { region: "eu", size: pool.id });
// @ts-expect-error: a missing input
new Pool("e", {});
// @ts-expect-error: an unknown input
new Pool("f", { region: "eu", sise: 1 });
// @ts-expect-error: an unknown option
new Pool("g", { region: "eu" }, { protected: true });
// @ts-expect-error: a resource is not a component
new Pool("h", { region: "eu" }, { parent: pool });
// @ts-expect-error: an unknown attribute
pool.endpoit;
// @ts-expect-error: an object has no text
interpolate`${pool.nodes}`;
// @ts-expect-error: an Output is not its value
export const text: string = pool.endpoint;

holds<string>()(pool.id);
// @ts-expect-error: the check itself can fail
holds<number>()(pool.id);
holds<number>()(pool.size);
holds<string | null>()(pool.nodes[0]!.ip);
holds<number | undefined>()(pool.get("size"));
holds<string>()(pool.nodes[0]!.get("ip", "none"));
holds<number>()(pool.endpoint.apply(async (endpoint) => endpoint.length));
holds<{ at: string }>()(pool.id.apply(() => ({ at: pool.endpoint })));
holds<[string, number]>()(all([pool.id, pool.size]));
holds<string[]>()(all([pool, pool].map((each) => each.id)));
holds<{ id: string; deep: { n: number } }>()(all({ id: pool.id, deep: { n: Promise.resolve(1) } }));
holds<string>()(secret(interpolate`${pool.id}:${pool.size}`));
holds<string[]>()(getNodes({ pool: pool.id }).names);
holds<string[]>()(
  expand("e", pool.nodes, (nodes) => nodes.map(({ name }) => new Pool(name, { region: "eu" }).endpoint)),
);
holds<string>()(config.requireSecret("token"));
holds<string[]>()(stackOutput<string[]>("net", "subnets"));
effect("e", { id: pool.id }, ({ id }) => id.toUpperCase());
export const zones: string[] = config.require<string[]>("zones");
export const replicas: number = config.require("replicas", z.number());
// @ts-expect-error: the key may be missing
export const tier: "a" | "b" = config.get("tier", z.enum(["a", "b"]));

export class App extends Component {
  readonly url: Output<string>;

  constructor(name: string, args: Input<{ size: number }>) {
    super("demo.App", name);
    this.url = new Pool("p", { region: "eu", size: all({ args }).args.size }, { parent: this }).endpoint;
  }
}
