import { posix, resolve } from "node:path";
import { didYouMean } from "../../model/suggest.ts";
import { errorAt, explained, invalid } from "../fault.ts";
import { MAX_CALL_DEPTH, MAX_MODULE_CALLS } from "../limits.ts";
import type { Expr } from "../syntax/ast.ts";
import type { Range } from "../syntax/source.ts";
import { convert } from "../values/convert.ts";
import type { Val } from "../values/value.ts";
import { type EarlySurroundings, EarlyValues } from "./early.ts";
import { configurationFiles } from "./files.ts";
import type { Module, ModuleCall } from "./module.ts";
import { readModule } from "./read-module.ts";

/** A module as one call uses it, with all that it calls in turn. */
export interface Tree {
  readonly module: Module;
  /** The names of the calls that lead to it, with dots between. */
  readonly key: string;
  /** From the project, with slashes: what `path.module` gives. */
  readonly dir: string;
  readonly early: EarlyValues;
  readonly children: ReadonlyMap<string, Tree>;
}

/** A module that lies in no folder of the project. */
export interface RemoteModule {
  readonly key: string;
  readonly source: string;
  readonly version?: string;
  readonly range?: Range;
}

export function isLocalSource(source: string): boolean {
  return /^\.\.?(?:[/\\]|$)/.test(source);
}

/** Reads a module and those that it calls. Each folder is parsed once, however often it is called. */
export class TreeLoader {
  readonly #modules = new Map<string, Module>();
  #calls = 0;

  constructor(
    private readonly surroundings: EarlySurroundings,
    /** The folder in which a module is installed. Throws if it is not. */
    private readonly locate: (module: RemoteModule) => string,
  ) {}

  read(dir: string, range?: Range): Module {
    const { directory } = this.surroundings.host;
    if (!this.#modules.has(dir) && configurationFiles(resolve(directory, dir)).length === 0) {
      throw errorAt(range, "no-such-module", `There are no .tf files in ${dir}`);
    }
    const module = this.#modules.get(dir) ?? readModule(directory, dir);
    for (const { refusals } of module.resources.values()) if (refusals[0]) throw refusals[0].error;
    this.#modules.set(dir, module);
    return module;
  }

  /** `given` has the values of its variables, for those that are needed before the plan. */
  load(dir: string, key: string, given: (name: string) => Val | undefined): Tree {
    this.#calls = 0;
    return this.#load(dir, key, given);
  }

  #load(dir: string, key: string, given: (name: string) => Val | undefined, range?: Range): Tree {
    if (key.split(".").length > MAX_CALL_DEPTH) {
      throw errorAt(range, "too-deep", `Modules call each other deeper than the limit of ${MAX_CALL_DEPTH}`);
    }
    if (++this.#calls > MAX_MODULE_CALLS) {
      throw errorAt(range, "too-large", `There are more module calls than the limit of ${MAX_MODULE_CALLS}`);
    }
    const module = this.read(dir, range);
    const early = new EarlyValues(module, dir, this.surroundings, given);
    const children = new Map<string, Tree>();
    for (const call of module.calls.values()) {
      const text = (expr: Expr): string | undefined => {
        const value = explained(expr, () => convert(early.evaluateOrFault(expr), "string"));
        return value.kind === "string" ? value.data : undefined;
      };
      const [source, version] = [text(call.sourceAddress) ?? "", call.version && text(call.version)];
      const inner = key === "" ? call.name : `${key}.${call.name}`;
      if (isLocalSource(source) && version) throw invalid(call.version, "Only a module from a registry has a version");
      const folder = isLocalSource(source)
        ? posix.join(dir, source.replaceAll("\\", "/")).replace(/(?<=.)\/$/, "")
        : this.locate({ key: inner, source, version, range: call.sourceAddress });
      const argument = (name: string): Val | undefined => {
        const expr = call.arguments.get(name)?.expr;
        return expr && early.evaluateOrFault(expr);
      };
      const child = this.#load(folder, inner, argument, call.sourceAddress);
      checkArguments(call, child.module);
      children.set(call.name, child);
    }
    return { module, key, dir, early, children };
  }
}

function checkArguments(call: ModuleCall, { variables, imports }: Module): void {
  for (const [name, argument] of call.arguments) {
    if (variables.has(name)) continue;
    throw invalid(argument, `The module "${call.name}" has no variable "${name}"`, didYouMean(name, variables.keys()));
  }
  const missing = [...variables.values()].find(({ name, default: given }) => !given && !call.arguments.has(name));
  if (missing) throw invalid(call, `The module "${call.name}" requires the argument "${missing.name}"`);
  for (const block of imports) throw invalid(block, "An import block belongs in the root module");
}

export function* modulesIn(tree: Tree): Generator<Tree> {
  yield tree;
  for (const child of tree.children.values()) yield* modulesIn(child);
}
