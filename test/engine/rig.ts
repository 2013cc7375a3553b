// The real engine and SDK on a virtual clock, over a scripted cloud that logs every call that changes something.
import assert from "node:assert/strict";
import { run } from "../../src/engine/run.ts";
import { UnreachableError } from "../../src/model/errors.ts";
import { verifyState } from "../../src/model/verify-state.ts";
import { createEvaluator } from "../../src/program/runtime/evaluator.ts";
import { defineProvider } from "../../src/providers/kit/index.ts";
import { Masker } from "../../src/secrets/masker.ts";
import { MemoryStore } from "../../src/state/memory-store.ts";
import { VirtualClock } from "../../src/testing/virtual-clock.ts";

/** Checks the rules of state after every write. */
function verified(store) {
  const write = async (change) => {
    await store.write(change);
    // Checking the largest stacks after each of their writes would take minutes.
    if (store.records.length < 200 && store.serial < 500) assert.deepEqual(verifyState(store.current()), []);
  };
  return { records: store.records, serial: store.serial, write };
}

export class Rig {
  clock = new VirtualClock();
  store = new MemoryStore();
  /** By id. Each has `inputs`, `account`, `readyAt` and `goneAt`. */
  objects = new Map();
  /** `create a`, `ready a`, `update a`, `delete a` and `gone a`, as they happened in the last run. */
  calls = [];
  validTokens = new Set(["t1", "t2"]);
  config = new Map();
  #ids = 0;

