import assert from "node:assert/strict";
import { test } from "node:test";
import { defineLookup, defineResource, InUseError, OutcomeUnknownError } from "../../src/index.ts";
import { defineProvider } from "../../src/providers/kit/index.ts";
import { File } from "../../src/providers/local/index.ts";
import { failure, here, ok, stackOf, Thing } from "./world.ts";

/** A program of one pool, whose type keeps its objects in `live`. */
function pools(changes: object = {}) {
  const live = new Map<string, any>();
  const calls: string[] = [];
  const world = { live, calls, inputs: { region: "a", size: 1 } as any, options: {} as any, declared: true };
  const program = () => {
    const Pool = defineResource({
      type: "t.Pool",
      replaceOn: ["region", "disk.kind"],
      stable: ["endpoint"],
      secrets: ["password"],
      create(inputs, { token }) {
        const id = `p${calls.push("create")}`;
        live.set(id, { ...inputs, token });
        return { id, outputs: { endpoint: `${id}.example`, password: "canary-1", revision: 1 } };
      },
      observe: ({ id }) => (live.has(id) ? { status: "ready", inputs: live.get(id) } : { status: "gone" }),
      update({ id, outputs }, next) {
        calls.push("update");
        live.set(id, next);
        return { outputs: { revision: outputs.revision + 1 } };
      },
      delete: ({ id }) => calls.push("delete") && live.delete(id),
      ...changes,
    });
    if (!world.declared) return {};
    const pool = new Pool("p", world.inputs, world.options);
    return {
      id: pool.id,
      endpoint: pool.get("endpoint"),
      revision: pool.get("revision"),
      password: pool.get("password"),
    };
  };
  return Object.assign(world, { stack: stackOf(program, { mocks: { "t.Pool": "real" } }) });
}

const UNKNOWN = { $unknown: true };

test("a type is created, left alone, updated, replaced and deleted", async () => {
  const world = pools();
  const { stack } = world;
  const created = await ok(stack.up());
  assert.deepEqual(created.secretOutputs, ["password"]);
  assert.doesNotMatch(JSON.stringify(created.events), /canary/);
  assert.equal((await ok(stack.preview())).plan?.pending, false);

  world.inputs = { region: "a", size: 2, disk: { gb: 1 } };
  assert.deepEqual((await ok(stack.preview())).outputs, {
    id: "p1",
    endpoint: "p1.example",
    revision: UNKNOWN,
    password: UNKNOWN,
  });
  assert.deepEqual((await ok(stack.up())).outputs, {
    id: "p1",
    endpoint: "p1.example",
    revision: 2,
    password: "canary-1",
  });

  world.inputs = { region: "a", size: 3, disk: { gb: 1, kind: "ssd" } };
  const { plan } = await ok(stack.up());
  const forcing = plan?.steps.flatMap((step) => step.changes ?? []).filter((change) => change.forcesReplacement);
  assert.deepEqual(
    forcing?.map(({ path }) => path),
    [["disk", "kind"]],
  );

  world.declared = false;
  await ok(stack.up());
  assert.deepEqual([world.calls, world.live.size], [["create", "update", "delete", "create", "delete"], 0]);
});

test("an input that comes back as a fuller output can be read from the first plan", async () => {
  const program = () => {
    const { net } = new Thing("a", { net: { name: "lan" } });
    return { name: net.name, ip: net.ip };
  };
  const stack = stackOf(program);
  assert.deepEqual((await ok(stack.preview())).outputs, { name: "lan", ip: UNKNOWN });
  assert.deepEqual((await ok(stack.up())).outputs, { name: "lan", ip: "10.0.0.1" });
});

test("without update every change replaces, and without observe results are the provider's word", async () => {
  const world = pools({ update: undefined, observe: undefined });
  await ok(world.stack.up());
  world.inputs = { region: "a", size: 2 };
  const { actions, events } = await ok(world.stack.up());
  assert.equal(actions["t.Pool:p"], "replace");
  assert.deepEqual(
    events.flatMap((event) => (event.type === "done" ? [event.evidence] : [])),
    ["provider's word", "provider's word"],
  );
});

