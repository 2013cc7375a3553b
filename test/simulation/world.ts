// One stack in one simulated cloud: runs the real engine, kills it when told to, and checks what each run leaves.
import { run } from "../../src/engine/run.ts";
import { sleepOn } from "../../src/model/clock.ts";
import { SettleError } from "../../src/model/diagnostic.ts";
import { createEvaluator } from "../../src/program/runtime/evaluator.ts";
import { Masker } from "../../src/secrets/masker.ts";
import { VirtualClock } from "../../src/testing/virtual-clock.ts";
import { Cloud } from "./cloud.ts";
import { CANARY, layOut, programOf } from "./program.ts";
import { current, providerPackage } from "./provider.ts";
import { Witness } from "./witness.ts";

const A_DAY = 86_400_000;

export class Violation extends Error {}

export class World {
  readonly clock;
  readonly cloud;
  /** What the store holds, by uid. */
  records = new Map();
  /** Objects that the program let go of on purpose. */
  released = new Set();
  importIds = new Map();
  trace: ((line: string) => void) | undefined;
  writes = 0;
  #addresses = new Map();

  constructor(seed) {
    this.clock = new VirtualClock(seed);
    this.cloud = new Cloud(this.clock);
  }

  resources() {
    return [...this.records.values()].filter((record) => record.kind === "resource");
  }

  recordOf(object) {
    for (const record of this.records.values()) {
      const id = record.object?.id;
      if (id === object.id || (id === "" && record.uid === object.token)) return record;
    }
    return undefined;
  }

  /** The uids of all that a record uses, however indirectly. */
  usedBy(record) {
    const nodes = new Set(record.dependencies);
    for (const node of nodes) {
      for (const dependency of this.records.get(node)?.dependencies ?? []) nodes.add(dependency);
      for (const member of this.resources()) if (member.groups?.includes(node)) nodes.add(member.uid);
    }
    return nodes;
  }

  isManaged(object) {
    return this.recordOf(object) !== undefined && !this.recordOf(object).options.retainOnDelete;
  }

  /** A repeatable object may be left over from a create that was done again. */
  mayBeUnmanaged(object) {
    return ((object.kind === "Token" || object.foreign) && !object.recorded) || this.released.has(object.id);
  }

