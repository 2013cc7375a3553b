import assert from "node:assert/strict";
import { test } from "node:test";
import { Component, effect, expand, type GroupOptions, interpolate } from "../../src/index.ts";
import { defineProvider } from "../../src/providers/kit/index.ts";
import { failure, getEcho, here, ok, stackOf, Thing } from "./world.ts";

class Group extends Component {
  constructor(name: string, options: GroupOptions | undefined, fill: (self: Group) => unknown) {
    super("t.Group", name, options);
    fill(this);
  }
}

test("a component scopes addresses, hands down options, and is waited for as a whole", async () => {
  const stack = stackOf(
    () => {
      const first = new Thing("first", {});
      const app = new Group("app", { dependsOn: first, protect: true }, (parent) => {
        const free = new Thing("free", {}, { parent, protect: false });
        expand("more", free.id, () => new Thing("late $1", {}), { parent });
      });
      new Thing("last", {}, { dependsOn: [app] });
    },
    { mocks: { "t.Thing": { readyAfter: "1m" } } },
  );
  const creates = ["t.Thing:first", "app/t.Thing:free", "app/more/t.Thing:late%20%241", "t.Thing:last"];
  assert.deepEqual(
    (await ok(stack.up())).order,
    creates.map((address) => `create ${address}`),
  );
  const { result } = await failure(stack.destroy());
  assert.deepEqual(
    result.diagnostics.map(({ address }) => address),
    [creates[2]],
  );
});

test("a component waits for an expand that declares its children, though the expand was not given it", async () => {
  const stack = stackOf(
    () => {
      const first = new Thing("first", {});
      const app = new Group("app", {}, (parent) => expand("more", first.id, () => new Thing("child", {}, { parent })));
      new Thing("last", {}, { dependsOn: [app] });
    },
    { mocks: { "t.Thing": { readyAfter: "1m" } } },
  );
  assert.deepEqual((await ok(stack.up())).order.at(-1), "create t.Thing:last");
});

test("an expand elsewhere that gives a component children is warned of", async () => {
  const program = () => {
    const parent = new Group("app", {}, () => {});
    expand("more", 1, () => new Thing("child", {}, { parent }));
  };
  assert.deepEqual(
    (await stackOf(program).up()).diagnostics.map(({ code }) => code),
    ["scope-outside-parent"],
  );
});

test("aliases move resources, through renamed components and scopes", async () => {
  const stack = stackOf(() => {
    new Thing("loose", {});
    new Group("old", {}, (parent) => expand("before", 1, () => new Thing("a", {}), { parent }));
  });
  await ok(stack.up());
  stack.program = () =>
    void new Group("new", { aliases: ["old"] }, (parent) => {
      new Thing("adopted", {}, { parent, aliases: ["t.Thing:loose"] });
      expand("after", 1, () => new Thing("b", {}, { aliases: ["a"] }), { parent, aliases: ["before"] });
    });
  assert.deepEqual((await ok(stack.up())).order, []);
  assert.deepEqual(Object.keys(stack.resources).sort(), ["new/after/t.Thing:b", "new/t.Thing:adopted"]);
});

test("a deferred scope keeps what it held", async () => {
  let zone = "a";
  const stack = stackOf(() => ({
    got: expand("e", new Thing("a", { zone }).id, (id) => new Thing("in", { of: id }).of),
  }));
  assert.deepEqual((await ok(stack.up())).outputs, { got: "a-1" });
  zone = "b";
  const { actions, counts } = await ok(stack.preview());
  assert.deepEqual([actions["expand:e"], counts.delete], ["deferred", 0]);
});

const unfinished: Record<string, () => unknown> = {
  "a failed step": async () => await Promise.reject(new Error("lookup failed")),
  "a rejection that nobody awaits": () => void Promise.reject(new Error("lookup failed")),
  "an early clean exit": () => process.exit(0),
};
for (const [name, stop] of Object.entries(unfinished)) {
  test(`after ${name}, what was not declared is not deleted`, async () => {
    const stack = stackOf(() => void [new Thing("a", {}), new Thing("b", {})]);
    await ok(stack.up());
    stack.program = () => new Thing("a", {}) && stop();
    const { position, result } = await failure(stack.up());
    assert.deepEqual([position?.file, result.order, Object.keys(stack.resources).length], ["structure.test.ts", [], 2]);
  });
}

