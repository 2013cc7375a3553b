// The calm at the end of a scenario. An operator follows the cure for each refusal, until the program holds.
// The judge has by then found the refusal justified, in the run that gave it.
import { RecordSet } from "../../src/model/record-set.ts";
import { READ_LAG } from "./cloud.ts";
import { check } from "./judge/violation.ts";
import { slotOf } from "./kinds.ts";
import { layOut } from "./layout.ts";
import { drift } from "./outside.ts";
import { describeNode } from "./trace.ts";

const MOST_TRIES = 10;

export async function converge(world, nodes, { vanishes, refresh, sealed }) {
  world.cloud.heal();
  world.trace?.(["== calm", ...layOut(nodes).map(describeNode)].join("\n"));
  const operator = new Operator(world, nodes);
  await operator.settleDoubts();
  await operator.insistOn("up");
  const { ok, plan, diagnostics } = await operator.run("preview");
  check(ok, "convergence", () => `the next preview failed: ${errorsIn(diagnostics)[0]?.summary}`);
  const busy = () => plan.steps.find(({ action }) => !["same", "read", "run"].includes(action));
  check(!plan.pending, "convergence", () => `the next plan has ${JSON.stringify(busy() ?? plan.outputs)}`);
  if (vanishes !== undefined) drift(world, { who: vanishes, how: "delete" }, (object) => world.cloud.vanish(object));
  if (vanishes !== undefined && refresh) await operator.insistOn("refresh");
  await operator.insistOn("destroy", sealed === undefined ? undefined : { who: sealed, how: "seal" });
}

const errorsIn = (diagnostics) => diagnostics.filter(({ severity }) => severity === "error");

class Operator {
  #freshNames = 10;

  constructor(
    readonly world,
    public nodes,
  ) {}

  run(command, options = {}, meanwhile?) {
    this.world.trace?.(`== calm ${command} ${JSON.stringify(options)}`);
    return this.world.run(this.nodes, { command, unplanned: "allow", meanwhile }, options);
  }

  /** Does what the run says to do about each create in doubt. */
  async settleDoubts() {
    const { world } = this;
    await world.clock.sleep(READ_LAG);
    const doubted = world.resources().filter(({ status, type }) => status === "creating" && /Blind|Early/.test(type));
    const preview = doubted.length > 0 && (await this.run("preview", { previewOf: "refresh" }));
    for (const { uid, address } of doubted) {
      const ref = world.cloud.madeUnder(uid)?.ref;
      const isImported = world.resources().some(({ object }) => object.id === ref);
      if (!world.cloud.exists(ref) || isImported) {
        world.commit(new RecordSet(world.records.values()).apply({ remove: [uid] }));
        continue;
      }
      const named = preview.diagnostics.some((each) => each.code === "in-doubt" && each.address === address);
      check(named, "doubt", () => `${address} was not reported`);
      const { ok, diagnostics } = await this.run("up", { adopt: { address, id: ref } });
      check(ok, "doubt", () => `import failed: ${diagnostics.at(-1)?.summary}`);
    }
  }

  async insistOn(command, meanwhile?) {
    let options = {};
    for (let tries = 1; ; tries++) {
      const result = await this.run(command, options, meanwhile);
      if (result.ok && !options.targets) return;
      const errors = errorsIn(result.diagnostics);
      check(tries < MOST_TRIES, "convergence", () => `${command} keeps failing: ${errors[0]?.summary}`);
      const targets = errors.flatMap((error) => this.#cure(error, result, command) ?? []);
      // A targeted step may be held for the sake of another, which the run names.
      for (const { detail } of options.targets ? result.trial.events : []) {
        targets.push(...(/^(\S+) is not targeted$/.exec(detail)?.slice(1) ?? []));
      }
      const exists = (target) => [...result.laid, ...this.world.resources()].some(({ address }) => address === target);
      const earlier = options.targets?.filter(exists) ?? [];
      options = targets.length > 0 ? { targets: [...new Set([...earlier, ...targets])] } : {};
    }
  }

  /** Returns the addresses to target in the next run, if that is the cure. */
  #cure(error, { trial, laid }, command) {
    const { cloud } = this.world;
    switch (error.code) {
      case "protected":
        return this.#lift("protect");
      case "delete-would-cascade":
      case "name-not-free":
        return this.#lift("retainOnDelete");
      case "may-be-same-object":
        this.#lift("protect");
        return this.#lift("retainOnDelete");
      case "vetoed":
        cloud.vetoes = false;
        return undefined;
      case "unsafe-order":
      case "dependents-remain":
        return [error.address, ...[...JSON.stringify(error.next).matchAll(/--target '?([\w./:-]+)/g)].map((m) => m[1])];
      case "name-taken":
      case "duplicate-object":
        return this.#freeName(laid.find((node) => node.address === error.address));
    }
    // The operator releases by hand whatever still uses it.
    if (trial.refusedAt(error.address).length > 0) cloud.strict = false;
    // A delete took another's object with it. The run may fail rather than repair that, but the next must get further.
    else check(trial.surprises.size > 0, "convergence", () => `${command} failed: ${error.summary}`);
    return undefined;
  }

  /** Takes a guard out of the program and out of state. */
  #lift(option) {
    const { world } = this;
    this.nodes = this.nodes.map((node) => ({ ...node, [option]: undefined }));
    world.commit({
      put: world.resources().map((each) => ({ ...each, options: { ...each.options, [option]: undefined } })),
    });
    world.history.lift(option);
  }

  /** Removes the object that has the name if it is nobody's, and otherwise chooses another name. */
  #freeName(node) {
    const { cloud } = this.world;
    const stray = cloud.live().find((object) => object.unmanaged && object.slot === slotOf(node.kind, node));
    if (stray) return cloud.vanish(stray);
    this.nodes = this.nodes.with(node.who, { ...this.nodes[node.who], name: this.#freshNames++ });
  }
}
