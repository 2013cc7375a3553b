import type { ResourceDeclaration } from "../../model/declaration.ts";
import { SettleError } from "../../model/diagnostic.ts";
import type { Neighbour, ResourceType } from "../../model/provider.ts";
import type { ResourceRecord, Uid } from "../../model/state.ts";
import type { Resolved } from "../evaluate/resolve.ts";
import { isSamePlace } from "../identity/identity.ts";
import { Twins } from "../identity/twins.ts";
import { type Relocation, refusedSinceMoved } from "../observe/relocation.ts";
import type { Decision } from "../plan/decide.ts";
import type { Matcher } from "../plan/match.ts";
import { ownerOf, type Schedule } from "../plan/schedule.ts";
import { ask } from "../runtime/attempt.ts";
import { Blocked } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import { guardsOf } from "./guards.ts";
import {
  mayBeSameObject,
  nameNotFree,
  protectedFromDelete,
  protectedFromReplace,
  protectedVanished,
  retainedMayGo,
  tearDownNeedsProgram,
  wouldCascade,
} from "./refusals.ts";

/** The stack as the gate sees it: at plan as observed, and during the run as it has become. */
export interface StackView {
  /** Those whose objects exist, imported and retained ones too. */
  records(): Iterable<ResourceRecord>;
  recordOf(uid: Uid): ResourceRecord | undefined;
  /** Whether this run deletes or replaces it. */
  leaves(uid: Uid): "surely" | "maybe" | undefined;
  isImported(uid: Uid): boolean;
  /** The records that will be inside this one's object when it is deleted, unless they leave. */
  contentsOf(uid: Uid): readonly ResourceRecord[];
  typeOf(record: ResourceRecord): Promise<ResourceType>;
  relocationOf(record: ResourceRecord): Promise<Relocation | undefined>;
  /** Observes it again, where this run may have changed its object. */
  refresh?(record: ResourceRecord, type: ResourceType): Promise<ResourceRecord>;
}

/**
 * The one check on whether a change may go ahead. Every command asks it about its plan, and again just before each
 * call. A refusal is thrown.
 */
export class Gate {
  #twins: Twins | undefined;

  constructor(
    private readonly run: Run,
    private readonly schedule: Schedule,
    private readonly stack: StackView,
  ) {}

  /** Resolves to undefined if the object may be deleted, or to the reason why only its record is to go. */
  async checkDelete(record: ResourceRecord, renamedTo?: string): Promise<string | undefined> {
    const { run, schedule } = this;
    const spared = await this.#checkGuards(record, renamedTo);
    if (!run.policies.any) return spared;
    const isReplaced =
      ownerOf(run, schedule, record.uid) || record.deposed || schedule.orphans.get(record.uid)?.kind === "evict";
    await run.policies.checkRemoval(record, isReplaced ? "replace" : spared ? "forget" : "delete");
    return spared;
  }

  async #checkGuards(record: ResourceRecord, renamedTo?: string): Promise<string | undefined> {
    const { run, schedule, stack } = this;
    const strayFaults = run.program?.strayFaults ?? [];
    if (schedule.command === "up" && strayFaults.length > 0) throw new Blocked("error", undefined, strayFaults);
    const { protect, retainOnDelete } = guardsOf(run, record);
    if (protect) throw protectedFromDelete(record, renamedTo);
    if (retainOnDelete) return "retained: the object stays";
    // The plan binds: what it showed as staying is never deleted.
    if (schedule.spared.has(record.uid)) return schedule.spared.get(record.uid);

