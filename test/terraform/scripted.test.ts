import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
  DeferredError,
  InUseError,
  OutcomeUnknownError,
  RetryableError,
  UnreachableError,
} from "../../src/model/errors.ts";
import { UNKNOWN, Unknown } from "../../src/model/value.ts";
import { fromTerraformInstance, toTerraformInstance } from "../../src/providers/terraform/stored.ts";
import { eventually, tempDir } from "../support/index.ts";
import { connect, failure } from "./rigs/direct.ts";
import { error, FAKE, FakeProvider } from "./rigs/fake-provider.ts";

/* What the lab's real providers cannot be made to do. */

const LONGER_THAN_A_STOP_TAKES = 300;
const string = { type: "string" };

async function scripted(t, fields: object = { name: string }, rule?: object) {
  const fake = new FakeProvider(fields);
  const host = await connect(t, FAKE, fake.env);
  return { fake, host, thing: await host.type("fake_thing", rule) };
}

test("nested attributes, and group and map blocks, go there and back", async (t) => {
  const inner = { size: { type: "number" }, pin: { type: "string", sensitive: true } };
  const { thing } = await scripted(t, {
    one: { nesting: "single", attributes: inner },
    many: { nesting: "set", attributes: inner },
    named: { nesting: "map", attributes: inner },
    group: { nesting: "group", block: inner },
    labelled: { nesting: "map", block: inner },
  });
  const inputs = { many: [{ size: 2 }, { size: 1 }], named: { a: { pin: "1234" } }, labelled: { b: { size: 3 } } };
  const object = await thing.create(inputs);
  const sized = (size) => ({ size, pin: null });
  assert.deepEqual(object.outputs, {
    id: "t-1",
    one: null,
    many: [sized(1), sized(2)],
    named: { a: { size: null, pin: "1234" } },
    group: sized(null),
    labelled: { b: sized(3) },
  });
  assert.deepEqual(object.secretPaths, [["named", "a", "pin"]]);
  assert.equal((await thing.plan(inputs, object)).action, "same");
  assert.deepEqual((await thing.plan({ ...inputs, group: { size: 1 } }, object)).changes, [
    { path: ["group", "size"], after: 1 },
  ]);
});

test("a dynamic value is plain to programs, and keeps the type that the provider gave it", async (t) => {
  const dynamic = { type: "dynamic" };
  const { fake, thing } = await scripted(t, {
    given: dynamic,
    made: { ...dynamic, computed: true },
    part: { nesting: "list", block: { any: dynamic } },
  });
  const made = { type: ["set", "string"], value: ["a", "b"] };
  fake.on.plan = (_, usual) => ({ planned_state: { ...usual().planned_state, made } });
  const inputs = { given: { list: [1, "two", null] }, part: [{ any: 1 }, { any: ["x"] }] };
  const object = await thing.create(inputs);
  assert.deepEqual(object.outputs, { ...inputs, id: "t-1", made: ["a", "b"] });
  assert.deepEqual(toTerraformInstance(object).attributes!.made, made);
  await thing.observe(object);
  assert.deepEqual(fake.take("read")[0].current_state.made, made);
  assert.equal((await thing.plan(inputs, object)).action, "same");
});

test("a refined unknown is an unknown, and an answer may be JSON", async (t) => {
  const { fake, thing } = await scripted(t, {});
  fake.on.plan = () => ({ planned_state: { msgpack: Buffer.from("81a26964c7030c8101c2", "hex") } });
  fake.on.apply = () => ({ new_state: { json: Buffer.from('{"id":"from-json"}') } });
  assert.ok((await thing.plan({})).attributes.id instanceof Unknown);
  assert.equal((await thing.create({})).id, "from-json");
});

test("private bytes pass from each answer to the next call", async (t) => {
  const { fake, thing } = await scripted(t);
  const after = (bytes, word) => Buffer.from(`${Buffer.from(bytes ?? [])} ${word}`.trim());
  fake.on.plan = (request, usual) => ({ ...usual(), planned_private: after(request.prior_private, "plan") });
  fake.on.apply = (request, usual) => ({ ...usual(), private: after(request.planned_private, "apply") });
  fake.on.read = (request, usual) => ({ ...usual(), private: after(request.private, "read") });
  await thing.delete((await thing.observe(await thing.create({}))).object);
  assert.equal(Buffer.from(fake.take("apply")[1].planned_private).toString(), "plan apply read");
});

