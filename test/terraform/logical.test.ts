import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { statSync } from "node:fs";
import { describe, test } from "node:test";
import { Host } from "../../src/providers/terraform/host.ts";
import { terraform } from "../../src/providers/terraform/index.ts";
import { fromTerraformInstance } from "../../src/providers/terraform/stored.ts";
import { needs } from "../support/index.ts";
import { connect, failure } from "./rigs/direct.ts";
import { each, pathsOf, TestStack } from "./rigs/stack.ts";

const [random, nothing, local, time, tls] = ["random", "null", "local", "time", "tls"].map(
  (name) => (type, label, inputs, options?) =>
    terraform(`hashicorp/${name}`).resource(`${name}_${type}`, label, inputs, options),
);
const sources = ["random", "null", "local", "time", "tls"].map((name) => `hashicorp/${name}`);
const UNKNOWN = { $unknown: true };

describe("the logical providers", { ...needs(...sources), concurrency: 3 }, () => {
  test("a pet and what is triggered by it are created, replaced and destroyed in order", async () => {
    const stack = new TestStack({ length: 2 }, ({ length }) => {
      const pet = random("pet", "pet", { length });
      return { pet: pet.id, seen: nothing("resource", "watcher", { triggers: { pet: pet.id, fixed: 1 } }).triggers };
    });
    const created = await stack.converge();
    const change = (result, name, path) => result.step(name).changes.find((item) => item.path.join(".") === path);
    assert.deepEqual(change(created, "pet", "id").after, UNKNOWN);
    assert.deepEqual(change(created, "watcher", "triggers").after, { pet: UNKNOWN, fixed: "1" });
    assert.ok(
      created.events.filter(({ type }) => type === "done").every(({ evidence }) => evidence === "provider's word"),
    );

    const replaced = await stack.edit({ length: 3 }).converge();
    assert.equal(change(replaced, "pet", "length").forcesReplacement, true);
    assert.deepEqual(change(replaced, "watcher", "triggers.pet").after, UNKNOWN);
    const { pet, seen } = await stack.outputs();
    assert.deepEqual([pet.split("-").length, seen.pet], [3, pet]);
    assert.deepEqual((await stack.run("destroy")).order, ["delete watcher", "delete pet"]);
  });

  test("an integer above 2^53 survives the state file, and one can be imported", async () => {
    const big = 9007199254740993n;
    const stack = new TestStack({}, () => ({
      big: random("integer", "big", { min: big, max: big }).result.apply(String),
      adopted: random("integer", "adopted", { min: 1, max: 10 }, { import: "5,1,10" }).result,
    }));
    const { next } = await stack.converge();
    assert.deepEqual(next.outputs, { big: "9007199254740993", adopted: 5 });
  });

  test("resources that share an id are still deleted one by one", async () => {
    const stack = new TestStack({ names: ["a", "b"] }, ({ names }) => {
      for (const name of names) local("file", name, { filename: `${name}.txt`, content: "same" });
    });
    await stack.converge();
    await stack.edit({ names: ["b", "c"] }).converge();
    assert.deepEqual(
      ["a", "b", "c"].map((name) => stack.project.exists(`${name}.txt`)),
      [false, true, true],
    );
  });

  test("an old state is upgraded, a stray attribute dropped, and a state from the future refused", async (t) => {
    const string = await (await connect(t, "hashicorp/random")).type("random_string");
    const attributes = { id: "ab", result: "ab", length: 2, number: true };
    const stored = (schema_version, more = {}) =>
      fromTerraformInstance({ schema_version, attributes: { ...attributes, ...more } });
    const { object } = await string.observe(stored(1));
    assert.equal(object.outputs.numeric, true);
    assert.ok(!("stray" in (await string.observe(stored(object.private.version, { stray: 1 }))).object.outputs));
    await assert.rejects(string.observe(stored(99)), failure("provider-too-old", /version 99/));
  });

  test("a password is in no event or file, even where another resource holds it", async () => {
    const stack = new TestStack({ length: 0, note: "a" }, ({ length, note }) => {
      const { result } = random("password", "password", { length, special: false });
      nothing("resource", "holder", { triggers: { result, note } });
      return { result };
    });
    assert.deepEqual(
      (await stack.attempt("preview")).errors.map(({ address, path }) => [address, path]),
      [["random_password:password", ["length"]]],
    );
    await stack.edit({ length: 24 }).converge();
    await stack.edit({ note: "b" }).converge();
    const { result } = await stack.outputs();
    await stack.run("destroy");
    assert.equal(result.length, 24);
    assert.ok(!JSON.stringify(stack.events).includes(result));
    assert.deepEqual(stack.project.filesHolding(result), []);
  });

  test("a file that is edited or deleted outside is made again, and decomposed text converges", async () => {
    const stack = new TestStack(
      { content: "cafe\u0301" },
      ({ content }) => void local("file", "file", { filename: "out dir/é.txt", content }),
    );
    const { project } = stack;
    await stack.converge();
    for (const meddle of [() => project.write({ "out dir/é.txt": "edited" }), () => project.remove("out dir/é.txt")]) {
      meddle();
      assert.deepEqual((await stack.converge()).actions, { file: "create" });
      assert.equal(project.read("out dir/é.txt"), "caf\u00e9");
    }
    assert.deepEqual((await stack.edit({ content: "new" }).converge()).actions, { file: "replace" });
    await stack.run("destroy");
    assert.ok(!project.exists("out dir/é.txt"));
  });

  test("a data source waits for the file that this run creates", async () => {
    const stack = new TestStack({}, () => {
      const { filename } = local("file", "file", { filename: "a.txt", content: "hello" });
      return { content: terraform("hashicorp/local").data("local_file", { filename }).content };
    });
    const { plan, outputs } = await stack.run("preview");
    assert.deepEqual(plan.steps.find(({ kind }) => kind === "lookup").waitingFor, ["local_file:file"]);
    assert.deepEqual(outputs, { content: UNKNOWN });
    assert.deepEqual((await stack.converge()).next.outputs, { content: "hello" });
  });

  test("a replacement that shares its path with the old file leaves the file there", async () => {
    for (const rule of [undefined, { extends: false, readLag: "0s" }]) {
      const stack = new TestStack({ content: "a", file_permission: "0644" }, (inputs) => {
        local("file", "file", { filename: "f", ...inputs }, { createBeforeDelete: true, rule });
      });
      await stack.converge();
      for (const edit of [{ file_permission: "0600" }, { content: "b" }]) {
        const { ok } = await stack.edit(edit).attempt("up");
        // Without the shipped rule the path is not known to be its name; then a loss must at least be noticed.
        assert.ok(rule ? !ok || stack.project.exists("f") : ok);
        if (!ok) await stack.converge();
        assert.equal(stack.project.read("f"), stack.settings.content);
        if (!rule) assert.equal(statSync(stack.project.path("f")).mode & 0o777, 0o600);
      }
    }
  });

  test("a renamed file is moved in state, not deleted", async () => {
    const stack = new TestStack(
      { name: "old" },
      ({ name }) => void local("file", name, { filename: "f", content: "a" }),
    );
    await stack.converge();
    const renamed = await stack.edit({ name: "new" }).converge();
    assert.deepEqual([renamed.step("new").movedFrom, renamed.order], ["local_file:old", []]);
  });

  test("a failed create-first replacement keeps the old object", async () => {
    const stack = new TestStack({ filename: "one" }, ({ filename }) => {
      local("file", "file", { filename, content: "a" }, { createBeforeDelete: true });
    });
    await stack.converge();
    assert.equal((await stack.edit({ filename: "one/beneath-a-file" }).attempt("up")).errors[0].code, "create-failed");
    assert.deepEqual((await stack.edit({ filename: "one" }).run("preview")).actions, {});
    assert.deepEqual((await stack.edit({ filename: "two" }).converge()).order, ["create file", "delete file"]);
  });

  test("create-first spreads to what a resource uses, and an interrupt between the halves is finished later", async () => {
    const stack = new TestStack({ length: 1 }, ({ length }) => {
      const pet = random("pet", "pet", { length });
      const file = local("file", "file", { filename: `f${length}`, content: pet.id }, { createBeforeDelete: true });
      time(
        "sleep",
        "reader",
        { create_duration: "1ms", triggers: { id: file.filename } },
        { createBeforeDelete: true },
      );
    });
    await stack.converge();
    const { order } = await stack.edit({ length: 2 }).converge();
    assert.deepEqual(order, [
      "create pet",
      "create file",
      "create reader",
      "delete reader",
      "delete file",
      "delete pet",
    ]);

    const interrupt = new AbortController();
    const onEvent = ({ type, address }) => type === "done" && address === "local_file:file" && interrupt.abort();
    assert.equal(
      (await stack.edit({ length: 3 }).attempt("up", { signal: interrupt.signal, onEvent })).outcome,
      "interrupted",
    );
    assert.ok(stack.project.exists("f2") && stack.project.exists("f3"));
    assert.equal((await stack.converge()).actions["file (old)"], "delete");
    assert.ok(!stack.project.exists("f2") && stack.project.exists("f3"));
  });

  test("ten sleeps overlap, and an interrupt stops them all and loses nothing", async () => {
    const names = "0 1 2 3 4 5 6 7 8 9";
    const stack = new TestStack({ create_duration: "1h" }, (inputs) => {
      for (const name of names.split(" ")) time("sleep", name, inputs);
    });
    const interrupt = new AbortController();
    let working = 0;
    const onEvent = ({ phase }) => phase === "working" && ++working === 10 && setImmediate(() => interrupt.abort());
    assert.equal((await stack.attempt("up", { signal: interrupt.signal, onEvent })).outcome, "interrupted");
    assert.deepEqual((await stack.edit({ create_duration: "1ms" }).converge()).actions, each("create", names));
    assert.deepEqual((await stack.edit({ create_duration: "2ms" }).converge()).actions, each("update", names));
    assert.equal((await stack.run("destroy")).counts.delete, 10);
  });

  test("an offset is updated in place, and replaced by its triggers", async () => {
    const stack = new TestStack({ offset_days: 1, triggers: { v: "1" } }, (inputs) => ({
      at: time("offset", "offset", { base_rfc3339: "2030-01-01T00:00:00Z", ...inputs }).rfc3339,
    }));
    await stack.converge();
    const updated = await stack.edit({ offset_days: 2 }).converge();
    assert.deepEqual([updated.actions, updated.outputs], [{ offset: "update" }, { at: "2030-01-03T00:00:00Z" }]);
    assert.deepEqual((await stack.edit({ triggers: { v: "2" } }).converge()).actions, { offset: "replace" });
  });

  test("a key and its certificate are replaced together, the certificate deleted first", async () => {
    const stack = new TestStack(
      { algorithm: "ECDSA", early_renewal_hours: 0 },
      ({ algorithm, early_renewal_hours }) => {
        const { private_key_pem } = tls("private_key", "key", { algorithm });
        const inputs = {
          private_key_pem,
          early_renewal_hours,
          validity_period_hours: 24,
          allowed_uses: ["server_auth"],
        };
        const { subject, cert_pem } = tls("self_signed_cert", "cert", inputs);
        return { subject, cert_pem, private_key_pem };
      },
    );
    const { outputs } = await stack.converge();
    assert.deepEqual([outputs.subject, outputs.private_key_pem], [[], { $secret: true }]);
    assert.deepEqual(pathsOf((await stack.edit({ early_renewal_hours: 1 }).converge()).step("cert").changes), [
      "early_renewal_hours",
    ]);
    const { order } = await stack.edit({ algorithm: "ED25519" }).converge();
    assert.deepEqual(order, ["delete cert", "delete key", "create key", "create cert"]);
    assert.equal(new X509Certificate((await stack.outputs()).cert_pem).publicKey.asymmetricKeyType, "ed25519");
    assert.equal((await stack.run("destroy")).counts.delete, 2);
  });
});

test(
  "only a provider whose plans depend on nothing outside is spared a question that it has answered",
  needs(...sources),
  async (t) => {
    const asked = t.mock.method(Host.prototype, "askOrDefer");
    const stack = new TestStack({ length: 4 }, ({ length }) => {
      time("static", "clock", {});
      return { a: random("id", "a", { byte_length: 4 }).hex, b: random("id", "b", { byte_length: length }).hex };
    });
    const preview = async () => {
      asked.mock.resetCalls();
      const { actions } = await stack.run("preview");
      return [actions, asked.mock.calls.map(({ arguments: [, , address] }) => address).sort()];
    };
    await stack.converge();
    assert.deepEqual(await preview(), [{}, ["time_static:clock"]]);
    stack.edit({ length: 5 });
    for (const _ of [1, 2]) {
      assert.deepEqual(await preview(), [{ b: "replace" }, ["random_id:b", "random_id:b", "time_static:clock"]]);
    }
    const { a, b } = await stack.outputs();
    assert.notEqual(a, b);
    assert.deepEqual((await stack.edit({ length: 4 }).run("preview", { replace: ["a"] })).actions, { a: "replace" });
  },
);