  #provider = defineProvider<any, any>({
    name: "cloud",
    locatedBy: ["account"],
    connect: (config) => config,
    identity: (client) => this.#authorize(client).account ?? "main",
  });
  Provider = this.#provider.Provider;

  /** By type: its `vetoDelete`. */
  vetoes = {};
  /** By type: its `look`. */
  looks = {};

  constructor() {
    const source: any = this.#provider.providerPackage;
    const { connect } = source;
    source.connect = async (...args) => {
      const provider = await connect(...args);
      const resourceType = async (type, rule) =>
        Object.assign(await provider.resourceType(type, rule), {
          vetoDelete: this.vetoes[type],
          look: this.looks[type],
        });
      return { ...provider, resourceType };
    };
  }

  #authorize(client) {
    if (client.token && !this.validTokens.has(client.token)) throw new UnreachableError("401: the token has expired");
    return client;
  }

  /** `startup` and `linger` are how long its objects take. Each operation in `more` is given the plain one to call. */
  type(name, { startup = 0, linger = 0, ...more }: any = {}) {
    const { objects, clock } = this;
    const nameIn = (context) => context.address.split(":").at(-1);
    const log = (what, context) => this.calls.push(`${what} ${nameIn(context)}`);
    const plain = {
      create: (inputs, context) => {
        log("create", context);
        const id = `${nameIn(context)}-${++this.#ids}`;
        const { account } = this.#authorize(context.client);
        objects.set(id, {
          id,
          inputs,
          account,
          token: context.token,
          readyAt: clock.now() + startup,
          goneAt: Infinity,
        });
        return { id, outputs: { revision: 1 } };
      },
      observe: ({ id }, context) => {
        const object = objects.get(id);
        if (!object || object.goneAt <= clock.now() || object.account !== this.#authorize(context.client).account) {
          if (context.purpose === "gone") log("gone", context);
          return { status: "gone" };
        }
        if (object.goneAt < Infinity) return { status: "pending", detail: "terminating" };
        if (object.readyAt > clock.now()) return { status: "pending", detail: "starting" };
        if (context.purpose === "ready") log("ready", context);
        return { status: "ready", inputs: object.inputs };
      },
      update: ({ id, outputs }, inputs, context) => {
        log("update", context);
        Object.assign(objects.get(id), { inputs, readyAt: clock.now() + startup });
        return { outputs: { revision: outputs.revision + 1 } };
      },
      delete: ({ id }, context) => {
        log("delete", context);
        if (objects.has(id)) objects.get(id).goneAt = Math.min(objects.get(id).goneAt, clock.now() + linger);
      },
    };
    const scripted = Object.entries(more).map(([key, value]: any) => [
      key,
      plain[key] && value ? (...args) => value(() => plain[key](...args), ...args) : value,
    ]);
    const definition = { type: `cloud.${name}`, replaceOn: ["zone", "on"], readLag: "0s", ...plain };
    return this.#provider.resource({ ...definition, ...Object.fromEntries(scripted) });
  }

  /**
   * A type whose objects lie in `table`, at the slot that their inputs name, whatever their ids are. A create
   * overwrites what is there, as one of a setting does.
   */
  slotted(name, table, slotOf, more: any = {}) {
    const log = (what, { address }) => this.calls.push(`${what} ${address.split(":").at(-1)}`);
    const { idOf = slotOf, ...rest } = more;
    return this.type(name, {
      create: (_, inputs, context) => {
        log("create", context);
        table.set(slotOf(inputs), inputs);
        return { id: idOf(inputs) };
      },
      observe: (_, { inputs }) =>
        table.has(slotOf(inputs)) ? { status: "ready", inputs: table.get(slotOf(inputs)) } : { status: "gone" },
      update: (_, _object, inputs, context) => {
        log("update", context);
        table.set(slotOf(inputs), inputs);
      },
      delete: async (_, { inputs }, context) => {
        await this.clock.sleep(1000);
        log("delete", context);
        table.delete(slotOf(inputs));
      },
      ...rest,
    });
  }

  /** For `run`'s `store`. Writes take a second each, and are logged as `saved a` and `forgot a` once durable. */
  slowStore = (store) => {
    let last = Promise.resolve();
    const write = async (change) => {
      await this.clock.sleep(1000);
      const log = (what, { address }) => this.calls.push(`${what} ${address.split(":").at(-1)}`);
      for (const record of this.records) if (change.remove.includes(record.uid)) log("forgot", record);
      for (const record of change.put) if (record.status === "ready") log("saved", record);
      await store.write(change);
    };
    return { records: store.records, serial: store.serial, write: (change) => (last = last.then(() => write(change))) };
  };

  get live() {
    return [...this.objects.values()].filter((object) => object.goneAt > this.clock.now()).map((object) => object.id);
  }

  get records() {
    return this.store.current().filter((record) => record.kind === "resource");
  }

  /** The calls of the last run that start with one of these words. */
  only(...words) {
    return this.calls.filter((call) => words.includes(call.split(" ")[0]));
  }

  async run(
    command,
    program,
    { signal, approve, approveUnplanned, store, onEvent, policies = [], ...options }: any = {},
  ) {
    this.calls = [];
    this.store = this.store.reopen();
    const events = [];
    const project = { projectDir: process.cwd(), stack: "test", env: {} };
    const evaluator = createEvaluator({
      ...project,
      program,
      config: this.config,
      readStackOutput: async () => undefined,
      loadPackage: async () => this.#provider.providerPackage,
    });
    const result = await run({
      ...{ command, options, evaluator, project, signal, approveUnplanned },
      policies: await evaluator.loadPolicies(policies),
      store: store?.(verified(this.store)) ?? verified(this.store),
      clock: this.clock,
      secrets: new Masker(),
      emit: (event) => {
        events.push(event);
        onEvent?.(event);
      },
      approve: async (plan) => (await approve?.(plan)) ?? true,
    });
    evaluator.close();
    const steps = result.plan?.steps ?? [];
    return {
      ...result,
      events,
      step: (name) => steps.find(({ address }) => address.endsWith(`:${name}`)),
      actions: steps.map(({ action, address }) => `${action} ${address.split(":").at(-1)}`).sort(),
      codes: result.diagnostics.map(({ code }) => code),
    };
  }

  async up(program, options?) {
    const result = await this.run("up", program, options);
    assert.deepEqual(
      result.diagnostics.filter(({ severity }) => severity === "error"),
      [],
    );
    return result;
  }
}