test("an unchanged resource costs a read and a plan, also in a later run", async (t) => {
  const [fake, projectDir, HOME] = [new FakeProvider({ name: string }), tempDir(), tempDir()];
  const names = () => fake.calls.splice(0).map(({ name }) => name);
  const first = await connect(t, FAKE, { ...fake.env, HOME }, {}, projectDir);
  const object = await (await first.type("fake_thing")).create({ name: "a" });
  await first.close();
  assert.deepEqual(names(), [
    "schema",
    "identitySchemas",
    "validateProvider",
    "configure",
    "validateResource",
    "plan",
    "apply",
  ]);

  const thing = await (await connect(t, FAKE, { ...fake.env, HOME }, {}, projectDir)).type("fake_thing");
  await thing.plan({ name: "a" }, (await thing.observe(object)).object);
  // This provider, like an old SDK's, does not say that the schema call is optional.
  assert.deepEqual(names(), ["schema", "configure", "read", "plan"]);
  await thing.plan({ name: "b" }, object);
  assert.deepEqual(names(), ["validateResource", "plan"]);
});

test("creates that differ only in unknowns share a forecast, but never a plan that is applied", async (t) => {
  const { fake, thing } = await scripted(t, { name: string, size: { type: "number" } });
  for (const size of [1, 1, 2]) assert.equal((await thing.plan({ name: UNKNOWN, size })).attributes.size, size);
  assert.equal(fake.take("plan").length, 2);
  for (const name of ["a", "a"]) await thing.plan({ name, size: 1 });
  assert.equal(fake.take("plan").length, 2);

  fake.on.plan = () => error("not now");
  await assert.rejects(thing.plan({ name: UNKNOWN }), /not now/);
  fake.on.plan = (_, usual) => usual();
  assert.equal((await thing.plan({ name: UNKNOWN })).action, "create");
});

test("a warning from validation is given on every run", async (t) => {
  const [fake, projectDir, HOME] = [new FakeProvider({}), tempDir(), tempDir()];
  fake.on.validateResource = () => ({
    diagnostics: [
      { severity: 2, summary: "Deprecated", attribute: { steps: [{ attribute_name: "a" }, { element_key_int: 0 }] } },
    ],
  });
  for (const _ of ["first", "second"]) {
    const host = await connect(t, FAKE, { ...fake.env, HOME }, {}, projectDir);
    await (await host.type("fake_thing")).plan({});
    await host.close();
    assert.deepEqual(host.warnings, [{ code: "provider-warning", summary: "Deprecated", path: ["a", 0] }]);
  }
});

test("a new release upgrades state and identity, and an older one refuses them", async (t) => {
  const { fake, thing } = await scripted(t);
  const identity = (name) => ({ identity_data: { json: Buffer.from(JSON.stringify({ name })) } });
  fake.on.apply = (_, usual) => ({ ...usual(), new_identity: identity("old") });
  const object = await thing.create({ name: "a" });

  fake.versions = { schema: 1, identity: 1 };
  fake.release("2.0.0", { title: string });
  fake.on.upgrade = ({ raw_state }) => ({
    upgraded_state: { id: "t-1", title: JSON.parse(Buffer.from(raw_state.json).toString()).name },
  });
  fake.on.upgradeIdentity = () => ({ upgraded_identity: identity("new") });
  fake.on.read = ({ current_state }) => ({ new_state: current_state });
  const upgraded = (await (await (await connect(t, FAKE, fake.env)).type("fake_thing")).observe(object)).object;
  assert.deepEqual(toTerraformInstance(upgraded), {
    schema_version: 1,
    attributes: { id: "t-1", title: "a" },
    identity: { name: "new" },
    identity_schema_version: 1,
  });
  await assert.rejects(thing.observe(upgraded), failure("provider-too-old"));
});

test("a state from before Terraform 0.12 is sent as a flat map", async (t) => {
  const { fake, thing } = await scripted(t);
  fake.on.upgrade = ({ raw_state }) => ({
    upgraded_state: Object.fromEntries(raw_state.flatmap.map(({ key, value }) => [key, value])),
  });
  assert.equal(
    (await thing.plan({ name: "a" }, fromTerraformInstance({ attributes_flat: { id: "1", name: "a" } }))).action,
    "same",
  );
});

