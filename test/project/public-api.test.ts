import assert from "node:assert/strict";
import { test } from "node:test";
import { apiReport, reportFile } from "../../scripts/api.mjs";
import { run } from "../support/index.ts";

test("the public API is the one in the committed report", async () => {
  const { code, output } = await run("diff", ["-u", reportFile, "-"], { input: apiReport() });
  assert.equal(code, 0, `The public API changed. If that is meant, run: npm run api\n${output}`);
});
