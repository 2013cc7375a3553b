import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { RecordSet } from "../../src/model/record-set.ts";
import { forget, TRANSITIONS, transition } from "../../src/model/records.ts";
import { repairState, verifyState } from "../../src/model/verify-state.ts";
import { MemoryStore } from "../../src/state/memory-store.ts";
import { Rig } from "../engine/rig.ts";

const PROVIDER = {
  kind: "provider",
  uid: "p",
  address: "x.Provider:default",
  package: "x",
  secretPaths: [],
  hosts: [],
};
const record = (uid, more = {}): any => ({
  ...{ kind: "resource", uid, address: `x.T:${uid}`, type: "x.T", provider: "p", status: "ready" },
  ...{ object: { id: uid, inputs: {}, outputs: {} }, secretPaths: [], dependencies: [], options: {} },
  ...more,
});
const setOf = (...records) => new RecordSet([PROVIDER, ...records]);

test("a record that leaves passes its edges on, directly, through a group, and to copies written later", () => {
  const app = record("app", { dependencies: ["middle"] });
  const middle = record("middle", { dependencies: ["cluster"], groups: ["x.Box:box"] });
  const state = setOf(record("cluster"), middle, app, record("after", { dependencies: ["x.Box:box"] }));
  state.apply(forget(state, [middle], "gone"));
  assert.deepEqual(state.at("x.T:after").dependencies, ["cluster", "x.Box:box"]);
  assert.deepEqual(state.at("x.T:app").dependencies, ["cluster"]);
  assert.deepEqual(state.apply({ put: [app] }), { put: [], remove: [] });
});

test("a create deposes the holder of its address, and gives the address back if it made nothing", () => {
  const state = setOf(record("old"));
  const intent = record("new", { address: "x.T:old", status: "creating", replaces: "old" });
  state.apply({ put: [intent] });
  assert.equal(state.resources.get("old").deposed, true);
  state.apply(forget(state, [intent], "gone"));
  assert.equal(state.at("x.T:old").uid, "old");
});

test("a transition is refused from a status that it does not lead from", () => {
  assert.equal(transition(record("a"), "updating").status, "updating");
  assert.throws(() => transition(record("a", { status: "departing" }), "seenReady"), /cannot go from departing/);
});

test("the manual lists every transition as the code has it", () => {
  const manual = readFileSync("docs/architecture.md", "utf8");
  for (const [name, { to }] of Object.entries(TRANSITIONS))
    assert.match(manual, new RegExp(`\\| \`${name}\` \\|.*\\| \`${to}\` \\|`));
});

test("each broken rule is reported, and its repair keeps every record and breaks no rule", () => {
  const broken = {
    "is not there": [record("a", { dependencies: ["nobody"], containers: ["nobody"] })],
    "did not depend on its container": [record("a"), record("b", { containers: ["a"] })],
    "replaces none": [record("a", { status: "creating", replaces: "nobody" })],
    "had two records": [record("a"), record("b", { address: "x.T:a" })],
    "provider that has no record": [record("a", { provider: "nobody" })],
  };
  for (const [words, resources] of Object.entries(broken)) {
    const stored = [PROVIDER, ...resources];
    assert.match(verifyState(stored).join(), new RegExp(words));
    const { records } = repairState(stored);
    assert.deepEqual(verifyState(records), []);
    assert.equal(records.filter(({ kind }) => kind === "resource").length, resources.length);
  }
});

test("a run reports a broken state, goes on, deletes nothing for it, and stores the repair", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing");
  const program = (names) => () => void names.map((name) => new Thing(name, {}));
  await rig.up(program(["a", "b", "c"]));
  const [a, b, c] = rig.records;
  const providers = rig.store.current().filter(({ kind }) => kind === "provider");
  rig.store = new MemoryStore([
    ...providers,
    { ...a, dependencies: ["nobody"] },
    { ...b, address: a.address },
    { ...c, provider: "nobody" },
  ]);

  const preview = await rig.run("preview", program(["a", "c"]));
  assert.deepEqual(
    [preview.codes, preview.actions],
    [
      ["state-repaired", "could-not-ask"],
      ["forget a", "held c", "same a"],
    ],
  );
  assert.equal(verifyState(rig.store.current()).length, 3);
  await rig.run("up", program(["a", "c"]));
  assert.deepEqual([verifyState(rig.store.current()), rig.live.length], [[], 3]);
});