test("a write-only value is sent, masked, and kept nowhere, even if the provider returns it", async (t) => {
  const { fake, host, thing } = await scripted(t, { password: { type: "string", write_only: true } });
  fake.on.apply = ({ config }, usual) => ({ new_state: { ...usual().new_state, password: config.password } });
  const { private: _, ...plan } = await thing.plan({ password: "canary" });
  const object = await thing.create({ password: "canary" });
  assert.equal(fake.take("apply")[0].config.password, "canary");
  assert.ok(host.secrets.includes("canary"));
  assert.doesNotMatch(JSON.stringify([plan, object]), /canary/);
});

test("a create that fails with an object saves it first: tainted, unless a rule can check it", async (t) => {
  const { fake, host, thing } = await scripted(t);
  fake.on.apply = (_, usual) => ({ ...usual(), ...error("timeout while waiting") });
  await assert.rejects(thing.create({}), failure("create-failed", /timeout/));
  await assert.rejects(
    (await host.type("fake_thing", { ready: () => ({ status: "ready" }) })).create({}),
    failure("create-failed"),
  );
  assert.deepEqual(
    host.checkpoints.map(({ object, tainted }) => [object.id, tainted]),
    [
      ["t-1", true],
      ["t-2", false],
    ],
  );
});

test("an update that fails halfway keeps what it did, under the old inputs", async (t) => {
  const { fake, host, thing } = await scripted(t);
  const object = await thing.create({ name: "a" });
  fake.on.apply = ({ prior_state }) => ({ new_state: { ...prior_state, name: "half" }, ...error("denied") });
  await assert.rejects(thing.update(object, { name: "b" }), failure("update-failed"));
  assert.deepEqual(
    host.checkpoints.map(({ object }) => [object.inputs.name, object.outputs.name]),
    [["a", "half"]],
  );
});

test("a provider that breaks the protocol is named, and its object is not lost", async (t) => {
  const { fake, host, thing } = await scripted(t);
  const altering =
    (key, change, more = {}) =>
    (_, usual) => ({ [key]: { ...usual()[key], ...change }, ...more });
  const fault = (message) => failure("provider-fault", message);

  fake.on.apply = altering("new_state", { name: "other" });
  await assert.rejects(thing.create({ name: "a" }), fault(/did not do as it planned\n.* at name/));
  fake.on.apply = altering("new_state", { name: UNKNOWN }, { legacy_type_system: true });
  await assert.rejects(thing.create({ name: "a" }), fault(/left values unknown/));
  assert.deepEqual(
    host.checkpoints.map(({ object }) => object.outputs),
    [
      { id: "t-1", name: "other" },
      { id: "t-2", name: null },
    ],
  );

  fake.on.apply = () => ({ new_state: null });
  await assert.rejects(thing.create({}), fault(/returned no object/));
  fake.on.apply = ({ prior_state }) => ({ new_state: prior_state });
  await assert.rejects(thing.delete(host.checkpoints[0].object), fault(/kept an object/));
  fake.on.plan = altering("planned_state", { name: "other" });
  await assert.rejects(thing.plan({ name: "a" }), fault(/invalid plan/));
  fake.on.plan = () => ({ planned_state: { json: Buffer.from('{"name": 1}') } });
  await assert.rejects(thing.plan({}), fault(/name is not a string/));
  fake.on.plan = (_, usual) => ({ ...usual(), deferred: { reason: 3 } });
  await assert.rejects(thing.plan({}), DeferredError);
});

test("the legacy type system may plan and return other values, but not go back on a plan", async (t) => {
  const { fake, thing } = await scripted(t, { name: string, size: { type: "number" } });
  let size = 1;
  fake.on.plan = (_, usual) => ({ planned_state: { ...usual().planned_state, size }, legacy_type_system: true });
  fake.on.apply = (_, usual) => ({ new_state: { ...usual().new_state, name: "A" }, legacy_type_system: true });
  assert.deepEqual((await thing.create({ name: "a" })).outputs, { id: "t-1", name: "A", size: 1 });
  await thing.plan({ name: UNKNOWN });
  size = 2;
  await assert.rejects(thing.plan({ name: "a" }), failure("provider-fault", /went back on its plan\n.* at size/));
});

test("a crash in a create is an unknown outcome, and the next call gets a new process", async (t) => {
  const { fake, thing } = await scripted(t);
  fake.on.apply = () => "crash";
  await assert.rejects(
    thing.create({}),
    (thrown: Error) => thrown instanceof OutcomeUnknownError && /panic: scripted/.test(thrown.message),
  );
  delete fake.on.apply;
  assert.equal((await thing.create({})).id, "t-1");
  assert.equal(fake.take("configure").length, 2);
});

