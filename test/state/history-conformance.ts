// What history and restore must do on every store. `save` writes as version 0.1.0 did: with no history and no project.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { listHistory, listState, removeKey, removeStack, restoreState } from "../../src/stack/operations.ts";
import { Workspace } from "../../src/stack/project/workspace.ts";
import { readHistory } from "../../src/stack/state/open-state.ts";
import { newIdentity } from "../stack/helpers.ts";
import { eventually, repoRoot, run } from "../support/index.ts";
import type { Fixture } from "./conformance.ts";
import { backendAt, contents, memo, openStore, type Place, problem, save, targetOf } from "./helpers.ts";

/** One command that writes. */
async function change(place: Place, put, remove: any[] = []) {
  const workspace = await Workspace.open(targetOf(place));
  await workspace.withState("write", (store) => store.write({ put, remove }), "test");
}

const numbers = async (place: Place) => (await listHistory(targetOf(place))).map(({ version }) => version);
const historyAt = async (place: Place) => readHistory(await Workspace.open(targetOf(place)));

async function contentsOf(place: Place, version: number) {
  const records = await (await historyAt(place)).records(version);
  return records && Object.fromEntries(records.map((record: any) => [record.uid, record.value]));
}

async function withFiles<T>(place: Place, work: (files) => Promise<T>): Promise<T> {
  const session = await (await backendAt(place)).lock("dev", "a test");
  await session.read();
  return work(session.history).finally(() => session.release());
}