test("live inputs show drift, except where they are ignored or the program never set them", async () => {
  const world = pools();
  await ok(world.stack.up());
  Object.assign(world.live.get("p1"), { size: 9, chosenByCloud: true });
  world.options = { ignoreChanges: ["size"] };
  assert.equal((await ok(world.stack.preview())).actions["t.Pool:p"], "same");
  world.options = {};
  const { plan } = await ok(world.stack.up());
  assert.deepEqual(
    plan?.steps.flatMap((step) => step.drift ?? []),
    [{ path: ["size"], before: 1, after: 9 }],
  );
  assert.equal(world.live.get("p1").size, 1);
});

test("an update whose result never came is sent again, though the program was reverted", async () => {
  const sent: number[] = [];
  const update = (_: unknown, next: any) => {
    if (sent.push(next.size) === 1) throw new OutcomeUnknownError("the reply was lost");
  };
  const world = pools({ update, observe: undefined });
  await ok(world.stack.up());
  world.inputs = { region: "a", size: 2 };
  await failure(world.stack.up());
  world.inputs = { region: "a", size: 1 };
  await ok(world.stack.up());
  assert.deepEqual(sent, [2, 1]);
});

test("find recovers a create by its token, and checkpointed outputs stand", async () => {
  const made = new Set<string>();
  const world = pools({
    observe: undefined,
    create(_: unknown, { token }: any) {
      made.add(token);
      throw new OutcomeUnknownError("the reply was lost");
    },
    async find(_: unknown, { token, checkpoint }: any) {
      if (!made.has(token)) return undefined;
      await checkpoint({ id: "found", outputs: { endpoint: "early" } });
      return { id: "found" };
    },
  });
  await world.stack.up();
  assert.deepEqual([(await ok(world.stack.up())).outputs, made.size], [{ id: "found", endpoint: "early" }, 1]);
});

test("import adopts through observe, and then plans what differs", async () => {
  const world = pools({ update: () => void world.calls.push("update") });
  world.live.set("old", { region: "a", size: 5 });
  world.options = { import: "missing" };
  await failure(world.stack.preview());
  world.options = { import: "old" };
  assert.deepEqual([(await ok(world.stack.up())).outputs, world.calls], [{ id: "old" }, ["update"]]);
});

test("a rule decides ready, in use and gone for one resource", async () => {
  const count = { ready: 0, gone: 0, refused: 0 };
  const world = pools({
    delete({ id }: any) {
      if (++count.refused < 3) throw count.refused === 1 ? new InUseError("held") : new Error("still attached");
      world.live.delete(id);
    },
  });
  world.options.rule = {
    ready: ({ endpoint }: any) => (++count.ready < 3 ? { status: "pending", detail: endpoint } : { status: "ready" }),
    gone: () => ({ status: ++count.gone < 3 ? "pending" : "gone" }),
    inUse: (message: string) => message.includes("attached"),
  };
  assert.match(JSON.stringify((await ok(world.stack.up())).events), /"waiting","detail":"p1.example"/);
  await ok(world.stack.destroy());
  assert.deepEqual([count.gone, count.refused], [3, 3]);
});

test("key is never given an unknown, and makes a rename a move", async () => {
  const keys: unknown[] = [];
  const Named = defineResource({
    type: "t.Named",
    key: ({ host }) => `${keys.push(host) && host}`,
    create: () => ({ id: "1" }),
    delete() {},
  });
  let name = "before";
  const stack = stackOf(() => void new Named(name, { host: new Thing("a", {}).net.ip }), {
    mocks: { "t.Named": "real" },
  });
  await ok(stack.up());
  name = "after";
  assert.deepEqual((await ok(stack.up())).order, []);
  assert.deepEqual([...new Set(keys)], ["10.0.0.1"]);
});

test("a key that is known moves its resource, though other inputs are not", async () => {
  const Named = defineResource({
    type: "t.Named",
    key: ({ names }) => names.sort().join(),
    create: () => ({ id: "1" }),
    update() {},
    delete() {},
  });
  const program = (name: string) => () => void new Named(name, { names: ["b", "a"], peer: new Thing(name, {}).id });
  const stack = stackOf(program("before"), { mocks: { "t.Named": "real" } });
  await ok(stack.up());
  assert.deepEqual(stack.resources["t.Named:before"].names, ["b", "a"]);
  stack.program = program("after");
  const steps = (await ok(stack.preview())).plan!.steps.filter(({ address }) => address.startsWith("t.Named"));
  assert.deepEqual(
    steps.map(({ action, movedFrom }) => [action, movedFrom]),
    [["update", "t.Named:before"]],
  );
});

