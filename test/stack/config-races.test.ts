import assert from "node:assert/strict";
import { rmSync, utimesSync } from "node:fs";
import { test } from "node:test";
import { addKey, getConfig, listConfig, removeKey, rotateKey, setConfig } from "../../src/stack/operations.ts";
import { ConfigFile } from "../../src/stack/project/config-file.ts";
import { Workspace } from "../../src/stack/project/workspace.ts";
import { freePort } from "../support/index.ts";
import { newIdentity, newProject, ok, problem } from "./helpers.ts";

const FILE = "settle.dev.yaml";
const secret = (key: string) => [{ key, value: `${key}-value`, secret: true }];

test("commands that set config at once lose nothing, even while they race to make the key", async () => {
  const { project, target } = newProject();
  const keys = [..."abcdefgh"];
  await Promise.all(
    keys.map((key, n) => project.ok(["config", "set", key, `${key}-value`, ...(n % 2 ? ["--secret"] : [])])),
  );
  const stored = await listConfig(target(), { showSecrets: true });
  assert.deepEqual(
    stored.map(({ value }) => value),
    keys.map((key) => `${key}-value`),
  );
  assert.ok(!project.exists(`${FILE}.lock`));
});

test("a lock that was left behind is named, and never broken", async () => {
  const { project, target } = newProject({ [`${FILE}.lock`]: "" });
  const lock = project.path(`${FILE}.lock`);
  utimesSync(lock, 0, 0);
  await assert.rejects(setConfig(target(), secret("a")), problem("unwritable-file", /delete .*settle.dev.yaml.lock/));
  assert.ok(!project.exists(FILE));
  rmSync(lock);
  await setConfig(target(), secret("a"));
});

test("a rotation does not strand a secret that was set since it read the file", async () => {
  const { project, target } = newProject();
  await setConfig(target(), secret("a"));
  const file = await ConfigFile.read(project.dir, "dev");
  const dataKey = await (await Workspace.open(target())).keychain.create([]);
  await setConfig(target(), secret("b"));
  await assert.rejects(file.write({ dataKey, secrets: new Map([["a", "a-value"]]) }), problem("config-changed"));
  assert.equal((await getConfig(target(), "b", { showSecrets: true })).value, "b-value");
});

test("a removed recipient gets no new secret from an old branch", async () => {
  const { project, target, open } = newProject();
  const bob = await newIdentity();
  await setConfig(target(), secret("old"));
  await ok((await open(() => ({ a: 1 }))).up());
  // Bob knows this branch's key too, although its file never listed him.
  const branches = [project.read(FILE)];
  await addKey(target(), bob.recipient);
  branches.push(project.read(FILE));
  await removeKey(target(), bob.recipient);

  for (const branch of branches) {
    project.write({ [FILE]: branch });
    await assert.rejects(setConfig(target(), secret("new")), problem("stale-config-key"));
    assert.equal(project.read(FILE), branch);
  }
  await rotateKey(target());
  await setConfig(target(), secret("new"));
  await assert.rejects(getConfig(target({ env: bob.env }), "new", { showSecrets: true }), problem("wrong-key"));
});

test("a secret can be set while the state is out of reach, with a warning", async () => {
  const { target } = newProject();
  await setConfig(target(), secret("a"));
  const warnings: string[] = [];
  const env = { SETTLE_STATE: `postgres://me@127.0.0.1:${await freePort()}/db` };
  await setConfig(target({ env, onWarning: ({ code }) => warnings.push(code) }), secret("b"));
  assert.deepEqual(warnings, ["key-not-checked"]);
  assert.equal((await getConfig(target(), "b", { showSecrets: true })).value, "b-value");
});