    if (record.options.tearsDown && !run.program) throw tearDownNeedsProgram(record);
    const moved = await stack.relocationOf(record);
    if (moved) throw refusedSinceMoved(moved, `${record.address} would be deleted there`);
    const type = await stack.typeOf(record);
    const heir = await this.#heirOf(record, type);
    if (heir) return `the object lives on as ${this.#addressOf(heir)}`;
    const staying = stack.contentsOf(record.uid).filter((content) => this.#stays(content));
    const contents = staying.length > 0 ? staying : this.#guardedIn(record, type);
    if (contents.length > 0) throw wouldCascade(this.#addressOf(record), contents);
    await this.checkVeto(record);
    this.#warnIfHost(record);
    return undefined;
  }

  /** What only a replacement can be refused for. Its old object has to pass `checkDelete` too. */
  checkReplace(resolved: Resolved, decision: Decision, old: ResourceRecord, matcher: Matcher): void {
    const { protect, retainOnDelete } = guardsOf(this.run, old);
    if (protect) throw protectedFromReplace(resolved.declaration, decision);
    const nameMayBeFree = old.options.repeatable || (old.options.runsOnce && !decision.prior?.presence);
    if (retainOnDelete && !nameMayBeFree && matcher.wantsNameOf(resolved, old)) throw nameNotFree(old);
  }

  /** For an object that the plan found, and that has vanished since. */
  checkCreateAgain(resource: ResourceDeclaration, vanished: ResourceRecord): void {
    if (resource.protect || guardsOf(this.run, vanished).protect) throw protectedVanished(resource);
  }

  /** A provider's host may be a cluster, which takes its contents along, or only a file with its address. */
  #warnIfHost(host: ResourceRecord): void {
    const hosted = [...this.run.ledger.providers.values()].filter(({ hosts }) => hosts.includes(host.uid));
    if (hosted.length === 0) return;
    const retained = [...this.stack.records()]
      .filter((record) => hosted.some(({ uid }) => uid === record.provider) && this.#isRetained(record))
      .map((record) => this.#addressOf(record));
    if (retained.length > 0) this.run.reporter.warn(retainedMayGo(this.#addressOf(host), retained.sort()));
  }

  /** Anything else that it takes along is made again when the run checks the program at its end. */
  #guardedIn(container: ResourceRecord, type: ResourceType): ResourceRecord[] {
    if (!type.contains) return [];
    return this.#neighboursOf(container).filter((other) => {
      if (!type.contains?.(container.object, other)) return false;
      const { protect, retainOnDelete } = guardsOf(this.run, other);
      return protect || retainOnDelete;
    });
  }

  #neighboursOf(record: ResourceRecord): ResourceRecord[] {
    const { providers } = this.run.ledger;
    return [...this.stack.records()].filter(
      ({ uid, provider }) => uid !== record.uid && isSamePlace(providers.get(provider), providers.get(record.provider)),
    );
  }

  #stays(record: ResourceRecord): boolean {
    return !this.stack.leaves(record.uid) || this.#isRetained(record);
  }

  #isRetained(record: ResourceRecord): boolean {
    return guardsOf(this.run, record).retainOnDelete;
  }

  #addressOf({ uid, address }: ResourceRecord): string {
    return this.run.claims.ownerOf(uid)?.address ?? address;
  }

  /** A record that stays and stands for the very same object. One that only might, and must not be lost, refuses. */
  async #heirOf(record: ResourceRecord, type: ResourceType): Promise<ResourceRecord | undefined> {
    const { stack } = this;
    const { refresh } = stack;
    this.#twins ??= new Twins(this.run, stack.records());
    const twins = await this.#twins.of(record, {
      type,
      refresh: refresh && ((each) => refresh(each, type)),
      isImported: (uid) => stack.isImported(uid),
      candidate: (uid) => {
        const other = stack.recordOf(uid);
        // Two that may both go must not each count on the other to keep the object.
        const leaves = stack.leaves(uid);
        const stays = !leaves || stack.isImported(uid) || (leaves === "maybe" && stack.leaves(record.uid) === "surely");
        return other && (stays || this.#isRetained(other)) ? other : undefined;
      },
    });
    const heir = twins.find(({ identity }) => identity === "same");
    if (heir) return heir.record;
    for (const { record: twin } of twins) {
      const why = this.#whyPrecious(twin, record);
      if (why) throw mayBeSameObject(record, this.#addressOf(twin), why);
    }
    return undefined;
  }

  /** Anything else that a delete takes along is made again when the run checks the program at its end. */
  #whyPrecious(twin: ResourceRecord, leaving: ResourceRecord): string | undefined {
    if (this.stack.isImported(twin.uid)) return "being imported";
    // Unrelated types often share an id, as a user and a mailbox do. Two names for one type also share a schema.
    if (twin.type !== leaving.type && shapeOf(twin) !== shapeOf(leaving)) return undefined;
    if (this.#isRetained(twin)) return "retained";
    if (this.run.claims.ownerOf(twin.uid)?.protect ?? twin.options.protect) return "protected";
    return undefined;
  }

  /** Part of `checkDelete`. A replacement that the plan did not show asks it early, before it makes a new object. */
  async checkVeto(record: ResourceRecord): Promise<void> {
    const type = await this.stack.typeOf(record);
    if (!type.vetoDelete || this.#isRetained(record)) return;
    const others = this.#neighboursOf(record).map(
      (other): Neighbour => ({ type: other.type, object: other.object, stays: this.#stays(other) }),
    );
    const problem = await ask(this.run, record.address, async (context) =>
      type.vetoDelete?.(record.object, others, context),
    );
    if (problem) throw new SettleError(problem);
  }
}

function shapeOf({ object: { inputs, outputs } }: ResourceRecord): string {
  return Object.keys({ ...inputs, ...outputs })
    .sort()
    .join();
}
