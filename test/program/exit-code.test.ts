import assert from "node:assert/strict";
import { afterEach, test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import { Project } from "../support/index.ts";
import { addresses, evaluator, faultOf, folder, HEADER } from "./evaluate.ts";

const project = (line: string, files = {}) =>
  folder({
    "infra.ts": `${HEADER} import { expand } from "settle-iac"; const a = new Thing("a", {});\n${line}`,
    ...files,
  });

afterEach(() => assert.equal(process.exitCode, undefined, "the host's exit code was changed"));

const failing = {
  "at the top level": "process.exitCode = 1;",
  "as a string": 'process.exitCode = "2";',
  "in a catch": "(async () => { await 0; throw new Error(); })().catch(() => { process.exitCode = 1; });",
  "in a timer": "setTimeout(() => { process.exitCode ||= 3; }, 5);",
  "in the default export": "export default async () => { await 0; process.exitCode = 1; };",
};
for (const [where, line] of Object.entries(failing)) {
  test(`an exit code set ${where} fails the evaluation`, async () => {
    const fault = await faultOf(project(line).evaluate());
    assert.deepEqual([fault.code, fault.position?.file], ["program-exited", "infra.ts"]);
    assert.match(fault.summary, /^The program set process\.exitCode to \d$/);
  });
}

test("an exit code set through another name, or by an installed package, fails the evaluation", async () => {
  const files = {
    "node_modules/runner/index.js": "module.exports = (f) => f().catch(() => { process.exitCode = 1; });",
  };
  for (const line of [
    'import p from "node:process"; setTimeout(() => { p.exitCode = 1; });',
    'import { AsyncResource } from "node:async_hooks"; new AsyncResource("x").runInAsyncScope(() => {}); globalThis.process.exitCode = 1;',
    'import run from "runner"; run(async () => { throw new Error(); });',
  ]) {
    const fault = await faultOf(project(line, files).evaluate());
    assert.deepEqual([fault.code, fault.position?.file], ["program-exited", "infra.ts"]);
  }
});

test("an exit code that is clear at the end is no failure", async () => {
  for (const line of [
    "process.exitCode = 0;",
    "process.exitCode = undefined;",
    "process.exitCode = 1; setTimeout(() => { if (process.exitCode === 1) process.exitCode = 0; });",
  ]) {
    assert.deepEqual(addresses(await project(line).evaluate()), ["t.Thing:a"]);
  }
});

test("an exit code set in a callback fails that callback", async () => {
  const { declarations }: any = await project(`a.id.apply(async () => { await 0; process.exitCode = 1; });
    expand("e", 1, () => void setTimeout(() => { process.exitCode = 1; }));`).evaluate();
  const [apply, expand] = declarations.slice(-2);
  const faults = [await faultOf(apply.call("1")), await faultOf(expand.expand(1, {}))];
  assert.deepEqual(
    faults.map((fault) => `${fault.position?.line} ${fault.summary}`),
    ["2 The apply callback set process.exitCode to 1", "3 The expand callback set process.exitCode to 1"],
  );
});

test("runs that overlap, and their host, each keep their own exit code", async () => {
  const seen = {};
  const evaluate = (name: string, code?: number) =>
    evaluator(async () => {
      await turn();
      if (code) process.exitCode = code;
      await turn();
      seen[name] = process.exitCode;
    }).evaluate();
  const runs = Promise.allSettled([evaluate("before"), evaluate("bad", 7), evaluate("after")]);
  process.exitCode = 7;
  const outcomes = (await runs).map(({ status }) => status);
  const host = process.exitCode;
  process.exitCode = undefined;
  assert.deepEqual(outcomes, ["fulfilled", "rejected", "fulfilled"]);
  assert.deepEqual([seen, host], [{ before: undefined, bad: 7, after: undefined }, 7]);
});

const swallowed = {
  "sets the exit code": "main().catch(() => { process.exitCode = 1; });",
  "handles rejections": 'process.on("unhandledRejection", () => {}); main();',
  "handles exceptions": 'process.on("uncaughtException", () => {}); setTimeout(fail);',
  "captures exceptions": "process.setUncaughtExceptionCaptureCallback(() => {}); setTimeout(fail);",
  "runs in a domain": 'import d from "node:domain"; d.create().on("error", () => {}).run(() => setTimeout(fail));',
};
for (const [how, line] of Object.entries(swallowed)) {
  test(`a program that fails and ${how} deletes nothing`, async () => {
    const cli = new Project({ "infra.ts": `${HEADER} new Thing("a", {});` });
    await cli.ok(["up", "--yes"]);
    cli.write({
      "infra.ts": `${HEADER} const fail = () => { throw new Error("no"); }, main = async () => fail();\n${line}`,
    });
    const { code, diagnostics } = await cli.run(["up", "--yes", "--json"]);
    assert.deepEqual([code, diagnostics.map(({ position }) => position.file)], [1, ["infra.ts"]]);
    assert.equal((await cli.ok(["state", "list"])).stdout, "t.Thing:a\n");
  });
}
