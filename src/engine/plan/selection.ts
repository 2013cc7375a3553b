import { type Address, childPrefix, parseAddress, prefixesOf, stemsOf } from "../../model/address.ts";
import { matchAddress } from "../../model/address-match.ts";
import { blockStem, fromTerraformSpelling } from "../../model/terraform-address.ts";
import type { Blocked } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import type { Overrides } from "./decide.ts";

type Flag = "targets" | "excludes" | "replace" | "keep";

/** What the user's flags name. A component or scope stands for everything under it. */
export class Selection implements Overrides {
  readonly #texts: Readonly<Record<Flag, readonly string[]>>;
  readonly #named = new Map<Flag, ReadonlySet<string>>();
  /** Every resource asks, and the search for a near address reads the whole stack. */
  readonly #mistakes = new Map<Flag, unknown>();

  constructor(private readonly run: Run) {
    const { targets = [], excludes = [], replace = [], keep = [] } = run.options;
    this.#texts = { targets, excludes, replace, keep };
  }

  /** Throws if a flag names nothing. Call it once the scopes that can be expanded have been. */
  check(): void {
    for (const flag of ["targets", "excludes", "replace", "keep"] as const) this.#resolve(flag);
  }

  /** Whether the run is limited to targets. */
  get narrowed(): boolean {
    return this.#texts.targets.length > 0;
  }

  /** The targets that are single addresses. */
  get named(): Address[] {
    return [...this.#resolve("targets")].filter((target) => !target.endsWith("/"));
  }

  targets(address: Address): boolean {
    return !this.narrowed || this.#covers("targets", address);
  }

  excludes(address: Address): boolean {
    return this.#covers("excludes", address);
  }

  includes(address: Address): boolean {
    return this.targets(address) && !this.excludes(address);
  }

  /** Whether to report the failure of a callback or an output. No flag can name those, so `--target` ignores them. */
  answersFor({ address }: Blocked): boolean {
    return !this.narrowed && !(address !== undefined && this.excludes(address));
  }

  replaces(address: Address): boolean {
    return this.#covers("replace", address);
  }

  keeps(address: Address): boolean {
    return this.#covers("keep", address);
  }

  #covers(flag: Flag, address: Address): boolean {
    if (this.#texts[flag].length === 0) return false;
    const named = this.#resolve(flag);
    return named.has(address) || [...prefixesOf(address), ...stemsOf(address).map(keyed)].some((key) => named.has(key));
  }

  #resolve(flag: Flag): ReadonlySet<string> {
    if (this.#mistakes.has(flag)) throw this.#mistakes.get(flag);
    try {
      const named = this.#named.get(flag) ?? new Set(this.#texts[flag].flatMap((text) => this.#match(text)));
      this.#named.set(flag, named);
      return named;
    } catch (error) {
      this.#mistakes.set(flag, error);
      throw error;
    }
  }

  #match(text: string): string[] {
    const { catalog, ledger } = this.run;
    const records = [...ledger.resources.values()];
    const resources = new Set([...catalog.resources.keys(), ...records.map((record) => record.address)]);
    const groups = new Set([...catalog.groups.keys(), ...records.flatMap((record) => record.groups ?? [])]);
    // A scope that is not expanded yet may still declare it.
    const [spelt = text] = fromTerraformSpelling(text).filter((each) => !groups.has(each));
    const named = fromTerraformSpelling(text).some((each) => groups.has(each) || resources.has(each));
    const declaredLater = !named && parseAddress(spelt).type !== "" && catalog.closedScopeOver({ address: spelt });
    const address = declaredLater ? spelt : matchAddress(text, [...resources, ...groups]);
    const group = catalog.groups.get(address);
    const stem = group ? group.kind === "scope" && group.stem : blockStem(address);
    return groups.has(address) ? [address, stem ? keyed(stem) : childPrefix(address)] : [address];
  }
}

/** Like a prefix, it ends in a slash, and so is no single address. */
function keyed(stem: string): string {
  return `${stem}*/`;
}
