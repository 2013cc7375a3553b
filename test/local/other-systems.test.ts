// What macOS and Windows do differently, imitated on this system. The tests patch globals, so they run one at a time.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { afterEach, mock, test } from "node:test";
import { providerPackage } from "../../src/providers/local/package.ts";
import { signalGroup } from "../../src/providers/local/processes.ts";
import { passwordFor } from "../../src/state/postgres-url.ts";
import { syncFolder, writeAtomically } from "../../src/support/atomic-file.ts";
import { tempDir, writeFiles } from "../support/index.ts";

const { platform } = process;
const pretendToBe = (value: string) => Object.defineProperty(process, "platform", { value });

function refuse(owner, method: string, code: string): void {
  const fail = () => {
    throw Object.assign(new Error(code), { code });
  };
  mock.method(owner, method, fail);
  syncBuiltinESMExports();
}

afterEach(() => {
  pretendToBe(platform);
  mock.restoreAll();
  syncBuiltinESMExports();
});

test("a refused signal is an error only while the group's leader runs", async () => {
  const child = spawn(process.execPath, ["-e", ""]);
  await once(child, "exit");
  refuse(process, "kill", "EPERM");
  signalGroup(child.pid!, "SIGTERM");
  assert.throws(() => signalGroup(process.pid, "SIGTERM"), { code: "EPERM" });
});

test("on Windows a file is replaced once its reader lets go", () => {
  const folder = tempDir();
  const rename = fs.renameSync;
  let refusals = 2;
  mock.method(fs, "renameSync", (from, to) => {
    if (refusals-- > 0) throw Object.assign(new Error("in use"), { code: "EPERM" });
    rename(from, to);
  });
  syncBuiltinESMExports();
  pretendToBe("win32");
  writeAtomically(join(folder, "file"), "new");
  assert.deepEqual([fs.readdirSync(folder), fs.readFileSync(join(folder, "file"), "utf8")], [["file"], "new"]);
});

test("a write that fails leaves the old file and no draft", () => {
  const folder = tempDir();
  writeFiles(folder, { file: "old" });
  refuse(fs, "renameSync", "EIO");
  assert.throws(() => writeAtomically(join(folder, "file"), "new"), { code: "EIO" });
  assert.deepEqual([fs.readdirSync(folder), fs.readFileSync(join(folder, "file"), "utf8")], [["file"], "old"]);
});

test("a file system that cannot sync folders is tolerated, and a failing disk is not", () => {
  refuse(fs, "fsyncSync", "EINVAL");
  syncFolder(tempDir());
  mock.restoreAll();
  refuse(fs, "fsyncSync", "EIO");
  assert.throws(() => syncFolder(tempDir()), { code: "EIO" });
});

test("on Windows a file's mode drifts only by becoming read-only or writable", async () => {
  const projectDir = tempDir();
  writeFiles(projectDir, { file: "" });
  fs.chmodSync(join(projectDir, "file"), 0o666);
  const type = await (await providerPackage.connect({}, { projectDir, stack: "dev", env: {} })).resourceType(
    "local.File",
  );
  const driftFrom = async (mode: string) => {
    const object = { id: "file", inputs: { path: "file", content: "", mode }, outputs: {} };
    return (await type.observe(object, { purpose: "refresh" })).drift.length;
  };
  pretendToBe("win32");
  assert.deepEqual([await driftFrom("0600"), await driftFrom("0400")], [0, 1]);
});

test("on Windows the PostgreSQL password file is where libpq has it", () => {
  const APPDATA = tempDir();
  writeFiles(APPDATA, { "postgresql/pgpass.conf": "*:*:*:*:found" });
  pretendToBe("win32");
  assert.equal(passwordFor({ host: "db", address: "db", port: 5432 }, {}, { APPDATA, HOME: APPDATA }), "found");
});
