import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { test } from "node:test";
import { Component, secret } from "../../src/index.ts";
import { OutcomeUnknownError } from "../../src/model/errors.ts";
import * as operations from "../../src/stack/operations.ts";
import { needs, startPostgres } from "../support/index.ts";
import { newCloud, newIdentity, newProject, ok, problem } from "./helpers.ts";

const { exportState, importObject, importState, listStacks, listState, moveInState, removeFromState } = operations;
const addresses = async (target) => (await listState(target)).map(({ address }) => address);
const unchanged = async (stack) => assert.equal((await ok<any>(stack.preview())).plan.pending, false);

class Group extends Component {
  constructor(name: string) {
    super("test.Group", name);
  }
}

/** `a`, then the component `web` with `b` and `c`, then `d`, each using the one before. */
async function chain() {
  const cloud = newCloud();
  const context = newProject();
  const version = (group, first) =>
    cloud.program((thing) => {
      const parent = new Group(group);
      const b = thing("b", { of: thing(first, { name: "a" }).id }, { parent });
      thing("c", { of: b.id }, { parent });
      thing("d", {}, { dependsOn: [parent] });
    });
  const stack = await context.open(version("web", "a"));
  await ok(stack.up());
  cloud.calls.length = 0;
  return { ...context, cloud, version, stack };
}

test("state show masks secrets and their echoes, unless asked", async () => {
  const { open, target } = newProject();
  const program = newCloud().program(
    (thing) => void thing("db", { of: thing("net").id, password: secret("canary-pw") }),
  );
  await ok((await open(program)).up());
  const [shown] = await operations.showState(target(), "db");
  assert.deepEqual(shown!.inputs, { name: "db", of: "thing-1", password: { $secret: true } });
  assert.deepEqual([shown!.id, shown!.status, shown!.dependencies], ["thing-2", "ready", ["test.Thing:net"]]);
  assert.doesNotMatch(JSON.stringify(shown), /canary/);
  assert.match(JSON.stringify(await operations.showState(target(), "db", { showSecrets: true })), /echo.*canary-pw/);
  await assert.rejects(operations.showState(target(), "dv"), problem("unknown-address", /test.Thing:db/));
});

test("an id that echoes a secret is masked in the list", async () => {
  const { open, target } = newProject();
  const program = newCloud().program((thing) => void thing("a", { password: secret("thing-1") }));
  await ok((await open(program)).up());
  assert.equal((await listState(target()))[0]!.id, "[secret]");
});

test("state rm forgets without deleting, and what is left is still destroyed in order", async () => {
  const { cloud, target, stack } = await chain();
  assert.equal(
    (await removeFromState(target(), { provider: "program.Provider:default", dryRun: true })).removed.length,
    4,
  );
  await assert.rejects(removeFromState(target(), { addresses: ["b", "nothing"] }), problem("unknown-address"));
  await removeFromState(target(), { addresses: ["b"] });
  assert.deepEqual((await operations.showState(target(), "c"))[0]!.dependencies, ["test.Thing:a"]);
  await ok(stack.destroy());
  assert.deepEqual(cloud.calls, ["delete d", "delete c", "delete a"]);
});

test("state rm takes a whole component, or all of a provider's", async () => {
  const { cloud, target } = await chain();
  await removeFromState(target(), { addresses: ["web"] });
  assert.deepEqual(await addresses(target()), ["test.Thing:a", "test.Thing:d"]);
  await removeFromState(target(), { provider: "default" });
  assert.deepEqual([await addresses(target()), cloud.objects.size], [[], 4]);
});

test("state mv renames a resource and a component, after which the new program plans nothing", async () => {
  const { open, target, version } = await chain();
  await assert.rejects(moveInState(target(), { from: "a", to: "d" }), problem("address-taken"));
  await assert.rejects(moveInState(target(), { from: "a", to: "other.Type:a" }), problem("invalid-address"));
  await moveInState(target(), { from: "a", to: "né $1" });
  const { moved } = await moveInState(target(), { from: "web", to: "site" });
  assert.deepEqual(
    moved.map(({ to }) => to),
    ["site/test.Thing:b", "site/test.Thing:c"],
  );
  assert.deepEqual((await operations.showState(target(), "d"))[0]!.dependencies, ["test.Group:site"]);
  await unchanged(await open(version("site", "né $1")));
});

test("state mv carries a component to another stack, also when it is run again after a crash", async () => {
  const { project, cloud, open, target } = await chain();
  const warnings: string[] = [];
  const move = () =>
    moveInState(target({ onWarning: ({ code }) => warnings.push(code) }), { from: "web", toStack: "prod" });
  cpSync(project.path(".settle/dev.db"), project.path("before"));
  await move();
  cpSync(project.path("before"), project.path(".settle/dev.db"));
  await move();
  assert.deepEqual(warnings, ["dependents-left", "dependents-left"]);
  assert.deepEqual(await addresses(target()), ["test.Thing:a", "test.Thing:d"]);

  const program = cloud.program((thing) => {
    const parent = new Group("web");
    thing("c", { of: thing("b", { of: "thing-1" }, { parent }).id }, { parent });
  });
  const prod = await open(program, { name: "prod" });
  await unchanged(prod);
  await ok(prod.destroy());
  assert.deepEqual(cloud.calls, ["delete c", "delete b"]);
});

