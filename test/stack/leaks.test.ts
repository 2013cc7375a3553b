import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import { defineLookup, defineResource, effect, expand, secret } from "../../src/index.ts";
import { Command } from "../../src/providers/local/index.ts";
import { showState } from "../../src/stack/operations.ts";
import { newCloud, newProject, ok } from "./helpers.ts";

const LOGIN = '{"account":"app","pin":"hunter2pw"}';
const refuse = (text: string): never => {
  throw new Error(`the pin ${text} was refused`);
};
const logIn = () => defineLookup({ type: "test.login", read: async ({ pin }) => refuse(pin) });

for (const [where, program, shown] of [
  ["JSON.parse", () => void secret("hunter2pw-and-a-long-tail").apply(JSON.parse), /token, "\[secret\]"\.\.\. is not/],
  ["a callback", () => void secret(LOGIN).apply((text) => refuse(JSON.parse(text).pin))],
  ["a scope", () => void expand("s", secret(LOGIN), (text) => refuse(JSON.parse(text).pin))],
  ["an effect", () => void effect("e", secret(LOGIN), (text) => refuse(JSON.parse(text).pin))],
  ["a lookup in a callback", () => void secret(LOGIN).apply((text) => logIn()({ pin: JSON.parse(text).pin }))],
  [
    "a provider that cuts it short",
    () => {
      const create = async ({ pin }) => refuse(pin.slice(0, 9));
      new (defineResource({ type: "test.Lock", create, async delete() {} }))("a", {
        pin: secret("hunter2pw-and-more"),
      });
    },
  ],
] as any) {
  test(`part of a secret does not leak through the error of ${where}`, async () => {
    const events: unknown[] = [];
    const result = await (await newProject().open(program)).up({ onEvent: (event) => events.push(event) });
    assert.match(JSON.stringify(result.diagnostics).replaceAll("\\", ""), shown ?? /the pin \[secret\] was refused/);
    assert.doesNotMatch(JSON.stringify([events, result]), /unter2/);
  });
}

test("an error keeps the ordinary words that it shares with a secret document", async () => {
  const program = () =>
    void secret("cluster:\n  server: main\n  seed: Zq7x91kkTT20\n").apply(() => {
      throw new Error("no cluster has a server for Zq7x91kk");
    });
  const { diagnostics } = await (await newProject().open(program)).up();
  assert.match(diagnostics[0]!.summary, /no cluster has a server for \[secret\]$/);
});

test("neither a provider nor a command is given the stack's keys", async () => {
  const env = { SETTLE_PASSPHRASE: "old", SETTLE_NEW_PASSPHRASE: "new", SETTLE_OTHER: "kept" };
  const program = () => ({
    names: new Command("env", { create: "env | cut -d= -f1 | grep ^SETTLE_ | grep -v _TEST_ | sort" }).stdout,
  });
  const { outputs } = await ok((await newProject({}, env).open(program)).up());
  assert.equal(outputs.names, "SETTLE_OTHER\nSETTLE_PROVIDER_MIRROR\nSETTLE_STDOUT");
});

test("the compiler is not given them either", async () => {
  const real = createRequire(import.meta.url).resolve(`@esbuild/${process.platform}-${process.arch}/bin/esbuild`);
  const { project } = newProject({ "infra.ts": "export {};" });
  project.write({ spy: `#!/bin/sh\nenv > "$0.saw"\nexec "${real}" "$@"\n` });
  chmodSync(project.path("spy"), 0o755);
  await project.ok(["preview"], { env: { ESBUILD_BINARY_PATH: project.path("spy") } });
  assert.deepEqual(project.read("spy.saw").match(/^SETTLE_\w+/gm), ["SETTLE_PROVIDER_MIRROR"]);
});

test("nor is a process that the program starts itself, under the command line", async () => {
  const { project } = newProject({
    "infra.ts": `import { execSync } from "node:child_process";
      execSync("env > saw");`,
  });
  await project.ok(["up", "--yes"], { env: { SETTLE_PASSPHRASE: "a long enough passphrase" } });
  assert.deepEqual(project.read("saw").match(/^SETTLE_\w+/gm), ["SETTLE_PROVIDER_MIRROR"]);
});

test("a word that is also a secret is shown where the program wrote it, and masked where it is echoed", async () => {
  const { open, target } = newProject();
  const cloud = newCloud();
  const plain = { engine: "postgres", images: ["postgres:16"], labels: { postgres: "yes" } };
  const stackWith = (inputs) =>
    open(
      cloud.program((thing) => {
        const db = thing("db", { ...inputs, password: secret("postgres") });
        return { engine: db.engine, echo: db.echo };
      }),
    );
  const stack = await stackWith(plain);
  const { plan, outputs } = await ok(stack.up());
  assert.deepEqual(Object.fromEntries(plan.steps[0].changes.map(({ path, after }) => [path[0], after])), {
    name: "db",
    ...plain,
    password: { $secret: true },
  });
  assert.deepEqual(outputs, { engine: "postgres", echo: { $secret: true } });
  assert.deepEqual(await stack.outputs(), { engine: "postgres", echo: "[secret]" });
  const [record] = await showState(target(), "db");
  assert.deepEqual(record.inputs, { name: "db", ...plain, password: { $secret: true } });
  assert.doesNotMatch(JSON.stringify(record.outputs), /postgres/);

  const edited = await ok((await stackWith({ ...plain, engine: "mysql" })).preview());
  assert.deepEqual(edited.plan.steps[0].changes, [{ path: ["engine"], before: "postgres", after: "mysql" }]);

  // The cloud now writes the password into an input.
  cloud.objects.set("thing-1", { ...cloud.objects.get("thing-1"), engine: "leaked postgres" });
  const seen = [await ok(stack.preview()), await ok(stack.refresh()), await showState(target(), "db")];
  assert.doesNotMatch(JSON.stringify(seen), /leaked postgres/);
});

test("a secret that nobody could guess is masked even where the program wrote it in the clear", async () => {
  const password = "Zq7x91kkTT20";
  const program = newCloud().program(
    (thing) => void thing("db", { url: `db:${password}`, password: secret(password) }),
  );
  const { plan } = await ok((await newProject().open(program)).up());
  assert.match(JSON.stringify(plan), /db:\[secret\]/);
});
