import { type Address, childPrefix, prefixesOf, stemsOf } from "../../model/address.ts";
import type {
  CallbackDeclaration,
  Declaration,
  Expansion,
  Group,
  LookupDeclaration,
  ProviderDeclaration,
  RecordRules,
  ResourceDeclaration,
  ScopeDeclaration,
} from "../../model/declaration.ts";
import type { Marked } from "../../model/provider.ts";
import type { ResourceRecord, Uid } from "../../model/state.ts";
import type { Value } from "../../model/value.ts";
import type { Trace } from "../evaluate/expressions.ts";
import { MultiMap } from "./multimap.ts";

/** Whether it may declare the user's own resources, which can claim any record by an alias or an import. */
export function isUsersOwn({ builtIn, stem }: ScopeDeclaration): boolean {
  return !builtIn || stem !== undefined;
}

/** User code that runs on a value, and may declare more. */
export type Opener = CallbackDeclaration | ScopeDeclaration;

type Placed = Pick<ResourceRecord, "address" | "groups"> & { readonly uid?: Uid };

export type Answer = {
  readonly args: Value;
  readonly answer: Marked;
};

/** Everything that the program has declared so far, and what its code returned, so that none of it runs twice. */
export class Catalog {
  readonly resources = new Map<Address, ResourceDeclaration>();
  /** Components and scopes. */
  readonly groups = new Map<Address, Group>();
  readonly members = new MultiMap<Group, ResourceDeclaration | ScopeDeclaration>();
  /** By the address of their scope: the resources that its deletes wait for. */
  readonly scopeGuards = new MultiMap<Address, ResourceDeclaration>();
  readonly origins = new Map<Declaration, Opener>();
  readonly expansions = new Map<Opener, { input: Value | undefined; expansion: Expansion }>();
  /** What each scope that could not be expanded at plan is waiting for. */
  readonly deferrals = new Map<ScopeDeclaration, Trace>();
  /** The attributes of each resource that the program has read; undefined stands for all of them. */
  readonly attributesRead = new Map<ResourceDeclaration, Set<string | undefined>>();
  readonly answers = new Map<LookupDeclaration, Answer>();
  /** The values that formulas have pinned, by name. */
  readonly pins = new Map<string, Value>();
  readonly recordRules: RecordRules[] = [];
  /** Where those rules have moved records to. State says so once each has been brought into line. */
  readonly moves = new Map<Uid, Address>();
  readonly providers = new Map<Address, ProviderDeclaration>();
  readonly #ofType = new MultiMap<string, ResourceDeclaration>();
  readonly #suppliers = new MultiMap<string, ResourceDeclaration>();
  readonly #scopesOver = new MultiMap<string, ScopeDeclaration>();
  readonly #keyedScopes = new Map<string, ScopeDeclaration>();

  add(declarations: readonly Declaration[], origin?: Opener): void {
    for (const declaration of declarations) {
      if (origin) this.origins.set(declaration, origin);
      if (declaration.kind === "resource" || declaration.kind === "scope") {
        for (const group of declaration.groups) this.members.add(group, declaration);
      }
      switch (declaration.kind) {
        case "resource":
          this.resources.set(declaration.address, declaration);
          this.#ofType.add(declaration.type, declaration);
          if (declaration.traits.guardsScope && origin?.kind === "scope")
            this.scopeGuards.add(origin.address, declaration);
          for (const tag of declaration.provides ?? []) this.#suppliers.add(tag, declaration);
          break;
        case "provider":
          for (const alias of declaration.aliases)
            if (!this.providers.has(alias)) this.providers.set(alias, declaration);
          this.providers.set(declaration.address, declaration);
          break;
        case "scope":
          for (const address of [declaration.address, ...declaration.aliases]) {
            this.#scopesOver.add(address, declaration);
            this.#scopesOver.add(childPrefix(address), declaration);
          }
          if (declaration.stem) this.#keyedScopes.set(declaration.stem, declaration);
          this.groups.set(declaration.address, declaration);
          break;
        case "records":
          this.recordRules.push(declaration);
          break;
        case "component":
          this.groups.set(declaration.address, declaration);
          break;
      }
    }
  }

  ofType(type: string): readonly ResourceDeclaration[] {
    return this.#ofType.get(type);
  }

  /** What it comes after, though it holds no reference to it. */
  suppliers(resource: ResourceDeclaration): ResourceDeclaration[] {
    const { needs = [], backing } = resource;
    return [...this.suppliersOf(resource, needs), ...(backing?.comesAfter ? backing.resources() : [])];
  }

  /** The resources that provide one of `tags` to this one. */
  suppliersOf(resource: ResourceDeclaration, tags: readonly string[]): ResourceDeclaration[] {
    return tags
      .flatMap((tag) => this.#suppliers.get(tag))
      .filter((supplier) => supplier !== resource && supplier.provider === resource.provider);
  }

  /** A scope that has not been expanded, and that could still declare this record. */
  closedScopeOver(record: Placed): ScopeDeclaration | undefined {
    const address = this.addressOf(record);
    const stems = this.#keyedScopes.size > 0 ? stemsOf(address) : [];
    return [
      ...[...prefixesOf(address), ...(record.groups ?? [])].flatMap((key) => this.#scopesOver.get(key)),
      ...stems.flatMap((stem) => this.#keyedScopes.get(stem) ?? []),
    ].find((scope) => !this.expansions.has(scope));
  }

  /** After any move. */
  addressOf({ uid, address }: Placed): Address {
    return (uid && this.moves.get(uid)) ?? address;
  }

  closedScopes(): ScopeDeclaration[] {
    return [...this.groups.values()].flatMap((group) =>
      group.kind === "scope" && !this.expansions.has(group) ? [group] : [],
    );
  }
}
