// Whole runs on a shared store. What each store promises by itself is in test/state/conformance.ts.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { startLink } from "../state/helpers.ts";
import { eventually, needs, startPostgres, tempDir } from "../support/index.ts";
import { newCloud, newProject, ok } from "./helpers.ts";

// A cloud in a file. With HANG set, the creates from the 21st on take effect and never answer.
const PROGRAM = `
import { appendFileSync, readFileSync } from "node:fs";
import { defineResource } from "settle-iac";

const made = () => readFileSync(process.env.CLOUD, "utf8").split("\\n").slice(0, -1).map((line) => line.split(" "));
const Thing = defineResource({
  type: "test.Thing",
  async create({ name }, { token }) {
    appendFileSync(process.env.CLOUD, name + " " + token + "\\n");
    if (process.env.HANG && made().length > 20) await new Promise(() => setInterval(() => console.log("hanging"), 100));
    return { id: name };
  },
  observe: async ({ id }) => ({ status: made().some(([name]) => name === id) ? "ready" : "gone" }),
  find: async ({ name }, ctx) => (made().some(([, token]) => token === ctx.token) ? { id: name } : undefined),
  async delete() {},
});
for (let n = 0; n < 50; n++) new Thing("t" + n, { name: "t" + n });
`;

describe("a stack on PostgreSQL", needs("postgres"), () => {
  let server;
  before(async () => {
    server = await startPostgres();
  });
  async function linked() {
    const link = await startLink(server.port);
    return {
      link,
      env: { SETTLE_STATE: Object.assign(new URL(await server.newDatabase()), { port: link.port }).href },
    };
  }

  test("is recovered from a fresh checkout after its runner is killed, with nothing made twice", async () => {
    const env = { SETTLE_STATE: await server.newDatabase(), CLOUD: join(tempDir(), "cloud") };
    writeFileSync(env.CLOUD, "");
    const checkout = () => newProject({ "infra.ts": PROGRAM }, env).project;
    const doomed = checkout().spawn(["up", "--yes", "--parallel", "8"], { env: { HANG: "1" } });
    await doomed.printed("hanging");
    doomed.child.kill("SIGKILL");
    await doomed.finished;
    await eventually("the session to end", async () => {
      return (await server.query("SELECT 1 FROM pg_locks WHERE locktype = 'advisory'")).length === 0;
    });

    const fresh = checkout();
    const { summary } = await fresh.ok(["up", "--yes", "--json"]);
    const names = readFileSync(env.CLOUD, "utf8").match(/^t\d+/gm)!;
    assert.deepEqual([names.length, new Set(names).size], [50, 50]);
    assert.ok(summary.counts.create < 30 && !fresh.exists(".settle"));
  });

  test("starts nothing while its store is away, and then saves the result that it held", async () => {
    const { link, env } = await linked();
    const cloud = newCloud({ create: ({ name }) => name === "a" && link.cut() });
    const stack = await newProject({}, env).open(cloud.program((thing) => void thing("b", { of: thing("a").id })));
    let callsMeanwhile;
    const onEvent = (event) => {
      if (event.code !== "state-store-waiting") return;
      callsMeanwhile = [...cloud.calls];
      link.down = false;
    };
    await ok(stack.up({ onEvent }));
    assert.deepEqual([callsMeanwhile, cloud.calls], [["create a"], ["create a", "create b"]]);
    assert.equal((await ok(stack.preview())).counts.same, 2);
  });

  test("takes few commits for 1,000 creates, and none when nothing changed", async () => {
    const { env } = await linked();
    const program = newCloud().program((thing) => {
      for (let n = 0; n < 1000; n++) thing(`t${n}`);
    });
    const stack = await newProject({}, env).open(program);
    const database = new URL(env.SETTLE_STATE).pathname.slice(1);
    const commits = async () =>
      JSON.parse((await server.query("SELECT head FROM settle_stacks", database))[0].head).serial;
    await ok(stack.up());
    const first = await commits();
    assert.ok(first <= 100, `${first} commits`);
    await ok(stack.up());
    await ok(stack.refresh());
    assert.equal(await commits(), first);
  });
});
