import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { hermeticEnv, LACKS_LAB, labDir, repoRoot, run, skipLoudly } from "../support/index.ts";

const examples = join(repoRoot, "examples");
const folders = readdirSync(examples, { withFileTypes: true }).filter((entry) => entry.isDirectory());

describe("examples", { concurrency: 2 }, () => {
  for (const { name } of folders) {
    test(name, async (t) => {
      for (const file of ["infra.ts", "README.md"]) assert.ok(existsSync(join(examples, name, file)), `no ${file}`);
      const args = ["--conditions=settle-source", "--import=tsx", join(examples, name, "run.ts")];
      const env = hermeticEnv({ SETTLE_LAB: labDir });
      const { code, stderr, output } = await run(process.execPath, args, { cwd: repoRoot, env });
      if (code === LACKS_LAB) t.skip(skipLoudly(`(${name}) ${stderr.trim()}`));
      else assert.equal(code, 0, output);
    });
  }
});
