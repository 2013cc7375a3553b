import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { shellWord } from "../../src/model/shell-word.ts";
import { atExit, cliPath, eventually, needs, type Project, program, tempDir, writeFiles } from "../support/index.ts";
import { boxProject, infra, PAIR } from "./cloud.ts";

/** A shell in a real terminal of 80 columns, on a tmux server of its own. */
function terminal(project: Project) {
  const folder = tempDir("tmux");
  writeFiles(folder, { settle: `#!/bin/sh\nexec ${shellWord(process.execPath)} ${shellWord(cliPath)} "$@"\n` });
  chmodSync(join(folder, "settle"), 0o755);
  const env = { ...project.env, PATH: `${folder}:${project.env.PATH}`, LC_ALL: "C.UTF-8", NO_COLOR: "" };
  const tmux = (...args: string[]) =>
    spawnSync(program("tmux"), ["-f", "/dev/null", "-S", join(folder, "socket"), ...args], {
      cwd: project.dir,
      env,
      encoding: "utf8",
    }).stdout;
  tmux("new-session", "-d", "-x", "80", "-y", "50", "bash", "--norc");
  atExit(() => tmux("kill-server"));
  const screen = (...flags: string[]) => tmux("capture-pane", "-p", ...flags);
  return {
    screen,
    press: (...keys: string[]) => tmux("send-keys", ...keys),
    run: (command: string) => tmux("send-keys", `clear; ${command}; echo "exit $?."`, "Enter"),
    shows: (wanted: RegExp) =>
      eventually(`the terminal to show ${wanted}`, () => {
        const shown = screen();
        assert.match(shown, wanted);
        return shown;
      }),
  };
}

describe("in a terminal", { ...needs("tmux"), concurrency: 3 }, () => {
  test("up asks, and only a yes is a yes", async () => {
    const project = boxProject(PAIR);
    const { run, shows, press } = terminal(project);
    const answer = async (ending: RegExp, ...keys: string[]) => {
      run("settle up");
      await shows(/Plan: 2 to create\.\s+Apply this plan to stack dev\? \[y\/N\]\s*$/);
      press(...keys);
      await shows(ending);
    };
    await answer(/Not approved for stack dev\. Nothing was changed\.\nexit 1\./, "Enter");
    await answer(/Interrupted.*\nexit 130\./, "C-c");
    assert.ok(!project.exists("cloud"));
    await answer(/2 created\.\nexit 0\./, "yes", "Enter");
    run("settle up");
    assert.doesNotMatch(await shows(/No changes.*exit 0\./s), /y\/N/);
  });

  test("a delete that the plan did not show is asked about again", async () => {
    const scoped = (zone: string) => `const db = new Box("db", { name: "db", zone: "${zone}" });
      expand("each", db.url, (url) => { new Box(url, { name: url }); });`;
    const project = boxProject(scoped("a"));
    await project.ok(["up", "--yes"]);
    project.write(infra(scoped("b")));
    const { run, shows, press } = terminal(project);
    run("settle up");
    await shows(/deferred.*Apply this plan.*\[y\/N\]/s);
    press("y", "Enter");
    await shows(/did not show these:\n +- DELETE each\/demo\.Box:db\.a.*Do them too, on stack dev\? \[y\/N\]/s);
    assert.ok(project.exists("cloud/db.a.json"));
    press("y", "Enter");
    await shows(/exit 0\./);
    assert.ok(!project.exists("cloud/db.a.json"));
  });

  test("progress is a live tree that leaves only results behind, with no colour under NO_COLOR", async () => {
    const body = `class Shop extends Component {}
      const parent = new Shop("my.Shop", "shop");
      const db = new Box("db", { name: "db" }, { parent });
      new Box("cache", { name: "cache" }, { parent });
      effect("say", db.url, () => console.log("from the program"));`;
    const project = boxProject(body, { "db.slow": "2/3 nodes ready\x1b[2J" });
    const { run, shows, screen } = terminal(project);
    run("NO_COLOR=1 settle up --yes");
    await shows(
      /Plan: .*\n {2}shop\/ {2}1\/2\n {4}\S demo\.Box:db +\d+s {2}2\/3 nodes ready\\u001b\[2J\n█+░+ 1\/3 done/s,
    );
    assert.ok(!screen("-e").includes("\x1b["));
    project.remove("db.slow");
    const end = await shows(/Box:db {2}created \(.*, verified\)\nfrom the program\n.*exit 0\./s);
    assert.doesNotMatch(end, /nodes ready|█|░/);
    run("settle preview --destroy");
    await shows(/2 to delete/);
    assert.ok(screen("-e").includes("\x1b[31m"));
  });

  test("a secret is typed unseen, and Tab completes commands, flags and addresses", async () => {
    const project = boxProject(PAIR);
    await project.ok(["up", "--yes"]);
    const { run, shows, press } = terminal(project);
    run("source <(settle completion bash); settle config set token --secret");
    await shows(/Value of token \(not shown\):/);
    press("canary-7f3a", "Enter");
    assert.doesNotMatch(await shows(/exit 0\./), /canary/);
    assert.equal((await project.ok(["config", "get", "token", "--show-secrets"])).stdout, "canary-7f3a\n");

    press("settle dest", "Tab", "--ta", "Tab", "demo.Box:a", "Tab");
    await shows(/settle destroy --target demo\.Box:app$/m);
  });
});
