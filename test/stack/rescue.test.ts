// A store that fails under a run loses no finished create.
import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { before, describe, test } from "node:test";
import {
  importState,
  listHistory,
  listState,
  removeFromState,
  removeStack,
  unlockState,
} from "../../src/stack/operations.ts";
import { Workspace } from "../../src/stack/project/workspace.ts";
import { startLink } from "../state/helpers.ts";
import { eventually, needs, startPostgres } from "../support/index.ts";
import { newCloud, newProject, ok, refused } from "./helpers.ts";

const rescues = (project) =>
  project.exists(".settle") ? readdirSync(project.path(".settle")).filter((name) => name.endsWith(".rescue")) : [];
const codes = ({ diagnostics }) => diagnostics.map(({ code }) => code);
const ids = async (target) => (await listState(target)).map(({ id }) => id);

/** Makes a, b and c in turn. `during[name]` runs once, when that object exists and its create has not returned. */
function chain(env = {}) {
  const during: Record<string, () => unknown> = {};
  const cloud = newCloud({
    create({ name }) {
      const hook = during[name];
      delete during[name];
      return hook?.();
    },
  });
  const program = cloud.program((thing) => void thing("c", { of: thing("b", { of: thing("a").id }).id }));
  return { ...newProject({}, env), cloud, during, program };
}

test("a local state that is deleted during a run comes back from the rescue file", async () => {
  const { project, open, program, during, cloud } = chain();
  const stack = await open(program);
  during.b = () => rmSync(project.path(".settle/dev.db"));
  await refused(stack.up(), "state-not-saved");
  await ok(stack.up());
  assert.deepEqual(cloud.calls, ["create a", "create b", "create c"]);
});

test("ids are named even if no rescue file can be written", async () => {
  const { project, open, program, during } = chain();
  during.b = () => {
    rmSync(project.path(".settle"), { recursive: true });
    project.write({ ".settle": "a file in the way" });
  };
  await refused((await open(program)).up(), "results-not-saved", /test.Thing:b \(id thing-2\)/);
});

