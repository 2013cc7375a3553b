import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { defineResource, expand } from "../../src/index.ts";
import { eventually } from "../support/index.ts";
import { addresses, evaluator, faultOf, folder, HEADER, lineOf } from "./evaluate.ts";

const Thing = defineResource({ type: "t.Thing", create: () => ({ id: "1" }), delete() {} });
const IMPORTS = `${HEADER} import fs from "node:fs"; import zlib from "node:zlib"; import crypto from "node:crypto"; import { execFile } from "node:child_process";`;
const run = (line: string) =>
  folder({ "infra.ts": `${IMPORTS} const late = () => new Thing("late", {});\n${line}` }).evaluate();

const unawaited = {
  "an async main":
    "async function main() { await new Promise((r) => setTimeout(r, 30)); await fs.promises.stat('.'); late(); } main();",
  "a chain of timers": "setTimeout(() => setImmediate(() => process.nextTick(() => setTimeout(late, 20))), 20);",
  "an interval that stops":
    "let n = 0; const t = setInterval(() => { if (++n === 3) { clearInterval(t); late(); } }, 5);",
  "a file callback": "fs.readFile(import.meta.filename, late);",
  "a child process": "execFile('sleep', ['0.05'], late);",
  "a crypto job": "crypto.randomBytes(8); crypto.pbkdf2('a', 'b', 50000, 32, 'sha256', late);",
  compression: "zlib.gzipSync('a'); zlib.gzip(crypto.randomBytes(2e6), late);",
  "work with no handle": "WebAssembly.compile(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0])).then(late);",
};
for (const [name, line] of Object.entries(unawaited)) {
  test(`the program has not ended while ${name} is under way`, async () => {
    assert.deepEqual(addresses(await run(line)), ["t.Thing:late"]);
  });
}

test("a request is waited for, on a new connection or a kept one, and the idle connection is not", async (t) => {
  const server = createServer((_, response) => setTimeout(() => response.end("late"), 30)).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  const line = `(async () => new Thing(await (await fetch("http://127.0.0.1:${(server.address() as any).port}")).text(), {}))();`;
  for (const _ of ["new", "kept"]) assert.deepEqual(addresses(await run(line)), ["t.Thing:late"]);
});

test("a race's loser and an unreferenced timer hold nothing up", async () => {
  const line = `let t; await Promise.race([1, new Promise((r) => { t = setTimeout(r, 1e6); })]); clearTimeout(t);
    setInterval(() => {}, 1e6).unref(); process.stdout.write(""); late();`;
  assert.deepEqual(addresses(await run(line)), ["t.Thing:late"]);
});

const faults = {
  "a rejection that nobody awaits": [
    '(async () => { await fs.promises.stat("."); throw new Error("lost"); })();',
    "program-failed",
  ],
  "an exception in a timer": ['setTimeout(() => { throw new Error("lost"); }, 5);', "program-failed"],
  "a clean exit": ["process.exit(0);", "program-exited"],
  "an imported exit": ['import { exit } from "node:process"; exit(0);', "program-exited"],
  "an exit whose refusal is caught": ["try { process.exit(0); } catch {}", "program-exited"],
};
for (const [name, [line, code]] of Object.entries(faults)) {
  test(`${name} fails the evaluation, at its line`, async () => {
    const fault = await faultOf(run(line!));
    assert.deepEqual([fault.code, lineOf(fault)], [code, "infra.ts:2"]);
  });
}

test("a promise that can never settle is a fault, awaited or not, in the program or a callback", async () => {
  const callback = run("late().id.apply(() => new Promise(() => {}));").then((program: any) =>
    program.declarations.at(-1).call("1"),
  );
  const stuck = [
    "await new Promise(() => {});",
    "(async () => { await new Promise((r) => late().id.apply(r)); })();",
    "new Promise(() => {}).then(late);",
  ];
  for (const fault of await Promise.all([callback, ...stuck.map(run)].map(faultOf))) {
    assert.deepEqual([fault.code, lineOf(fault)], ["never-settles", "infra.ts:2"]);
  }
});

test("an expand callback is followed to its end too", async () => {
  const program: any = await evaluator(() => {
    expand("e", 1, () => void setTimeout(() => new Thing("late", {}), 10));
  }).evaluate();
  assert.deepEqual(addresses(await program.declarations[0].expand(1, {})), ["e/t.Thing:late"]);
});

test("what goes wrong after the end is kept as a stray fault", async () => {
  let timers: NodeJS.Timeout[] = [];
  const program = await evaluator(() => {
    timers = [() => new Thing("late", {}), () => assert.fail("afterthought")].map((code) =>
      setTimeout(code, 1e6).unref(),
    );
  }).evaluate();
  assert.deepEqual(program.strayFaults, []);
  for (const timer of timers) Object.assign(timer, { _idleTimeout: 1 }).refresh();
  await eventually("both faults", () => program.strayFaults.length === 2);
  assert.deepEqual(
    program.strayFaults.map(({ code }) => code),
    ["declared-too-late", "program-failed"],
  );
  assert.deepEqual(addresses(program), []);
});

test("runs that overlap keep their declarations and their faults apart", async () => {
  const program = (name: string) => async () => {
    for (const step of [1, 2]) {
      await delay(3);
      new Thing(name + step, {});
    }
    if (name === "bad") Promise.reject(new Error("mine"));
  };
  const [a, bad, b]: any = await Promise.allSettled(
    ["a", "bad", "b"].map((name) => evaluator(program(name)).evaluate()),
  );
  assert.deepEqual(
    [addresses(a.value), addresses(b.value)],
    [
      ["t.Thing:a1", "t.Thing:a2"],
      ["t.Thing:b1", "t.Thing:b2"],
    ],
  );
  assert.match(bad.reason.message, /mine/);
});
