// Looking before a create, recovering one that did not finish, and renames: on a scripted provider.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { error } from "./rigs/fake-provider.ts";
import { codesOf, named, thing } from "./rigs/scripted.ts";

const QUICK = { rule: { readLag: "0s" } };
const one = ({ inputs = {}, options = {} }) =>
  void thing("a", { name: "web", size: 1, ...inputs }, { ...QUICK, ...options });
const THEIRS = { id: "theirs", name: "web", size: 1 };

describe("a create whose name is taken", { concurrency: 2 }, () => {
  test("is refused at plan, with the import that takes the object over", async () => {
    const { fake, stack, plant } = named({}, one);
    plant(THEIRS);
    const { errors } = await stack.attempt("up");
    assert.deepEqual(codesOf(errors), ["name-taken"]);
    assert.deepEqual(errors[0].next.commands, [`settle import fake_thing:a '{"name":"web"}'`]);
    assert.deepEqual(fake.take("apply"), []);

    await stack.edit({ options: { import: '{"name":"web"}' } }).converge();
    assert.deepEqual([...fake.ledger.keys()], ["theirs"]);
  });

  test("is refused before its call, where the name was unknown or free at plan", async () => {
    const { fake, stack, plant } = named({}, () => {
      thing("late", { name: thing("source").id });
      thing("raced", { name: "raced" });
    });
    plant({ id: "first", name: "t-1" });
    const onEvent = ({ type }) => type === "plan" && plant({ id: "second", name: "raced" });
    const { errors } = await stack.attempt("up", { onEvent });
    assert.deepEqual(codesOf(errors), ["name-taken", "name-taken"]);
    await stack.run("destroy");
    assert.deepEqual([...fake.ledger.keys()], ["first", "second"]);
  });

  test("is refused while another of its type is on its way out", async () => {
    const rule = { find: ({ note }) => note };
    const { fake, stack, plant } = named({ id: "old" }, ({ id }) => {
      thing(id, { note: id }, { rule, createBeforeDelete: true });
    });
    await stack.run("up");
    plant({ id: "new" });
    assert.deepEqual(codesOf((await stack.edit({ id: "new" }).attempt("up")).errors), ["name-taken"]);
    assert.equal(fake.ledger.size, 2);
  });

  test("is refused if it was taken after a create of ours was lost", async () => {
    const { fake, stack, plant } = named({}, one);
    fake.on.apply = () => "crash";
    await stack.attempt("up");
    delete fake.on.apply;
    // The open create is looked for first, and the name is taken only then.
    const { errors } = await stack.attempt("up", { onEvent: ({ type }) => type === "plan" && plant(THEIRS) });
    assert.deepEqual([codesOf(errors), [...fake.ledger.keys()]], [["name-taken"], ["theirs"]]);
  });

  test("goes ahead if it is meant to overwrite, or its rule stands alone", async () => {
    for (const settings of [{ inputs: { overwrite: true } }, { options: { rule: { extends: false } } }]) {
      const { fake, stack, plant } = named(settings, one, { fields: { overwrite: { type: "bool" } } });
      plant(THEIRS);
      await stack.run("up");
      assert.deepEqual(fake.take("import"), []);
    }
  });

  test("goes ahead with a warning if it may not look, and is held if nothing answers", async () => {
    const { fake, stack } = named({}, one);
    fake.on.import = () => error("dial tcp 127.0.0.1:1: connection refused");
    assert.equal((await stack.attempt("up")).outcome, "could-not-ask");
    assert.equal(fake.ledger.size, 0);
    fake.on.import = () => error("StatusCode: 403, AccessDenied");
    assert.deepEqual(codesOf((await stack.run("up")).diagnostics), ["name-not-checked"]);
  });

  test("by its own old object is a replacement like any other", async () => {
    const { fake, stack } = named({}, one);
    await stack.run("up");
    await stack.run("up", { replace: ["fake_thing:a"] });
    assert.deepEqual([...fake.ledger.keys()], ["t-2"]);
  });
});

