import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Component, expand, secret } from "../../src/index.ts";
import { Unknown } from "../../src/model/value.ts";
import { defineRule, terraform } from "../../src/providers/terraform/index.ts";
import { eventually, needs, Project } from "../support/index.ts";
import { error, FAKE, FakeProvider } from "./rigs/fake-provider.ts";
import { processesIn } from "./rigs/processes.ts";
import { TestStack } from "./rigs/stack.ts";

const string = { type: "string" };
const program = (body) => `import { defineRule, terraform } from "settle-iac/terraform";\n${body}\n`;

describe("a mistake in a program", { ...needs("hashicorp/random"), concurrency: 2 }, () => {
  const random = 'terraform("hashicorp/random")';
  const cases = {
    "unknown-attribute": [`${random}.resource("random_id", "a", { byteLength: 4 });`, /Did you mean "byte_length"/],
    "wrong-type": [
      `${random}.resource("random_id", "a", { byte_length: [] });`,
      /byte_length must be a number, not a list/,
    ],
    "missing-attribute": [`${random}.resource("random_id", "a", {});`, /random_id requires byte_length/],
    "invalid-config": [`${random}.resource("random_string", "a", { length: 0 });`, /at least 1/],
    "unknown-type": [`${random}.resource("random_pets", "a", {});`, /Did you mean "random_pet"/],
    "provider-not-installed": ['terraform("acme/absent").resource("absent_thing", "a", {});', /not in the mirror/],
    "invalid-provider-source": ['terraform("not a source");', /not a provider source/],
    "invalid-rule": ['defineRule("random_id", { redy() {} });', /Did you mean "ready"/],
  };
  for (const [code, [line, message]] of Object.entries<any>(cases)) {
    test(`is reported at its line as ${code}`, async () => {
      const { ok, diagnostics } = await (await new Project({ "infra.ts": program(line) }).open()).up();
      assert.deepEqual([ok, diagnostics.map((found) => [found.code, found.position?.line])], [false, [[code, 2]]]);
      assert.match(`${diagnostics[0].summary} ${diagnostics[0].detail}`, message);
    });
  }
});

describe("on real providers", needs("hashicorp/random", "hashicorp/local", "hashicorp/time"), () => {
  test("what is declared from an id that is being replaced is deferred, never deleted", async () => {
    const stack = new TestStack({ byte_length: 2 }, (inputs) => {
      const { hex } = terraform("random").resource("random_id", "id", inputs);
      expand(
        "files",
        hex,
        (content) => void terraform("local").resource("local_file", "file", { filename: "f", content }),
      );
      return { hex };
    });
    await stack.converge();
    const { plan, counts } = await stack.edit({ byte_length: 3 }).run("preview");
    assert.deepEqual(plan.steps.find(({ kind }) => kind === "scope").waitingFor, ["random_id:id"]);
    assert.equal(counts.delete, 0);
    await stack.converge({ allowUnplanned: true });
    assert.equal(stack.project.read("f"), (await stack.outputs()).hex);
  });

  test("no provider outlives its run, used or not", async () => {
    const stack = new TestStack({}, () => {
      terraform("time");
      terraform("random").resource("random_pet", "pet");
    });
    await stack.run("up");
    await eventually("every provider to end", () => processesIn(stack.project.dir).length === 0);
  });

  test("no provider outlives kill -9, and the next run finishes the work", async () => {
    const sleep = (duration) => ({
      "infra.ts": program(`terraform("time").resource("time_sleep", "a", { create_duration: "${duration}" });`),
    });
    const project = new Project(sleep("1h"));
    const { child, printed } = project.spawn(["up", "--yes", "--json"]);
    await printed('"working"');
    assert.ok(processesIn(project.dir).some(({ command }) => command.includes("terraform-provider-time")));
    child.kill("SIGKILL");
    await eventually("every provider to end", () => processesIn(project.dir).length === 0);
    project.write(sleep("1ms"));
    assert.equal((await project.ok(["up", "--yes", "--json"])).summary.counts.create, 1);
  });
});

