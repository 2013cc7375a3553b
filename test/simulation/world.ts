// One stack in one simulated cloud: runs the real engine under the judge's eye, and kills it when told to.
import { run } from "../../src/engine/run.ts";
import { SettleError } from "../../src/model/diagnostic.ts";
import { encode } from "../../src/model/value-codec.ts";
import { createEvaluator } from "../../src/program/runtime/evaluator.ts";
import { Masker } from "../../src/secrets/masker.ts";
import { movesBetween, pinsOf } from "../../src/stack/run/plan-pins.ts";
import { VirtualClock } from "../../src/testing/virtual-clock.ts";
import { Cloud } from "./cloud.ts";
import { History } from "./judge/history.ts";
import { Witness } from "./judge/witness.ts";
import { kindOf } from "./kinds.ts";
import { layOut } from "./layout.ts";
import { drift } from "./outside.ts";
import { POLICIES } from "./policies.ts";
import { startProcess } from "./process.ts";
import { programOf } from "./program.ts";
import { current, providerPackage, realmOf } from "./provider.ts";
import { describeEvent, describeWrite } from "./trace.ts";

const A_DAY = 86_400_000;
const PROJECT = { projectDir: "/", stack: "sim", env: {} };

const pins = (plan, basis) => pinsOf(plan, basis, new Map(), encode);

export class World {
  readonly clock;
  readonly cloud;
  readonly history = new History();
  /** What the store holds, by uid. */
  records = new Map();
  /** By node: the id that it imports in the next run. */
  importIds = new Map();
  trace: ((line: string) => void) | undefined;
  writes = 0;
  /** Every address that a program has declared. */
  #addresses = new Set<string>();

  constructor({ seed, strict, hosted }) {
    this.clock = new VirtualClock(seed);
    this.cloud = new Cloud(this.clock);
    Object.assign(this.cloud, { strict: strict === true, hosted: hosted === true });
  }

  resources() {
    return [...this.records.values()].filter((record) => record.kind === "resource");
  }

  recordAt(address) {
    return this.resources().find((record) => record.address === address && !record.deposed);
  }

  realmOf(record) {
    return realmOf(this.records.get(record.provider)?.config ?? {});
  }

  /** The object that a record stands for. It may be gone. */
  objectOf(record) {
    if (!record) return undefined;
    if (record.object.id === "") return this.cloud.madeUnder(record.uid);
    return this.cloud.locate(kindOf(record), this.realmOf(record), record.object);
  }

  /** The other addresses, of the same type, that a node has had. */
  formerAddresses({ who, kind, address }) {
    return [...this.#addresses].filter((each) => each !== address && each.includes(`sim.${kind}:n${who}-`));
  }

  commit({ put = [], remove = [] }) {
    for (const uid of remove) this.records.delete(uid);
    for (const record of put) this.records.set(record.uid, record);
  }

  /**
   * Resolves to the run's result, or to undefined if it was killed, and rejects if it broke an invariant.
   * `reviewed` is the result of the preview that saved the plan.
   */
  async run(nodes, step, options = {}, reviewed?) {
    const { clock, cloud, importIds, trace } = this;
    const laid = layOut(nodes);
    const witness = new Witness({ world: this, laid, step, options, reviewed });
    const commit = (change) => {
      trace?.(describeWrite(change));
      witness.writing(change, () => this.commit(change));
    };
    const process = startProcess({ clock, records: [...this.records.values()], ending: step.ending, commit });
    Object.assign(cloud, { witness, faults: step.faults ?? {}, calls: 0 });
    Object.assign(current, { cloud, process });
    const evaluator = createEvaluator({
      ...PROJECT,
      program: programOf(laid, { formerAddresses: (node) => this.formerAddresses(node), importIds, witness, cloud }),
      config: new Map(),
      readStackOutput: async () => undefined,
      loadPackage: async () => providerPackage,
    });
    const running = run({
      command: step.command,
      options: {
        parallel: step.parallel,
        joinSize: step.joinSize,
        refresh: !step.noRefresh,
        allowUnplanned: step.unplanned === "allow",
        ...options,
      },
      evaluator,
      policies: await evaluator.loadPolicies(
        step.policy ? [{ name: step.policy, check: POLICIES[step.policy].check }] : [],
      ),
      store: process.store,
      project: PROJECT,
      clock: process.clock,
      secrets: new Masker(),
      signal: process.signal,
      emit: (event) => {
        if (process.dead) return;
        trace?.(describeEvent(event));
        witness.heard(event);
      },
      approve: async (plan, basis) => {
        const moves = reviewed ? movesBetween(pins(reviewed.plan, reviewed.basis), pins(plan, basis)) : [];
        if (moves.length > 0) throw new SettleError({ code: "stale-plan", summary: moves.join("; ") });
        witness.approved(plan.steps);
        if (step.meanwhile) drift(this, step.meanwhile, (object) => witness.vanishing(object, "after the plan"));
        return true;
      },
      approveUnplanned: async (steps) => {
        if (step.unplanned === "approve") witness.approvedLater(steps);
        return step.unplanned === "approve";
      },
    });

    const result = await this.#untilStalled(Promise.race([running, process.death]));
    process.dead = true;
    evaluator.close();
    if (process.cutShort) trace?.(`  ${step.ending.how} at write ${step.ending.at}`);
    this.writes = process.writes;
    witness.ended(result, process);
    for (const { address } of laid) this.#addresses.add(address);
    return result && { ...result, laid, trial: witness.trial };
  }

  /** The clock jumps whenever nothing can run, so a run that is stuck is found out at once. */
  async #untilStalled(running) {
    let cancel;
    const stalled = new Promise((resolve) => {
      const wait = (days) => {
        cancel = this.clock.after(A_DAY, () => (days > 1 ? wait(days - 1) : resolve("stalled")));
      };
      wait(50);
    });
    const result = await Promise.race([running, stalled]);
    cancel();
    return result;
  }
}
