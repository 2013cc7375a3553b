import assert from "node:assert/strict";
import { test } from "node:test";
import { Project } from "../support/index.ts";
import { addresses, faultOf, folder } from "./evaluate.ts";

const PRELUDE = `const Thing = require("settle-iac").defineResource({ type: "t.Thing", create() {}, delete() {} });
  const main = async () => { await 0; new Thing("a", {}); return { url: "u" }; };`;
const MARK = 'Object.defineProperty(exports, "__esModule", { value: true });';
const project = (file: string, text: string) => folder({ [file]: `${PRELUDE}\n${text}` });

/** Through the built command, since the loader that runs these tests unwraps some CommonJS modules by itself. */
async function preview(file: string, text: string) {
  const { steps, summary } = await new Project({
    "package.json": "{}",
    "settle.yaml": `program: ${file}`,
    [file]: `${text.includes("inner.cjs") ? "" : PRELUDE}\n${text}`,
    "inner.cjs": `${PRELUDE} ${MARK} exports.default = main;`,
  }).ok(["preview", "--json"]);
  return {
    resources: steps.filter(({ kind }) => kind === "resource").map(({ address }) => address),
    outputs: summary.outputs,
  };
}

const called: [file: string, text: string, more?: object][] = [
  ["a.js", `${MARK} exports.default = main; exports.n = 1;`, { n: 1 }],
  ["a.cjs", "exports.__esModule = true; exports.default = main;"],
  ["a.cjs", "exports.default = main; setTimeout(() => { exports.n = 1; });", { n: 1 }],
  ["a.cjs", "module.exports = { default: main, n: 1 };", { n: 1 }],
  ["a.cjs", "module.exports = main;"],
  ["a.cjs", "module.exports = main; module.exports.default = main;"],
  ["a.cjs", 'Object.defineProperty(exports, "default", { enumerable: true, get: () => main });'],
  ["a.cjs", 'exports.default = require("./inner.cjs");'],
  ["a.cjs", "module.exports = main();"],
  ["a.cjs", "Object.defineProperty(exports, 'default', { get: () => main });"],
  ["a.cjs", 'module.exports = () => import("./inner.cjs");'],
  ["a.cjs", 'exports.n = 1; exports.default = () => require("./inner.cjs");', { n: 1 }],
  ["a.cts", "export = main;"],
  ["a.cts", "export = { default: main };"],
  ["a.cts", "export default main;"],
  ["a.mts", 'export { default } from "./inner.cjs";'],
  ["a.mts", 'export default import("./inner.cjs");'],
  ["a.mts", "export default main();"],
  ["a.mts", "export default Promise.resolve(main);"],
];
for (const [file, text, more] of called) {
  test(`the program is run once: ${text} in ${file}`, async () => {
    assert.deepEqual(await preview(file, text), { resources: ["t.Thing:a"], outputs: { url: "u", ...more } });
  });
}

test("a CommonJS default that is only data is an output like any other", async () => {
  const { outputs } = await preview("a.cjs", `${MARK} exports.default = { url: "u" }; exports.n = 1;`);
  assert.deepEqual(outputs, { default: { url: "u" }, n: 1 });
});

test("a CommonJS program that declares at its top level may export a class", async () => {
  const { evaluate } = project("a.cjs", 'new Thing("top", {}); exports.default = class {};');
  assert.deepEqual(addresses(await evaluate("a.cjs")), ["t.Thing:top"]);
});

test("a default export that is assigned too late to be called fails the evaluation", async () => {
  const { evaluate } = project("a.cjs", "setTimeout(() => { exports.default = main; });");
  assert.equal((await faultOf(evaluate("a.cjs"))).code, "invalid-default-export");
});

for (const [file, start] of [
  ["a.ts", "export default"],
  ["a.cjs", "module.exports ="],
  ["a.cjs", "exports.default ="],
]) {
  test(`what cannot be run, or does not end well, after "${start}" fails the evaluation`, async () => {
    for (const [value, says] of [
      ["class { constructor() { main(); } }", /is a class/],
      ["function* () { main(); }", /is a generator function/],
      ["async function* () { main(); }", /is a generator function/],
      ['Promise.reject(new Error("no"))', /failed: no/],
      ["new Promise(() => {}).then(main)", /nothing is left to settle/],
    ] as const) {
      assert.match((await faultOf(project(file!, `${start} ${value};`).evaluate(file))).summary, says);
    }
  });
}