function scripted(settings, body, fields: object = { name: string }, options = {}) {
  const fake = new FakeProvider(fields);
  return { fake, stack: new TestStack<any>(settings, body, { env: fake.env, ...options }) };
}

const thing = (name, inputs = {}, options = {}) => terraform(FAKE).resource("fake_thing", name, inputs, options);

describe("instances", { concurrency: 2 }, () => {
  test("the default one takes the stack's config, and others are chosen by handle, option or component", async () => {
    const seen = {};
    const rule = (name) => ({
      ready(_outputs, { config }) {
        seen[name] = config.endpoint;
        return { status: "ready" };
      },
    });
    const body = () => {
      const west = terraform(FAKE, { endpoint: "west" }, { name: "west" });
      const parent = new Component("demo.Group", "group", { provider: west });
      thing("plain", {}, { rule: rule("plain") });
      west.resource("fake_thing", "handle", {}, { rule: rule("handle") });
      thing("option", {}, { provider: west, rule: rule("option") });
      thing("member", {}, { parent, rule: rule("member") });
      thing("stray", {}, { parent, provider: terraform(FAKE), rule: rule("stray") });
    };
    const { stack } = scripted({}, body, {}, { config: { "fake:endpoint": "east" } });
    await stack.run("up");
    assert.deepEqual(seen, { plain: "east", handle: "west", option: "west", member: "west", stray: "east" });
  });

  test("a crash fails its resource, says why, and loses nothing", async () => {
    const { fake, stack } = scripted({ name: "a" }, (inputs) => void thing("a", inputs));
    await stack.converge();
    fake.on.plan = () => "crash";
    const { errors } = await stack.edit({ name: "b" }).attempt("up");
    assert.deepEqual([errors[0].code, errors[0].address], ["provider-crashed", "fake_thing:a"]);
    assert.match(errors[0].detail, /panic: scripted/);
    delete fake.on.plan;
    assert.deepEqual((await stack.converge()).actions, { a: "update" });
  });

  test("a create whose answer is lost is in doubt, and is not made twice", async () => {
    const { fake, stack } = scripted({}, () => void thing("a"));
    fake.on.apply = (_, usual) => usual() && "crash";
    assert.equal((await stack.attempt("up")).ok, false);
    delete fake.on.apply;
    assert.equal((await stack.attempt("up")).step("a").hold, "in-doubt");
    assert.equal(fake.ledger.size, 1);
  });

  test("an update that turns into a replacement once its input is known is not carried out", async () => {
    const { fake, stack } = scripted({ first: "a" }, ({ first }) => void thing("user", { name: thing(first).id }));
    await stack.converge();
    const requires_replace = [{ steps: [{ attribute_name: "name" }] }];
    fake.on.plan = ({ config }, usual) => ({
      ...usual(),
      ...(!(config.name instanceof Unknown) && { requires_replace }),
    });
    const { ok, actions } = await stack.edit({ first: "b" }).attempt("up");
    assert.deepEqual([ok, actions.user, fake.ledger.get("t-2").name], [false, "update", "t-1"]);
  });

  test("objects with no id, or with one id in two regions, are not taken for each other", async () => {
    const body = ({ regions }) => {
      for (const region of regions) for (const id of ["", "same"]) thing(`${region}${id}`, { region, id });
    };
    const { fake, stack } = scripted({ regions: ["east", "west"] }, body, { region: string, id: string });
    fake.on.plan = ({ config }) => ({ planned_state: config });
    fake.on.read = ({ current_state }) => ({ new_state: current_state });
    await stack.converge();
    fake.take("apply");
    await stack.edit({ regions: ["east"] }).converge();
    assert.deepEqual(
      fake.take("apply").map(({ prior_state }) => prior_state.region),
      ["west", "west"],
    );
  });

  test("a secret stays secret where sorting a set or wrapping a lone block moves it", async () => {
    const fields = {
      pins: { type: ["set", "number"] },
      login: { nesting: "list", block: { pin: { type: "number" } } },
    };
    const body = () => {
      const { pins, login } = thing("a", { pins: [secret(73_519), 1], login: { pin: secret(86_243) } });
      return { pins, login };
    };
    const { stack } = scripted({}, body, fields);
    await stack.converge();
    const shown = JSON.stringify(stack.events.map(({ at, ...event }) => event));
    assert.doesNotMatch(shown, /73519|86243/);
  });
});

