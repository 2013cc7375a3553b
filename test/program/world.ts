import assert from "node:assert/strict";
import { defineLookup, defineResource } from "../../src/index.ts";
import { type TestResult, TestStack, type TestStackOptions } from "../../src/testing/index.ts";

/** Types that only ever run as mocks. */
const never = () => assert.fail("the real operation ran");
export const Thing = defineResource({
  type: "t.Thing",
  replaceOn: ["zone"],
  create: never,
  update: never,
  delete: never,
});
export const getEcho = defineLookup({ type: "t.echo", read: never });

export function stackOf(program: TestStackOptions["program"], options: TestStackOptions = {}): TestStack {
  const mocks = { "t.Thing": { outputs: { net: { ip: "10.0.0.1", ports: [80, 443] } } }, ...options.mocks };
  return new TestStack({ cwd: import.meta.dirname, program, lookups: { "t.echo": (args) => args }, ...options, mocks });
}

export async function ok(running: Promise<TestResult>): Promise<TestResult> {
  const result = await running;
  assert.deepEqual(result.diagnostics, []);
  assert.ok(result.ok);
  return result;
}

/** The first error of a run that must fail, with all that it says as `text`. */
export async function failure(running: Promise<TestResult>) {
  const result = await running;
  assert.equal(result.ok, false);
  const error = result.diagnostics.find(({ severity }) => severity === "error")!;
  return {
    ...error,
    result,
    text: [error.summary, error.detail, error.next?.text, ...(error.next?.commands ?? [])].join("\n"),
  };
}

/** The caller's line. */
export function here(): number {
  return Number(/:(\d+):\d+\)?$/.exec(new Error().stack!.split("\n")[2]!)![1]);
}
