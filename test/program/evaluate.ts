import assert from "node:assert/strict";
import { join } from "node:path";
import { type Diagnostic, SettleError } from "../../src/model/diagnostic.ts";
import { createEvaluator, type EvaluatorOptions } from "../../src/program/runtime/evaluator.ts";
import { tempDir } from "../support/cleanup.ts";
import { type Files, writeFiles } from "../support/project.ts";

/** One line, for the top of a program file. */
export const HEADER =
  'import { defineResource } from "settle-iac"; const Thing = defineResource({ type: "t.Thing", create: () => ({ id: "1" }), delete() {} });';

export function evaluator(program: EvaluatorOptions["program"], options: Partial<EvaluatorOptions> = {}) {
  return createEvaluator({
    program,
    projectDir: import.meta.dirname,
    stack: "dev",
    env: {},
    config: new Map(),
    readStackOutput: () => assert.fail("no other stack was expected"),
    loadPackage: () => assert.fail("no package was expected"),
    ...options,
  });
}

/** A project folder with a cache of its own, and no copy of Settle installed. */
export function folder(files: Files, name = "project") {
  const root = tempDir();
  const dir = join(root, name);
  const cache = join(root, "cache");
  writeFiles(dir, files);
  const evaluate = (program = "infra.ts") =>
    evaluator(program, { projectDir: dir, env: { SETTLE_CACHE_DIR: cache } }).evaluate();
  return {
    dir,
    cache,
    evaluate,
    write: (more: Files) => writeFiles(dir, more),
    async outputs(program?: string) {
      const { outputs } = await evaluate(program);
      return Object.fromEntries(outputs.map(([key, expression]: any) => [key, expression.value]));
    },
  };
}

export function addresses({ declarations }: any, kind = "resource"): string[] {
  return declarations.filter((each: any) => each.kind === kind).map((each: any) => each.address);
}

export async function faultOf(attempt: Promise<unknown>): Promise<Diagnostic> {
  const error = await attempt.then(
    () => assert.fail("it succeeded"),
    (thrown) => thrown,
  );
  if (!(error instanceof SettleError)) throw error;
  return error.diagnostics[0]!;
}

export const lineOf = ({ position }: Diagnostic) => `${position?.file}:${position?.line}`;
