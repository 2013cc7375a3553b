import type { ResourceDeclaration } from "../../model/declaration.ts";
import type { ResourceType } from "../../model/provider.ts";
import type { ResourceRecord, Uid } from "../../model/state.ts";
import type { Approval } from "../gate/approval.ts";
import type { StackView } from "../gate/gate.ts";
import type { Observer } from "../observe/observer.ts";
import type { Relocation } from "../observe/relocation.ts";
import type { Route } from "../observe/routes.ts";
import { doubtOf } from "../plan/decide.ts";
import { ownerOf, replacedRecord, type Schedule } from "../plan/schedule.ts";
import type { Run } from "../runtime/context.ts";
import { MultiMap } from "../runtime/multimap.ts";

interface Execution {
  isDeleting(uid: Uid): boolean;
  isApplied(resource: ResourceDeclaration): boolean;
  route(record: ResourceRecord): Promise<Route>;
}

/** The stack as the gate sees it during a run. */
export class LiveView implements StackView {
  /** Forgotten by this run. Their objects are still there, and still to be kept. */
  readonly #retained = new Map<Uid, ResourceRecord>();
  readonly #retainedIn = new MultiMap<Uid, ResourceRecord>();
  readonly #imported = new Set<Uid>();

  constructor(
    private readonly run: Run,
    private readonly schedule: Schedule,
    private readonly observer: Observer,
    private readonly approval: Approval,
    private readonly execution: Execution,
  ) {}

  retain(record: ResourceRecord): void {
    const kept = { ...record, options: { ...record.options, retainOnDelete: true } };
    this.#retained.set(record.uid, kept);
    for (const container of record.containers ?? []) this.#retainedIn.add(container, kept);
  }

  noteImport(uid: Uid): void {
    this.#imported.add(uid);
  }

  records(): Iterable<ResourceRecord> {
    return [...this.run.ledger.resources.values(), ...this.#retained.values()].filter(({ uid }) => !this.#isGone(uid));
  }

  recordOf(uid: Uid): ResourceRecord | undefined {
    return this.#isGone(uid) ? undefined : (this.run.ledger.resources.get(uid) ?? this.#retained.get(uid));
  }

  leaves(uid: Uid): "surely" | "maybe" | undefined {
    const { run, schedule, approval, execution } = this;
    if (execution.isDeleting(uid)) return "surely";
    if (!approval.covers(uid)) return undefined;
    const owner = ownerOf(run, schedule, uid);
    if (!owner) return "surely";
    if (execution.isApplied(owner)) return undefined;
    const planned = schedule.planned.get(owner);
    if (replacedRecord(planned)?.uid === uid) return doubtOf(planned) ? "maybe" : "surely";
    return schedule.orphans.get(uid)?.kind === "evict" ? "maybe" : undefined;
  }

  isImported(uid: Uid): boolean {
    return this.#imported.has(uid) || this.run.claims.contested.has(uid);
  }

  /** Its turn has come, so whatever is in it and is not being deleted stays. */
  contentsOf(uid: Uid): readonly ResourceRecord[] {
    const stored = this.run.ledger.dependentsOf(uid).filter((record) => record.containers?.includes(uid));
    return [...stored.filter((record) => !this.#isGone(record.uid)), ...this.#retainedIn.get(uid)];
  }

  async typeOf(record: ResourceRecord): Promise<ResourceType> {
    return this.observer.typeOf(record, await this.execution.route(record));
  }

  async relocationOf(record: ResourceRecord): Promise<Relocation | undefined> {
    return (await this.execution.route(record)).moved;
  }

  readonly refresh = async (record: ResourceRecord, type: ResourceType): Promise<ResourceRecord> =>
    (await this.observer.observe(record, type)).record;

  /** A record outside the targets stays in state even though its object was seen gone. */
  #isGone(uid: Uid): boolean {
    const observed = this.observer.observations.started.get(uid)?.value;
    // A create that had made nothing may have been sent again since, under the same uid.
    const madeSince =
      observed?.record.status === "creating" && this.run.ledger.resources.get(uid)?.status !== "creating";
    return observed?.gone === true && !madeSince;
  }
}