describe("on PostgreSQL", needs("postgres"), () => {
  let server;
  before(async () => {
    server = await startPostgres();
  });

  async function onServer() {
    const url = await server.newDatabase();
    const sql = (text: string) => server.query(text, new URL(url).pathname.slice(1));
    const replicate = () =>
      sql("CREATE TABLE stacks AS TABLE settle_stacks; CREATE TABLE records AS TABLE settle_records");
    const failOver = () =>
      sql(`TRUNCATE settle_stacks, settle_records;
        INSERT INTO settle_stacks TABLE stacks; INSERT INTO settle_records TABLE records;
        SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`);
    const refuse = () => sql("ALTER TABLE settle_records ADD CONSTRAINT refusal CHECK (false) NOT VALID");
    const accept = () => sql("ALTER TABLE settle_records DROP CONSTRAINT refusal");
    return { ...chain({ SETTLE_STATE: url }), url, replicate, failOver, refuse, accept };
  }

  test("a refused result is named, kept encrypted, counted by a preview and stored by the next run", async () => {
    const { project, target, open, program, during, cloud, refuse, accept } = await onServer();
    const stack = await open(program);
    during.b = refuse;
    const { detail, summary } = await refused(stack.up(), "results-rescued");
    assert.equal(detail, "Created, and not in the state:\n  test.Thing:b (id thing-2)");
    assert.ok(summary.includes(rescues(project)[0]));
    assert.deepEqual(project.filesHolding("thing-2"), []);
    await refused(stack.up(), "state-refused");

    await accept();
    const { counts } = await ok(stack.preview());
    assert.deepEqual([counts.same, counts.create, rescues(project).length], [2, 1, 1]);
    assert.deepEqual(codes(await ok(stack.up())), ["rescue-taken-in"]);
    assert.deepEqual([cloud.calls.length, rescues(project)], [3, []]);
    assert.deepEqual(await ids(target()), ["thing-1", "thing-2", "thing-3"]);
  });

  test("a rescue file is never taken into another store unasked, and can be imported into one", async () => {
    const { project, target, open, program, during, cloud, refuse } = await onServer();
    during.b = refuse;
    await refused((await open(program)).up(), "results-rescued");
    const env = { SETTLE_STATE: await server.newDatabase() };
    const elsewhere = await open(program, { env });
    assert.deepEqual(codes(await ok(elsewhere.preview())), ["rescue-elsewhere"]);
    await importState(target({ env }), { file: `.settle/${rescues(project)[0]}` });
    assert.deepEqual([codes(await ok(elsewhere.up())), cloud.calls.length], [[], 3]);
  });

  test("removing a stack spares a rescue file that belongs to another store", async () => {
    const { project, target, open, program, during, refuse } = await onServer();
    const local = { env: { SETTLE_STATE: undefined } };
    await ok((await open(() => ({ a: 1 }), local)).up());
    during.b = refuse;
    await refused((await open(program)).up(), "results-rescued");
    await removeStack(target(local));
    assert.equal(rescues(project).length, 1);
    await removeStack(target(), { force: true });
    assert.deepEqual(rescues(project), []);
  });

  test("a create is taken into a state that another checkout changed, without undoing that change", async () => {
    const { target, open, program, during, url } = await onServer();
    const other = newProject({}, { SETTLE_STATE: url });
    during.b = async () => {
      await unlockState(other.target());
      await removeFromState(other.target(), { addresses: ["a"] });
    };
    await refused((await open(program)).up(), "lock-lost");
    assert.deepEqual(await ids(target()), ["thing-2"]);
  });

  test("a create that another checkout has made again is reported, and the state's stays", async () => {
    const { target, open, program, during, url, refuse, accept } = await onServer();
    const stack = await open(program);
    during.b = refuse;
    await refused(stack.up(), "results-rescued");
    await accept();
    const other = newProject({}, { SETTLE_STATE: url });
    await removeFromState(other.target(), { addresses: ["b"] });
    await ok((await other.open(program)).up());

    const [conflict] = (await ok(stack.up())).diagnostics;
    assert.deepEqual([conflict.code, conflict.detail], ["rescue-conflict", "  test.Thing:b (id thing-2)"]);
    assert.deepEqual(await ids(target()), ["thing-1", "thing-3", "thing-4"]);
  });

  test("a rescue file that was altered is refused, and left", async () => {
    const { project, open, program, during, refuse, accept } = await onServer();
    const stack = await open(program);
    during.b = refuse;
    await refused(stack.up(), "results-rescued");
    await accept();
    const file = `.settle/${rescues(project)[0]}`;
    project.write({ [file]: project.read(file).slice(0, -40) });
    await refused(stack.up(), "unreadable-rescue");
    assert.ok(project.exists(file));
  });

  test("a run that is killed while it waits for its store has already kept and named its result", async () => {
    const link = await startLink(server.port);
    const SETTLE_STATE = Object.assign(new URL(await server.newDatabase()), { port: link.port }).href;
    const source = `import { existsSync } from "node:fs";
      import { setTimeout as sleep } from "node:timers/promises";
      import { defineResource } from "settle-iac";
      const Server = defineResource({
        type: "test.Server",
        async create() {
          console.log("creating");
          while (!existsSync("cut")) await sleep(20);
          return { id: "server-1" };
        },
        async delete() {},
      });
      new Server("db", {});`;
    const { project, target } = newProject({ "infra.ts": source }, { SETTLE_STATE });
    const doomed = project.spawn(["up", "--yes"]);
    await doomed.printed("creating");
    link.cut();
    project.write({ cut: "" });
    await doomed.printed("test.Server:db (id server-1)");
    doomed.child.kill("SIGKILL");
    await doomed.finished;
    link.down = false;
    assert.deepEqual(await ids(target()), ["server-1"]);
  });

  test("the rescue file goes when the store comes back", async () => {
    const link = await startLink(server.port);
    const SETTLE_STATE = Object.assign(new URL(await server.newDatabase()), { port: link.port }).href;
    const { project, open, program, during } = chain({ SETTLE_STATE });
    during.a = link.cut;
    const running = ok((await open(program)).up());
    await eventually("a rescue file", async () => rescues(project).length > 0);
    link.down = false;
    await running;
    assert.deepEqual(rescues(project), []);
  });

  test("commits that a failover loses are written again by the same run", async () => {
    const { target, open, program, during, replicate, failOver } = await onServer();
    Object.assign(during, { a: replicate, c: failOver });
    assert.ok(codes(await ok((await open(program)).up())).includes("state-rewritten"));
    assert.deepEqual(await ids(target()), ["thing-1", "thing-2", "thing-3"]);
    assert.deepEqual(
      (await listHistory(target())).map(({ counts }) => counts.create),
      [3],
    );
  });

  test("a failover after the last commit is noticed as the version is recorded", async () => {
    const { target, open, program, replicate, failOver } = await onServer();
    await ok((await open(program)).up());
    await (await Workspace.open(target())).withState("write", async (store) => {
      await replicate();
      await store.write({ remove: store.records.map(({ uid }) => uid) });
      await failOver();
    });
    assert.deepEqual(await ids(target()), []);
  });

  test("a failover to before the run took its lock stops the run, and the next one mends it", async () => {
    const { target, open, program, during, cloud, replicate, failOver } = await onServer();
    await ok((await open(cloud.program((thing) => void thing("a")))).up());
    await replicate();
    during.c = failOver;
    const stack = await open(program);
    await refused(stack.up(), "results-rescued");
    await ok(stack.up());
    assert.deepEqual([await ids(target()), cloud.calls.length], [["thing-1", "thing-2", "thing-3"], 3]);
  });
});
