import assert from "node:assert/strict";
import { mkdirSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { folder } from "./evaluate.ts";

/** A file's text, a link, or null to remove it. */
type Changes = Record<string, string | { link: string } | null>;

const [OLD, NEW] = ['export const v = "old";', 'export const v = "new";'];
const [OLD_CJS, NEW_CJS] = ['exports.v = "old";', 'exports.v = "new";'];
const json = JSON.stringify;
const options = (compilerOptions: object) => json({ compilerOptions });
const alias = (...targets: string[]) => options({ paths: { "@/*": targets } });
const TWO = { "old/x.ts": OLD, "new/x.ts": NEW };

const cases: Record<string, [specifier: string, before: Changes, change: Changes]> = {
  "a link to a file moves": ["./x.js", { ...TWO, "x.ts": { link: "old/x.ts" } }, { "x.ts": { link: "new/x.ts" } }],
  "a link to a folder moves": ["./at/x", { ...TWO, at: { link: "old" } }, { at: { link: "new" } }],
  "a link moves to a file with the same text": [
    "./y.ts",
    { ...TWO, "old/y.ts": 'export * from "./x";', "new/y.ts": 'export * from "./x";', "y.ts": { link: "old/y.ts" } },
    { "y.ts": { link: "new/y.ts" } },
  ],
  "index.ts joins index.js": ["./x", { "x/index.js": OLD }, { "x/index.ts": NEW }],
  "a file joins a folder": ["./x", { "x/index.ts": OLD }, { "x.jsx": NEW }],
  "x.jsx joins x.js": ["./x", { "x.js": OLD }, { "x.jsx": NEW }],
  "x.ts joins x.tsx, for x.js": ["./x.js", { "x.tsx": OLD }, { "x.ts": NEW }],
  "x.mjs joins x.mts": ["./x.mjs", { "x.mts": OLD }, { "x.mjs": NEW }],
  "a folder gains a main": ["./x", { "x/index.ts": OLD, "x/m.ts": NEW }, { "x/package.json": json({ main: "m" }) }],
  "a folder's main appears": [
    "./x",
    { "x/index.ts": OLD, "x/package.json": json({ main: "m" }) },
    { "x/m/index.ts": NEW },
  ],
  "imports change": [
    "#x",
    { ...TWO, "package.json": json({ imports: { "#x": "./old/x.ts" } }) },
    { "package.json": json({ imports: { "#x": "./new/x.ts" } }) },
  ],
  "the target of imports is relinked": [
    "#a/x",
    { ...TWO, at: { link: "old" }, "package.json": json({ imports: { "#a/*": { node: "./at/*.ts" } } }) },
    { at: { link: "new" } },
  ],
  "the package behind imports changes": [
    "#x",
    {
      "package.json": json({ imports: { "#x": "p" } }),
      "node_modules/p/index.js": OLD_CJS,
      "node_modules/p/n.js": NEW_CJS,
    },
    { "node_modules/p/package.json": json({ exports: "./n.js" }) },
  ],
  "the project's own export is shadowed": [
    "me/x",
    { "x.ts": OLD, "package.json": json({ name: "me", exports: { "./x": "./x.js" } }) },
    { "x.js": NEW },
  ],
  "an earlier target of paths appears": [
    "@/x",
    { "b/x.ts": OLD, "tsconfig.json": alias("./a/*", "./b/*") },
    { "a/x.ts": NEW },
  ],
  "a file under baseUrl shadows a package": [
    "p",
    {
      "node_modules/p/index.js": OLD_CJS,
      "tsconfig.json": '{ /* " */ "compilerOptions": { "baseUrl": "src", }, } // x',
    },
    { "src/p.ts": NEW },
  ],
  "jsconfig.json changes": [
    "@/x",
    { ...TWO, "jsconfig.json": alias("./old/*") },
    { "jsconfig.json": alias("./new/*") },
  ],
  "a config two packages away changes": [
    "@/x",
    {
      ...TWO,
      "tsconfig.json": `// "extends": "./none"\n${json({ extends: ["@c/one"] })}`,
      "node_modules/@c/one/tsconfig.json": json({ extends: "two/base" }),
      "node_modules/two/base.json": alias("../../old/*"),
    },
    { "node_modules/two/base.json": alias("../../new/*") },
  ],
  "the config that a package names changes": [
    "@/x",
    {
      ...TWO,
      "tsconfig.json": json({ extends: "c" }),
      "node_modules/c/package.json": json({ tsconfig: "base.json" }),
      "node_modules/c/base.json": alias("../../old/*"),
    },
    { "node_modules/c/base.json": alias("../../new/*") },
  ],
  "a nearer package appears, with no manifest": [
    "p",
    { "../node_modules/p/index.js": OLD_CJS },
    { "node_modules/p/index.js": NEW_CJS },
  ],
  "a package's file is shadowed": ["p/x", { "node_modules/p/x/index.js": OLD_CJS }, { "node_modules/p/x.js": NEW_CJS }],
  "a linked package moves": [
    "p",
    { "old/index.ts": OLD, "new/index.ts": NEW, "node_modules/p": { link: "../old" } },
    { "node_modules/p": { link: "../new" } },
  ],
  "an optional import appears": [
    "./x.cjs",
    { "x.cjs": 'try { exports.v = require("./local").v; } catch { exports.v = "old"; }' },
    { "local/index.ts": NEW },
  ],
  "the winner is removed": ["./x", { "x.ts": OLD, "x.js": NEW }, { "x.ts": null }],
  "the package's type changes": [
    "./x.js",
    {
      "infra.ts": 'import d from "./d.cjs"; export const v = d.default ? "new" : "old";',
      "d.cjs": "exports.__esModule = true; exports.default = 1;",
    },
    { "package.json": json({ type: "module" }) },
  ],
};

function prepare(specifier: string, before: Changes) {
  const project = folder({ "infra.ts": `export { v } from "${specifier}";` });
  const apply = (changes: Changes) => {
    for (const [name, change] of Object.entries(changes)) {
      const path = join(project.dir, name);
      rmSync(path, { force: true });
      mkdirSync(dirname(path), { recursive: true });
      if (typeof change === "string") project.write({ [name]: change });
      else if (change) symlinkSync(change.link, path);
    }
  };
  apply(before);
  return { ...project, apply };
}

for (const [name, [specifier, before, change]] of Object.entries(cases)) {
  test(`the cache is used until ${name}`, async () => {
    const { outputs, cache, apply } = prepare(specifier, before);
    const programs = join(cache, "programs");
    const cached = () => statSync(join(programs, readdirSync(programs)[0]!)).ino;
    assert.deepEqual(await outputs(), { v: "old" });
    const first = cached();
    apply({ "unrelated.ts": "" });
    assert.deepEqual([await outputs(), cached()], [{ v: "old" }, first]);
    apply(change);
    assert.deepEqual(await outputs(), { v: "new" });
  });
}

test("an import that is resolved in an unforeseen way is not cached", async () => {
  const { outputs, apply } = prepare("./x?raw", { "x.js": OLD });
  assert.deepEqual(await outputs(), { v: "old" });
  apply({ "x.ts": NEW });
  assert.deepEqual(await outputs(), { v: "new" });
});