describe("a create that did not finish", { concurrency: 2 }, () => {
  /** The first apply makes its object with these attributes, and then ends like this. */
  function cutOff(fake, made, ending) {
    fake.on.apply = (_, usual) => {
      delete fake.on.apply;
      Object.assign(usual().new_state, made);
      return ending;
    };
  }
  const adoptions = ({ events }) => events.filter(({ message }) => message?.startsWith("Adopted t-1")).length;

  test("is adopted, said so, and sent what it left undone", async () => {
    const { fake, stack } = named({ inputs: { note: "second call" } }, one);
    cutOff(fake, { note: null }, "crash");
    assert.equal(adoptions(await stack.converge()), 1);
    assert.deepEqual([...fake.ledger.values()], [{ id: "t-1", name: "web", size: 1, note: "second call" }]);
  });

  test("is found by a rule where it has no name", async () => {
    const rule = { readLag: "0s", find: () => [...fake.ledger.keys()][0] };
    const { fake, stack } = named({}, () => void thing("a", { size: 1 }, { rule }));
    cutOff(fake, {}, error("read tcp: connection reset by peer"));
    assert.equal(adoptions(await stack.converge()), 1);
    assert.equal(fake.ledger.size, 1);
  });

  test("is made again if nothing has its name", async () => {
    const { fake, stack } = named({}, one);
    fake.on.apply = () => "crash";
    await stack.attempt("up");
    delete fake.on.apply;
    await stack.converge();
    assert.equal(fake.ledger.size, 1);
  });

  const doubts = {
    "other attributes": [{ size: 2 }, "crash", ""],
    "adoptByName: false": [{}, "crash", "adoptByName: false\n"],
    "an error for an answer": [{}, error("it exists already"), ""],
  };
  for (const [why, [made, ending, settings]] of Object.entries<any>(doubts)) {
    test(`stays in doubt with ${why}, named with its inputs and the exact command`, async () => {
      const { fake, stack } = named({}, one);
      stack.project.write({ "settle.yaml": settings });
      cutOff(fake, made, ending);
      for (const command of ["up", "up", "destroy"] as const) {
        const { errors } = await stack.attempt(command);
        assert.deepEqual(codesOf(errors), ["in-doubt"]);
        assert.match(errors[0].detail, /Its inputs were \{"name":"web","size":1\}/);
        assert.equal(errors[0].next.commands[0], `settle import fake_thing:a '{"name":"web"}'`);
      }
      assert.deepEqual([...fake.ledger.keys()], ["t-1"]);
    });
  }

  test("stays in doubt if it cannot be looked for, and its secrets are not shown", async () => {
    const fields = { password: { type: "string", sensitive: true } };
    const { fake, stack } = named({}, () => void thing("a", { password: "hunter2-hunter2" }, QUICK), { fields });
    cutOff(fake, {}, "crash");
    await stack.attempt("up");
    const { errors } = await stack.attempt("up");
    assert.deepEqual(codesOf(errors), ["in-doubt"]);
    assert.doesNotMatch(JSON.stringify(stack.events), /hunter2/);
    assert.equal(fake.ledger.size, 1);
  });

  test("for want of a permission is tried again only after what it depends on has changed", async () => {
    const rule = { retryCreate: (message) => message.includes("cannot be assumed") };
    const { fake, stack } = named({ users: ["first"] }, ({ users }) => {
      const role = thing("role");
      for (const name of users) thing(name, { name, note: role.id }, { rule });
    });
    let refusals = 2;
    fake.on.apply = ({ planned_state }, usual) =>
      planned_state.note && refusals-- > 0 ? error("the role cannot be assumed") : usual();
    await stack.run("up");
    assert.equal(fake.ledger.size, 2);

    refusals = 1;
    assert.deepEqual(codesOf((await stack.edit({ users: ["first", "second"] }).attempt("up")).errors), [
      "create-failed",
    ]);
  });
});

describe("a name that follows from the inputs", { concurrency: 2 }, () => {
  const list = ({ names }) => void names.forEach((name, index) => void thing(`n${index}`, { name }));

  test("makes a shifted list a matter of moves and one delete", async () => {
    const { fake, stack } = named({ names: ["a", "b", "c"] }, list);
    await stack.run("up");
    const kept = [...fake.ledger.values()].filter(({ name }) => name !== "a");
    const { order } = await stack.edit({ names: ["b", "c"] }).converge();
    assert.deepEqual([order.map((step) => step.split(" ")[0]), [...fake.ledger.values()]], [["delete"], kept]);
  });

  test("is what `why` says each guarantee rests on", async () => {
    const { stack } = named({ names: ["a"] }, list);
    stack.project.write({
      "infra.ts":
        'import { terraform } from "settle-iac/terraform";\nterraform("acme/fake").resource("fake_thing", "a", { name: "a" });',
    });
    const { stdout } = await stack.project.ok(["why", "fake_thing:a"]);
    for (const words of [/reading it back/, /found by its identity/, /a rename is a move/, /not pinned/])
      assert.match(stdout, words);
  });
});
