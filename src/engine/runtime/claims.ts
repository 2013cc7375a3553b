import type { Declaration, ResourceDeclaration } from "../../model/declaration.ts";
import { SettleError } from "../../model/diagnostic.ts";
import type { ResourceRecord, Uid } from "../../model/state.ts";
import type { Ledger } from "./ledger.ts";
import type { Moves } from "./moves.ts";
import { MultiMap } from "./multimap.ts";

/** Which record stands for which declaration. A record that none claims has left the program. */
export class Claims {
  /** The records whose objects an import was refused for. The program still wants those objects. */
  readonly contested = new Set<Uid>();
  readonly #records = new Map<ResourceDeclaration, Uid>();
  readonly #owners = new Map<Uid, ResourceDeclaration>();
  readonly #confirmed = new Set<Uid>();
  readonly #keyHolders = new MultiMap<string, Uid>();
  readonly #keyWanters = new Map<string, ResourceDeclaration>();

  constructor(
    private readonly ledger: Ledger,
    private readonly moves: Moves,
  ) {
    for (const { type, key, uid } of ledger.resources.values()) {
      if (key !== undefined) this.#keyHolders.add(`${type} ${key}`, uid);
    }
  }

  uidOf(declaration: ResourceDeclaration): Uid | undefined {
    return this.#records.get(declaration);
  }

  recordOf(declaration: ResourceDeclaration): ResourceRecord | undefined {
    const uid = this.uidOf(declaration);
    return uid && this.ledger.resources.get(uid);
  }

  ownerOf(uid: Uid): ResourceDeclaration | undefined {
    return this.#owners.get(uid);
  }

  /** First guesses, by address and then by alias. A key may still overrule them. */
  byAddress(declarations: readonly Declaration[]): void {
    for (const declaration of declarations) if (declaration.kind === "records") this.moves.follow(declaration);
    const resources = declarations.filter((declaration) => declaration.kind === "resource");
    const claim = (resource: ResourceDeclaration, address: string): void => {
      const record = this.moves.recordAt(address);
      const fits = record && (record.type === resource.type || record.address !== address);
      if (fits && !this.#owners.has(record.uid) && !this.#records.has(resource)) {
        this.#assign(resource, record.uid);
      }
    };
    for (const resource of resources) claim(resource, resource.address);
    for (const resource of resources) for (const alias of resource.aliases) claim(resource, alias);
  }

  confirm(declaration: ResourceDeclaration, uid: Uid): void {
    this.#assign(declaration, uid);
    this.#confirmed.add(uid);
  }

  isConfirmed(uid: Uid): boolean {
    return this.#confirmed.has(uid);
  }

  release(declaration: ResourceDeclaration): void {
    const uid = this.uidOf(declaration);
    if (!uid) return;
    this.#records.delete(declaration);
    this.#owners.delete(uid);
    this.#confirmed.delete(uid);
  }

  /** The records that had this physical name when the run began. */
  holdersOf(type: string, key: string): ResourceRecord[] {
    return this.#keyHolders
      .get(`${type} ${key}`)
      .flatMap((uid) => this.ledger.resources.get(uid) ?? [])
      .filter((record) => record.key === key);
  }

  /** Notes that a declaration has this physical name, which no other may have. */
  want(declaration: ResourceDeclaration, key: string): void {
    const other = this.wanterOf(declaration, key);
    if (other && other !== declaration) {
      throw new SettleError({
        code: "duplicate-object",
        summary: `${other.address} and ${declaration.address} are the same object`,
        detail: `Both are the ${declaration.type} "${key}", so each would undo the other.`,
        next: { text: "Remove one of them, or give it another physical name." },
      });
    }
    this.#keyWanters.set(`${declaration.provider.address} ${declaration.type} ${key}`, declaration);
  }

  wanterOf({ provider, type }: ResourceDeclaration, key: string): ResourceDeclaration | undefined {
    return this.#keyWanters.get(`${provider.address} ${type} ${key}`);
  }

  #assign(declaration: ResourceDeclaration, uid: Uid): void {
    const formerOwner = this.#owners.get(uid);
    if (formerOwner) this.release(formerOwner);
    this.release(declaration);
    this.#records.set(declaration, uid);
    this.#owners.set(uid, declaration);
  }
}
