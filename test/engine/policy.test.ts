import assert from "node:assert/strict";
import { test } from "node:test";
import { definePolicy, expand, interpolate, secret } from "../../src/index.ts";
import { Rig } from "./rig.ts";

function under(check, level?) {
  const rig = new Rig();
  const policies = [definePolicy({ name: "rule", level, check })];
  const run = (command, program, options = {}) => rig.run(command, program, { policies, ...options });
  return { rig, run, Box: rig.type("Box") };
}

const notPublic = ({ inputs }) => (inputs.acl?.startsWith("public") ? "it is public" : undefined);

test("a refusal at plan names the resource and its line, and nothing at all is changed", async () => {
  const { rig, run, Box } = under(notPublic);
  const { diagnostics, ok } = await run("up", () => {
    new Box("good", { acl: "private" });
    new Box("bad", { acl: "public" });
  });
  assert.equal(ok, false);
  assert.deepEqual(rig.calls, []);
  const [{ code, address, summary, position }] = diagnostics;
  assert.deepEqual([diagnostics.length, code, address], [1, "policy-violation", "cloud.Box:bad"]);
  assert.equal(summary, 'The policy "rule" refuses it: it is public');
  assert.match(position.file, /policy.test.ts$/);
});

const swallowing = (resource) => {
  try {
    return notPublic(resource);
  } catch {
    return undefined;
  }
};
for (const [how, check] of Object.entries({ "as it is": notPublic, "by a policy that catches errors": swallowing })) {
  test(`a value that the plan does not know is judged before its call, ${how}`, async () => {
    const { rig, run, Box } = under(check);
    const program = () => void new Box("late", { acl: interpolate`public-${new Box("first", {}).id}` });
    const preview = await run("preview", program);
    assert.equal(preview.ok, true);
    assert.match(preview.step("late").notes[0], /"rule" is checked once/);
    assert.equal(preview.step("first").notes, undefined);
    assert.deepEqual((await run("up", program)).codes, ["policy-violation"]);
    assert.deepEqual(rig.only("create"), ["create first"]);
  });
}

test("what a deferred scope declares is judged", async () => {
  const { rig, run, Box } = under(notPublic);
  const program = () => void expand("s", new Box("first", {}).id, () => new Box("inner", { acl: "public" }));
  assert.deepEqual((await run("up", program)).codes, ["policy-violation"]);
  assert.deepEqual(rig.only("create"), ["create first"]);
});

test("a late refusal of a replacement comes before the old object is deleted", async () => {
  const { rig, run, Box } = under(notPublic);
  await rig.up(() => void new Box("box", { zone: "a" }));
  await run("up", () => void new Box("box", { zone: "b", acl: new Box("first", {}).id.apply(() => "public") }));
  assert.deepEqual(rig.only("delete"), []);
});

test("it is told each action, with the object as it was", async () => {
  const seen = new Set();
  const { rig, run, Box } = under(({ address, action, before }) => void seen.add(`${action} ${address} ${before?.n}`));
  await rig.up(() => {
    for (const name of ["same", "updated", "replaced", "deleted"]) new Box(name, { n: 1 });
    new Box("retained", { n: 1 }, { retainOnDelete: true });
  });
  await run("up", () => {
    new Box("same", { n: 1 });
    new Box("updated", { n: 2 });
    new Box("replaced", { n: 1, zone: "b" }, { createBeforeDelete: true });
    new Box("new", { n: 2 });
  });
  assert.deepEqual([...seen].sort(), [
    "create cloud.Box:new undefined",
    "delete cloud.Box:deleted 1",
    "forget cloud.Box:retained 1",
    "replace cloud.Box:replaced 1",
    "same cloud.Box:same 1",
    "update cloud.Box:updated 1",
  ]);
});

test("a delete is refused in a destroy too, and when it comes to light during the run", async () => {
  const { rig, run, Box } = under(({ action }) => (action === "delete" ? "keep it" : undefined));
  const program = (size) => () => {
    expand("s", new Box("source", { size }).revision, (revision) => revision === 1 && new Box("inner", {}));
  };
  await rig.up(program(1));
  assert.equal((await run("destroy", program(1))).ok, false);
  assert.deepEqual((await run("up", program(2), { allowUnplanned: true })).codes, ["policy-violation"]);
  assert.equal(rig.live.length, 2);
});

for (const [what, check] of Object.entries({
  throws: ({ inputs }) => inputs.tags.owner,
  rejects: async () => Promise.reject(new Error("the inventory is down")),
  "returns false": () => false,
  "returns true": () => true,
  "never answers": () => new Promise(() => {}),
})) {
  test(`a policy that ${what} refuses`, async () => {
    const { rig, run, Box } = under(check);
    assert.deepEqual((await run("up", () => void new Box("box", {}))).codes, ["policy-failed"]);
    assert.deepEqual(rig.calls, []);
  });
}

test("a warning is said once, and stops nothing", async () => {
  const { run, Box } = under(notPublic, "warning");
  const { ok, diagnostics } = await run("up", () => void new Box("box", { acl: "public" }));
  assert.deepEqual([ok, diagnostics.map(({ severity }) => severity)], [true, ["warning"]]);
});

test("a policy can neither change an input nor print a secret", async () => {
  const { rig, run, Box } = under(({ inputs }) => {
    inputs.size = 9;
    return `${inputs.password} is weak`;
  }, "warning");
  const { events } = await run("up", () => void new Box("box", { size: 1, password: secret("hunter2-canary") }));
  assert.equal(rig.objects.get("box-1").inputs.size, 1);
  assert.match(JSON.stringify(events), /\[secret\] is weak/);
  assert.doesNotMatch(JSON.stringify(events), /hunter2/);
});
