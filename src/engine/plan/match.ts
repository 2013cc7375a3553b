import type { ResourceDeclaration } from "../../model/declaration.ts";
import type { ResourceRecord, Uid } from "../../model/state.ts";
import type { Resolved } from "../evaluate/resolve.ts";
import type { ObservedRecord, Observer } from "../observe/observer.ts";
import type { Routes } from "../observe/routes.ts";
import type { Run } from "../runtime/context.ts";
import type { Task } from "../runtime/tasks.ts";
import type { DerivedKey } from "./derived-keys.ts";

/** Settles which record a declaration stands for: its physical name counts for more than its address. */
export class Matcher {
  constructor(
    private readonly run: Run,
    private readonly routes: Routes,
    private readonly observer: Observer,
  ) {}

  /** Registers the declaration's key. False if its record depends on the keys of others, and needs `settle`. */
  announce({ declaration, key }: Resolved): boolean {
    const { claims } = this.run;
    const own = claims.recordOf(declaration);
    if (key !== undefined) claims.want(declaration, key);
    if (key !== undefined && own?.key !== key) return !own && claims.holdersOf(declaration.type, key).length === 0;
    if (own) claims.confirm(declaration, own.uid);
    return true;
  }

  /**
   * Claims the record that has its key, or gives up its own to a declaration that wants that one's key. Call it once
   * the other declarations of its type have announced theirs, as far as they can.
   */
  async settle(resolved: Resolved, task: Task, isFree: (uid: Uid) => boolean, derived?: DerivedKey): Promise<void> {
    const { claims } = this.run;
    const { declaration } = resolved;
    for (const holder of derived?.holders() ?? this.holders(resolved)) {
      if (claims.isConfirmed(holder.uid)) continue;
      // One that cannot be asked about is claimed all the same, so that the declaration's guards reach it.
      const observed = await task.need(this.observer.observations.of(holder.uid)).catch(() => undefined);
      if (observed?.gone) continue;
      if (!claims.isConfirmed(holder.uid) && isFree(holder.uid)) return claims.confirm(declaration, holder.uid);
    }
    const own = claims.recordOf(declaration);
    const wanter = own?.key === undefined ? own && derived?.wanterOf(own) : claims.wanterOf(declaration, own.key);
    if (own && wanter && wanter !== declaration) claims.release(declaration);
    else if (own) claims.confirm(declaration, own.uid);
  }

  /** The records that have this declaration's physical name, in the place where its provider points. */
  holders(resolved: Resolved): ResourceRecord[] {
    const { declaration, key } = resolved;
    const named = key === undefined ? [] : this.run.claims.holdersOf(declaration.type, key);
    return named.filter((record) => this.wantsNameOf(resolved, record));
  }

  wantsNameOf({ key, view }: Resolved, record: ResourceRecord): boolean {
    if (key === undefined || record.key !== key) return false;
    // What is being imported was read through this very provider, which may not be stored yet.
    return !this.run.ledger.resources.has(record.uid) || this.routes.isHere(record.provider, view);
  }

  /**
   * What became of the declaration's record. If that is a create that made nothing, it claims the deposed record again.
   */
  async observe(declaration: ResourceDeclaration, task: Task): Promise<ObservedRecord | undefined> {
    const { claims, ledger } = this.run;
    const uid = claims.recordOf(declaration)?.uid;
    const observed = uid === undefined ? undefined : await task.need(this.observer.observations.of(uid));
    const deposed = observed?.gone ? observed.record.replaces : undefined;
    if (deposed === undefined || !ledger.resources.has(deposed) || claims.isConfirmed(deposed)) return observed;
    claims.confirm(declaration, deposed);
    return task.need(this.observer.observations.of(deposed));
  }
}
