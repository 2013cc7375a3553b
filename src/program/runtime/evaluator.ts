import { resolve } from "node:path";
import type { Entries, Evaluator, Program } from "../../model/declaration.ts";
import type { Site } from "../../model/diagnostic.ts";
import type { LoadedPolicy } from "../../model/policy.ts";
import type { ProviderPackage } from "../../model/provider.ts";
import { loadProgram } from "../compile/load.ts";
import { PROGRAM } from "../native/define.ts";
import { describe, expressionOf, isPlainObject, toEntries } from "../sdk/expression.ts";
import { placementOf, providerOf, TOP_LEVEL } from "../sdk/placement.ts";
import type { Policy } from "../sdk/policy.ts";
import { defaultConfig } from "../sdk/provider-instance.ts";
import { STACKS } from "../sdk/stack-output.ts";
import { isCode, type Ran, runDefaultExport } from "./default-export.ts";
import { Frame, misuse } from "./frame.ts";
import { ProgramRun, type RunSettings } from "./run.ts";
import { supervise } from "./supervise.ts";

/** Declares resources, and returns the stack's outputs, if any. */
export type InlineProgram = () => unknown;

/** A program in another language. What `load` gives declares it, and returns the stack's outputs. */
export interface ForeignProgram {
  load(run: ProgramRun): Promise<() => Entries>;
}

export interface EvaluatorOptions extends RunSettings {
  /** A path, absolute or from the project folder, or a function. */
  readonly program: string | InlineProgram | ForeignProgram;
  /** Fetches what the program will need at once, and cannot wait for. */
  prepare?(): Promise<void>;
  /** Told why the program does not compile. True if that is mended, and it should be compiled again. */
  repair?(error: unknown): Promise<boolean>;
  /** Loads a built-in provider's package by its stored name. */
  loadPackage(name: string): Promise<ProviderPackage>;
}

export interface ProgramEvaluator extends Evaluator {
  /** Each is a policy, or a file or package that exports some. Rejects with a `SettleError` if one cannot be loaded. */
  loadPolicies(sources: readonly (string | Policy)[]): Promise<LoadedPolicy[]>;
  isRunningUserCode(): boolean;
  close(): void;
}

/** One evaluator serves one run, and evaluates the program once. */
export function createEvaluator(options: EvaluatorOptions): ProgramEvaluator {
  const run = new ProgramRun(options);
  const runs = [run];
  let evaluation: Promise<Program> | undefined;
  return {
    evaluate() {
      evaluation ??= evaluate(run, options);
      return evaluation;
    },
    async loadPackage(name) {
      const own = [PROGRAM, STACKS].find((family) => family.package.name === name);
      // The program's types exist only once it has run, as far as it can.
      if (own === PROGRAM) await this.evaluate().catch(() => {});
      return run.bind(own?.package ?? (await options.loadPackage(name)));
    },
    configFor(provider) {
      const entries = defaultConfig(run, provider);
      if (entries.length === 0) return undefined;
      return {
        value: Object.fromEntries(entries.map(([key, { value }]) => [key, value])),
        secretPaths: entries.filter(([, { secret }]) => secret).map(([key]) => [key]),
      };
    },
    async loadPolicies(sources) {
      const policies: LoadedPolicy[] = [];
      for (const source of sources) {
        const own = new ProgramRun(options);
        runs.push(own);
        policies.push(...(await (await import("./policies.ts")).loadPolicies(source, own)));
      }
      return policies;
    },
    isRunningUserCode: () => runs.some(({ activeCalls }) => activeCalls > 0),
    locate: (error) => run.sources.locate(error),
    close() {
      for (const each of runs) each.close();
    },
  };
}

async function evaluate(run: ProgramRun, { program, prepare, repair }: EvaluatorOptions): Promise<Program> {
  if (prepare) await prepare();
  const frame = new Frame(run, "program", TOP_LEVEL);
  const conclude = (outputs: Entries): Program => ({
    declarations: frame.declarations,
    outputs,
    strayFaults: run.strayFaults,
  });
  const nowhere: Site = () => undefined;
  if (typeof program === "object")
    return supervise(frame, nowhere, await program.load(run), (outputs) => conclude(outputs as Entries));
  if (typeof program === "function") {
    return supervise(frame, nowhere, program, (returned) => conclude(toOutputs(returned, nowhere)));
  }

  const path = resolve(run.settings.projectDir, program);
  const site: Site = () => ({ file: run.sources.show(path) });
  const bundle = await loadProgram(path, run).catch(async (error: unknown) => {
    if (!(await repair?.(error))) throw error;
    return loadProgram(path, run);
  });
  const main = async (): Promise<Ran> => runDefaultExport(await bundle.run(), frame, site);
  return supervise(frame, site, main, (ran) => {
    const { named, returned } = ran as Ran;
    // Read only now: work that nobody awaited may have assigned an export.
    return conclude([...new Map([...toOutputs(named(), site), ...toOutputs(returned, site)])]);
  });
}

function toOutputs(exported: unknown, site: Site): Entries {
  if (exported === undefined || exported === null) return [];
  const named = placementOf(exported) ? publicFace(exported) : exported;
  if (!isPlainObject(named)) {
    throw misuse(site, {
      code: "invalid-outputs",
      summary: `The program's outputs must be an object of named values, not ${describe(exported)}`,
      next: { text: "Return an object, such as { url }, or nothing." },
    });
  }
  const outputs = Object.entries(named)
    .filter(([, value]) => !isCode(value) && !providerOf(value))
    .map(([name, value]) => [name, placementOf(value) ? publicFace(value) : value]);
  return toEntries(Object.fromEntries(outputs), "the stack's outputs", site);
}

/** A component is shown as those of its fields that are `Output`s. */
function publicFace(component: unknown): Record<string, unknown> {
  const fields = Object.entries(component as object);
  return Object.fromEntries(fields.filter(([, value]) => typeof value === "function" && expressionOf(value)));
}
