import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { changeLines } from "../../src/cli/render/changes.ts";
import { diagnosticLines } from "../../src/cli/render/diagnostic.ts";
import { planLines, resultPhrase } from "../../src/cli/render/plan.ts";
import { colored, harmlessJson, plain } from "../../src/cli/render/text.ts";
import { plainJson, stringLines } from "../../src/cli/render/value.ts";
import { whyLines } from "../../src/cli/render/why.ts";
import { planOf, step, text, UNKNOWN } from "./samples.ts";

const SEEDED = { seed: 1, numRuns: 300 };
const diffOf = (before: any, after: any) => text(changeLines([{ path: ["v"], before, after }]));

test("a plan shows drift first and destructive changes last, each with its cause", () => {
  const plan = planOf([
    step("db.Server:main", "replace", {
      position: { file: "/project/infra.ts", line: 3, column: 12 },
      changes: [{ path: ["region"], before: "a", after: "b", forcesReplacement: true }],
    }),
    step("db.User:app", "replace", {
      mayReplace: true,
      createBeforeDelete: true,
      changes: [{ path: ["host"], before: "h", after: UNKNOWN, forcesReplacement: true, from: ["db.Server:main"] }],
    }),
    step("dns.Record:old", "delete", { reason: "no longer in the program" }),
    step("web.Pool:web", "update", {
      drift: [{ path: ["size"], before: 2, after: 5 }],
      changes: [{ path: ["size"], before: 5, after: 2 }],
    }),
    step("web.Key:key", "create", {
      changes: [
        { path: ["arn"], after: UNKNOWN },
        { path: ["token"], after: { $secret: true } },
        { path: ["serial"], after: { $number: "9007199254740993" } },
      ],
    }),
    step("web.Key:renamed", "same", { movedFrom: "web.Key:former" }),
    step("web.Key:adopted", "same", { importId: "k-1" }),
    step("web.Key:quiet", "same"),
    step("expand:nodes", "deferred", { kind: "scope", waitingFor: ["db.Server:main"] }),
    step("far.Box:a", "held", { hold: "could-not-ask" }),
    step("far.Box:b", "held", { hold: "not-targeted" }),
  ]);
  assert.equal(
    text(planLines(plan, "/project")),
    `Changed outside Settle:
  ! drifted web.Pool:web
      ~ size: 2 -> 5

Changes:
  ~ update web.Pool:web
      ~ size: 5 -> 2
  + create web.Key:key
      + token: [secret]
      + serial: 9007199254740993
        known later: arn
  > move web.Key:renamed
      # moved from web.Key:former
  < import web.Key:adopted
      # imported from id "k-1"

Deferred until more is known:
  ? deferred expand:nodes
      # waits for db.Server:main
      # what it declares is not known yet

Left alone:
  ! held far.Box:a
      # could not ask about it
  1 outside the targets: far.Box:b

Destructive changes:
-/+ REPLACE db.Server:main  infra.ts:3:12
      ~ region: "a" -> "b"  # forces replacement
+/- MAY REPLACE db.User:app
      # the new one is ready before the old one is deleted
      ~ host: "h" -> (known later)  from db.Server:main  # may force replacement
  - DELETE dns.Record:old
      # no longer in the program

Plan: 1 to create, 1 to update, 2 to replace, 1 to delete, 1 to import, 1 to move, 1 changed outside, 1 deferred, 2 held, 1 unchanged.`,
  );
});

test("a plan says no changes only when nothing is pending or held", () => {
  const last = (plan: any) => plain(planLines(plan, "/").at(-1)!);
  assert.equal(last(planOf([step("a:a", "same")])), "No changes. 1 resource unchanged.");
  assert.equal(last(planOf([step("a:a", "held", { hold: "could-not-ask" })], { pending: false })), "Plan: 1 held.");
  assert.match(last(planOf([step("a:a", "same")], { pending: true })), /^Plan: only state changes/);
  assert.equal(last(planOf([step("a:a", "forget")])), "Plan: 1 to forget.");
});