test("an export stays encrypted, and moves a stack to another store and back", needs("postgres"), async () => {
  const { project, open, target, version } = await chain();
  const env = { SETTLE_STATE: (await startPostgres()).url };
  const text = await exportState(target());
  assert.doesNotMatch(text, /thing-1|test\.Thing/);
  await assert.rejects(importState(target(await newIdentity()), { text }), problem("wrong-key"));
  await assert.rejects(importState(target(), { text }), problem("stack-not-empty"));
  await assert.rejects(
    importState(target(), { text: '{"terraform_version": "1"}' }),
    problem("invalid-state-export", /Terraform/),
  );
  assert.deepEqual(await importState(target({ env }), { text }), { resources: 4 });
  await unchanged(await open(version("web", "a"), { env }));

  await removeFromState(target({ env }), { addresses: ["d"] });
  project.write({ "back up.json": await exportState(target({ env })) });
  await importState(target(), { file: "back up.json" }, { force: true });
  assert.deepEqual(await listState(target()), await listState(target({ env })));
  assert.equal((await addresses(target())).length, 3);
});

test("a stack is removed only when it is empty, or by force, which also clears a damaged one", async () => {
  const { project, target, stack } = await chain();
  project.write({ "settle.prod.yaml": "", ".settle/broken.db": "junk" });
  await assert.rejects(operations.removeStack(target()), problem("stack-not-empty", /4 resources/));
  await assert.rejects(
    operations.removeStack(target({ name: "deb" }), { force: true }),
    problem("no-such-stack", /"dev"/),
  );
  await assert.rejects(operations.removeStack(target({ name: "broken" })), problem("corrupt-state"));
  await operations.removeStack(target({ name: "broken" }), { force: true });
  const prod = { name: "prod", hasState: false };
  assert.deepEqual(await listStacks(target()), [{ name: "dev", hasState: true }, prod]);
  await ok(stack.destroy());
  assert.deepEqual(await operations.removeStack(target()), { forgotten: 0 });
  assert.deepEqual(await listStacks(target()), [prod]);
});

test("import adopts an object that the program lacks, and its declaration plans nothing", async () => {
  const { project, open, target } = newProject({ "infra.ts": "", "notes.txt": 'say "hi"\n' });
  const file = { type: "local.File", name: "my notes" };
  assert.equal((await importObject(target(), { ...file, id: "absent.txt" })).ok, false);
  assert.equal((await importObject(target(), { ...file, id: "notes.txt", approve: () => false })).outcome, "declined");
  assert.deepEqual(await addresses(target()), []);

  const { address, declaration } = await ok(importObject(target(), { ...file, id: "notes.txt" }));
  assert.equal(address, "local.File:my%20notes");
  project.write({ "infra.ts": `import * as local from "settle-iac/local";\n${declaration}` });
  await unchanged(await open());
  assert.equal(
    (await importObject(target(), { type: "aws_vpc", name: "a", id: "vpc-1" })).diagnostics[0]!.code,
    "unknown-type",
  );
});

test("import adopts a Terraform object through the program's provider", needs("hashicorp/random"), async () => {
  const header = `import { terraform } from "settle-iac/terraform";
    terraform("hashicorp/random").resource("random_id", "other", { byte_length: 1 });`;
  const { project, open, target } = newProject({ "infra.ts": header });
  const { declaration } = await ok(importObject(target(), { type: "random_id", name: "id", id: "p-9hUg" }));
  assert.deepEqual(await addresses(target()), ["random_id:id"]);
  project.write({ "infra.ts": `${header}\n${declaration}` });
  const { counts } = await ok((await open()).preview());
  assert.deepEqual([counts.same, counts.create], [1, 1]);
});

test("a create in doubt is settled by import, or discarded by state rm", async () => {
  let losing = false;
  const cloud = newCloud({ create: () => losing && Promise.reject(new OutcomeUnknownError("the reply was lost")) });
  const { open, target } = newProject();
  const version = (zone) => cloud.program((thing) => void thing("a", { zone }, { createBeforeDelete: true }));
  losing = true;
  assert.equal((await (await open(version(1))).up()).ok, false);
  const result = await ok(importObject(target({ program: version(1) }), { address: "a", id: "thing-1" }));
  assert.equal(result.declaration, undefined);
  await unchanged(await open(version(1)));

  assert.equal((await (await open(version(2))).up()).ok, false);
  assert.equal((await removeFromState(target(), { addresses: ["a"] })).removed.length, 1);
  await unchanged(await open(version(1)));
});

test("discarding a create in doubt keeps the old objects that still wait at its address to be deleted", async () => {
  const cloud = newCloud({ create: ({ zone }) => zone === 3 && Promise.reject(new OutcomeUnknownError("lost")) });
  const { open, target } = newProject();
  const version = (zone) =>
    cloud.program((thing) => void thing("user", { uses: thing("a", { zone }, { createBeforeDelete: true }).id }));
  await (await open(version(1))).up();
  for (const zone of [2, 3]) await (await open(version(zone))).up({ targets: ["a"] });
  await removeFromState(target(), { addresses: ["a"] });
  assert.deepEqual((await listState(target())).map(({ id }) => id).sort(), ["thing-1", "thing-2", "thing-3"]);
});
