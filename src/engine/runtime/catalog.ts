import { type Address, childPrefix, prefixesOf } from "../../model/address.ts";
import type {
  CallbackDeclaration,
  Declaration,
  Expansion,
  Group,
  LookupDeclaration,
  ProviderDeclaration,
  ResourceDeclaration,
  ScopeDeclaration,
} from "../../model/declaration.ts";
import type { Marked } from "../../model/provider.ts";
import type { ResourceRecord } from "../../model/state.ts";
import type { Value } from "../../model/value.ts";
import type { Trace } from "../evaluate/expressions.ts";
import { MultiMap } from "./multimap.ts";

/** User code that runs on a value, and may declare more. */
export type Opener = CallbackDeclaration | ScopeDeclaration;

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
  readonly answers = new Map<LookupDeclaration, { args: Value; answer: Marked }>();
  readonly providers = new Map<Address, ProviderDeclaration>();
  readonly #ofType = new MultiMap<string, ResourceDeclaration>();
  readonly #suppliers = new MultiMap<string, ResourceDeclaration>();
  readonly #scopesOver = new MultiMap<string, ScopeDeclaration>();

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
          this.groups.set(declaration.address, declaration);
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

  /** The resources that provide one of `tags` to this one. */
  suppliers(resource: ResourceDeclaration, tags = resource.needs ?? []): ResourceDeclaration[] {
    return tags
      .flatMap((tag) => this.#suppliers.get(tag))
      .filter((supplier) => supplier !== resource && supplier.provider === resource.provider);
  }

  /** A scope that has not been expanded, and that could still declare this record. */
  closedScopeOver(record: Pick<ResourceRecord, "address" | "groups">): ScopeDeclaration | undefined {
    return [...prefixesOf(record.address), ...(record.groups ?? [])]
      .flatMap((key) => this.#scopesOver.get(key))
      .find((scope) => !this.expansions.has(scope));
  }

  closedScopes(): ScopeDeclaration[] {
    return [...this.groups.values()].flatMap((group) =>
      group.kind === "scope" && !this.expansions.has(group) ? [group] : [],
    );
  }
}
