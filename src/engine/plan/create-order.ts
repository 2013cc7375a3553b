import type { Address } from "../../model/address.ts";
import type { ResourceRecord, Uid } from "../../model/state.ts";
import type { Resolved } from "../evaluate/resolve.ts";
import { Rivals } from "../identity/rivals.ts";
import type { Run } from "../runtime/context.ts";
import { MultiMap } from "../runtime/multimap.ts";
import type { Matcher } from "./match.ts";
import { condemned, type Schedule } from "./schedule.ts";
import type { Wait } from "./waits.ts";

/** The order between creates and the deletes of what has, or may have, the same name. */
export class CreateOrder {
  readonly #rivals: Rivals;
  readonly #createdFirst = new MultiMap<Uid, Address>();

  constructor(
    private readonly run: Run,
    private readonly schedule: Schedule,
    private readonly matcher: Matcher | undefined,
  ) {
    const deferred = [...schedule.orphans].flatMap(([uid, { kind }]) => (kind === "deferred" ? uid : []));
    const leaving = matcher ? [...condemned(schedule), ...deferred].filter((uid) => !schedule.spared.has(uid)) : [];
    this.#rivals = new Rivals(leaving.flatMap((uid) => schedule.edges.recordAt(uid) ?? []));
    for (const [{ address, createBeforeDelete }, { action, resolved }] of schedule.planned) {
      if (!createBeforeDelete || action !== "create" || schedule.holds.has(resolved.declaration)) continue;
      for (const { uid } of this.#rivalsOf(resolved)) this.#createdFirst.add(uid, address);
    }
  }

  /** What a create waits for, in stages. `replaced` is the record whose place it takes. */
  waitsOf(resolved: Resolved, replaced?: Uid): Wait[][] {
    const { claims } = this.run;
    const holders = (this.matcher?.holders(resolved) ?? []).filter(({ uid }) => uid !== replaced);
    const owners = holders
      .flatMap(({ uid }) => claims.ownerOf(uid) ?? [])
      .filter((owner) => owner !== resolved.declaration);
    const rivals = resolved.declaration.createBeforeDelete ? [] : this.#rivalsOf(resolved);
    return [
      owners.map(({ address }) => ({ on: { kind: "apply", name: address }, reason: "former-holder" })),
      holders
        .filter(({ uid }) => this.#mayGo(uid))
        .map(({ uid }) => ({ on: { kind: "delete", name: uid }, reason: "name-taken" })),
      rivals.flatMap((rival) => (rival.uid === replaced ? [] : this.#untilGone(rival, replaced !== undefined))),
    ];
  }

  /** With `createBeforeDelete` the order is the other way round: these are the creates that a delete waits for. */
  before(uid: Uid): Wait[] {
    return this.#createdFirst.get(uid).map((name) => ({ on: { kind: "apply", name }, reason: "rival" }));
  }

  #mayGo(uid: Uid): boolean {
    const owner = this.run.claims.ownerOf(uid);
    return !owner || (this.schedule.planned.get(owner)?.action === "replace" && !this.schedule.holds.has(owner));
  }

  #rivalsOf({ declaration, key, inputs }: Resolved): ResourceRecord[] {
    const { providers } = this.run.ledger;
    return this.#rivals
      .of({ type: declaration.type, key, inputs: inputs.value })
      .filter(({ provider }) => providers.get(provider)?.package === declaration.provider.package.name);
  }

  #untilGone({ uid, ...rival }: ResourceRecord, replacing: boolean): Wait | [] {
    const { catalog, claims, ledger } = this.run;
    if (!ledger.resources.has(uid)) return [];
    const wait = { reason: "rival", about: uid, enough: "gone-or-parked" } as const;
    const owner = claims.ownerOf(uid);
    if (!owner) return catalog.closedScopeOver(rival) ? [] : { ...wait, on: { kind: "remove", name: uid } };
    // Replacements that each waited for the other's old half, which goes last, would run one at a time.
    if (!this.#mayGo(uid) || (replacing && this.schedule.createFirst.has(owner))) return [];
    return { ...wait, on: { kind: "apply", name: owner.address } };
  }
}