export function historyConformance({ place: emptyPlace, dump, destroy, remote }: Fixture): void {
  async function newPlace(settings = "") {
    const place = await emptyPlace();
    mkdirSync(place.projectDir, { recursive: true });
    writeFileSync(join(place.projectDir, "settle.yaml"), `name: shop\n${settings}`);
    return place;
  }

  /** Kills a command before its first write, then in a new place before its second, and so on until it ends. */
  async function killAtEachStep(prepare: () => Promise<Place>, command: unknown[], check: (place) => Promise<void>) {
    for (let step = 1; ; step++) {
      const place = await prepare();
      const args = ["--import=tsx", join(import.meta.dirname, "doomed.ts"), JSON.stringify([place, step, ...command])];
      const { code, output } = await run(process.execPath, args, { cwd: repoRoot });
      assert.equal(output, "");
      await eventually("the lock to be free", async () => !(await (await backendAt(place)).unlock("dev")));
      await check(place);
      if (code === 0) return assert.ok(step > 4, `only ${step - 1} steps`);
    }
  }

  test("each command that writes leaves a version, which a restore brings back as a new one", async () => {
    const place = await newPlace();
    await change(place, [memo("a", 2n ** 70n), memo("b", "canary")]);
    await change(place, [memo("a", 2), memo("c")], ["b"]);
    await change(place, []);
    assert.equal(await restoreState(targetOf(place), 1, () => false), "declined");
    assert.equal(await restoreState(targetOf(place), 2), "unchanged");
    assert.deepEqual(await numbers(place), [2, 1]);

    assert.equal(await restoreState(targetOf(place), 1), "restored");
    assert.deepEqual(await contents(place), { a: 2n ** 70n, b: "canary" });
    const reader = (await remote?.readOnly(place)) ?? place;
    const commands = (await listHistory(targetOf(reader))).map(({ command }) => command);
    assert.deepEqual(commands, ["state restore 1", "test", "test"]);
    assert.deepEqual(await contentsOf(place, 2), { a: 2, c: "c" });
    assert.doesNotMatch(await dump(place), /canary|state restore 1"/);
  });

  test("old versions are pruned, and their files go", async () => {
    const place = await newPlace("history: 3");
    for (let n = 1; n <= 8; n++) await change(place, [memo(`r${n % 2}`, n)]);
    assert.deepEqual(await numbers(place), [8, 7, 6]);
    assert.deepEqual(await contentsOf(place, 6), { r0: 6, r1: 5 });
    await assert.rejects(restoreState(targetOf(place), 5), problem("no-such-version", /oldest that is kept is 6/));
    const names: string[] = await withFiles(place, (files) => files.list());
    assert.deepEqual(names.map((name) => name.split("-")[0]).sort(), ["4", "5", "6", "7", "8", "index"]);

    await removeStack(targetOf(place));
    assert.deepEqual(await withFiles(place, (files) => files.list()), []);
  });

  test("the history that one change adds does not depend on the stack's size", async () => {
    const added: number[] = [];
    for (const size of [1, 2000]) {
      const place = await newPlace();
      await change(
        place,
        Array.from({ length: size }, (_, n) => memo(`r${n}`)),
      );
      await change(place, [memo("r0", "changed")]);
      await withFiles(place, async (files) => {
        const written = (await files.list()).filter((name) => !name.startsWith("1-"));
        added.push(Buffer.concat(await Promise.all<Buffer>(written.map((name) => files.get(name)))).length);
      });
    }
    assert.ok(added[1]! < added[0]! * 1.1, `added ${added.join(" and ")} bytes`);
  });

  test("what version 0.1.0 writes in between becomes a version, and the project is not forgotten", async () => {
    const place = await newPlace();
    await save(place, [memo("a", 1)]);
    await change(place, [memo("a", 2)]);
    await save(place, [memo("b")]);
    assert.deepEqual(await numbers(place), [3, 2, 1]);
    writeFileSync(join(place.projectDir, "settle.yaml"), "name: blog");
    await assert.rejects(listState(targetOf(place)), problem("other-project", /"shop"/));
    writeFileSync(join(place.projectDir, "settle.yaml"), "name: shop");

    await restoreState(targetOf(place), 1);
    const commands = (await listHistory(targetOf(place))).map(({ command }) => command);
    assert.deepEqual(commands, ["state restore 1", "unknown", "test", "unknown"]);
    assert.deepEqual([await contents(place), await contentsOf(place, 3)], [{ a: 1 }, { a: 2, b: "b" }]);
  });

  test("a damaged state says which versions still open, and a restore mends it", async () => {
    const place = await newPlace();
    for (let n = 1; n <= 4; n++) await change(place, [memo(`r${n}`)]);
    await withFiles(place, async (files) => files.remove((await files.list()).filter((name) => name.startsWith("4-"))));
    await destroy(place);
    await assert.rejects(listState(targetOf(place)), problem("corrupt-state", /Versions that still open: 1 to 3\./));
    await assert.rejects(restoreState(targetOf(place), 4), problem("corrupt-version", /1, 2, 3\./));

    await restoreState(targetOf(place), 2);
    await change(place, [memo("next")]);
    assert.deepEqual(await contents(place), { r1: "r1", r2: "r2", next: "next" });
    assert.deepEqual(await (await historyAt(place)).intact(), [6, 5, 3, 2, 1]);
  });

  test("a damaged index stops no command, and no version number is used twice", async () => {
    const place = await newPlace();
    await change(place, [memo("a")]);
    await withFiles(place, (files) => files.get("index").then(() => files.put("index", Buffer.from("junk"))));
    await assert.rejects(listHistory(targetOf(place)), problem("invalid-state-history"));
    await change(place, [memo("b")]);
    assert.deepEqual([await numbers(place), await contentsOf(place, 2)], [[3, 2], { a: "a" }]);
  });

  test("a restore that is killed at any step, pruning included, loses neither a state nor a version", async () => {
    const prepare = async () => {
      const place = await newPlace("history: 2");
      for (const n of [1, 2]) await change(place, [memo("a", n)]);
      await save(place, [memo("a", 3), memo("b")]);
      return place;
    };
    await killAtEachStep(prepare, ["restoreState", 2], async (place) => {
      const [found, [newest]] = [await contents(place), await listHistory(targetOf(place))];
      const restored = newest!.version === 4;
      assert.deepEqual(
        [found, newest!.command],
        restored ? [{ a: 2 }, "state restore 2"] : [{ a: 3, b: "b" }, "unknown"],
      );
      await change(place, [memo("next")]);
      assert.deepEqual(await (await historyAt(place)).intact(), restored ? [5, 4] : [4, 3]);
      assert.deepEqual(await contentsOf(place, newest!.version), found);
    });
  });

  test("a restore over damage that is killed at any step can be run again", async () => {
    const prepare = async () => {
      const place = await newPlace();
      for (const n of [1, 2]) await change(place, [memo(`r${n}`)]);
      await destroy(place);
      return place;
    };
    await killAtEachStep(prepare, ["restoreState", 1], async (place) => {
      await restoreState(targetOf(place), 1);
      assert.deepEqual([await contents(place), await numbers(place)], [{ r1: "r1" }, [3, 2, 1]]);
    });
  });

  test("a removed recipient loses the history no later than the state, wherever the removal is killed", async () => {
    const [stays, leaves] = [await newIdentity(), await newIdentity()];
    const prepare = async () => {
      const place = await newPlace(`recipients: [${stays.recipient}, ${leaves.recipient}]`);
      Object.assign(place.env, stays.env);
      for (const n of [1, 2]) await change(place, [memo("a", n)]);
      return place;
    };
    let removals = 0;
    await killAtEachStep(prepare, ["removeKey", leaves.recipient], async (place) => {
      const outsider = { ...place, env: { ...place.env, ...leaves.env } };
      if (await openStore(outsider).then(Boolean, () => false)) await removeKey(targetOf(place), leaves.recipient);
      else removals++;
      problem("wrong-key")((await historyAt(outsider)).failure);
      await restoreState(targetOf(place), 1);
      assert.deepEqual(await contents(place), { a: 1 });
    });
    assert.ok(removals > 1);
  });

  if (!remote) return;
  test("a run that lost its lock after its last commit records no version over its successor's", async () => {
    const place = await newPlace();
    const warnings: string[] = [];
    const workspace = await Workspace.open({ ...targetOf(place), onWarning: ({ code }) => warnings.push(code) });
    const deposed = async (store) => {
      await store.write({ put: [memo("a")] });
      await (await backendAt(place)).unlock("dev");
      await change(place, [memo("b")]);
    };
    await workspace.withState("write", deposed, "deposed");
    const commands = (await listHistory(targetOf(place))).map(({ command }) => command);
    assert.deepEqual([commands, warnings], [["test", "deposed"], ["history-not-saved"]]);
  });
}
