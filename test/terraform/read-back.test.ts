// What is read after a change and a delete, where a provider points, deferrals and logs: on a scripted provider.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { defineRule, terraform } from "../../src/providers/terraform/index.ts";
import { error, FAKE } from "./rigs/fake-provider.ts";
import { codesOf, named, resultsOf, thing } from "./rigs/scripted.ts";

const one = ({ size = 1, inputs = {}, rule = { readLag: "0s" } }) => void thing("a", { size, ...inputs }, { rule });

describe("reading back", { concurrency: 2 }, () => {
  const answerOnly = ({ planned_state }) => ({ new_state: planned_state });

  test("an update waits until reads show it", async () => {
    const { fake, stack } = named({ rule: {} }, one);
    assert.deepEqual(resultsOf(await stack.run("up")), { a: "read back" });
    let stale = 0;
    fake.on.apply = (_, usual) => {
      stale = 2;
      return usual();
    };
    fake.on.read = (_, usual) => (stale-- > 0 ? { new_state: { ...usual().new_state, size: 1 } } : usual());
    const result = await stack.edit({ size: 2 }).run("up");
    assert.ok(result.events.some(({ detail }) => detail === "size still reads as it did"));
    assert.deepEqual(resultsOf(result), { a: "read back" });
  });

  test("an update that did not take is not called read back, and is planned again", async () => {
    const { fake, stack } = named({}, one);
    await stack.run("up");
    fake.on.apply = answerOnly;
    const result = await stack.edit({ size: 2 }).run("up");
    assert.deepEqual(resultsOf(result), { a: "provider's word; size does not read back as it was sent" });
    assert.deepEqual(codesOf(result.diagnostics), ["not-read-back"]);
    assert.deepEqual((await stack.run("preview")).actions, { a: "update" });
  });

  test("a difference that the provider cannot be asked about is not called read back either", async () => {
    const { fake, stack } = named({}, one);
    await stack.run("up");
    fake.on.apply = (request) => {
      fake.on.plan = () => error("no plan now");
      return answerOnly(request);
    };
    assert.deepEqual(resultsOf(await stack.edit({ size: 2 }).run("up")), { a: "provider's word" });
  });

  test("a create that reads as absent fails, and keeps its record", async () => {
    const { fake, stack } = named({}, one);
    fake.on.read = () => ({ new_state: null });
    assert.deepEqual(codesOf((await stack.attempt("up")).errors), ["not-ready"]);
    delete fake.on.read;
    await stack.converge();
    assert.equal(fake.ledger.size, 1);
  });

  test("a delete waits for as long as the object says that it is going", async () => {
    const { fake, stack } = named({}, one, { fields: { status: { type: "string", computed: true } } });
    await stack.run("up");
    let reads = Number.POSITIVE_INFINITY;
    fake.on.apply = () => {
      fake.ledger.get("t-1").status = "DELETING";
      reads = 3;
      return { new_state: null };
    };
    fake.on.read = (_, usual) => {
      if (--reads === 0) fake.ledger.clear();
      return usual();
    };
    assert.deepEqual([resultsOf(await stack.run("destroy")), fake.ledger.size], [{ a: "read back" }, 0]);
  });

  test("a delete that leaves its object says so, and is no surprise where that was asked for", async () => {
    const fields = { skip_destroy: { type: "bool" } };
    for (const [inputs, said, codes] of [
      [{}, /still reads as present/, ["not-read-back"]],
      [{ skip_destroy: true }, /left in place/, []],
    ] as const) {
      const { fake, stack } = named({ inputs }, one, { fields });
      await stack.run("up");
      fake.on.apply = answerOnly;
      const result = await stack.run("destroy");
      assert.match(resultsOf(result).a, said);
      assert.deepEqual(codesOf(result.diagnostics), codes);
    }
  });

  test("is switched off by a rule that stands alone", async () => {
    const { fake, stack } = named({ rule: { extends: false } }, one);
    assert.deepEqual([resultsOf(await stack.run("up")), fake.take("read")], [{ a: "provider's word" }, []]);
  });

  test("an object that comes back with an empty id is gone", async () => {
    const { fake, stack } = named({}, one);
    await stack.run("up");
    fake.ledger.get("t-1").id = "";
    assert.deepEqual((await stack.run("preview")).actions, { a: "create" });
  });

  test("what another resource fills in is no drift, and what a person changes is", async () => {
    const { fake, stack } = named({}, one, {
      fields: { rules: { type: ["list", "string"], optional: true, computed: true } },
    });
    await stack.run("up");
    const drift = async () => (await stack.run("preview")).step("a").drift?.map(({ path }) => path[0]);
    fake.ledger.get("t-1").rules = ["from another resource"];
    assert.equal(await drift(), undefined);
    fake.ledger.get("t-1").size = 9;
    assert.deepEqual(await drift(), ["size"]);
  });
});

