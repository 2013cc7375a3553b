import type { Boxed } from "../../../cty/dynamic.ts";
import type { Module } from "../../../hcl/config/module.ts";
import { modulesIn, type Tree } from "../../../hcl/config/tree.ts";
import { problemAt } from "../../../hcl/fault.ts";
import { positionOf, type Range } from "../../../hcl/syntax/source.ts";
import { formatAddress } from "../../../model/address.ts";
import { SettleError } from "../../../model/diagnostic.ts";
import type { Formula } from "../../../model/formula.ts";
import { encode } from "../../../model/value-codec.ts";
import { BUILT_IN_SCHEMAS } from "../built-in/schemas.ts";
import type { FunctionResult } from "../functions.ts";
import type { Host } from "../host.ts";
import { BUILT_IN, type ProviderSource, sourceFor } from "../install/source.ts";
import { parseConstraint } from "../install/versions.ts";
import { providerType } from "../package.ts";
import type { Schemas } from "../schema/types.ts";
import { sharedHost } from "../warm.ts";
import { cached } from "./node.ts";

export interface VersionConstraint {
  readonly text: string;
  readonly range: Range;
}

interface FunctionCall {
  readonly done: Promise<unknown>;
  result?: Boxed;
  error?: string;
}

/** A provider as the language needs it, before any configuration: its schemas and its functions. */
export class Plugin {
  loaded: Schemas | undefined;
  readonly loading: Formula<Schemas>;
  #loading: Promise<Schemas> | undefined;
  readonly #host: (() => Promise<Host>) | undefined;
  readonly #calls = new Map<string, FunctionCall>();

  constructor(
    readonly source: ProviderSource,
    private readonly constraints: readonly VersionConstraint[],
  ) {
    const address = formatAddress("", providerType(source), "default");
    this.loading = { kind: "formula", address, site: () => undefined, compute: () => this.schemas() };
    if (source.address === BUILT_IN) this.loaded = BUILT_IN_SCHEMAS;
    else this.#host = sharedHost(source);
  }

  schemas(): Promise<Schemas> {
    this.#loading ??= this.#load();
    return this.#loading;
  }

  /** A provider's function is pure, so each call is made once. */
  call(name: string, args: readonly Boxed[]): FunctionCall {
    return cached(this.#calls, encode([name, args]), () => {
      const call: FunctionCall = { done: this.ask(name, args).then((answer) => Object.assign(call, answer)) };
      return call;
    });
  }

  async ask(name: string, args: readonly Boxed[]): Promise<FunctionResult> {
    if (!this.#host) return (await import("../built-in/functions.ts")).callBuiltIn(name, args as [Boxed]);
    return (await import("../functions.ts")).callFunction(await this.#host(), name, args);
  }

  async #load(): Promise<Schemas> {
    if (!this.#host) return BUILT_IN_SCHEMAS;
    const { binary, schemas } = await this.#host();
    const unmet = this.constraints.find(({ text }) => !parseConstraint(text)(binary.version));
    if (unmet) {
      const problem = problemAt(
        unmet.range,
        "provider-version",
        `This needs ${binary.address} ${unmet.text}, and ${binary.version} is in use`,
      );
      const next = { text: "Install one that every module allows:", commands: ["settle add --upgrade"] };
      throw new SettleError({ ...problem, next });
    }
    this.loaded = schemas;
    return schemas;
  }
}

/** The provider that a module knows by this name. One that it does not declare is HashiCorp's. */
export function sourceNamed({ requirements }: Module, name: string): ProviderSource {
  const requirement = requirements.get(name);
  return at(requirement, () => sourceFor(requirement?.address ?? (name === "terraform" ? BUILT_IN : name)));
}

function at<T>(range: Range | undefined, work: () => T): T {
  try {
    return work();
  } catch (error) {
    const [problem] = error instanceof SettleError ? error.diagnostics : [];
    throw problem && range ? new SettleError({ ...problem, position: positionOf(range) }) : error;
  }
}

/** Every provider that a tree names, with what its modules ask of its version. */
export function providersIn(tree: Tree): Map<string, { source: ProviderSource; constraints: VersionConstraint[] }> {
  const found = new Map<string, { source: ProviderSource; constraints: VersionConstraint[] }>();
  for (const module of new Set(Array.from(modulesIn(tree), (each) => each.module))) {
    const note = (name: string, range: Range, text?: string): void => {
      const source = at(range, () => sourceNamed(module, name));
      const { constraints } = cached(found, source.address, () => ({ source, constraints: [] }));
      if (text !== undefined && at(range, () => parseConstraint(text))) constraints.push({ text, range });
    };
    for (const [name, requirement] of module.requirements) note(name, requirement, requirement.version);
    for (const block of module.providers) note(block.name, block, block.version);
    for (const { provider } of module.resources.values()) note(provider.name, provider);
  }
  return found;
}

export class Plugins {
  readonly all: ReadonlyMap<string, Plugin>;
  readonly #named = new Map<Module, Map<string, Plugin>>();

  constructor(tree: Tree) {
    this.all = new Map(
      Array.from(providersIn(tree), ([address, { source, constraints }]) => [address, new Plugin(source, constraints)]),
    );
  }

  named(module: Module, name: string): Plugin {
    const known = cached(this.#named, module, () => new Map());
    return cached(known, name, () => this.all.get(sourceNamed(module, name).address) as Plugin);
  }
}
