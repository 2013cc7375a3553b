import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { cliPath, run } from "../support/index.ts";
import { boxProject, PAIR } from "./cloud.ts";

describe("the process", { concurrency: 3 }, () => {
  test("writes only events to stdout, whatever the program prints or leaves running", async () => {
    const project = boxProject(
      `console.log("hello"); process.stdout.write("raw"); new Box("leak", { name: "leak", leak: true });\n${PAIR}`,
    );
    const { events, summary, stderr } = await project.ok(["up", "--yes", "--json"]);
    assert.deepEqual([events[0].type, events[0].version, events.at(-1).type], ["start", 1, "summary"]);
    assert.deepEqual([summary.ok, summary.counts.create, summary.outputs], [true, 3, { url: "app.a" }]);
    assert.match(stderr, /hello\nraw/);
  });

  for (const [args, code] of [
    ["up --json", "approval-needed"],
    ["up --json --yes --nonsense", "usage"],
    ["upp --json", "usage"],
    ["up --json --yes --parallel 0", "usage"],
    ["up --json --yes --report plan.pdf", "usage"],
    ["up --json --yes --report box.ts/plan.md", "report-not-written"],
  ] as const) {
    test(`ends "settle ${args}" in a summary, having changed nothing`, async () => {
      const project = boxProject(PAIR);
      const result = await project.run(args.split(" "));
      assert.deepEqual(
        result.events.map((event) => event.code ?? event.type),
        ["start", code, "summary"],
      );
      assert.deepEqual([result.code, result.summary.ok, project.exists("cloud")], [1, false, false]);
    });
  }

  for (const [what, body] of Object.entries({
    "calls process.exit(0)": "process.exit(0);",
    "awaits what never comes": "await new Promise(() => {});",
    "throws from a timer": `setTimeout(() => { throw new Error("late"); }); await new Promise((r) => setTimeout(r, 50));`,
  })) {
    test(`fails when the program ${what}`, async () => {
      const { code, events, diagnostics, output } = await boxProject(body).run(["up", "--yes", "--json"]);
      assert.deepEqual([code, events.at(-1).type, events.at(-1).ok], [1, "summary", false], output);
      assert.ok(diagnostics.some(({ severity }) => severity === "error"));
      assert.doesNotMatch(output, /dist\/|node:internal/);
    });
  }

  test("gives a slow reader everything, and finishes when its reader leaves", async () => {
    const project = boxProject(`new Box("db", { name: "db", text: "x".repeat(500_000) });`);
    const shell = (script: string) =>
      run("bash", ["-o", "pipefail", "-c", script, process.execPath, cliPath], { cwd: project.dir, env: project.env });
    const slow = await shell('"$0" "$1" preview --json | { read -r _; sleep 2; cat; }');
    assert.ok(slow.stdout.length > 500_000);
    assert.equal(JSON.parse(slow.stdout.trimEnd().split("\n").at(-1)!).type, "summary");

    const left = await shell('"$0" "$1" up --yes --json | true');
    assert.equal(left.code, 0, left.output);
    assert.doesNotMatch(left.stderr, /EPIPE/);
    assert.ok(project.exists("cloud/db.json"));

    const full = await shell('"$0" "$1" state export > /dev/full');
    assert.equal(full.code, 1);
    assert.match(full.stderr, /Could not write to stdout/);
  });

  test("lets a call in flight finish after one interrupt, and starts nothing more", async () => {
    const project = boxProject(PAIR, { "db.stuck": "" });
    const running = project.spawn(["up", "--yes"]);
    await running.printed("demo.Box:db | stuck");
    running.child.kill("SIGTERM");
    await running.printed("Waiting for 1 call in flight: demo.Box:db");
    project.remove("db.stuck");
    const { code, stdout } = await running.finished;
    assert.equal(code, 130);
    assert.match(stdout, /Interrupted after .* on stack dev/);
    assert.equal((await project.ok(["state", "list"])).stdout, "demo.Box:db\n");
    assert.equal((await project.ok(["up", "--yes", "--json"])).summary.counts.create, 1);
  });

  test("quits at a second interrupt, and the next run prints how to settle the doubt", async () => {
    const project = boxProject(PAIR, { "db.stuck": "" });
    const running = project.spawn(["up", "--yes", "--json", "--stack", "prod"]);
    await running.printed('"message":"stuck"');
    running.child.kill("SIGINT");
    await running.printed("Stopping.");
    running.child.kill("SIGINT");
    const { code, events } = await running.finished;
    assert.deepEqual([code, events.at(-1).type, events.at(-1).outcome], [130, "summary", "interrupted"]);

    project.remove("db.stuck");
    const next = await project.run(["up", "--yes", "--stack", "prod"]);
    assert.equal(next.code, 1);
    const [, printed] = /^ +settle (state rm .*)$/m.exec(next.stderr) ?? assert.fail(next.stderr);
    await project.ok(printed!.split(" "));
    await project.ok(["up", "--yes", "--stack", "prod"]);
  });
});
