import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { all, config, currentStack, effect, expand, interpolate, secret, stackOutput } from "../../src/index.ts";
import { Project } from "../support/index.ts";
import { failure, getEcho, here, ok, stackOf, Thing } from "./world.ts";

test("properties lift, and outputs and promises may sit at any depth", async () => {
  const stack = stackOf(() => {
    const a = new Thing("a", { apply: "reserved", labels: { "a.b": "dotted" } });
    const b = new Thing("b", { deep: [{ ip: a.net.ip, later: delay(2, { port: a.net.ports[1] }) }], gone: undefined });
    return {
      deep: b.deep,
      text: interpolate`http://${a.net.ip}:${a.net.ports[0]}/${Promise.resolve(1)}`,
      pair: all([a.net.ports.length, "x"]).apply(async ([count, x]) => `${count}${x}`),
      nested: a.id.apply(() => ({ inner: a.net.apply((net: any) => net.ip) })),
      got: [
        a.get("apply"),
        a.get('labels["a.b"]'),
        a.net.get("dns.name", a.net.ip),
        a.get("absent").apply((v) => typeof v),
      ],
    };
  });
  assert.deepEqual((await ok(stack.up())).outputs, {
    deep: [{ ip: "10.0.0.1", later: { port: 443 } }],
    text: "http://10.0.0.1:80/1",
    pair: "2x",
    nested: { inner: "10.0.0.1" },
    got: ["reserved", "dotted", "10.0.0.1", "undefined"],
  });
  assert.ok(!("gone" in stack.resources["t.Thing:b"]!));
});

test("a callback gets a whole, final value or is not called, and at most once a run", async () => {
  const seen: unknown[] = [];
  const stack = stackOf(() => {
    const pieces = new Thing("service", {}).net.apply((net: any) => {
      seen.push(net.ip);
      return net.ip.split(".");
    });
    new Thing("record", { first: pieces[0], last: pieces[3] });
    return { pieces };
  });
  assert.deepEqual((await ok(stack.preview())).outputs, { pieces: { $unknown: true } });
  assert.deepEqual(seen, []);
  await ok(stack.up());
  assert.deepEqual([seen.length, stack.resources["t.Thing:record"]!.last], [1, "1"]);
  assert.deepEqual((await ok(stack.preview())).outputs, { pieces: ["10", "0", "0", "1"] });
  assert.equal(seen.length, 2);
});

test("a callback whose result nobody uses finishes before the run does, and its throw fails the run", async () => {
  let finished = false;
  await ok(stackOf(() => void new Thing("a", {}).id.apply(async () => (finished = await delay(20, true)))).up());
  assert.ok(finished);

  const line = here() + 2;
  const program = () => {
    new Thing("a", {}).net.apply((net: any) => net.ipp.split("."));
  };
  const { position, text } = await failure(stackOf(program).up());
  assert.deepEqual([position?.file, position?.line], ["outputs.test.ts", line]);
  assert.match(text, /TypeError/);
});

test("a misspelt attribute suggests the near name, at its line", async () => {
  const [line, program] = [here(), () => ({ ports: new Thing("a", {}).net.prots })];
  const { position, text } = await failure(stackOf(program).up());
  assert.equal(position?.line, line);
  assert.match(text, /Did you mean "ports"/);
});

test("a callback that changes its argument changes nothing else", async () => {
  const stack = stackOf(() => {
    const { ports } = new Thing("a", {}).net;
    return { after: ports.apply((list: number[]) => list.reverse()).apply(() => ports) };
  });
  assert.deepEqual((await ok(stack.up())).outputs, { after: [80, 443] });
});

const misuses: Record<string, [(output: any) => unknown, RegExp]> = {
  "a template": [(output) => `http://${output}`, /interpolate/],
  arithmetic: [(output) => output * 2, /apply/],
  toString: [(output) => output.toString(), /interpolate/],
  join: [(output) => [output].join(), /interpolate/],
  JSON: [(output) => JSON.stringify({ output }), /JSON\.stringify/],
  spreading: [(output) => ({ ...output }), /spread/],
  "the in operator": [(output) => "a" in output, /get\(path\)/],
  iteration: [(output) => [...output], /expand/],
  "a method": [(output) => output.map(String), /value\.map/],
};
for (const [name, [misuse, advice]] of Object.entries(misuses)) {
  test(`${name} on an output or a resource is refused before anything is made`, async () => {
    for (const pick of [(thing: any) => thing.net, (thing: any) => thing]) {
      const stack = stackOf(() => void new Thing("file", { content: misuse(pick(new Thing("a", {}))) }));
      const { code, position, text } = await failure(stack.up());
      assert.deepEqual([code, position?.file, stack.resources], ["output-misused", "outputs.test.ts", {}]);
      assert.match(text, advice);
    }
  });
}

test("secrecy follows a value through every transform", async () => {
  const program = () => {
    const token = config.requireSecret("token");
    const made = new Thing("a", { password: secret("hunter2!"), open: "x" });
    return {
      text: interpolate`Bearer ${token}`,
      length: token.apply((text) => text.length),
      read: made.password,
      scoped: expand("e", token, (text) => text.toUpperCase()),
      open: all({ token, open: made.open }).open,
    };
  };
  const { secretOutputs, events } = await ok(stackOf(program, { config: { token: { secret: "canary-1" } } }).up());
  assert.deepEqual(secretOutputs.sort(), ["length", "read", "scoped", "text"]);
  assert.doesNotMatch(JSON.stringify(events), /canary-1|hunter2/i);
});