describe("a provider that no rule identifies, once it points elsewhere", { concurrency: 2 }, () => {
  const at = ({ endpoint, token, names = ["a", "b"] }) => {
    terraform(FAKE, { endpoint, token });
    for (const name of names) thing(name, { name });
  };
  async function deployed() {
    const made = named({ endpoint: "https://one.example", token: "first" }, at);
    await made.stack.run("up");
    return made;
  }

  test("shows the change, and deletes nothing there until it is accepted", async () => {
    const { fake, stack } = await deployed();
    const { diagnostics } = await stack.edit({ endpoint: "https://two.example" }).run("up");
    assert.match(diagnostics[0].detail, /endpoint was https:\/\/one.example, and is now https:\/\/two.example/);
    stack.edit({ names: ["a"] });
    for (const command of ["up", "destroy"] as const) {
      assert.ok(codesOf((await stack.attempt(command)).errors).includes("provider-moved"));
      assert.equal(fake.ledger.size, 2);
    }
    await stack.converge({ rebind: ["terraform.fake.Provider:default"] });
    assert.equal(fake.ledger.size, 1);
  });

  test("forgets nothing that the new place lacks", async () => {
    const { fake, stack } = await deployed();
    fake.on.read = () => ({ new_state: null });
    for (const command of ["refresh", "up", "destroy"] as const)
      assert.equal(
        (await stack.edit({ endpoint: "https://two.example" }).attempt(command)).errors[0].code,
        "provider-moved",
      );
    delete fake.on.read;
    assert.equal((await stack.edit({ endpoint: "https://one.example" }).run("preview")).counts.same, 2);
  });

  test("makes a saved plan stale, where a new credential does not", async () => {
    const { fake, stack } = await deployed();
    await stack.edit({ names: ["a", "b", "c"] }).run("preview", { out: "plan" });
    const { errors } = await stack.edit({ endpoint: "https://two.example" }).attempt("up", { plan: "plan" });
    assert.deepEqual([codesOf(errors), fake.ledger.size], [["stale-plan"], 2]);
    const { diagnostics } = await stack.edit({ endpoint: "https://one.example/", token: "second" }).run("up");
    assert.deepEqual(diagnostics, []);
  });
});

describe("a plan that its provider puts off", { concurrency: 2 }, () => {
  const fields = { password: { type: "string", sensitive: true } };
  const inputs = { note: "needs the first", password: "hunter2-hunter2" };

  test("is deferred, shown without its secrets, and made in the same run", async () => {
    const { fake, stack } = named({}, () => void thing("b", inputs, { dependsOn: [thing("a")] }), { fields });
    fake.on.plan = ({ config }, usual) =>
      config.note && fake.ledger.size === 0 ? { deferred: { reason: 3 } } : usual();
    const { actions, step } = await stack.converge();
    assert.deepEqual([actions, fake.ledger.size], [{ a: "create", b: "deferred" }, 2]);
    assert.match(JSON.stringify(step("b").changes), /needs the first/);
    assert.doesNotMatch(JSON.stringify(stack.events), /hunter2/);
  });

  test("fails with the provider's reason if nothing that it depends on changes", async () => {
    const { fake, stack } = named({}, one);
    fake.on.plan = () => ({ deferred: { reason: 3 }, ...error("no such kind") });
    assert.equal((await stack.attempt("preview")).errors[0].summary, "no such kind");
  });
});

test("a config that passed validation is checked again under another provider config or environment", async () => {
  const { fake, stack } = named(
    { endpoint: "one" },
    ({ endpoint }) => void [terraform(FAKE, { endpoint }), thing("a")],
  );
  const validations = async () => (await stack.run("preview")) && fake.take("validateResource").length;
  assert.deepEqual([await validations(), await validations()], [1, 0]);
  stack.edit({ endpoint: "two" });
  assert.equal(await validations(), 1);
  stack.project.env.FAKE_STRICT = "1";
  assert.equal(await validations(), 1);
});

test("a record that is older than its type's holdsData is said to hold data when it is removed", async () => {
  const { stack } = named({ declared: true }, ({ declared }) => {
    thing("other");
    if (declared) thing("a");
    else defineRule("fake_thing", { holdsData: true });
  });
  await stack.run("up");
  assert.equal((await stack.edit({ declared: false }).run("preview")).step("a").destroysData, true);
});

test("a rule that matches nothing is not passed over in silence", async () => {
  const { stack } = named({}, () => void [defineRule("fake_*", {}), defineRule("fake_thnig", {}), thing("a")]);
  const { diagnostics } = await stack.run("preview");
  assert.deepEqual(codesOf(diagnostics), ["unused-rule", "unused-rule"]);
  assert.match(diagnostics[1].detail, /fake_thing/);
});

test("a literal that changes beside a reference is not said to come from it", async () => {
  const fields = { body: { type: ["map", "string"] } };
  const program = ({ text }) => void thing("b", { body: { text, owner: thing("a", { size: text.length }).id } });
  const { stack } = named({ text: "old" }, program, { fields });
  await stack.run("up");
  const [change] = (await stack.edit({ text: "newer" }).run("preview")).step("b").changes;
  assert.deepEqual([change.path, change.from], [["body", "text"], undefined]);
});