describe("rules", { concurrency: 2 }, () => {
  test("make dependents wait for ready, and what a resource used wait for gone", async () => {
    const log: string[] = [];
    const after = (polls, status) => () => {
      log.push(status);
      return --polls > 0 ? { status: "pending", detail: `${polls} to go` } : { status };
    };
    const rule = { ready: after(3, "ready"), gone: after(3, "gone") };
    const { fake, stack } = scripted(
      {},
      () => void thing("app", { name: thing("pool", { name: thing("net").id }, { rule }).id }),
    );
    fake.on.apply = (_, usual) => log.push("apply") && usual();
    const { events } = await stack.run("up");
    assert.deepEqual(log.splice(0), ["apply", "apply", "ready", "ready", "ready", "apply"]);
    assert.ok(events.some(({ detail }) => detail === "2 to go"));
    assert.deepEqual(
      events.filter(({ type }) => type === "done").map(({ evidence }) => evidence),
      ["read back", "verified", "read back"],
    );
    await stack.run("destroy");
    assert.deepEqual(log, ["ready", "apply", "apply", "gone", "gone", "gone", "apply"]);
  });

  test("by type hold for resources declared above them or since removed, can read data sources, and end with their run", async () => {
    const asked: string[] = [];
    const { fake, stack } = scripted({ names: ["a"], ruled: true }, ({ names, ruled }) => {
      for (const name of names) thing(name, { name: "one" });
      if (!ruled) return;
      defineRule("fake_thing", { key: ({ name }) => name, inUse: (message) => message === "busy" });
      defineRule("fake_thing", {
        gone: async ({ name }, { data }) => asked.push((await data("fake_thing", { name })).name) && { status: "gone" },
      });
      defineRule("fake_thnig", {});
    });
    assert.deepEqual(
      (await stack.run("up")).diagnostics.map(({ code }) => code),
      ["unused-rule"],
    );
    assert.equal((await stack.edit({ names: ["b"] }).run("up")).step("b").movedFrom, "fake_thing:a");

    let refusals = 2;
    fake.on.apply = (_, usual) => (refusals-- > 0 ? error("busy") : usual());
    assert.ok((await stack.edit({ names: [] }).run("up")).events.some(({ phase }) => phase === "parked"));
    await stack.edit({ names: ["c"], ruled: false }).run("up");
    await stack.run("destroy");
    assert.deepEqual([asked, fake.ledger.size], [["one"], 0]);
  });

  test("can refuse a change at plan", async () => {
    const refuse = ({ before, after }) =>
      before && after.name !== before.name ? "Renaming it drops its data." : undefined;
    const { stack } = scripted({ name: "a" }, (inputs) => void thing("a", inputs, { rule: { refuse } }));
    await stack.converge();
    const { errors, order } = await stack.edit({ name: "b" }).attempt("up");
    assert.deepEqual([errors[0].code, errors[0].detail, order], ["refused-by-rule", "Renaming it drops its data.", []]);
  });

  test("let a create that timed out be resumed; without one it is replaced, or kept on request", async () => {
    const { fake, stack } = scripted({}, () => {
      thing("checked", {}, { rule: { ready: () => ({ status: "ready" }) } });
      thing("replaced");
      thing("kept");
    });
    fake.on.apply = (_, usual) => ({ ...usual(), ...error("timeout while waiting for state to become 'available'") });
    assert.equal((await stack.attempt("up")).ok, false);
    delete fake.on.apply;
    assert.deepEqual((await stack.run("preview")).actions, { replaced: "replace", kept: "replace" });
    const { order } = await stack.converge({ keep: ["kept"] });
    assert.deepEqual(order, ["delete replaced", "create replaced"]);
    assert.equal(fake.ledger.size, 3);
  });
});
