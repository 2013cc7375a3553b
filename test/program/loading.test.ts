import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { repoRoot } from "../support/lab.ts";
import { addresses, evaluator, faultOf, folder, HEADER, lineOf } from "./evaluate.ts";
import { stackOf } from "./world.ts";

test("every file of the program runs again in every evaluation", async () => {
  const project = folder({
    "package.json": '{ "sideEffects": false }',
    "infra.ts": 'import "./lib/network.js"; export { runs } from "./lib/network";',
    "lib/network.ts": `${HEADER} new Thing("net", {}); export let runs: number = 0; runs++;`,
  });
  for (const program of await Promise.all([project.evaluate(), project.evaluate(), project.evaluate()])) {
    assert.deepEqual(addresses(program), ["t.Thing:net"]);
  }
  assert.deepEqual(await project.outputs(), { runs: 1 });
});

test("named exports and what the default function returns are outputs; code is not", async () => {
  const project = folder({
    "infra.ts": `export const a = await Promise.resolve(1); export function f() {} export class C {} export enum E { x = "x" }
      export default async () => ({ b: [2] });`,
  });
  assert.deepEqual(await project.outputs(), { a: 1, E: { x: "x" }, b: [2] });
});

test("each file has its own import.meta and __dirname", async () => {
  const project = folder({
    "infra.ts": `#!/usr/bin/env node
      export const top = [import.meta.url, import.meta.dirname, import.meta.resolve("./x.txt")];
      export { inner } from "./a b/inner.ts"; export { own } from "./own.ts";`,
    "a b/inner.ts": "export const inner = [import.meta.filename, __dirname];",
    "own.ts": 'const __dirname = "mine"; export const own = __dirname;',
  });
  const url = (name: string) => pathToFileURL(join(project.dir, name)).href;
  assert.deepEqual(await project.outputs(), {
    top: [url("infra.ts"), project.dir, url("x.txt")],
    inner: [join(project.dir, "a b/inner.ts"), join(project.dir, "a b")],
    own: "mine",
  });
});

test("import.meta.resolve gives a package's URL whatever its path holds", async () => {
  const files = { "infra.ts": 'export const url = import.meta.resolve("pkg");', "node_modules/pkg/index.js": "" };
  const project = folder(files, "C# 100%");
  assert.deepEqual(await project.outputs(), {
    url: pathToFileURL(join(project.dir, "node_modules/pkg/index.js")).href,
  });
});

test("CommonJS files, JSON and installed packages of both kinds load", async () => {
  const project = folder({
    "package.json": '{ "type": "commonjs" }',
    "infra.ts": `import esm from "esm"; import cjs from "cjs"; import data from "./data.json";
      export const all = [esm, cjs.word, data.n, (await import("./old.cjs")).default.word];`,
    "old.cjs": `const { defineResource } = require("settle-iac"); const path = require("path");
      new (defineResource({ type: "t.Old", create() {}, delete() {} }))("old", {});
      module.exports = { word: require("cjs").word + path.sep };`,
    "data.json": '\uFEFF{ "n": 3 }',
    "node_modules/esm/package.json": '{ "type": "module", "exports": { "module": "./no.js", "import": "./i.js" } }',
    "node_modules/esm/i.js": "export default import.meta.url.split('/').at(-1);",
    "node_modules/cjs/index.js": 'exports.word = "cjs";',
  });
  assert.deepEqual(await project.outputs(), { all: ["i.js", "cjs", 3, "cjs/"] });
  assert.deepEqual(addresses(await project.evaluate("old.cjs")), ["t.Old:old"]);
});