  commit({ put = [], remove = [] }) {
    for (const uid of remove) {
      const record = this.records.get(uid);
      const isHeir = (node) =>
        node.address === record?.address ||
        (node.name && node.name === record?.key) ||
        (node.aliased && this.#addresses.get(node.who)?.has(record?.address));
      const retained =
        record?.options?.retainOnDelete || this.laid?.some((node) => node.retainOnDelete && isHeir(node));
      if (retained && record?.object) this.released.add(record.object.id);
      this.records.delete(uid);
    }
    for (const record of put) {
      this.records.set(record.uid, record);
      const object = this.cloud.objects.get(record.object?.id);
      if (object) object.recorded = true;
    }
  }

  /** At this point of the journal, a crash would hide nothing. */
  checkJournal(witness) {
    const tokens = new Set();
    for (const object of this.cloud.live()) {
      if (this.mayBeUnmanaged(object)) continue;
      witness.check(this.recordOf(object), "orphan", `${object.id} is in neither state nor doubt`);
      witness.check(!object.token || !tokens.has(object.token), "duplicate", `${object.id} was made twice`);
      tokens.add(object.token);
    }
    const addresses = this.resources()
      .filter((record) => !record.deposed)
      .map((record) => record.address);
    witness.check(new Set(addresses).size === addresses.length, "state", `two records hold one address: ${addresses}`);
    for (const record of this.resources())
      witness.check(this.records.has(record.provider), "state", `${record.address} has no provider`);
  }

  /** Resolves to the run's result, or to undefined if it was killed. */
  async run(nodes, step, options = {}) {
    const laid = layOut(nodes);
    this.laid = laid;
    const witness = new Witness(this, laid, step);
    const process = this.#newProcess(step.ending, witness);
    Object.assign(this.cloud, { witness, faults: step.faults ?? {}, calls: 0 });
    Object.assign(current, { cloud: this.cloud, process });
    const formerAddresses = (who) => this.#addresses.get(who) ?? [];
    const project = { projectDir: "/", stack: "sim", env: {} };
    const evaluator = createEvaluator({
      ...project,
      program: programOf(laid, { formerAddresses, importIds: this.importIds, witness }),
      config: new Map(),
      readStackOutput: async () => undefined,
      loadPackage: async () => providerPackage,
    });
    const approve = (steps) => {
      witness.approved.push(...steps);
      return true;
    };
    const running = run({
      command: step.command,
      options: {
        parallel: step.parallel,
        refresh: !step.noRefresh,
        allowUnplanned: step.unplanned === "allow",
        ...options,
      },
      evaluator,
      store: process.store,
      project,
      clock: process.clock,
      secrets: new Masker(),
      signal: process.signal,
      emit: (event) => {
        if (process.dead) return;
        witness.events.push(event);
        this.trace?.(describeEvent(event));
      },
      approve: async (plan) => approve(plan.steps),
      approveUnplanned: async (steps) => step.unplanned === "approve" && approve(steps),
    });

    let cancel;
    // The clock jumps whenever nothing can run, so a run that is stuck gets here at once.
    const stalled = new Promise((resolve) => {
      const wait = (days) => {
        cancel = this.clock.after(A_DAY, () => (days > 1 ? wait(days - 1) : resolve("stalled")));
      };
      wait(50);
    });
    const result = await Promise.race([running, process.death, stalled]);
    cancel();
    process.dead = true;
    evaluator.close();
    for (const { who, address } of laid) this.#addresses.set(who, new Set([...formerAddresses(who), address]));

    witness.check(result !== "stalled", "deadlock", "the run never ended");
    const secretInPlay =
      nodes.some((node) => node.secret) || this.resources().some((record) => record.secretPaths.length);
    witness.check(!secretInPlay || !JSON.stringify(witness.events).includes(CANARY), "secret", "an event shows it");
    witness.check(step.command !== "preview" || process.writes === 0, "read-only", "a preview wrote state");
    this.checkJournal(witness);
    this.writes = process.writes;
    if (witness.violations.length > 0) throw new Violation(witness.violations[0]);
    return result && { ...result, events: witness.events, surprised: witness.surprised };
  }

  /** The clock, store and signal of one run. When it is killed, none of them answers again. */
  #newProcess(ending, witness) {
    const interrupt = new AbortController();
    const process: any = { dead: false, writes: 0, signal: interrupt.signal };
    let die;
    process.death = new Promise((resolve) => {
      die = () => {
        process.dead = true;
        resolve(undefined);
      };
    });
    const never = new Promise(() => {});
    process.clock = {
      now: () => this.clock.now(),
      random: () => this.clock.random(),
      uniqueId: () => this.clock.uniqueId(),
      after: (ms, action) => this.clock.after(ms, () => process.dead || action()),
      sleep: (ms, signal) => sleepOn(process.clock, ms, signal),
    };
    let queue: Promise<unknown> = Promise.resolve();
    const write = async (change) => {
      await process.clock.sleep(this.clock.random() * 8);
      const how = process.writes++ === ending?.at ? ending.how : undefined;
      if (how === "lose store") throw new SettleError({ code: "lock-lost", summary: "The lock was lost" });
      if (how === "interrupt") interrupt.abort();
      if (how !== "crash") this.commit(change);
      this.trace?.(`    write ${how ?? ""} ${describeWrite(change)}`);
      this.checkJournal(witness);
      if (!how?.startsWith("crash")) return;
      die();
      await never;
    };
    const records = [...this.records.values()];
    const serial = records.length;
    process.store = {
      records,
      serial,
      close: async () => {},
      write: (change) => (queue = queue.then(() => write(change))),
    };
    return process;
  }
}

function describeWrite({ put = [], remove = [] }) {
  const puts = put.map((record) =>
    record.kind === "resource"
      ? `${record.uid}=${record.address} ${record.status}${record.deposed ? " deposed" : ""} ${record.object.id} [${record.dependencies}]`
      : `${record.uid}=${record.kind} ${record.identity ?? ""}`,
  );
  return [...puts, ...remove.map((uid) => `-${uid}`)].join("; ");
}

function describeEvent({ type, at: _, ...event }) {
  if (type !== "plan")
    return `  ${type} ${Object.values(event)
      .filter((part) => typeof part === "string")
      .join(" | ")}`;
  const words = (step) => [
    step.action,
    step.mayReplace && "(may)",
    step.createBeforeDelete && "(create first)",
    step.address,
    step.movedFrom && `from ${step.movedFrom}`,
    step.reason,
  ];
  return event.steps.map((step) => `  plan ${words(step).filter(Boolean).join(" ")}`).join("\n");
}
