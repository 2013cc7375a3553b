import { createHash } from "node:crypto";
import { type Address, joinAddress } from "../../model/address.ts";
import type { ComponentDeclaration, Group, ResourceDeclaration } from "../../model/declaration.ts";
import type { Catalog } from "./catalog.ts";
import { MultiMap } from "./multimap.ts";

const DEFAULT_SIZE = 32;

type Used = ResourceDeclaration | Group;

/** The resources that one value is made from, as one node. */
export interface Join extends ComponentDeclaration {
  readonly members: ReadonlySet<ResourceDeclaration>;
  /** What its address stands for in `Trace.changing` and `Trace.sources`. */
  readonly changing: Set<Address>;
  readonly sources: Set<Address>;
  /** How many resources of the plan depend on it. */
  readers: number;
  /** A deferred scope reads it, so the plan cannot count its readers. */
  hasLateReaders: boolean;
  /** The record of every member has it among its groups. */
  isInState: boolean;
}

export function isJoin(used: Used): used is Join {
  return "members" in used;
}

/** `used`, with the members of each join in its place, except for those that `keep` picks. */
export function spread(used: Iterable<Used>, keep?: (join: Join) => boolean): Used[] {
  return [...used].flatMap((each): Used | Used[] => (isJoin(each) && !keep?.(each) ? [...each.members] : each));
}

/**
 * When 500 resources read one value that is made from 500 others, a join makes that 1,000 edges and not 250,000.
 * Its address is a hash of its members' addresses, so it is the same group in every run and in no other case.
 */
export class Joins {
  readonly #byAddress = new Map<Address, Join>();
  readonly #byMember = new MultiMap<ResourceDeclaration, Join>();

  /** `size` is how many members make a join, and how many readers make it worth storing and showing. */
  constructor(
    private readonly catalog: Catalog,
    readonly size = DEFAULT_SIZE,
  ) {}

  of(members: readonly ResourceDeclaration[]): Join {
    const addresses = members.map(({ address }) => address).sort();
    const address = joinAddress(members.length, createHash("sha256").update(addresses.join(" ")).digest("hex"));
    const known = this.#byAddress.get(address);
    if (known) return known;
    const join: Join = {
      kind: "component",
      address,
      site: () => undefined,
      groups: [],
      members: new Set(members),
      changing: new Set(),
      sources: new Set(),
      readers: 0,
      hasLateReaders: false,
      isInState: false,
    };
    this.#byAddress.set(address, join);
    this.catalog.add([join]);
    for (const member of members) {
      this.#byMember.add(member, join);
      this.catalog.members.add(join, member);
    }
    return join;
  }

  at(address: Address): Join | undefined {
    return this.#byAddress.get(address);
  }

  isWidelyRead(join: Join): boolean {
    return join.readers >= this.size;
  }

  /** Otherwise its readers' records name its members, and those are not rewritten whenever one is added. */
  isStored(join: Join): boolean {
    return this.isWidelyRead(join) || join.hasLateReaders;
  }

  /** The joins that this resource's record has among its groups. */
  storedWith(member: ResourceDeclaration): Join[] {
    return this.#byMember.get(member).filter((join) => this.isStored(join));
  }
}
