import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { formatPath, parsePath } from "../../src/model/path.ts";
import { UNKNOWN } from "../../src/model/value.ts";
import { changesBetween, driftBetween, forcingPaths } from "../../src/providers/terraform/change/changes.ts";
import { storedInputs, toConfig } from "../../src/providers/terraform/change/config.ts";
import { checkIgnoredPaths, withChangesIgnored } from "../../src/providers/terraform/change/ignore.ts";
import { proposedState } from "../../src/providers/terraform/change/proposed.ts";
import { incompatible, invalidInPlan } from "../../src/providers/terraform/change/validity.ts";
import { sensitivePaths } from "../../src/providers/terraform/schema/walk.ts";
import { blockOf } from "./rigs/fake-schema.ts";

const string = { type: "string" };
const defaulted = { type: "string", optional: true, computed: true };
const member = { name: string, zone: defaulted, key: { type: "string", sensitive: true } };
const block = blockOf({
  arn: { type: "string", computed: true },
  size: { type: "number" },
  public: { type: "bool" },
  policy: string,
  zone: defaulted,
  password: { type: "string", write_only: true },
  tags: { type: ["map", "string"] },
  cidrs: { type: ["set", "string"] },
  ports: { type: ["list", ["object", { from: "number", to: "number" }]] },
  extra: { type: "dynamic" },
  limits: { nesting: "single", attributes: { cpu: string, zone: defaulted }, optional: true, computed: true },
  disk: { nesting: "list", block: member, max_items: 2 },
  rule: { nesting: "set", block: member },
  network: { nesting: "group", block: member },
});
const config = (inputs): any => toConfig(block, inputs, "thing");
const state = (inputs, computed = {}) => ({ ...config(inputs), ...computed });
const paths = (list) => list.map((item) => formatPath(item.path ?? item));

describe("a config", () => {
  function problems(inputs, of = block) {
    try {
      toConfig(of, inputs, "thing");
    } catch (error) {
      return error.diagnostics.map(({ summary, detail }) => [summary, detail].filter(Boolean).join(". "));
    }
  }

  test("has null for attributes left out, and empty blocks", () => {
    const { tags, limits, disk, network } = config({});
    assert.deepEqual(
      { tags, limits, disk, network },
      { tags: null, limits: null, disk: [], network: { key: null, name: null, zone: null } },
    );
  });

  test("converts as HCL does, and stores only what was given", () => {
    const given = {
      size: "8",
      public: "true",
      tags: { n: 1.5, "e\u0301": true },
      cidrs: ["b", "a", "b"],
      disk: { name: "d" },
      password: "p",
      ports: [{ to: 1 }],
    };
    assert.deepEqual(storedInputs(block, config(given)), {
      size: 8,
      public: true,
      tags: { n: "1.5", "\u00e9": "true" },
      cidrs: ["a", "b"],
      disk: [{ name: "d", zone: null, key: null }],
      ports: [{ from: null, to: 1 }],
    });
  });

  test("reports every mistake with its path, and quotes no value", () => {
    const given = {
      Size: 1,
      arn: "a",
      size: "hunter2",
      tags: { a: [] },
      disk: [{ nmae: "x" }, null],
      ports: [{ form: 1 }],
      cidrs: "x",
    };
    assert.deepEqual(problems(given), [
      'thing has no attribute Size. Did you mean "size"?',
      "arn is set by the provider and cannot be given",
      "cidrs must be a list of strings, not a string",
      'thing has no attribute disk[0].nmae. Did you mean "name"?',
      "disk[1] must be an object, not null",
      'thing has no attribute ports[0].form. Did you mean "from"?',
      "size must be a number, not a string",
      "tags.a must be a string, not a list",
    ]);
    assert.deepEqual(problems({ size: Number.NaN, disk: [{}, {}, {}] }), [
      "disk takes at most 2, and was given 3",
      "size must be a number, not NaN",
    ]);
  });

  test("needs what is required, which an unknown may stand for", () => {
    const strict = blockOf({
      name: { type: "string", required: true },
      disk: { nesting: "list", block: {}, min_items: 1 },
    });
    assert.deepEqual(problems({}, strict), ["thing requires disk", "thing requires name"]);
    assert.equal(problems({ name: UNKNOWN, disk: UNKNOWN }, strict), undefined);
  });
});

describe("the proposed state", () => {
  test("keeps what was computed, and drops what was removed", () => {
    const proposed = proposedState(block, state({ size: 1, zone: "a" }, { arn: "arn" }), config({}));
    assert.deepEqual([proposed.arn, proposed.zone, proposed.size], ["arn", "a", null]);
  });

  test("pairs list elements by index and set elements by what was configured", () => {
    const both = [
      { name: "a", zone: "1" },
      { name: "b", zone: "2" },
    ];
    const next = [{ name: "b" }, { name: "c" }];
    const proposed: any = proposedState(block, state({ disk: both, rule: both }), config({ disk: next, rule: next }));
    assert.deepEqual(
      proposed.disk.map(({ zone }) => zone),
      ["1", "2"],
    );
    assert.deepEqual(
      proposed.rule.map(({ zone }) => zone),
      ["2", null],
    );
  });

  test("drops a computed nested attribute only if a config had set it", () => {
    assert.equal(proposedState(block, state({ limits: { cpu: "1" } }), config({})).limits, null);
    assert.deepEqual(proposedState(block, state({ limits: { zone: "a" } }), config({})).limits, {
      cpu: null,
      zone: "a",
    });
  });
});

