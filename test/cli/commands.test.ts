import assert from "node:assert/strict";
import { chmodSync, statSync } from "node:fs";
import { describe, test } from "node:test";
import { needs, Project } from "../support/index.ts";
import { boxProject, infra, PAIR } from "./cloud.ts";

describe("the command", { concurrency: 3 }, () => {
  test("takes a stack from preview through an edit to destroy", async () => {
    const project = boxProject(PAIR);
    const preview = await project.run(["preview", "--detailed-exitcode"]);
    assert.equal(preview.code, 2, preview.output);
    assert.match(preview.stdout, /\+ create demo\.Box:db {2}infra\.ts:2.*Plan: 2 to create\.\n$/s);
    assert.ok(!project.exists("cloud"));

    const up = await project.ok(["up", "--yes"]);
    assert.match(
      up.stdout,
      /demo\.Box:db {2}created \(.*verified\).*url: "app\.a"\n\nDone in .* on stack dev: 2 created\.\n$/s,
    );
    assert.ok(!up.output.includes("\x1b"));
    assert.equal((await project.ok(["output", "url"])).stdout, "app.a\n");

    project.write(infra(PAIR.replace('zone: "a"', 'zone: "b"')));
    const why = await project.ok(["why", "app"]);
    assert.match(why.stdout, /demo\.Box:app takes link from demo\.Box:db \(REPLACE\)/);
    assert.match(why.stdout, /At the root:\n {2}demo\.Box:db \(infra\.ts:2:\d+\): .* another zone/);

    await project.ok(["preview", "--out", "plan.bin", "--report", "out/plan.md"]);
    assert.match(project.read("out/plan.md"), /Destructive changes \(1\).*zone: "a" -> "b" {2}# forces replacement/s);
    const applied = await project.ok(["up", "--plan", "plan.bin", "--report", "run.html"]);
    assert.match(applied.stdout, /: 1 updated, 1 replaced\.\n$/);
    assert.match(project.read("run.html"), /class="lane critical"/);

    assert.equal((await project.ok(["destroy", "--yes", "--json"])).summary.counts.delete, 2);
    assert.ok(!project.exists("cloud/db.json"));
  });

  test("names the stack before it changes anything, in its last line and in its reports", async () => {
    const project = boxProject(PAIR);
    const on = async (...args: string[]) => (await project.ok([...args, "--yes", "--stack", "prod"])).stdout;
    const up = await on("up", "--report", "run.md", "--report", "run.html");
    assert.match(up, /to create\.\n\nApproved by --yes for stack prod\.\n\n.*created.*on stack prod: 2 created\.\n$/s);
    assert.match(project.read("run.md"), /\*\*Done in \S+ on stack `+ ?prod ?`+: 2 created/);
    assert.match(project.read("run.html"), /Done in \S+ on stack prod: 2 created/);
    assert.match(await on("refresh"), /Done in \S+ on stack prod\b.*\n$/);
    assert.match(await on("destroy"), /Approved by --yes for stack prod\..*on stack prod: 2 deleted\.\n$/s);
  });

  test("refuses to destroy or refresh a stack that never had state, but not one that was destroyed", async () => {
    const project = boxProject(PAIR);
    await project.ok(["up", "--yes"]);
    for (const command of ["destroy --yes", "refresh --yes", "preview --destroy", "preview --refresh"]) {
      const { code, diagnostics } = await project.run([...command.split(" "), "--stack", "deb", "--json"]);
      assert.deepEqual(
        [code, diagnostics.map(({ severity, code, detail }) => [severity, code, detail])],
        [1, [["error", "no-such-stack", 'Did you mean "dev"?']]],
      );
    }
    for (const deleted of [2, 0]) {
      assert.equal((await project.ok(["destroy", "--yes", "--json"])).summary.counts.delete, deleted);
    }
  });

  test("tells a clean stack, a drifted one and one that could not be asked apart", async () => {
    const project = boxProject(PAIR);
    await project.ok(["up", "--yes"]);
    const check = () => project.run(["preview", "--refresh", "--detailed-exitcode"]);
    project.write(infra(`${PAIR}\nnew Box("unapplied", { name: "unapplied" });`));
    assert.equal((await check()).code, 0);

    project.write({ "cloud/db.json": '{"name":"db","zone":"a","size":9}' });
    const [drifted, why] = await Promise.all([check(), project.ok(["why", "db"])]);
    assert.equal(drifted.code, 2);
    assert.match(drifted.stdout, /Changed outside Settle:\n {2}! drifted demo\.Box:db\n +~ size: 1 -> 9/);
    assert.match(why.stdout, /: changed outside Settle\n.*What depends on it:\n {2}demo\.Box:app/s);

    project.write({ down: "" });
    const blind = await check();
    assert.equal(blind.code, 3);
    assert.doesNotMatch(blind.stdout, /The plan has errors/);
    assert.match(blind.stderr, /connection refused/);
    assert.doesNotMatch(blind.stdout, /unchanged|No changes/);
  });

  test("--summary gives each change a line, and still says what forces a replacement", async () => {
    const project = boxProject(PAIR);
    await project.ok(["up", "--yes"]);
    project.write(infra(PAIR.replace('zone: "a"', 'zone: "b"')));
    const { stdout } = await project.ok(["preview", "--summary", "--report", "plan.md"]);
    assert.deepEqual(stdout.split("\n").filter(Boolean), [
      "Changes:",
      "  ~ update demo.Box:app",
      "Changes to outputs:",
      "  url",
      "Destructive changes:",
      "-/+ REPLACE demo.Box:db  # forced by zone",
      "Plan: 1 to update, 1 to replace.",
    ]);
    assert.match(project.read("plan.md"), /zone: "a" -> "b"/);
  });

  test("sets a list or a map from JSON, and refuses what the file could not hold", async () => {
    const project = boxProject(
      `export const pools = config.require("pools");
      export const stack = (await import("settle-iac")).currentStack().project;`,
      { "settle.yaml": "name: shop", "settle.dev.yaml": "config:\n  pools: old # kept\n" },
    );
    const pools = [{ size: 3, on: true, zone: "007", no: "true", nil: null, "a: #b": "x\ny", "<<": {} }];
    await project.ok(["config", "set", "pools", JSON.stringify(pools, null, "\t"), "--json"]);
    const written = project.read("settle.dev.yaml");
    assert.match(written, /# kept/);
    const deep = `${"[".repeat(5000)}${"]".repeat(5000)}`;
    for (const args of [["[a]"], ["3"], ['{"secret":"a"}'], ['{"a":1,"a":2}'], [deep], ["[]", "--secret"]]) {
      const { code, stdout, stderr } = await project.run(["config", "set", "pools", ...args, "--json"]);
      assert.deepEqual([code, stdout], [1, ""]);
      assert.match(stderr, /cannot be set as JSON|the value/);
    }
    assert.equal(project.read("settle.dev.yaml"), written);
    await project.ok(["up", "--yes"]);
    assert.deepEqual(await project.outputs(), { pools, stack: "shop" });
    assert.match((await project.ok(["config", "set", "zones", '["a"]'])).stderr, /stored as text.*--json/);
  });

  test("keeps a secret out of sight, from stdin to the reports", async () => {
    const project = boxProject(`export const token = config.requireSecret("token");
      new Box("db", { name: "db", token });`);
    const prod = ["--stack", "prod"];
    const missing = await project.run(["preview", ...prod]);
    assert.match(missing.stderr, /^ +settle config set token .*--stack prod/m);

    await project.ok(["config", "set", "token", "--secret", ...prod], { input: "canary-7f3a\r\n" });
    const up = await project.ok(["up", "--yes", "--report", "r.md", "--report", "r.html", ...prod]);
    const views = [
      ["output", "--json"],
      ["config", "list"],
      ["state", "show", "db"],
    ];
    for (const { output } of [up, ...(await Promise.all(views.map((args) => project.ok([...args, ...prod]))))]) {
      assert.match(output, /\[secret\]/);
      assert.doesNotMatch(output, /canary/);
    }
    assert.deepEqual(project.filesHolding("canary-7f3a"), [project.path("cloud/db.json")]);
    assert.deepEqual(await project.outputs(...prod), { token: "canary-7f3a" });
  });

  test("moves, exports, forgets and imports records", async () => {
    const project = boxProject(PAIR);
    await project.ok(["up", "--yes"]);
    const exported = await project.ok(["state", "export"]);
    await project.ok(["state", "import", "--stack", "copy"], { input: exported.stdout });
    await project.ok(["state", "mv", "app", "web", "--stack", "copy"]);
    assert.equal((await project.ok(["state", "list", "--stack", "copy"])).stdout, "demo.Box:db\ndemo.Box:web\n");
    assert.match((await project.ok(["stack", "rm", "copy", "--force"])).stdout, /forgot 2 resources/);

    assert.match((await project.ok(["state", "rm", "app"])).stdout, /^Forgot demo\.Box:app/);
    const imported = await project.ok(["import", "demo.Box:app", "app", "--yes"]);
    assert.match(imported.stdout, /import demo\.Box:app/);
    await project.ok(["preview", "--detailed-exitcode"]);
  });

  test("an export over an existing file makes that file private", async () => {
    const project = boxProject(PAIR);
    await project.ok(["up", "--yes"]);
    project.write({ "old.tfstate": "{}" });
    chmodSync(project.path("old.tfstate"), 0o644);
    await project.ok(["state", "export", "--format", "terraform", "--show-secrets", "--out", "old.tfstate"]);
    assert.equal(statSync(project.path("old.tfstate")).mode & 0o777, 0o600);
  });

  test("adds a provider, leaves for Terraform and comes back", needs("hashicorp/random"), async () => {
    const project = new Project();
    const added = await project.ok(["add", "hashicorp/random"]);
    assert.match(added.stderr, /hashicorp\/random.*generating/);
    const [importLine] = /import .* random .*/.exec(added.stdout) ?? assert.fail(added.stdout);
    project.write({ "infra.ts": `${importLine}\nnew random.Pet("pet", {});` });
    await project.ok(["up", "--yes"]);

    const toTerraform = ["state", "export", "--format", "terraform"];
    const refused = await project.run(toTerraform);
    assert.deepEqual([refused.code, refused.stdout], [1, ""]);
    const other = new Project({ "old.tfstate": (await project.ok([...toTerraform, "--show-secrets"])).stdout });
    const imported = await other.ok(["import", "--from", "terraform", "old.tfstate", "--out", "infra.ts"]);
    assert.match(imported.stdout, /^Imported 1 resource and wrote infra\.ts/);
  });

  test("starts a project that previews, from another folder", async () => {
    const project = new Project();
    const from = { cwd: project.path("..") };
    assert.match((await project.ok(["init", "--cwd", "project"], from)).stdout, /settle up --cwd project/);
    assert.match((await project.ok(["--cwd", "project", "preview"], from)).stdout, /to create/);
    assert.match((await project.ok(["--version"])).stdout, /^settle \d+\.\d+\.\d+/);
  });
});