test("a built-in type names a mistyped input that its key reads", async () => {
  for (const content of [() => "known", () => new Thing("a", {}).id]) {
    const program = () => void new File("f", { pth: "a.txt", content: content() } as any);
    const { text } = await failure(stackOf(program, { mocks: { "local.File": "real" } }).preview());
    assert.match(text, /no attribute "pth"\nDid you mean "path"/);
  }
});

test("a resource that could not be asked about is reported at its line", async () => {
  const Flaky = defineResource({
    type: "t.Flaky",
    create: () => ({ id: "1" }),
    observe: () => (down ? Promise.reject(new Error("503")) : { status: "ready" }),
    delete() {},
  });
  let down = false;
  const [line, program] = [here(), () => void new Flaky("f", {})];
  const stack = stackOf(program, { mocks: { "t.Flaky": "real" } });
  await ok(stack.up());
  down = true;
  const { code, position } = await failure(stack.preview());
  assert.deepEqual([code, position?.line], ["could-not-ask", line]);
});

test("a type that the program no longer defines holds its resources, and says how to go on", async () => {
  const { stack, live } = pools();
  await ok(stack.up());
  stack.program = () => {};
  const { outcome, diagnostics } = await stack.up();
  assert.deepEqual([outcome, live.size, Object.keys(stack.resources)], ["could-not-ask", 1, ["t.Pool:p"]]);
  assert.match(JSON.stringify(diagnostics), /code of t.Pool cannot be loaded.*settle state rm/);
});

const badDefinitions: [object, RegExp][] = [
  [{ replaceon: [] }, /Did you mean "replaceOn"/],
  [{ delete: undefined }, /delete must be a function/],
  [{ create: () => ({ id: "1", endpoint: "x" }) }, /create of t.Pool returned "endpoint"/],
  [{ create: () => ({ id: "1", outputs: { at: new Date() } }) }, /at at: an instance of Date/],
  [{ observe: () => ({ status: "ok" }) }, /returned the status "ok"\nIt must be one of ready/],
];
for (const [changes, says] of badDefinitions) {
  test(`a bad definition or reply is explained: ${says.source}`, async () => {
    const { text, position } = await failure(pools(changes).stack.up());
    assert.match(text, says);
    assert.equal(position?.file, "own-types.test.ts");
  });
}

test("a create that returns no id is not taken to have made nothing", async () => {
  let made = 0;
  const { stack } = pools({ create: () => void made++ });
  assert.match(JSON.stringify((await stack.up()).diagnostics), /returned undefined instead of an object/);
  assert.deepEqual([(await stack.up()).ok, made], [false, 1]);
});

test("a lookup's secrets are secret, and a second definition of a type is refused", async () => {
  const define = () => defineLookup({ type: "t.keys", secrets: ["key"], read: ({ of }) => ({ of, key: "canary-1" }) });
  const program = () => {
    const found = define()({ of: "a" });
    return { of: found.of, key: found.key };
  };
  const stack = stackOf(program, { lookups: { "t.keys": "real" } });
  assert.deepEqual((await ok(stack.up())).secretOutputs, ["key"]);
  stack.program = () => void [define(), define()];
  assert.equal((await failure(stack.up())).code, "duplicate-type");
});

test("a built-in type reports every bad input at plan, and lets unknowns pass", async () => {
  const Box = defineProvider({ name: "boxes", connect: () => ({}) }).resource<any, any>({
    type: "boxes.Box",
    inputs: {
      byte_length: "integer",
      host: "string",
      tier: { oneOf: ["a", "b"] },
      disk: { fields: { gb: "number" }, optional: true },
    },
    create: () => ({ id: "1" }),
    delete() {},
  });
  const program = () => void new Box("b", { byteLength: 1, host: new Thing("a", {}).id, tier: "c", disk: { gb: "1" } });
  const { result, text } = await failure(stackOf(program).preview());
  assert.match(text, /Did you mean "byte_length"/);
  assert.deepEqual(
    result.diagnostics.map(({ code, path }) => `${code} ${path?.join(".")}`),
    ["unknown-attribute byteLength", "missing-attribute byte_length", "wrong-type tier", "wrong-type disk.gb"],
  );
});
