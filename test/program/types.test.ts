import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { repoRoot } from "../support/lab.ts";

test("the SDK's types accept what is right and refuse what is wrong", () => {
  const project = join(import.meta.dirname, "types");
  const { status, stdout } = spawnSync(join(repoRoot, "node_modules/.bin/tsc"), ["-p", project], { encoding: "utf8" });
  assert.equal(stdout, "");
  assert.equal(status, 0);
});
