import type { Address } from "../../model/address.ts";
import type { ResourceRecord, Uid } from "../../model/state.ts";
import type { Resolved } from "../evaluate/resolve.ts";
import { Conflicts } from "../identity/conflicts.ts";
import type { Run } from "../runtime/context.ts";
import { MultiMap } from "../runtime/multimap.ts";
import type { Matcher } from "./match.ts";
import { condemned, type Schedule } from "./schedule.ts";
import type { Wait } from "./waits.ts";

/** The order between creates and the deletes of what has, or may have, the same name. */
export class CreateOrder {
  readonly #conflicts: Conflicts;
  readonly #createdFirst = new MultiMap<Uid, Address>();

  constructor(
    private readonly run: Run,
    private readonly schedule: Schedule,
    private readonly matcher: Matcher | undefined,
  ) {
    const deferred = [...schedule.orphans].flatMap(([uid, { kind }]) => (kind === "deferred" ? uid : []));
    const leaving = matcher ? [...condemned(schedule), ...deferred].filter((uid) => !schedule.spared.has(uid)) : [];
    this.#conflicts = new Conflicts(leaving.flatMap((uid) => schedule.edges.recordAt(uid) ?? []));
    for (const [{ address, createBeforeDelete }, { action, resolved }] of schedule.planned) {
      if (
        !createBeforeDelete ||
        (action !== "create" && action !== "replace") ||
        schedule.holds.has(resolved.declaration)
      )
        continue;
      for (const { uid } of this.#conflictsOf(resolved))
        if (schedule.orphans.has(uid)) this.#createdFirst.add(uid, address);
    }
  }

  /** What a create waits for, in stages. `replaced` is the record whose place it takes. */
  waitsOf(resolved: Resolved, replaced?: Uid): Wait[][] {
    const { claims } = this.run;
    const holders = (this.matcher?.holders(resolved) ?? []).filter(({ uid }) => uid !== replaced);
    const owners = holders
      .flatMap(({ uid }) => claims.ownerOf(uid) ?? [])
      .filter((owner) => owner !== resolved.declaration);
    // A delete waits only for the creates that the plan knew of. One from a deferred scope has to take its turn after.
    const goesFirst = resolved.declaration.createBeforeDelete && this.schedule.planned.has(resolved.declaration);
    const conflicts = goesFirst ? [] : this.#conflictsOf(resolved);
    return [
      owners.map(({ address }) => ({ on: { kind: "apply", name: address }, reason: "former-holder" })),
      holders
        .filter(({ uid }) => this.#mayGo(uid))
        .map(({ uid }) => ({ on: { kind: "delete", name: uid }, reason: "name-taken" })),
      conflicts.flatMap((conflict) =>
        conflict.uid === replaced ? [] : this.#untilGone(conflict, replaced !== undefined),
      ),
    ];
  }

  /** With `createBeforeDelete` the order is the other way round: these are the creates that a delete waits for. */
  before(uid: Uid): Wait[] {
    return this.#createdFirst.get(uid).map((name) => ({ on: { kind: "apply", name }, reason: "created-first" }));
  }

  /** Whether a record of another type that is yet to be deleted may be what has this create's name. */
  mayBeInTheWay(resolved: Resolved): boolean {
    const { resources } = this.run.ledger;
    return this.#conflictsOf(resolved).some(
      ({ uid, type }) => type !== resolved.declaration.type && resources.has(uid),
    );
  }

  #mayGo(uid: Uid): boolean {
    const owner = this.run.claims.ownerOf(uid);
    return !owner || (this.schedule.planned.get(owner)?.action === "replace" && !this.schedule.holds.has(owner));
  }

  #conflictsOf({ declaration, key, inputs }: Resolved): ResourceRecord[] {
    const { providers } = this.run.ledger;
    return this.#conflicts
      .of({ type: declaration.type, key, inputs: inputs.value })
      .filter(({ provider }) => providers.get(provider)?.package === declaration.provider.package.name);
  }

  #untilGone({ uid, ...conflict }: ResourceRecord, replacing: boolean): Wait | [] {
    const { catalog, claims, ledger } = this.run;
    if (!ledger.resources.has(uid)) return [];
    const wait = { reason: "conflict", about: uid, enough: "gone-or-parked" } as const;
    const owner = claims.ownerOf(uid);
    if (!owner) return catalog.closedScopeOver(conflict) ? [] : { ...wait, on: { kind: "remove", name: uid } };
    // Replacements that each waited for the other's old half, which goes last, would run one at a time.
    if (!this.#mayGo(uid) || (replacing && this.schedule.createFirst.has(owner))) return [];
    return { ...wait, on: { kind: "apply", name: owner.address } };
  }
}
