import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { test } from "node:test";
import { repoRoot, run, tempDir, writeFiles } from "../support/index.ts";

const foldersIn = (path: string) =>
  readdirSync(join(repoRoot, path), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => entry.name);

// Read from the tree, so that a new folder fails here until it has a rule.
const providers = foldersIn("src/providers").map((name) => `providers/${name}`);
const layers = [...foldersIn("src").filter((name) => name !== "providers"), ...providers];

const MAY_IMPORT = {
  program: ["model"],
  engine: ["model"],
  secrets: ["model"],
  state: ["model", "secrets"],
  ...Object.fromEntries(providers.map((provider) => [provider, ["model", "program", "providers/kit"]])),
  "providers/helm": ["model", "program", "providers/kit", "providers/kubernetes"],
  stack: layers.filter((layer) => layer !== "cli"),
  cli: ["model", "stack"],
};

const FORMS = {
  static: (path: string) => `export { value } from "${path}";\n`,
  type: (path: string) => `import type { Value } from "${path}";\nexport type Same = Value;\n`,
  lazy: (path: string) => `export const loaded = await import("${path}");\n`,
};

test("the linter refuses exactly the imports that cross a layer the wrong way", async () => {
  const config = { ...JSON.parse(readFileSync(join(repoRoot, "biome.json"), "utf8")), vcs: { enabled: false } };
  const files = { "biome.json": JSON.stringify(config) };
  const forbidden: string[] = [];
  for (const from of layers) {
    for (const to of layers.filter((layer) => layer !== from)) {
      for (const [form, write] of Object.entries(FORMS)) {
        const file = `src/${from}/${form === "lazy" ? "nested/" : ""}${form}-${to.replace("/", "-")}.ts`;
        files[file] = write(relative(dirname(file), `src/${to}/file.ts`));
        if (!MAY_IMPORT[from]?.includes(to)) forbidden.push(file);
      }
    }
  }
  const cwd = tempDir();
  writeFiles(cwd, files);

  const args = ["lint", "--reporter=github", "--max-diagnostics=none", "src"];
  const { code, output } = await run(join(repoRoot, "node_modules/.bin/biome"), args, { cwd });
  const refused = [...output.matchAll(/noRestrictedImports,file=(?:[^,]*\/)?(src\/[^,]+)/g)].map(([, file]) => file);
  assert.equal(code, 1, output);
  assert.deepEqual(refused.sort(), forbidden.sort());
});