test("an effect runs on every up, never in a preview, and its throw fails the run", async () => {
  const seen: string[] = [];
  const stack = stackOf(() =>
    effect("note", new Thing("a", {}).net.ip, async (ip) => {
      if (seen.push(await delay(2, ip)) === 3) throw new Error("disk full");
    }),
  );
  for (const command of ["preview", "up", "preview", "up"] as const) await ok(stack[command]());
  assert.deepEqual(seen, ["10.0.0.1", "10.0.0.1"]);
  assert.match((await failure(stack.up())).text, /disk full/);
});

test("a lookup by a literal name waits until its resource exists and is ready", async () => {
  let sent = 0;
  const stack = stackOf(() => ({ keys: getEcho({ name: new Thing("a", { name: "known" }).name }) }), {
    mocks: { "t.Thing": { readyAfter: "10m" } },
    lookups: { "t.echo": (args) => ({ ...args, sent: ++sent }) },
  });
  assert.deepEqual([(await ok(stack.preview())).actions["lookup.t.echo:1"], sent], ["deferred", 0]);
  const { outputs, order } = await ok(stack.up());
  assert.deepEqual([outputs, order[0]], [{ keys: { name: "known", sent: 1 } }, "create t.Thing:a"]);
  assert.equal((await ok(stack.preview())).outputs.keys.sent, 2);
});

test("lookups inside callbacks have addresses that do not depend on timing", async () => {
  const addressesWith = async (delays: number[]) => {
    const program = () => ({
      found: delays.map((ms, n) => all([ms]).apply(() => delay(ms).then(() => getEcho({ n })))),
    });
    const { plan, outputs } = await ok(stackOf(program).preview());
    assert.deepEqual(outputs, { found: [{ n: 0 }, { n: 1 }] });
    return plan!.steps
      .filter(({ kind }) => kind === "lookup")
      .map(({ address }) => address)
      .sort();
  };
  assert.deepEqual(await addressesWith([1, 9]), ["lookup.t.echo:1.1", "lookup.t.echo:2.1"]);
  assert.deepEqual(await addressesWith([9, 1]), ["lookup.t.echo:1.1", "lookup.t.echo:2.1"]);
});

test("config gives text, keeps secrets secret, and says how to set what is missing", async () => {
  const options = { name: "prod", config: { size: 3 as any, zones: ["a"], token: { secret: "canary-1" } } };
  const read = (program: () => unknown) => stackOf(() => ({ value: program() }), options).preview();
  const values = () => [
    config.require("size"),
    config.get("zones"),
    config.get("no") ?? config.getSecret("no") ?? "none",
  ];
  assert.deepEqual((await ok(read(values))).outputs, { value: ["3", ["a"], "none"] });
  assert.match((await failure(read(() => config.get("token")))).text, /getSecret\("token"\)/);
  assert.match(
    (await failure(read(() => config.require("zone")))).text,
    /"zones".*settle config set zone VALUE --stack prod$/s,
  );
  assert.match((await failure(read(() => config.requireSecret("a key")))).text, /set 'a key' VALUE --secret/);
});

test("a schema checks and types config, and says where it is wrong", async () => {
  const options = { config: { size: "3", on: "true", list: '["a"]', pools: [{ size: 1 }, { size: "many" }] } };
  const read = (program: () => unknown) => stackOf(() => ({ value: program() }), options).preview();
  const values = () => [
    config.require("size", z.number()),
    config.require("size", z.string()),
    config.get("on", z.boolean()),
    config.get("list", z.array(z.string())),
    config.get("no", z.number()) ?? "none",
    ["size"].map(config.get as any),
  ];
  assert.deepEqual((await ok(read(values))).outputs, { value: [3, "3", true, ["a"], "none", ["3"]] });
  const refused = async (key: string, schema) => (await failure(read(() => config.require(key, schema)))).text;
  assert.match(await refused("pools", z.array(z.object({ size: z.number() }))), /pools\[1\]\.size: .*expected number/);
  assert.match(await refused("size", z.number().max(2)), /As JSON, size: Too big/);
  assert.match(
    await refused(
      "size",
      z.string().refine(async () => true),
    ),
    /is async/,
  );
  assert.match(await refused("size", "3"), /not a Standard Schema/);
});

test("currentStack gives the stack and the project, and never guesses the project from its folder", async () => {
  const inFolder = (files, program) => stackOf(program, { name: "prod", cwd: new Project(files).dir }).preview();
  const named = await ok(inFolder({ "settle.yaml": "name: shop" }, () => ({ ...currentStack() })));
  assert.deepEqual(named.outputs, { name: "prod", project: "shop" });
  const unnamed = { "package.json": "{}" };
  assert.deepEqual((await ok(inFolder(unnamed, () => ({ name: currentStack().name })))).outputs, { name: "prod" });
  assert.match((await failure(inFolder(unnamed, () => ({ ...currentStack() })))).text, /has no name/);
});

test("stackOutput reads another stack, and suggests a near name", async () => {
  const read = (name: string) =>
    stackOf(() => ({ got: stackOutput("net", name) }), { stackOutputs: { net: { vpcId: "vpc-1" } } }).up();
  assert.deepEqual((await ok(read("vpcId"))).outputs, { got: "vpc-1" });
  assert.match((await failure(read("vpc_id"))).text, /Did you mean "vpcId"/);
});
