import assert from "node:assert/strict";
import { test } from "node:test";
import { config, secret, stackOutput } from "../../src/index.ts";
import { listState } from "../../src/stack/operations.ts";
import { freePort } from "../support/index.ts";
import { newCloud, newProject, ok, problem, refused } from "./helpers.ts";

const FILE_PROGRAM = `
import { config } from "settle-iac";
import * as local from "settle-iac/local";
import { names } from "./names.ts";
for (const name of names.splice(0)) new local.File(name, { path: name, content: config.get("text") ?? "hello" });
export const done = true;
`;
const FILES = { "infra.ts": FILE_PROGRAM, "names.ts": 'export const names = ["a", "b"];' };

test("refreshing or destroying a stack that has no state succeeds, with a warning", async () => {
  const stack = await newProject().open(() => {});
  for (const run of [() => stack.refresh(), () => stack.destroy(), () => stack.preview({ of: "destroy" })]) {
    const { ok, diagnostics } = await run();
    assert.deepEqual(
      [ok, diagnostics.map(({ severity, code }) => [severity, code])],
      [true, [["warning", "no-such-stack"]]],
    );
  }
});

test("an inline program goes through preview, up, refresh and destroy", async () => {
  const cloud = newCloud();
  const program = cloud.program((thing) => ({ id: thing("a").id, big: 2n ** 70n, db: { password: secret("pw") } }));
  const stack = await newProject().open(program);
  await assert.rejects(stack.outputs(), problem("no-such-stack"));
  const events: any[] = [];
  assert.equal((await ok(stack.preview({ onEvent: (event) => events.push(event) }))).counts.create, 1);
  assert.deepEqual([events[0].type, events.at(-1).type, cloud.calls], ["start", "summary", []]);

  await ok(stack.up());
  assert.deepEqual(await stack.outputs(), { id: "thing-1", big: 2n ** 70n, db: { password: "[secret]" } });
  assert.deepEqual((await stack.outputs({ showSecrets: true })).db, { password: "pw" });
  cloud.objects.clear();
  await ok(stack.refresh());
  assert.equal((await ok(stack.up())).counts.create, 1);
  assert.equal((await ok(stack.preview({ of: "destroy" }))).counts.delete, 1);
  await ok(stack.destroy());
  assert.deepEqual([cloud.objects.size, await stack.outputs()], [0, {}]);
});

test("a second run of one file sees the same resources, and a third sees an edit", async () => {
  const { project, open } = newProject(FILES);
  const stack = await open();
  assert.equal((await ok(stack.up())).counts.create, 2);
  const again = await ok(stack.up());
  assert.deepEqual([again.counts.same, again.plan!.pending], [2, false]);
  project.write({ "names.ts": 'export const names = ["a"];' });
  assert.equal((await ok(stack.up())).counts.delete, 1);
});

test("destroy works with a broken program, and with none", async () => {
  for (const spoil of [
    (project) => project.write({ "infra.ts": "const = ;" }),
    (project) => project.remove("infra.ts"),
  ]) {
    const { project, open } = newProject(FILES);
    const stack = await open();
    await ok(stack.up());
    spoil(project);
    assert.equal((await stack.up()).outcome, "failed");
    assert.ok(project.exists("a"));
    assert.equal((await ok(stack.destroy())).counts.delete, 2);
    assert.ok(!project.exists("a"));
  }
});

test("stacks run at once in one process, each with its own config, while one stack runs once", async () => {
  const names = ["eu", "us", "ap"];
  const [arrived, gate] = [deferred(), deferred()];
  const cloud = newCloud({
    create() {
      if (cloud.objects.size === names.length) arrived.resolve();
      return gate.promise;
    },
  });
  const program = async () => {
    await new Promise(setImmediate);
    return cloud.program((thing) => ({ zone: thing("a", { zone: config.require("zone") }).zone }))();
  };
  const { open } = newProject();
  const stacks = await Promise.all(names.map((name) => open(program, { name, config: { zone: name } })));
  const runs = Promise.all(stacks.map((stack) => ok(stack.up())));
  await Promise.race([arrived.promise, runs]);
  await refused(stacks[0]!.up(), "stack-locked", new RegExp(`settle up, process ${process.pid}.* since 2\\d+-`));
  gate.resolve();
  assert.deepEqual(
    (await runs).map(({ outputs }) => outputs.zone),
    names,
  );
});

