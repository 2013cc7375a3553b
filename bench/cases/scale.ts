import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { Project } from "../../test/support/index.ts";
import { interleaved, STEP_NAMES, settleCommand } from "../contenders.ts";
import { type Command, measure } from "../measure.ts";
import type { Results } from "../results.ts";

export const SIZES = [500, 5000, 50_000];

/** A type that does nothing but count its calls, so that all the time is Settle's own. */
const PRELUDE = `
import { readFileSync, writeFileSync } from "node:fs";
import { all, Component, defineResource, expand, secret } from "settle-iac";

const size = Number(process.env.SIZE);
const calls = { create: 0, update: 0, delete: 0, observe: 0 };
const deleted = new Set<string>();
process.on("exit", () => {
  const written = Number(/wchar: (\\d+)/.exec(readFileSync("/proc/self/io", "utf8"))![1]);
  writeFileSync("calls.json", JSON.stringify({ ...calls, written }));
});
const Item = defineResource({
  type: "bench.Item",
  async create(inputs: { n: number; uses?: unknown }) {
    calls.create++;
    return { id: "item-" + inputs.n, outputs: { value: "value-" + inputs.n } };
  },
  async observe({ id }) {
    calls.observe++;
    return { status: deleted.has(id) ? "gone" : "ready" };
  },
  async update() {
    calls.update++;
  },
  async delete({ id }) {
    calls.delete++;
    deleted.add(id);
  },
});
`;

export const SHAPES: Record<string, string> = {
  Flat: `for (let n = 0; n < size; n++) new Item("i" + n, { n, uses: n === 0 ? process.env.EDIT : undefined });`,
  "One chain": `let uses;
for (let n = 0; n < size; n++) uses = new Item("i" + n, { n, uses }).value;`,
  "Fan-in": `const uses = Array.from({ length: size - 1 }, (_, n) => new Item("i" + n, { n }).value);
new Item("sink", { n: size, uses });`,
  Components: `class Tier extends Component {
  constructor(tier: number, dependsOn: Tier[]) {
    super("bench.Tier", "tier" + tier, { dependsOn });
    for (let n = tier; n < size; n += 5) new Item("i" + n, { n }, { parent: this });
  }
}
let below: Tier[] = [];
for (let tier = 0; tier < 5; tier++) below = [new Tier(tier, below)];`,
};

export const AWKWARD_SIZES = [1000, 10_000];

/** Shapes whose cost could easily grow with the square of their size. */
const AWKWARD: Record<string, string> = {
  "Half read one value made from the other half": `const half = Array.from({ length: size / 2 }, (_, n) => n);
const uses = all(half.map((n) => new Item("source" + n, { n }).value)).apply((values) => values.length);
for (const n of half) new Item("reader" + n, { n: size + n, uses });`,
  "Scopes, nested ten deep": `const nest = (n: number): unknown => {
  const { value } = new Item("i" + n, { n });
  return n % 10 === 9 ? value : expand("s" + n, value, () => nest(n + 1));
};
for (let n = 0; n < size; n += 10) nest(n);`,
  "Secret outputs": `export default () =>
  Object.fromEntries(Array.from({ length: size }, (_, n) => ["o" + n, secret(new Item("i" + n, { n }).value.apply((value) => value + "-key"))]));`,
};

const projectOf = (shape: string, size: number) =>
  new Project({ "infra.ts": PRELUDE + (SHAPES[shape] ?? AWKWARD[shape]) }, { env: { SIZE: String(size) } });

const COUNTED = { create: "create", plan: "observe", destroy: "delete" } as const;

function takeCalls(project: Project) {
  const calls = JSON.parse(readFileSync(project.path("calls.json"), "utf8"));
  rmSync(project.path("calls.json"));
  return calls;
}

export async function scale(results: Results, runs: number): Promise<void> {
  for (const shape of Object.keys(SHAPES)) {
    const project = projectOf(shape, 10);
    await project.ok(["preview"]);
    for (const size of interleaved(SIZES, runs)) {
      project.env.SIZE = String(size);
      for (const step of ["create", "plan", "destroy"] as const) {
        const { cost } = await measure(settleCommand(project, step));
        assert.equal(takeCalls(project)[COUNTED[step]], size);
        results.add(`${shape}: ${STEP_NAMES[step]}`, String(size), cost);
      }
    }
  }
}

/** All that the process writes, to any file or pipe, while it updates one resource. */
export async function writes(results: Results, runs: number): Promise<void> {
  for (const size of [50, 500, 5000]) {
    const project = projectOf("Flat", size);
    await project.ok(["up", "--yes"]);
    for (let run = 0; run < runs; run++) {
      await project.ok(["up", "--yes"], { env: { EDIT: `edit-${run}` } });
      const { create, update, written } = takeCalls(project);
      assert.deepEqual({ create, update }, { create: 0, update: 1 });
      results.add("Bytes written for one update", String(size), { written });
    }
  }
}

export async function awkward(results: Results, runs: number): Promise<void> {
  for (const shape of [...Object.keys(AWKWARD), "Flat"]) {
    for (const size of interleaved(AWKWARD_SIZES, runs)) {
      const project = projectOf(shape, size);
      const time = async (title: string, command: Command, expected?: number) => {
        const { cost } = await measure(command, expected);
        const files = readdirSync(project.path(".settle"), { recursive: true, encoding: "utf8" });
        const state = files.reduce((bytes, file) => bytes + statSync(project.path(`.settle/${file}`)).size, 0);
        results.add(title, String(size), { ...cost, state });
      };
      if (shape === "Flat") {
        await project.ok(["up", "--yes"]);
        const plan = settleCommand(project, "plan");
        await time("A mistyped `--replace`", { ...plan, args: [...plan.args, "--replace", "bench.Item:j1"] }, 1);
        continue;
      }
      for (const step of ["create", "plan", "destroy"] as const) {
        await time(`${shape}: ${STEP_NAMES[step]}`, settleCommand(project, step));
        assert.ok(takeCalls(project)[COUNTED[step]] >= size);
      }
    }
  }
}