test("a program reads the same however it was saved, wherever it lies", async () => {
  const text = `${HEADER}\nconst note = \`é\nb\`;\nnew Thing(note, {});\n`;
  const crlf = text.replaceAll("\n", "\r\n");
  for (const saved of [text, `\uFEFF${crlf}`, Buffer.from(`\uFEFF${crlf}`, "utf16le")]) {
    const project = folder({ "infra.ts": 'import "./é (1)/a #%b.ts";', "é (1)/a #%b.ts": saved }, "my (new) prójèct");
    const resource: any = (await project.evaluate()).declarations.at(-1);
    assert.equal(resource.address, "t.Thing:%C3%A9%0Ab");
    assert.deepEqual(resource.site(), { file: "é (1)/a #%b.ts", line: 4, column: 1 });
  }
});

test("positions are within the project when it is reached through a link", async () => {
  const project = folder({ "infra.ts": '\nthrow new Error("no");' });
  symlinkSync(project.dir, `${project.dir}-link`);
  const options = { projectDir: `${project.dir}-link`, env: { SETTLE_CACHE_DIR: project.cache } };
  assert.equal(lineOf(await faultOf(evaluator("infra.ts", options).evaluate())), "infra.ts:2");
});

const broken: Record<string, [source: string | Uint8Array, code: string, says: RegExp]> = {
  "a syntax error": ["\nconst = 1;", "syntax-error", /Expected identifier/],
  "a missing file": ['\nimport "./nope.ts";', "missing-module", /no module \\"\.\/nope\.ts/],
  "a missing package": ['\nimport "@a/b/c";', "missing-module", /npm install @a\/b"/],
  "a misspelt entry point": ['\nimport "settle-iac/kubernets";', "missing-module", /settle-iac\/kubernetes/],
  "a misspelt import": ['\nimport { interpolte } from "settle-iac"; interpolte;', "missing-export", /interpolate/],
  "a provider that was never added": [
    '\nimport "../providers/aws.mjs";',
    "missing-module",
    /settle add hashicorp\/aws"/,
  ],
  "a misspelt member of a module": [
    'export class Subnet {}\nimport * as aws from "./b.ts"; new aws.Subnt();',
    "missing-export",
    /lib\/b\.ts has no export \\"Subnt.*Did you mean \\"Subnet/,
  ],
  "a throw": ["type A = 1;\n(null as any).x;", "program-failed", /TypeError: Cannot read/],
  "another encoding": [Buffer.from('\n"\xe9";', "latin1"), "bad-encoding", /UTF-8/],
};
for (const [name, [source, code, says]] of Object.entries(broken)) {
  test(`${name} is reported at its line`, async () => {
    const fault = await faultOf(folder({ "infra.ts": 'import "./lib/b.ts";', "lib/b.ts": source }).evaluate());
    assert.deepEqual([fault.code, lineOf(fault)], [code, "lib/b.ts:2"]);
    assert.match(JSON.stringify(fault), says);
  });
}

test("a missing property in an export is reported at its line, however it is written", async () => {
  const exports = [
    "const a = t.nope",
    "const { b } = t",
    "const c = { d: t.net.nope }",
    "default () => ({ e: t.nope })",
  ];
  const { dir } = folder({
    "infra.ts": `${HEADER} const t = new Thing("t", {});\nexport ${exports.join(";\nexport ")};`,
  });
  const first = HEADER.split("\n").length + 1;
  const { diagnostics } = await stackOf("infra.ts", { cwd: dir }).up();
  assert.deepEqual(
    diagnostics.map((each) => `${each.code} ${lineOf(each)}`).sort(),
    exports.map((_, index) => `missing-property infra.ts:${first + index}`),
  );
});

test("an import that cannot be followed does not print the program", async () => {
  const fault = await faultOf(folder({ "infra.ts": 'await import(["./a", "js"].join("."));' }).evaluate());
  assert.equal(fault.code, "missing-module");
  assert.doesNotMatch(JSON.stringify(fault), /base64/);
});

test("a resource at the top level of a module that Node caches is refused", async () => {
  const project = folder({
    "infra.ts": `${HEADER} globalThis.Thing = Thing; await import("stock");`,
    "node_modules/stock/index.js": 'new Thing("once", {});',
    "part.mjs": `${HEADER}\nnew Thing("once", {});`.replace("settle-iac", import.meta.resolve("settle-iac")),
  });
  assert.equal((await faultOf(project.evaluate())).code, "declared-in-cached-module");
  const inline = () => import(pathToFileURL(join(project.dir, "part.mjs")).href);
  const fault = await faultOf(evaluator(inline, { projectDir: project.dir }).evaluate());
  assert.deepEqual([fault.code, lineOf(fault)], ["declared-in-cached-module", "part.mjs:2"]);
});

test("a package that brings its own copy of Settle is told so", async () => {
  const project = folder({ "infra.ts": 'import { Component } from "library"; new Component("t.C", "c");' });
  const outfile = join(project.dir, "node_modules/library/index.mjs");
  await build({
    entryPoints: [join(repoRoot, "src/program/sdk/component.ts")],
    bundle: true,
    format: "esm",
    platform: "node",
    outfile,
  });
  project.write({ "node_modules/library/package.json": '{ "main": "index.mjs" }' });
  assert.match((await faultOf(project.evaluate())).summary, /second copy of settle-iac/);
});

test("a missing program points to init", async () => {
  assert.deepEqual((await faultOf(folder({ x: "" }).evaluate())).next?.commands, ["settle init"]);
});

test("the cache is used while nothing changes, holds no literal, and notices every kind of change", async () => {
  const project = folder({
    "infra.ts": 'export { word } from "./lib"; export { alias } from "@alias"; export { default as dep } from "dep";',
    "lib/index.ts": 'export const word = "canary-one";',
    "tsconfig.json": '{ "extends": "./base" }',
    "base.json": '{ "compilerOptions": { "paths": { "@alias": ["./a.ts"] } } }',
    "a.ts": 'export const alias = "a";',
    "b.ts": 'export const alias = "b";',
    "node_modules/dep/package.json": '{ "main": "1.js" }',
    "node_modules/dep/1.js": "module.exports = 1;",
    "node_modules/dep/2.js": "module.exports = 2;",
  });
  const expected = { word: "canary-one", alias: "a", dep: 1 };
  assert.deepEqual(await project.outputs(), expected);
  const file = join(project.cache, "programs", readdirSync(join(project.cache, "programs"))[0]!);
  const { ino } = statSync(file);
  assert.deepEqual(await project.outputs(), expected);
  assert.equal(statSync(file).ino, ino);
  assert.ok(!readFileSync(file).includes("canary"));

  for (const [files, change] of [
    [{ "lib/index.ts": 'export const word = "canary-two";' }, { word: "canary-two" }],
    [{ "lib.ts": 'export const word = "nearer";' }, { word: "nearer" }],
    [{ "base.json": '{ "compilerOptions": { "paths": { "@alias": ["./b.ts"] } } }' }, { alias: "b" }],
    [{ "node_modules/dep/package.json": '{ "main": "2.js" }' }, { dep: 2 }],
  ] as const) {
    project.write(files);
    assert.deepEqual(await project.outputs(), Object.assign(expected, change));
  }
  writeFileSync(file, "damaged");
  assert.deepEqual(await project.outputs(), expected);
});

test("a file that joins an import pattern is found", async () => {
  const project = folder({
    "infra.ts":
      'export const found = await (async () => (await import(`./envs/${"prod".trim()}.ts`)).v)().catch(() => 0);',
    "envs/dev.ts": "export const v = 1;",
  });
  assert.deepEqual(await project.outputs(), { found: 0 });
  project.write({ "envs/prod.ts": "export const v = 2;" });
  assert.deepEqual(await project.outputs(), { found: 2 });
});

test("a cache that cannot be written is no error", async () => {
  const project = folder({ "infra.ts": "export const a = 1;" });
  writeFileSync(project.cache, "a file, where a folder should be");
  assert.deepEqual(await project.outputs(), { a: 1 });
});
