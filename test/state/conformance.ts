// What every store must do. Each store's own test file runs it against the real thing.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { Decimal } from "../../src/model/value.ts";
import { Keychain } from "../../src/secrets/keychain.ts";
import { eventually, hermeticEnv, repoRoot, start, tempDir } from "../support/index.ts";
import { backendAt, contents, memo, openStore, type Place, problem, save, type startLink } from "./helpers.ts";
import { historyConformance } from "./history-conformance.ts";

export interface Fixture {
  /** An empty place. */
  place(): Promise<Place>;
  /** Everything that is stored there, to compare or search. */
  dump(place: Place): Promise<string>;
  /** Damages the state as badly as this store can be, and spares its history. */
  destroy(place: Place): Promise<void>;
  /** For a store whose lock outlives a dead holder: makes it lapse soon. */
  shortenLease?(place: Place): Promise<void>;
  /** For a store behind a server. */
  remote?: {
    readOnly(place: Place): Promise<Place>;
    linked(place: Place): Promise<{ place: Place; link: Awaited<ReturnType<typeof startLink>>; commitMark: string }>;
  };
}

function startRunner(place: Place) {
  return start(process.execPath, ["--import=tsx", join(import.meta.dirname, "runner.ts"), JSON.stringify(place)], {
    cwd: repoRoot,
  });
}

const acknowledged = (output: string) => [...output.matchAll(/saved (\d+)/g)].map((match) => match[1]);

