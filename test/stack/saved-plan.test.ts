import assert from "node:assert/strict";
import { test } from "node:test";
import { config, expand } from "../../src/index.ts";
import { BuiltInScope } from "../../src/providers/kit/index.ts";
import { openEnvelope, sealEnvelope } from "../../src/secrets/envelope.ts";
import { Keychain } from "../../src/secrets/keychain.ts";
import { removeStack } from "../../src/stack/operations.ts";
import { newCloud, newIdentity, newProject, ok, refused } from "./helpers.ts";

const PLAN = "saved.plan";

/** A stack that holds `a`, and a saved plan that updates it and adds `b`. */
async function planned() {
  const cloud = newCloud();
  const context = newProject();
  const version = (size, more = true) =>
    cloud.program((thing) => {
      thing("a", { size, colour: "red" });
      if (more) thing("b", { size });
    });
  await ok((await context.open(version(1, false))).up());
  const stack = await context.open(version(2));
  await ok(stack.preview({ out: PLAN }));
  cloud.calls.length = 0;
  return { ...context, cloud, version, stack };
}

test("a plan for a stack with no state is carried out by another runner, once", async () => {
  const [ann, bob] = await Promise.all([newIdentity(), newIdentity()]);
  const files = { "settle.yaml": `recipients: [${ann.recipient}, ${bob.recipient}]` };
  const cloud = newCloud();
  const program = cloud.program((thing) => {
    const a = thing("a", { token: config.requireSecret("token") });
    expand("later", a.id, (id) => void thing("b", { of: id }));
  });
  const options = (token) => ({ config: { token: { secret: token } } });
  const planner = newProject(files, ann.env);
  await ok((await planner.open(program, options("canary"))).preview({ out: `plans/${PLAN}` }));
  assert.ok(!planner.project.exists(".settle"));

  const runner = newProject({ ...files, [PLAN]: planner.project.read(`plans/${PLAN}`) }, bob.env);
  await refused(
    (await runner.open(program, options("other"))).up({ plan: PLAN }),
    "stale-plan",
    /input token: changed/,
  );
  const stack = await runner.open(program, options("canary"));
  await ok(stack.up({ plan: PLAN, approve: () => false }));
  assert.deepEqual(cloud.calls, ["create a", "create b"]);
  await refused(stack.up({ plan: PLAN }), "stale-plan", /state moved from serial 0 to \d/);
});

test("a plan is refused, saying what moved, when the program, the config or the world did", async () => {
  const { cloud, open, version, stack } = await planned();
  const up = async (program, options = {}) => (await open(program, options)).up({ plan: PLAN });
  await refused(up(version(3)), "stale-plan", /test.Thing:a, input size: changed/);
  await refused(up(version(2, false)), "stale-plan", /test.Thing:b: was create, is now not planned/);
  await refused(up(version(2), { config: { region: "x" } }), "stale-plan", /config "region": was added/);
  await refused(up(version(2), { name: "prod" }), "wrong-stack");
  const object = cloud.objects.get("thing-1");
  cloud.objects.set("thing-1", { ...object, colour: "blue" });
  await refused(up(version(2)), "stale-plan", /was update \(size\), is now update \(colour, size\)/);
  cloud.objects.clear();
  await refused(up(version(2)), "stale-plan", /test.Thing:a: was update \(size\), is now create/);
  assert.deepEqual(cloud.calls, []);

  cloud.objects.set("thing-1", object);
  await ok(stack.up({ plan: PLAN }));
  assert.deepEqual(cloud.calls.sort(), ["create b", "update a"]);
});

test("a plan is refused for a stack that was removed and made again", async () => {
  const { open, target, version, stack } = await planned();
  await removeStack(target(), { force: true });
  await ok((await open(version(1, false))).up());
  await refused(stack.up({ plan: PLAN }), "stale-plan", /replaced by another/);
});

test("a plan that was altered, cut, forged or written by a newer version is refused", async () => {
  const { project, cloud, stack } = await planned();
  const text = project.read(PLAN);
  const keychain = new Keychain({ env: project.env, warn() {} });
  const kind = { name: "plan", format: 1 } as const;
  const { content } = await openEnvelope(kind, text, PLAN, keychain);
  for (const [changed, code] of [
    [text.replace(/("data": ".{30})(.)/, (_, start, letter) => start + (letter === "A" ? "B" : "A")), "altered-plan"],
    [text.replace('"format": 1', '"format": 0'), "altered-plan"],
    [text.replace('"format": 1', '"format": 2'), "newer-format"],
    [text.slice(0, -50), "invalid-plan"],
    [sealEnvelope(kind, await keychain.create([]), content), "stale-plan"],
  ]) {
    project.write({ [PLAN]: changed! });
    await refused(stack.up({ plan: PLAN }), code!);
  }
  await refused(stack.up({ plan: "absent.plan" }), "file-not-found");
  assert.deepEqual(cloud.calls, []);
  project.write({ [PLAN]: `\uFEFF${text.replaceAll("\n", "\r\n")}` });
  await ok(stack.up({ plan: PLAN }));
});

test("a plan brings its own targets, and a failed preview saves none", async () => {
  const { project, open, cloud, stack } = await planned();
  await ok(stack.preview({ out: PLAN, targets: ["b"] }));
  await refused(stack.up({ plan: PLAN, targets: ["a"] }), "invalid-option");
  await ok(stack.up({ plan: PLAN }));
  assert.deepEqual(cloud.calls, ["create b"]);

  assert.equal((await (await open(() => assert.fail("broken"))).preview({ out: "failed.plan" })).ok, false);
  assert.ok(!project.exists("failed.plan"));
});

test("a plan pins each provider's version and target, and carries what a scope rolled", async () => {
  const cloud = newCloud();
  let rolls = 0;
  const through = (version, target) => {
    const connect = async () => ({ version, identity: async () => target });
    const provider: any = { type: "dice.Provider", package: { name: "dice", connect } };
    return cloud.program((thing) => {
      const expand = (_, { memo = ++rolls }) => ({ memo, result: thing("a", { rolled: memo }).rolled });
      new (BuiltInScope as any)({ type: "dice.Roll", name: "roll", input: {}, provider, expand });
    });
  };
  const { open } = newProject();
  await ok((await open(through("1.0", "staging"))).preview({ out: PLAN }));
  const up = async (program) => (await open(program)).up({ plan: PLAN });
  await refused(up(through("1.1", "staging")), "stale-plan", /dice.Provider:default: was version 1.0, is now 1.1/);
  await refused(up(through("1.0", "production")), "stale-plan", /pointed at staging, now at production/);
  await ok(up(through("1.0", "staging")));
  assert.deepEqual([...cloud.objects.values()], [{ name: "a", rolled: 1 }]);
});

test("a plan is refused when a guard that it was reviewed with has left the program", async () => {
  const cloud = newCloud();
  const { open } = newProject();
  const version = (zone, options) => cloud.program((thing) => void thing("a", { zone }, options));
  await ok((await open(version(1, { retainOnDelete: true }))).up());
  await ok((await open(version(2, { retainOnDelete: true }))).preview({ out: PLAN }));
  await refused((await open(version(2, {}))).up({ plan: PLAN }), "stale-plan", /had retainOnDelete, now has none/);
  assert.deepEqual(cloud.calls, ["create a"]);
});
