// Slips that would run a program against another project's state, or against none.
import assert from "node:assert/strict";
import { cpSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { before, describe, test } from "node:test";
import * as operations from "../../src/stack/operations.ts";
import { needs, startPostgres } from "../support/index.ts";
import { newCloud, newProject, ok, problem, refused } from "./helpers.ts";

const codes = ({ diagnostics }) => diagnostics.map(({ code }) => code);
const oneThing = (name = "a", cloud = newCloud()) => cloud.program((thing) => void thing(name));
const named = (name: string) => ({ "package.json": JSON.stringify({ name, type: "module" }) });

describe("on a shared store", needs("postgres"), () => {
  let server;
  before(async () => {
    server = await startPostgres();
  });

  test("every command of another project is refused, and another checkout of the same one is not", async () => {
    const [env, cloud] = [{ SETTLE_STATE: await server.newDatabase() }, newCloud()];
    await ok((await newProject(named("shop"), env).open(oneThing("shop", cloud))).up());

    for (const files of [named("blog"), { ...named("shop"), "settle.yaml": "name: blog" }, {}]) {
      const { open, target } = newProject(files, env);
      const stack = await open(oneThing("blog", cloud));
      for (const command of ["preview", "up", "destroy"]) await refused(stack[command](), "other-project", /"shop"/);
      for (const command of [
        () => operations.removeStack(target({ env: { SETTLE_AGE_KEY: undefined } }), { force: true }),
        () => operations.unlockState(target()),
        () => operations.restoreState(target(), 1),
        () => operations.setConfig(target(), [{ key: "token", value: "x", secret: true }]),
      ]) {
        await assert.rejects(command(), problem("other-project"));
      }
    }
    const renamed = newProject({ ...named("store"), "settle.yaml": "name: shop" }, env);
    assert.equal((await ok((await renamed.open(oneThing("shop", cloud))).up())).counts.same, 1);
    assert.deepEqual(cloud.calls, ["create shop"]);
  });

  test("a new URL beside a local state is pointed out", async () => {
    const { open } = newProject();
    await ok((await open(oneThing())).up());
    const moved = await open(oneThing(), { env: { SETTLE_STATE: await server.newDatabase() } });
    assert.match((await ok(moved.preview())).diagnostics[0].detail, /It has one in \.settle.dev\.db/);
  });

  test("an empty SETTLE_STATE leaves the URL in settle.yaml in force", async () => {
    const files = { "settle.yaml": `state: ${await server.newDatabase()}`, "settle.dev.yaml": "config: {}" };
    const { open, project } = newProject(files, { SETTLE_STATE: "" });
    assert.deepEqual([codes(await ok((await open(oneThing())).up())), project.exists(".settle")], [[], false]);
  });
});

test("a state with no project takes the name of the first up, even one that changes nothing", async () => {
  const { open, project } = newProject();
  const stack = await open(oneThing());
  await ok(stack.up());
  project.write(named("shop"));
  assert.equal((await ok(stack.up())).counts.same, 1);
  project.write(named("blog"));
  await refused(stack.up(), "other-project", /belongs to the project "shop"/);
});

test("a name is the same however its accents are composed", async () => {
  const { open, project } = newProject({ "settle.yaml": "name: caf\u00e9" });
  const stack = await open(oneThing());
  await ok(stack.up());
  project.write({ "settle.yaml": "name: cafe\u0301" });
  await ok(stack.preview());
});

test("init names the project", async () => {
  const [bare, packaged] = [newProject(), newProject(named("@acme/shop"))];
  for (const { target } of [bare, packaged]) await operations.initProject(target());
  assert.ok(bare.project.read("settle.yaml").startsWith(`name: "${basename(bare.project.dir)}"\n`));
  assert.ok(packaged.project.read("settle.yaml").startsWith('name: "@acme/shop"\n'));
});

test("an empty SETTLE_STATE starts no local stack, and still opens one that exists", async () => {
  const { open, project } = newProject();
  const program = oneThing();
  const blank = await open(program, { env: { SETTLE_STATE: "" } });
  await refused(blank.up(), "empty-state-url");
  assert.ok(!project.exists(".settle"));
  await ok((await open(program)).up());
  assert.equal((await ok(blank.up())).counts.same, 1);
});

test("a .yml file is refused in place of its .yaml, and named beside it", async () => {
  for (const name of ["settle", "settle.dev"]) {
    const { open, project } = newProject({ [`${name}.yml`]: "" });
    const stack = await open(oneThing());
    await refused(stack.up(), "misnamed-file", new RegExp(`not ${name}.yml`));
    project.write({ [`${name}.yaml`]: "" });
    assert.ok(codes(await ok(stack.up())).includes("misnamed-file"));
  }
  await assert.rejects(operations.initProject(newProject({ "settle.yml": "" }).target()), problem("misnamed-file"));
});

test("a clone that has a stack's config and not its state is told so before it approves", async () => {
  const [first, clone, program] = [newProject(), newProject(), oneThing()];
  await operations.setConfig(first.target(), [{ key: "token", value: "x", secret: true }]);
  const stack = await first.open(program);
  await ok(stack.up());
  assert.deepEqual(codes(await ok(stack.up())), []);

  cpSync(first.project.path("settle.dev.yaml"), clone.project.path("settle.dev.yaml"));
  const seen: string[] = [];
  const onEvent = (event) => event.code && seen.push(event.code);
  await (await clone.open(program)).up({ onEvent, approve: () => !seen.push("asked") });
  assert.deepEqual(seen, ["state-missing", "asked"]);
});

test("a state that was deleted is pointed out, and restored from its history", async () => {
  const { open, project, target } = newProject();
  const stack = await open(oneThing());
  await ok(stack.up());
  rmSync(project.path(".settle/dev.db"));
  assert.deepEqual((await ok(stack.preview())).diagnostics[0].next.commands, ["settle state restore 1"]);
  await operations.restoreState(target(), 1);
  assert.equal((await ok(stack.preview())).counts.same, 1);
});

test("history must be a number of versions", async () => {
  for (const value of ["0", "-1", "1.5", "all", "[3]"]) {
    await refused((await newProject({ "settle.yaml": `history: ${value}` }).open(oneThing())).up(), "invalid-settings");
  }
});
