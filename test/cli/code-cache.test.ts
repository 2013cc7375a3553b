import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { cliPath, hermeticEnv, Project, runOk, tempDir } from "../support/index.ts";

function withCache(cache = tempDir()) {
  const env = hermeticEnv({ SETTLE_CACHE_DIR: cache });
  const folder = join(cache, "bytecode");
  return {
    settle: (...args) => runOk(process.execPath, [cliPath, ...args], { env }),
    file: () => join(folder, readdirSync(folder)[0]),
  };
}

test("bytecode is saved once for each kind of command", async () => {
  const { settle, file } = withCache();
  await settle("--version");
  const first = statSync(file());
  await settle("--version");
  assert.equal(statSync(file()).ino, first.ino);
  await settle("--help");
  assert.ok(statSync(file()).size > first.size);
});

test("a long run with many collections adds to the bytecode, and takes none away", async () => {
  const cache = tempDir();
  const { file } = withCache(cache);
  const project = new Project({ "infra.ts": "export {};" }, { env: { SETTLE_CACHE_DIR: cache } });
  await project.ok(["preview"]);
  const before = statSync(file()).size;
  project.write({
    "infra.ts": `await new Promise((resolve) => setTimeout(resolve, 2200));
for (let n = 0; n < 40; n++) Array.from({ length: 20 }, () => new Array(500_000).fill(n));`,
  });
  await project.ok(["up", "--yes"]);
  assert.ok(statSync(file()).size > before);
});

test("damaged bytecode is replaced, never run", async () => {
  const { settle, file } = withCache();
  const version = await settle("--version");
  const sound = readFileSync(file());
  for (const damaged of [Buffer.alloc(0), sound.subarray(0, 1000), Buffer.from(sound).fill(0xff, 500)]) {
    writeFileSync(file(), damaged);
    assert.equal(await settle("--version"), version);
    assert.notDeepEqual(readFileSync(file()), damaged);
  }
});

test("a cache that cannot be written is no cache", async () => {
  const notAFolder = join(tempDir(), "file");
  writeFileSync(notAFolder, "");
  assert.match(await withCache(notAFolder).settle("--version"), /^settle \d/);
});