test("aborting saves the call in flight, starts no other, and frees the lock", async () => {
  const controller = new AbortController();
  const cloud = newCloud({ create: () => controller.abort() });
  const stack = await newProject().open(cloud.program((thing) => void thing("b", { after: thing("a").id })));
  assert.equal((await stack.up({ signal: controller.signal })).outcome, "interrupted");
  assert.deepEqual(cloud.calls, ["create a"]);
  assert.equal((await stack.up({ signal: controller.signal })).outcome, "interrupted");
  await ok(stack.up());
  assert.deepEqual(cloud.calls, ["create a", "create b"]);
});

test("approval is asked only when something is pending, and only true approves", async () => {
  const cloud = newCloud();
  const { open, target } = newProject();
  const stack = await open(cloud.program((thing) => void thing("a")));
  for (const answer of [false, undefined, "no"]) {
    assert.equal((await stack.up({ approve: () => answer as any })).outcome, "declined");
  }
  assert.equal((await stack.up({ approve: () => assert.fail("broken") })).outcome, "failed");
  assert.deepEqual([cloud.calls, await listState(target())], [[], []]);
  await ok(stack.up({ approve: async (plan) => plan.counts.create === 1 }));
  await ok(stack.up({ approve: () => false }));
});

test("a slip in the options changes nothing", async () => {
  const cloud = newCloud();
  const stack: any = await newProject().open(cloud.program((thing) => void thing("a")));
  await ok(stack.up());
  await refused(stack.destroy({ target: ["b"] }), "invalid-option", /Did you mean "targets"/);
  await refused(stack.destroy({ targets: "b" }), "invalid-option");
  await refused(stack.destroy({ targets: [] }), "invalid-option");
  await refused(stack.destroy({ approve: false }), "invalid-option", /must be a function/);
  await refused(stack.up({ parallel: 0 }), "invalid-option");
  assert.equal(cloud.objects.size, 1);
});

test("a listener that throws does not cut a run short", async () => {
  const stack = await newProject().open(newCloud().program((thing) => void thing("a")));
  const { counts, diagnostics } = await ok(stack.up({ onEvent: () => assert.fail("broken") }));
  assert.deepEqual([counts.create, diagnostics.map(({ code }) => code)], [1, ["listener-failed"]]);
});

test("the summary comes last when the stack cannot even be opened", async () => {
  const unreachable = { SETTLE_STATE: `postgres://me:canary@127.0.0.1:${await freePort()}/db` };
  for (const [files, options, code, outcome] of [
    [{}, { name: "a/b" }, "invalid-stack-name", "failed"],
    [{}, { cwd: "/no/such/folder" }, "no-project", "failed"],
    [{ "settle.yaml": "a: [" }, {}, "invalid-yaml", "failed"],
    [{ "settle.yaml": "state: me:canary@db" }, {}, "invalid-state-url", "failed"],
    [{ ".settle/dev.db": "junk" }, {}, "corrupt-state", "failed"],
    [{}, { env: unreachable }, "state-unreachable", "could-not-ask"],
  ] as const) {
    const events: any[] = [];
    await (await newProject(files).open(() => {}, options)).preview({ onEvent: (event) => events.push(event) });
    assert.deepEqual(
      events.map((event) => event.code ?? event.outcome ?? event.type),
      ["start", code, outcome],
    );
    assert.doesNotMatch(JSON.stringify(events), /canary/);
  }
});

test("a stack reads another's outputs, and a secret stays one", async () => {
  const { open } = newProject();
  await ok((await open(() => ({ vpc: "vpc-1", token: secret("canary") }), { name: "network" })).up());
  const reading = (from) => open(() => ({ vpc: stackOutput(from, "vpc"), token: stackOutput(from, "token") }));
  const stack = await reading("network");
  assert.deepEqual((await ok(stack.up())).outputs, { vpc: "vpc-1", token: { $secret: true } });
  assert.equal((await stack.outputs({ showSecrets: true })).token, "canary");
  await refused((await reading("netwrok")).preview(), "no-such-stack", /Did you mean "network"/);
});

function deferred() {
  const result: any = {};
  result.promise = new Promise((resolve) => {
    result.resolve = resolve;
  });
  return result;
}
