import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { MUTATIONS } from "./mutations.ts";

test("each mutation still names one place in the source", () => {
  const stale = MUTATIONS.filter(({ file, from }) => readFileSync(file, "utf8").split(from).length !== 2);
  assert.deepEqual(
    stale.map(({ name }) => name),
    [],
  );
});