export function conformance({ place: newPlace, dump, destroy, shortenLease, remote }: Fixture): void {
  test("keeps values exactly, and nothing in the clear", async () => {
    const place = await newPlace();
    assert.equal((await openStore(place)).serial, 0);
    const value = { big: 2n ** 70n, exact: new Decimal("0.10000000000000000001"), text: "canary é\0'\n", list: [null] };
    const store = await openStore(place, "me");
    await store.write({ put: [memo("a", value), memo("b"), memo(`c'"\\{,}`, 1)] });
    await store.write({ put: [memo("d", "x".repeat(300_000))], remove: ["b", "never there"] });
    await store.close();

    assert.deepEqual(await contents(place), { a: value, "c'\"\\{,}": 1, d: "x".repeat(300_000) });
    assert.equal((await openStore(place)).serial, 2);
    assert.doesNotMatch(await dump(place), /canary|test:a/);
  });

  test("writes made together share a commit, in order", async () => {
    const place = await newPlace();
    const store = await openStore(place, "me");
    const writes = Array.from({ length: 1000 }, (_, n) => store.write({ put: [memo(`r${n % 500}`, n)] }));
    await Promise.all([...writes, store.write({ remove: ["r0"] }), store.write({})]);
    assert.equal(store.serial, 1);
    await store.close();
    const stored = await contents(place);
    assert.deepEqual([Object.keys(stored).length, stored.r0, stored.r1], [499, undefined, 501]);
  });

  test("an unhurried write shares the next one's commit, and gets its own if none comes", async (t) => {
    const place = await newPlace();
    const store = await openStore(place, "me");
    await store.write({ put: [memo("alone", 1)], unhurried: true });
    assert.deepEqual(await contents(place), { alone: 1 });
    // Its wait cannot run out here, however slow the machine.
    t.mock.method(globalThis, "setTimeout", () => undefined, { times: 1 });
    const first = store.write({ put: [memo("a", 1)], unhurried: true });
    for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate);
    await Promise.all([first, store.write({ put: [memo("b", 1)] })]);
    assert.equal(store.serial, 2);
    await store.close();
  });

  test("stacks are listed, kept apart and erased", async () => {
    const place = await newPlace();
    const backend = await backendAt(place);
    await (await openStore(place, "me", { stack: "never-written" })).close();
    assert.deepEqual(await backend.stacks(), []);
    const dev = await openStore(place, "me");
    await save(place, [memo("a", "prod")], { stack: "dev.2" });
    await dev.write({ put: [memo("a", "dev")] }).finally(() => dev.close());
    assert.deepEqual((await backend.stacks()).sort(), ["dev", "dev.2"]);

    const session = await backend.lock("dev", "me");
    await session.erase().finally(() => session.release());
    assert.deepEqual(await backend.stacks(), ["dev.2"]);
    assert.deepEqual(await contents(place, { stack: "dev.2" }), { a: "prod" });
    await save(place, [memo("b")]);
    assert.deepEqual(await contents(place), { b: "b" });
  });

  test("of runs at once, one wins and the others are told who", async () => {
    const place = await newPlace();
    const holders = ["ann since 1", "bob since 2", "cyd since 3"];
    const attempts: any[] = await Promise.allSettled(holders.map((holder) => openStore(place, holder)));
    const winner = attempts.findIndex(({ status }) => status === "fulfilled");
    const losers = attempts.filter((_, index) => index !== winner);
    assert.equal(losers.length, 2);
    for (const { reason } of losers) problem("stack-locked", new RegExp(`Held by ${holders[winner]}`))(reason);

    await attempts[winner].value.write({ put: [memo("a")] });
    assert.deepEqual(await contents(place), { a: "a" }, "a reader needs no lock");
    await attempts[winner].value.close();
    await save(place, [memo("b")]);
    assert.equal(await (await backendAt(place)).unlock("dev"), undefined);
  });

  test("a killed runner loses no acknowledged write and leaves no lock", async () => {
    const place = await newPlace();
    const runner = startRunner(place);
    await runner.printed("saved 5");
    await assert.rejects(openStore(place, "me"), problem("stack-locked", /the other runner since noon/));
    const seen = await contents(place);
    assert.equal(Object.keys(seen).length % 2, 0, "a reader sees whole commits");
    runner.child.kill("SIGKILL");
    const { output } = await runner.finished;

    const elsewhere = remote ? { ...place, projectDir: tempDir() } : place;
    const previewed = await contents(elsewhere);
    for (const n of acknowledged(output)) assert.ok(previewed[`a${n}`] && previewed[`b${n}`], `write ${n} was lost`);
    await shortenLease?.(place);
    const successor = await eventually("the lock to lapse", () => openStore(elsewhere, "me"));
    assert.equal(successor.records.length % 2, 0);
    await successor.write({ put: [memo("next")] }).finally(() => successor.close());
    assert.equal(Object.keys(await contents(elsewhere)).length, successor.records.length + 1);
  });

  test("reading changes nothing and needs only read access", async () => {
    const place = await newPlace();
    const empty = await dump(place);
    assert.deepEqual(await contents(place), {});
    assert.equal(await dump(place), empty);

    await save(place, [memo("a")]);
    const reader = (await remote?.readOnly(place)) ?? place;
    const before = await dump(place);
    assert.deepEqual(await contents(reader), { a: "a" });
    assert.deepEqual(await (await backendAt(reader)).stacks(), ["dev"]);
    if (remote) await assert.rejects(openStore(reader, "me"), problem("state-refused", /denied/i));
    assert.equal(await dump(place), before);
  });

  test("a wrong key is refused, and frees the lock", async () => {
    const place = await newPlace();
    await save(place, [memo("a")]);
    const stranger = { ...place, env: { ...place.env, ...hermeticEnv(), SETTLE_AGE_KEY: "", SETTLE_PASSPHRASE: "no" } };
    await assert.rejects(openStore(stranger, "me"), problem("wrong-key", /encrypted for: age1/));
    await save(place, [memo("b")]);
    assert.deepEqual(await contents(place), { a: "a", b: "b" });
  });

  test("a row that is altered, swapped, missing or stale is noticed", async () => {
    const place = await newPlace();
    await save(place, [memo("a", 1), memo("b")]);
    const backend = await backendAt(place);
    const stale = (await backend.read("dev")).rows.get("a")!;
    await save(place, [memo("a", 2)]);
    const { head, rows } = await backend.read("dev");
    const store = async (commit) => {
      const session = await backend.lock("dev", "me");
      await session.read();
      await session.commit({ head, put: new Map(), remove: [], ...commit }).finally(() => session.release());
    };
    for (const damage of [
      { put: new Map([["a", Buffer.from("junk")]]) },
      { put: new Map([["a", rows.get("b")]]) },
      { put: new Map([["a", stale]]) },
      { remove: ["a"] },
      { head: "{" },
    ]) {
      await store(damage);
      await assert.rejects(openStore(place), problem("corrupt-state"));
      await store({ put: rows });
    }
    assert.deepEqual(await contents(place), { a: 2, b: "b" });
  });

  test("an older format is upgraded by its first write, and a newer one refused", async () => {
    const place = await newPlace();
    await save(place, [memo("a", 1)]);
    const later = { migrations: [(records) => records.map((record) => ({ ...record, value: record.value + 1 }))] };
    assert.deepEqual(await contents(place, later), { a: 2 });
    assert.deepEqual(await contents(place), { a: 1 });

    await save(place, [memo("b", 5)], later);
    await assert.rejects(openStore(place, "me"), problem("newer-format", /format 2/));
    assert.deepEqual(await contents(place, later), { a: 2, b: 5 });
  });

  test("a new key leaves no row under the old one", async () => {
    const place = await newPlace();
    await save(place, [memo("a"), memo("b")]);
    const old = (await (await backendAt(place)).read("dev")).rows.get("b")!;
    const holdsOldRow = async () => {
      const stored = await dump(place);
      return (["latin1", "base64", "hex"] as const).some((encoding) => stored.includes(old.toString(encoding)));
    };
    assert.ok(await holdsOldRow());
    const env = { ...place.env, SETTLE_AGE_KEY: "", SETTLE_PASSPHRASE: "new" };
    const store = await openStore(place, "me");
    await store.replace([memo("a")], await new Keychain({ env, warn() {} }).create([])).finally(() => store.close());

    assert.deepEqual(await contents({ ...place, env }), { a: "a" });
    await assert.rejects(openStore(place), problem("wrong-key"));
    assert.ok(!(await holdsOldRow()));
  });

  historyConformance({ place: newPlace, dump, remote, destroy });
  if (remote) remoteConformance(newPlace, remote);
}