test("a record that is only forgotten is never called deleted", () => {
  const { counts, steps } = planOf([step("a:kept", "forget"), step("a:old", "delete")]);
  for (const ok of [true, false]) {
    const summary: any = { ok, outcome: ok ? "done" : "failed", counts, forgotten: 1, outputs: {} };
    assert.equal(resultPhrase(summary, steps), "1 deleted, 1 forgotten");
  }
});

test("multi-line strings get a line diff with a little context", () => {
  const lines = Array.from({ length: 20 }, (_, index) => `line ${index}`);
  assert.equal(
    diffOf(lines.join("\n"), lines.with(18, "new").join("\n")),
    `~ v:
      … (15 unchanged lines)
      line 15
      line 16
      line 17
    - line 18
    + new
      line 19`,
  );
});

test("JSON strings are compared by structure, to the last digit", () => {
  const diff = diffOf('{"a":[],"id":9007199254740993}', '{"a":[],"id":9007199254740992}');
  assert.match(diff, /^ {4}- {3}"id": 9007199254740993\n {4}\+ {3}"id": 9007199254740992$/m);
  assert.match(diffOf('{"a":1}', '{ "a": 1 }'), /only whitespace/);
});

test("a list that grows shows only what it gains", () => {
  const hosts = Array.from({ length: 12 }, (_, index) => `host-${index}.example.com`);
  const changed = diffOf(hosts, [...hosts, "new"]).match(/^ {4}[+-].*/gm);
  assert.deepEqual(changed, ['    + "new"']);
});

test("laying out JSON never changes its data", () => {
  fc.assert(
    fc.property(fc.array(fc.jsonValue(), { minLength: 1 }), (data) => {
      assert.equal(JSON.stringify(JSON.parse(stringLines(JSON.stringify(data))!.join("\n"))), JSON.stringify(data));
      assert.equal(JSON.stringify(JSON.parse(plainJson(data as any))), JSON.stringify(data));
    }),
    SEEDED,
  );
  assert.equal(plainJson([{ $number: "1e400" }, { $secret: true }]), '[\n  1e400,\n  "[secret]"\n]');
});

test("no control character in a user's or a cloud's text reaches the terminal", () => {
  const unit = fc.constantFrom("\x1b[2J", "\x9b", "\r", "\n", "\x07", "\x7f", "\u202e", "\u2028", "é", "a");
  const unsafe = /[\p{Cc}\u202e\u2028]/u;
  fc.assert(
    fc.property(fc.string({ unit }), (hostile) => {
      const changes = [{ path: [hostile], before: hostile, after: { [hostile]: hostile } }];
      const lines = [
        ...planLines(planOf([step("a:a", "update", { reason: hostile, changes })]), "/"),
        ...diagnosticLines({ severity: "error", code: "x", summary: hostile, detail: hostile }, "/"),
      ];
      // biome-ignore lint/suspicious/noControlCharactersInRegex: our own colours are the only escapes allowed
      for (const line of lines) assert.doesNotMatch(colored(line).replace(/\x1b\[[\d;]+m/g, ""), unsafe);
      assert.doesNotMatch(harmlessJson({ hostile }), unsafe);
      assert.equal(JSON.parse(harmlessJson(hostile)), hostile);
    }),
    SEEDED,
  );
});

test("why shows both ends of a chain of 50,000", () => {
  const steps = Array.from({ length: 50_000 }, (_, index) =>
    step(`t:n${index}`, "update", {
      dependencies: index > 0 ? [`t:n${index - 1}`] : [],
      changes: [
        index > 0
          ? { path: ["up"], before: 1, after: UNKNOWN, from: [`t:n${index - 1}`] }
          : { path: ["size"], before: 1, after: 2 },
      ],
    }),
  );
  const lines = whyLines("t:n49999", planOf(steps), [], "/");
  assert.ok(lines.length < 30);
  assert.match(text(lines), /t:n49999 takes up from t:n49998/);
  assert.match(text(lines), /At the root:\n {2}t:n0: the program or its config now gives another size/);
});

test("why lists what a step waits for", () => {
  const after = [{ address: "t:server", until: "deleted", reason: "it depends on this" }];
  const lines = whyLines("t:net", planOf([step("t:net", "delete", { after })]), [], "/");
  assert.match(text(lines), /It waits for:\n {2}t:server to be deleted: it depends on this/);
});
