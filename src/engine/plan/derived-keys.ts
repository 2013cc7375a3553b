import type { ResourceDeclaration } from "../../model/declaration.ts";
import { attributesOf, type Provider, type ResourceType } from "../../model/provider.ts";
import type { ResourceRecord } from "../../model/state.ts";
import type { Resolved } from "../evaluate/resolve.ts";
import type { Routes } from "../observe/routes.ts";
import type { Run } from "../runtime/context.ts";
import { MultiMap } from "../runtime/multimap.ts";

/** A physical name that a declaration's type has derived from its inputs. */
export interface DerivedKey {
  readonly declaration: ResourceDeclaration;
  readonly key: string;
  /** Whether the record at its address has this name too. */
  readonly kept: boolean;
  /** The records that have this name, in the place where its provider points. */
  holders(): ResourceRecord[];
  /** The declaration that has this record's name, and not the record. */
  wanterOf(record: ResourceRecord): ResourceDeclaration | undefined;
}

/**
 * Matches records by derived names, so that a rename is a move. They are worked out afresh in each plan and never
 * stored, so they hold for a record of any age. Two declarations may share one: it may not say all that tells them apart.
 */
export class DerivedKeys {
  readonly #wanters = new Map<string, ResourceDeclaration>();
  /** A name may take a default from its provider, so each connection has an index of its own, for each type. */
  readonly #indexes = new Map<Provider, Map<string, MultiMap<string, ResourceRecord>>>();
  #byType: MultiMap<string, ResourceRecord> | undefined;

  constructor(
    private readonly run: Run,
    private readonly routes: Routes,
  ) {}

  async of({
    declaration,
    inputs,
    view,
  }: Pick<Resolved, "declaration" | "inputs" | "view">): Promise<DerivedKey | undefined> {
    const provider = declaration.traits.key ? undefined : view.connection?.provider;
    const type = await provider?.resourceType(declaration.type, declaration.rule);
    const key = type?.deriveKey?.(inputs.value);
    if (!provider || !type || key === undefined) return undefined;
    // An input whose changes are ignored need not be what the object has.
    const ignored = new Set(declaration.ignoreChanges.map(([name]) => name ?? "*"));
    const heeded = Object.entries(inputs.value).filter(([name]) => !ignored.has(name) && !ignored.has("*"));
    if (ignored.size > 0 && type.deriveKey?.(Object.fromEntries(heeded)) !== key) return undefined;

    const own = this.run.claims.recordOf(declaration);
    return {
      declaration,
      key,
      kept: own !== undefined && keyOf(own, type) === key,
      holders: () =>
        this.#index(provider, declaration.type, type)
          .get(key)
          .filter((record) => this.routes.isHere(record.provider, view)),
      wanterOf: (record) => this.#wanters.get(slot(declaration, keyOf(record, type))),
    };
  }

  /** As `Matcher.announce`. */
  announce({ declaration, key, kept, holders }: DerivedKey): boolean {
    const { claims } = this.run;
    const own = claims.recordOf(declaration);
    if (own && kept) claims.confirm(declaration, own.uid);
    else if (!this.#wanters.has(slot(declaration, key))) this.#wanters.set(slot(declaration, key), declaration);
    return own ? kept : holders().length === 0;
  }

  #index(provider: Provider, name: string, type: ResourceType): MultiMap<string, ResourceRecord> {
    if (!this.#byType) {
      this.#byType = new MultiMap();
      for (const record of this.run.ledger.resources.values()) this.#byType.add(record.type, record);
    }
    const indexes = this.#indexes.get(provider) ?? new Map<string, MultiMap<string, ResourceRecord>>();
    this.#indexes.set(provider, indexes);
    const known = indexes.get(name);
    if (known) return known;
    const index = new MultiMap<string, ResourceRecord>();
    for (const record of this.#byType.get(name)) {
      const key = keyOf(record, type);
      if (key !== undefined) index.add(key, record);
    }
    indexes.set(name, index);
    return index;
  }
}

/** A record that was carried over from another tool may have no inputs, and a name may have been generated. */
function keyOf({ object }: ResourceRecord, type: ResourceType): string | undefined {
  return type.deriveKey?.(object.inputs) ?? type.deriveKey?.(attributesOf(object));
}

function slot({ provider, type }: ResourceDeclaration, key: string | undefined): string {
  return JSON.stringify([provider.address, type, key]);
}