test("a provider comes from the option, then from a parent, then from the stack's config", async () => {
  const cloud = defineProvider({ name: "cloud", connect: (config: any) => config });
  const other = defineProvider({ name: "other", connect: (config: any) => config });
  const Box = cloud.resource({ type: "cloud.Box", create: (_, { client }) => ({ id: client.region }), delete() {} });
  const stack = stackOf(
    () => {
      const [east, west] = ["east", "west"].map(
        (region) => new cloud.Provider(region, { region: interpolate`${region}` }),
      );
      const boxes = [new Box("plain", {})];
      new Group("app", { provider: [east!, new other.Provider("o", {})] }, (parent) => {
        boxes.push(new Box("inherits", {}, { parent }), new Box("own", {}, { parent, provider: west }));
        new Thing("indifferent", {}, { parent });
      });
      return { regions: boxes.map((box) => box.id) };
    },
    { config: { "cloud:region": { secret: "north" } }, mocks: { "cloud.Box": "real" } },
  );
  const { outputs, events } = await ok(stack.up());
  assert.deepEqual(outputs, { regions: ["north", "east", "west"] });
  assert.doesNotMatch(JSON.stringify(events), /north/);

  stack.program = () => void new Box("a", {}, { provider: new other.Provider("o", {}) });
  assert.equal((await failure(stack.preview())).code, "wrong-provider");
  stack.program = () => void [new Box("a", {}), new cloud.Provider("default", {})];
  assert.equal((await failure(stack.preview())).code, "default-provider-in-use");
});

test("a duplicate name shows both places", async () => {
  const first = here() + 2;
  const program = () => {
    new Thing("a", {});
    new Thing("a", {});
  };
  const { position, text } = await failure(stackOf(program).preview());
  assert.equal(position?.line, first + 1);
  assert.match(text, new RegExp(`structure.test.ts:${first}\\.`));
});

const loop: any = { inner: {} };
loop.inner.outer = loop;
const nested = (depth: number): unknown => (depth === 0 ? 1 : [nested(depth - 1)]);
const thing = (inputs: any, options?: any) => new Thing("a", inputs, options);
const mistakes: [() => unknown, RegExp][] = [
  [() => thing({}, { depends_on: [] }), /no option "depends_on"\nDid you mean "dependsOn"/],
  [() => thing({}, { timeouts: { create: 90 } }), /timeouts.create must be a duration/],
  [() => thing({}, { timeouts: { creat: "1s" } }), /Did you mean "create"/],
  [() => thing({}, { ignoreChanges: ["a..b"] }), /"a..b" is not a path/],
  [() => thing({}, { dependsOn: ["b"] }), /dependsOn must be resources/],
  [() => thing({}, { parent: new Thing("b", {}) }), /parent must be a Component/],
  [() => thing({}, { protect: new Thing("b", {}).id }), /protect must be true or false, not an Output/],
  [() => thing({ a: [{ b: () => 1 }] }), /at a\[0\].b: a function/],
  [() => thing({ size: Number("x") }), /at size: NaN/],
  [() => thing({ when: new Date() }), /toISOString/],
  [() => thing(loop), /at inner.outer: the value contains itself/],
  [() => thing({ deep: nested(200) }), /limit of 100 levels/],
  [() => thing(new Thing("b", {}).net), /Expected an object/],
  [() => thing({ late: Promise.reject(new Error("no answer")) }), /no answer/],
  [() => new Thing(new Thing("b", {}).id as any, {}), /not an Output.*expand/s],
  [() => interpolate`${undefined as any}`, /Value 1 of the template is undefined/],
  [() => getEcho({}).apply(() => thing({})), /inside apply.*expand/s],
  [() => effect("e", 1, () => thing({})), /inside effect.*expand/s],
  [() => [new Group("x", {}, () => {}), expand("x", 1, () => {})], /members under x\//],
];
for (const [mistake, says] of mistakes) {
  test(`a mistake is explained at its line: ${says.source}`, async () => {
    const { position, text } = await failure(stackOf(() => void mistake()).up());
    assert.match(text, says);
    assert.equal(position?.file, "structure.test.ts");
  });
}

test("declaring outside a run is an error", () => {
  assert.throws(() => thing({}), /outside a running program/);
});
