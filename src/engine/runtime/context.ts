import type { Clock } from "../../model/clock.ts";
import type { Program } from "../../model/declaration.ts";
import type { SecretRegistry } from "../../model/secrets.ts";
import { asUid, type Uid } from "../../model/state.ts";
import { describeRepairs } from "../../model/verify-state.ts";
import { Policies } from "../gate/policies.ts";
import type { RunOptions, RunRequest } from "../request.ts";
import type { Attempt } from "./attempt.ts";
import { Blocked, blame, INTERRUPTED, type Subject } from "./blocked.ts";
import { Catalog } from "./catalog.ts";
import { Claims } from "./claims.ts";
import { Connections } from "./connections.ts";
import { Entrusted } from "./entrusted.ts";
import { Joins } from "./joins.ts";
import { Ledger } from "./ledger.ts";
import { Moves } from "./moves.ts";
import { Pacer } from "./pacer.ts";
import { Reporter } from "./reporter.ts";
import { learnSecrets, secretPathsOf } from "./secrecy.ts";
import { Slots } from "./slots.ts";
import { type Task, TaskGraph, TaskTable } from "./tasks.ts";

const DEFAULT_PARALLEL = 32;

/** What the stages of one run share. */
export class Run {
  readonly options: RunOptions;
  readonly clock: Clock;
  readonly secrets: SecretRegistry;
  readonly reporter: Reporter;
  readonly tasks: TaskGraph;
  readonly entrusted: Entrusted;
  readonly ledger: Ledger;
  readonly catalog = new Catalog();
  readonly joins: Joins;
  readonly claims: Claims;
  readonly connections = new Connections(this);
  readonly policies: Policies;
  readonly changes: Slots;
  readonly reads: Slots;
  readonly attempts = new Set<Attempt>();
  /** Interrupted, or cut off from its state: nothing new may start. */
  stopped = false;
  /** Once it has been evaluated. */
  program: Program | undefined;
  storeFailure: Blocked | undefined;

  constructor(readonly request: RunRequest) {
    ({ options: this.options, clock: this.clock, secrets: this.secrets } = request);
    this.reporter = new Reporter(
      (event) => request.emit(event),
      this.clock,
      this.secrets,
      (address) => (this.catalog.resources.get(address) ?? this.catalog.providers.get(address))?.site(),
    );
    this.joins = new Joins(this.catalog, this.options.joinSize);
    this.policies = new Policies(this);
    this.entrusted = new Entrusted(this.secrets);
    this.ledger = new Ledger(request.store, (error) => this.#loseStore(error));
    if (this.ledger.repairs.length > 0) this.reporter.warn(describeRepairs(this.ledger.repairs));
    this.claims = new Claims(this.ledger, new Moves(this));
    const { parallel = DEFAULT_PARALLEL } = this.options;
    this.changes = new Slots(parallel);
    this.reads = new Slots(parallel);
    this.tasks = new TaskGraph(this.clock, new Pacer(this.clock, [this.reads, this.changes], 2 * parallel));
    for (const record of this.ledger.resources.values()) {
      const paths = secretPathsOf(record);
      for (const side of [record.object.inputs, record.object.outputs]) learnSecrets(this.secrets, side, paths);
    }
    for (const { config, secretPaths } of this.ledger.providers.values())
      learnSecrets(this.secrets, config, secretPaths);
    request.signal?.addEventListener("abort", this.#stop);
    if (request.signal?.aborted) this.#stop();
  }

  async evaluateProgram(): Promise<Program> {
    const program = await this.request.evaluator.evaluate();
    this.program = program;
    this.catalog.add(program.declarations);
    this.claims.byAddress(program.declarations);
    return program;
  }

  newUid(): Uid {
    return asUid(this.clock.uniqueId());
  }

  /** A task for each declaration or record, whose failures are pinned on it. */
  table<Key extends Subject, T>(body: (key: Key, task: Task) => Promise<T>): TaskTable<Key, T> {
    return new TaskTable(
      this.tasks,
      (key) => key.address ?? "",
      (key, task) => this.on(key, () => body(key, task)),
    );
  }

  /** Runs `work`, and turns whatever it throws into a `Blocked` that names `subject`. */
  async on<T>(subject: Subject, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      throw this.blame(subject, error);
    }
  }

  blame(subject: Subject, error: unknown): Blocked {
    // A call that aborts because the run was interrupted has not failed.
    if (this.stopped && error instanceof DOMException && error.name === "AbortError") return INTERRUPTED;
    if (error instanceof Blocked) return error;
    return this.entrusted.mask(
      subject,
      blame(subject, error, () => this.request.evaluator.locate(error)),
    );
  }

  fail(blocked: Blocked): void {
    this.reporter.fail(blocked === INTERRUPTED ? (this.storeFailure ?? blocked) : blocked);
  }

  async close(): Promise<void> {
    this.request.signal?.removeEventListener("abort", this.#stop);
    this.#stop();
    this.tasks.close();
    await this.connections.close();
  }

  readonly #stop = (): void => {
    this.stopped = true;
    for (const attempt of this.attempts) attempt.stop();
  };

  #loseStore(error: unknown): Blocked {
    this.storeFailure ??= blame({}, error);
    this.reporter.fail(this.storeFailure);
    this.#stop();
    return this.storeFailure;
  }
}