test("an interrupt does not stop a provider while it has a create that could be lost", async (t) => {
  const { fake, host, thing } = await scripted(t);
  const interrupt = new AbortController();
  const finish: Record<string, () => void> = {};
  fake.on.apply = ({ config }, usual) =>
    new Promise((resolve) => {
      finish[config.name] = () => resolve(usual());
    });
  const precious = thing.create({ name: "precious" }, { signal: interrupt.signal });
  const harmless = (await host.type("fake_thing", { repeatable: true })).create(
    { name: "harmless" },
    { signal: interrupt.signal },
  );
  await eventually("both creates", () => finish.precious && finish.harmless);
  interrupt.abort();
  await sleep(LONGER_THAN_A_STOP_TAKES);
  assert.deepEqual(fake.take("stop"), []);

  fake.on.stop = () => finish.harmless() ?? {};
  finish.precious();
  assert.deepEqual([(await precious).id, (await harmless).id], ["t-1", "t-2"]);
});

test("the engine's timeout does not stop a provider", async (t) => {
  const { fake, thing } = await scripted(t, {}, { repeatable: true });
  const deadline = new AbortController();
  fake.on.apply = async (_, usual) => {
    deadline.abort(new DOMException("", "TimeoutError"));
    await sleep(LONGER_THAN_A_STOP_TAKES);
    return usual();
  };
  await thing.create({}, { signal: deadline.signal });
  assert.deepEqual(fake.take("stop"), []);
});

test("what a provider prints is drained, however much", async (t) => {
  const fake = new FakeProvider({});
  const flooded = new Promise((resolve) => {
    fake.onStdio = (stream) => stream.respond() ?? stream.write(Buffer.alloc(40 << 20), resolve);
  });
  fake.on.configure = () => flooded.then(() => ({}));
  assert.equal((await (await connect(t, FAKE, fake.env)).lookup("fake_thing", {})).value.id, "found");
});

test("no more than 16 questions are in flight", async (t) => {
  const { fake, thing } = await scripted(t);
  let [now, most] = [0, 0];
  fake.on.plan = async (_, usual) => {
    most = Math.max(most, ++now);
    await eventually("the limit to be reached", () => most >= 16);
    now--;
    return usual();
  };
  await Promise.all(Array.from({ length: 60 }, () => thing.plan({})));
  assert.equal(most, 16);
});

test("a failed read is never gone, unless a rule says so; and a rule can veto a null read", async (t) => {
  const { fake, host, thing } = await scripted(t);
  const object = await thing.create({});
  const under = async (rule) => (await host.type("fake_thing", rule)).observe(object);
  fake.on.read = () => ({ new_state: null, ...error("no such project") });
  await assert.rejects(thing.observe(object), UnreachableError);
  await assert.rejects(under({ readError: () => "retry" }), RetryableError);
  assert.equal(
    (await under({ readError: (message) => (message.includes("no such") ? "gone" : undefined) })).status,
    "gone",
  );

  fake.on.read = () => ({ new_state: null });
  assert.deepEqual(await thing.observe(object), { status: "gone", evidence: "provider's word" });
  await assert.rejects(under({ gone: () => Promise.reject(new Error("403")) }), /403/);
  await assert.rejects(under({ gone: () => true }), failure("invalid-rule"));
});

test("a failed delete is in use if a rule says so", async (t) => {
  const { fake, thing } = await scripted(t, {}, { inUse: (message) => message.includes("busy") });
  const object = await thing.create({});
  fake.on.apply = () => ({ new_state: null, ...error("busy") });
  await assert.rejects(thing.delete(object), InUseError);
  fake.on.apply = () => ({ new_state: null, ...error("not found") });
  await assert.rejects(thing.delete(object), failure("delete-failed"));
});

test("a provider that cannot reach its API could not be asked; one that refuses its config is at fault", async (t) => {
  const fake = new FakeProvider({});
  fake.on.configure = () => error("GetCallerIdentity, https response error StatusCode: 403");
  await assert.rejects(connect(t, FAKE, fake.env), UnreachableError);
  fake.on.configure = () => error("no region given");
  await assert.rejects(connect(t, FAKE, fake.env), failure("provider-config-refused"));
  await assert.rejects(connect(t, FAKE, fake.env, { tokn: "x" }), failure("unknown-attribute", /Did you mean "token"/));
});