describe("ignoreChanges", () => {
  const ignoring = (prior, given, ...list) =>
    withChangesIgnored(block, state(prior, { arn: "arn" }), config(given), list.map(parsePath));

  test("keeps, adds and removes single map keys", () => {
    const { tags } = ignoring(
      { tags: { a: "old", b: "old", c: "old" } },
      { tags: { a: "new", c: "new", d: "new" } },
      "tags.a",
      "tags.b",
      "tags.d",
    );
    assert.deepEqual(tags, { a: "old", b: "old", c: "new" });
    assert.equal(ignoring({}, {}, "tags.a").tags, null);
    assert.equal(ignoring({ tags: { a: "old" } }, { tags: UNKNOWN }, "tags.a").tags, UNKNOWN);
  });

  test("reaches into a lone block and a dynamic value", () => {
    const [old, next] = ["old", "new"].map((name) => ({ disk: { name }, extra: { a: name, b: name } }));
    assert.deepEqual(ignoring(old, next, "disk.name", "extra.a"), config({ ...old, extra: { a: "old", b: "new" } }));
  });

  test("takes * for everything that can be set, and refuses a misspelt name", () => {
    assert.deepEqual(ignoring({ size: 1 }, { size: 2, policy: "p" }, "*"), config({ size: 1 }));
    assert.throws(() => checkIgnoredPaths(block, [["tag", "a"]], "thing"), /Did you mean "tags"/);
  });
});

describe("a provider's answers", () => {
  test("a plan may fill in what is computed, or keep an equivalent prior value, and nothing else", () => {
    const invalid = (prior, given, planned) =>
      paths(invalidInPlan(block, state(prior), config(given), state(planned, { arn: UNKNOWN })));
    assert.deepEqual(
      invalid({ policy: "{ }" }, { policy: "{}", size: UNKNOWN }, { policy: "{ }", zone: "a", size: UNKNOWN }),
      [],
    );
    assert.deepEqual(
      invalid(
        {},
        { size: 1, password: "p", disk: { name: "a" } },
        { size: 2, password: "p", public: true, disk: { name: "b" }, rule: {} },
      ),
      ["disk[0].name", "password", "public", "rule", "size"],
    );
  });

  test("what was known must stay, and a set may shrink but not grow", () => {
    const broken = (earlier, later) => paths(incompatible(config(earlier), config(later), block.type));
    assert.deepEqual(
      broken({ size: UNKNOWN, cidrs: ["a", UNKNOWN], extra: [UNKNOWN] }, { size: 1, cidrs: ["a"], extra: [{ a: 1 }] }),
      [],
    );
    assert.deepEqual(
      broken({ size: 1, cidrs: [UNKNOWN], tags: {}, extra: [1] }, { cidrs: ["a", "b"], tags: { a: "" }, extra: [2] }),
      ["cidrs", "extra[0]", "size", "tags"],
    );
  });

  test("only a listed path that differs, or is write-only, forces a replacement", () => {
    const [before, after] = [
      config({ size: 1, zone: "a", tags: { a: "1" } }),
      config({ size: 1, zone: UNKNOWN, tags: { a: "2" } }),
    ];
    const forcing = forcingPaths([["size"], ["zone"], ["password"]], before, after, [["password"]]);
    assert.deepEqual(changesBetween(block, before, after, forcing), [
      { path: ["tags", "a"], before: "1", after: "2" },
      { path: ["zone"], before: "a", after: UNKNOWN, forcesReplacement: true },
      { path: ["password"], forcesReplacement: true },
    ]);
  });

  test("drift leaves out what a read changes by itself", () => {
    const inputs = { policy: '{"a":1,"b":2}', size: 1 };
    const drift = (live) =>
      paths(driftBetween(block, state(inputs), state({ ...inputs, ...live }, { arn: "new" }), inputs));
    assert.deepEqual(drift({ policy: '{ "b": 2, "a": 1 }', tags: {}, public: false, zone: "filled in" }), []);
    assert.deepEqual(drift({ policy: '{"a":2}', tags: { by: "hand" }, size: 0 }), ["policy", "size", "tags"]);
  });

  test("a set is secret as a whole when any element has a secret", () => {
    assert.deepEqual(paths(sensitivePaths(block, config({ disk: [{}, { key: "k" }], rule: [{}, { key: "k" }] }))), [
      "disk[1].key",
      "rule",
    ]);
  });
});
