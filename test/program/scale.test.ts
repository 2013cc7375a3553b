import assert from "node:assert/strict";
import { test } from "node:test";
import { all, interpolate, secret } from "../../src/index.ts";
import { addresses, evaluator } from "./evaluate.ts";
import { ok, stackOf, Thing } from "./world.ts";

test("50,000 resources can be declared in one chain", async () => {
  const program = await evaluator(() => {
    let last = new Thing("0", {});
    for (let n = 1; n < 50_000; n++) last = new Thing(String(n), { after: last.id });
  }).evaluate();
  assert.equal(new Set(addresses(program)).size, 50_000);
});

test("a chain of 10,000 callbacks or combinations does not overflow the stack", async () => {
  const program = () => {
    let count: any = new Thing("a", {}).net.ports.length;
    let text: any = "x";
    for (let n = 0; n < 10_000; n++) {
      count = count.apply((value: number) => value + 1);
      text = n % 2 ? interpolate`${text}` : all([secret(text)])[0];
    }
    return { count, text };
  };
  assert.deepEqual((await ok(stackOf(program).up())).outputs, { count: 10_002, text: "x" });
});
