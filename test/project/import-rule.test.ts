import assert from "node:assert/strict";
import { dirname, join, relative } from "node:path";
import { test } from "node:test";
import { repoRoot, run, tempDir, writeFiles } from "../support/index.ts";

const FORMS = {
  static: (path: string) => `export { value } from "${path}";\n`,
  wrapped: (path: string) => `import {\n  value,\n} from "${path}";\n`,
  type: (path: string) => `import type { Value } from "${path}";\n`,
  bare: (path: string) => `import "${path}";\n`,
  lazy: (path: string) => `export const loaded = await import("${path}");\n`,
};

const ALLOWED = [
  ["engine", "model"],
  ["providers/helm", "providers/kubernetes"],
  ["providers/new", "providers/kit"],
  ["stack", "providers/ovh"],
];
const FORBIDDEN = [
  ["model", "support"],
  ["engine", "providers/kit"],
  ["providers/ovh", "providers/tencent"],
  ["migrate", "engine"],
  ["cli", "engine"],
  // A new folder needs a rule before it can import, or be imported.
  ["unlisted", "model"],
  ["stack", "unlisted"],
];

test("the import rule refuses what its table does not allow, in every form of import", async () => {
  const files = {};
  const write = ([from, to]) =>
    Object.entries(FORMS).map(([form, text]) => {
      const file = `${from}/nested/${form}-${to.replace("/", "-")}.ts`;
      files[file] = text(relative(dirname(file), `${to}/file.ts`));
      return file;
    });
  ALLOWED.forEach(write);
  const forbidden = FORBIDDEN.flatMap(write);
  const src = tempDir();
  writeFiles(src, files);

  const { code, output } = await run(process.execPath, [join(repoRoot, "scripts/layers.mjs"), src]);
  assert.deepEqual([code, output.match(/^\S+/gm).sort()], [1, forbidden.sort()]);
});