function remoteConformance(newPlace: Fixture["place"], remote: NonNullable<Fixture["remote"]>): void {
  test("a runner that wakes after losing its lock can write nothing", async () => {
    const place = await newPlace();
    const runner = startRunner(place);
    await runner.printed("saved 2");
    runner.child.kill("SIGSTOP");
    await (await backendAt(place)).unlock("dev");
    const successor = await eventually("the lock", () => openStore(place, "me"));
    // Enough commits for a journal to be compacted past the point where the sleeper would go on.
    for (let n = 0; n < 20; n++) await successor.write({ put: [memo("mine", n)] });
    await successor.close();
    const before = await contents(place);

    runner.child.kill("SIGCONT");
    const { output } = await runner.finished;
    assert.match(output, /stopped: lock-lost/);
    assert.deepEqual(await contents(place), before);
    for (const n of acknowledged(output)) assert.ok(before[`a${n}`], `write ${n} was acknowledged and lost`);
  });

  test("unlocking names the holder, whose every later write fails", async () => {
    const place = await newPlace();
    const deposed = await openStore(place, "ann since 1");
    await deposed.write({ put: [memo("a")] });
    assert.equal(await (await backendAt(place)).unlock("dev"), "ann since 1");
    const successor = await openStore(place, "bob since 2");
    await assert.rejects(deposed.write({ put: [memo("b")] }), problem("lock-lost"));
    await assert.rejects(deposed.write({ put: [memo("c")] }), problem("lock-lost"));
    await deposed.close();
    await assert.rejects(openStore(place, "me"), problem("stack-locked", /bob/));
    await successor.close();
    assert.deepEqual(await contents(place), { a: "a" });
  });

  test("a store that drops out, or loses a reply, loses no result", async () => {
    const { place, link, commitMark } = await remote.linked(await newPlace());
    const warnings: string[] = [];
    const warn = ({ code }) => {
      warnings.push(code);
      link.down = false;
    };
    const store = await openStore(place, "me", { warn });
    await store.write({ put: [memo("before")] });
    link.cut();
    await Promise.all([store.write({ put: [memo("during")] }), store.write({ remove: ["before"] })]);
    assert.deepEqual(warnings, ["state-store-waiting"]);

    link.loseReplyTo = commitMark;
    await store.write({ put: [memo("unanswered")] });
    assert.equal(link.loseReplyTo, undefined);
    await assert.rejects(openStore(place, "another"), problem("stack-locked"));
    await store.close();
    assert.deepEqual(await contents(place), { during: "during", unanswered: "unanswered" });
  });

  test("a store that stays away fails the write in the end", async () => {
    const { place, link } = await remote.linked(await newPlace());
    const store = await openStore(place, "me", { patience: 100 });
    link.cut();
    await assert.rejects(store.write({ put: [memo("a")] }), problem("state-not-saved"));
    await store.close();
  });

  test("the bytes that one change sends do not depend on the stack's size", async () => {
    const sent: number[] = [];
    for (const size of [1, 2000]) {
      const { place, link } = await remote.linked(await newPlace());
      const records = Array.from({ length: size }, (_, n) => memo(`r${n}`));
      await save(place, records);
      link.bytesSent = 0;
      await save(place, [memo("r0", "changed")]);
      sent.push(link.bytesSent);
    }
    assert.ok(sent[1]! < sent[0]! * 1.5, `sent ${sent.join(" and ")} bytes`);
  });
}
