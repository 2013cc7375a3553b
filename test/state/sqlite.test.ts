import assert from "node:assert/strict";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { SqliteFile } from "../../src/state/sqlite-file.ts";
import { hermeticEnv, tempDir } from "../support/index.ts";
import { conformance } from "./conformance.ts";
import { backendAt, contents, memo, openStore, problem, save } from "./helpers.ts";

const newPlace = async () => ({ projectDir: join(tempDir(), "l'été 100% #1?"), env: hermeticEnv() });
const stateFile = (place, suffix = "db") => join(place.projectDir, `.settle/dev.${suffix}`);

async function dump(place) {
  const folder = join(place.projectDir, ".settle");
  if (!existsSync(folder)) return "no folder";
  const describeFile = (path) => `${path} ${statSync(path).mtimeMs} ${readFileSync(path, "latin1")}`;
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => statSync(join(folder, name)).isFile())
    .map((name) => describeFile(join(folder, name)))
    .join("\n");
}

describe("the SQLite store", { concurrency: 2 }, () => {
  conformance({ place: newPlace, dump, destroy: async (place) => writeFileSync(stateFile(place), "not a database") });

  test("is one file at rest, which git ignores", async () => {
    const place = await newPlace();
    await save(place, [memo("a")]);
    await save(place, [memo("b")]);
    assert.deepEqual(readdirSync(join(place.projectDir, ".settle")).sort(), [".gitignore", "dev.db", "dev.lock"]);
  });

  test("asks macOS to flush the drive's own cache", () => {
    const file = new SqliteFile(join(tempDir(), "any.db"), "rwc", 0);
    assert.deepEqual(file.rows("PRAGMA fullfsync"), [[1]]);
    file.close();
  });

  test("what a crash left is read without touching it, and also from a copy that lacks the index", async () => {
    const place = await newPlace();
    await save(place, [memo("a")]);
    const store = await openStore(place, "me");
    await store.write({ put: [memo("b")] });
    const crashed = await newPlace();
    cpSync(place.projectDir, crashed.projectDir, { recursive: true });
    await store.close();

    const before = await dump(crashed);
    assert.deepEqual(await contents(crashed), { a: "a", b: "b" });
    assert.equal(await dump(crashed), before);
    rmSync(stateFile(crashed, "db-shm"));
    assert.deepEqual(await contents(crashed), { a: "a", b: "b" });
  });

  test("a damaged file is refused and left as it is", async () => {
    const place = await newPlace();
    const records = Array.from({ length: 200 }, (_, n) => memo(`r${n}`));
    await save(place, records);
    const good = readFileSync(stateFile(place));
    const scribbled = (byte) => Buffer.from(good).fill(byte, good.length - 6000, good.length - 3000);
    for (const bad of [Buffer.alloc(0), Buffer.from("text"), good.subarray(0, 9000), scribbled(0xff), scribbled(0)]) {
      writeFileSync(stateFile(place), bad);
      for (const holder of [undefined, "me"]) await assert.rejects(openStore(place, holder), problem("corrupt-state"));
      assert.deepEqual(readFileSync(stateFile(place)), bad);
    }
  });

  test("tables from a newer version are refused", async () => {
    const place = await newPlace();
    await save(place, [memo("a")]);
    const file = new SqliteFile(stateFile(place), "rw", 0);
    file.exec("PRAGMA file.user_version = 2; DROP TABLE file.records");
    file.close();
    await assert.rejects(openStore(place, "me"), problem("newer-format"));
  });

  test("a live lock cannot be taken away, and deleting its file does not let two runs write", async () => {
    const place = await newPlace();
    const first = await openStore(place, "ann");
    await first.write({ put: [memo("a")] });
    await assert.rejects((await backendAt(place)).unlock("dev"), problem("stack-locked", /ann/));
    rmSync(stateFile(place, "lock"));
    await save(place, [memo("b")]);
    await assert.rejects(first.write({ put: [memo("c")] }), problem("lock-lost"));
    await first.close();
    assert.deepEqual(await contents(place), { a: "a", b: "b" });
  });
});
