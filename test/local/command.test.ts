import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { secret } from "../../src/index.ts";
import { Command } from "../../src/providers/local/index.ts";
import { identify } from "../../src/providers/local/processes.ts";
import { eventually, InlineProject, manualDeadline } from "../support/index.ts";

const command = (inputs, options?) => () => ({ stdout: new Command("job", inputs, options).stdout });
const logging = (verb: string) => `echo "${verb} $V $SETTLE_STDOUT" >> log; echo ${verb}d`;
const logOf = (project) =>
  project
    .read("log")
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

describe("local.Command", { concurrency: true }, () => {
  test("each command runs when it should, on the provider's word", async () => {
    const project = new InlineProject();
    const base = { create: logging("create"), delete: logging("delete"), env: { V: "1" } };
    await project.preview(command(base));
    assert.equal(project.exists("log"), false);

    const { outputs, events } = await project.up();
    assert.deepEqual(outputs, { stdout: "created" });
    assert.equal(events.find(({ type }) => type === "done").evidence, "provider's word");
    assert.deepEqual((await project.up()).actions, []);

    const updatable = { ...base, update: logging("update"), env: { V: "3" } };
    assert.deepEqual((await project.up(command({ ...base, env: { V: "2" } }))).actions, ["replace local.Command:job"]);
    assert.deepEqual((await project.up(command(updatable))).outputs, { stdout: "updated" });
    await project.up(command({ ...updatable, triggers: [1] }));
    assert.deepEqual((await project.up(command({ ...updatable, triggers: [1], delete: logging("remove") }))).outputs, {
      stdout: "created",
    });
    await project.destroy();
    assert.deepEqual(logOf(project), [
      ...["create 1", "delete 1 created", "create 2", "update 3 created"],
      ...["delete 3 updated", "create 3", "remove 3 created"],
    ]);
  });

  test("a list is not seen by a shell; stdin and dir are honoured; the state's key is withheld", async () => {
    const project = new InlineProject({ "a b/file": "" });
    const { outputs } = await project.up(() => ({
      literal: new Command("a", { create: ["echo", "$HOME; *"] }).stdout,
      piped: new Command("b", { create: "cat; ls; echo ${SETTLE_AGE_KEY-none}", stdin: "in\n", dir: "a b" }).stdout,
    }));
    assert.deepEqual(outputs, { literal: "$HOME; *", piped: "in\nfile\nnone" });
  });

  test("a failure shows the code and the output, masked, and is tried again by the next run", async () => {
    const project = new InlineProject();
    const inputs = () => ({
      create: 'test -e fixed || { echo "bad $T" >&2; exit 3; }',
      env: { T: secret("canary-77e1") },
    });
    const { errors } = await project.attempt("up", () => command(inputs())());
    assert.match(errors, /exited with code 3.*bad \[secret\]/s);
    project.write({ fixed: "" });
    assert.deepEqual((await project.up()).actions, ["create local.Command:job"]);
  });

  test("a failed delete keeps the record", async () => {
    const project = new InlineProject();
    await project.up(command({ create: "true", delete: "rm needed" }));
    assert.match((await project.attempt("destroy")).errors, /delete command exited with code 1/);
    project.write({ needed: "" });
    await project.destroy();
    assert.equal(project.exists("needed"), false);
  });

  test("a timeout ends the command and its children", async () => {
    const project = new InlineProject();
    const deadline = manualDeadline();
    const create = "sleep 600 & echo $! > pid; touch started; wait";
    const running = project.attempt("up", command({ create }, { timeouts: { create: deadline.duration } }));
    await eventually("the child to start", () => project.exists("started"));
    deadline.expire();
    assert.match((await running).errors, /time/i);
    await eventually("the child to end", () => !identify(Number(project.read("pid"))));
  });

  test("an interrupt lets the command finish, and its result is kept", async () => {
    const project = new InlineProject();
    const controller = new AbortController();
    const program = command({ create: "touch started; until test -e go; do sleep 0.05; done; echo run >> log" });
    const running = project.attempt("up", program, { signal: controller.signal });
    await eventually("the command to start", () => project.exists("started"));
    controller.abort();
    project.write({ go: "" });
    await running;
    await project.up();
    assert.deepEqual(logOf(project), ["run"]);
  });

  test("something left in the background does not hold the run up, and endless output is cut", async () => {
    const project = new InlineProject();
    const { outputs, diagnostics } = await project.up(() => ({
      pid: new Command("background", { create: "sleep 600 & echo $!" }).stdout,
      size: new Command("loud", { create: "yes | head -c 6000000" }).stdout.apply((text) => text.length),
    }));
    process.kill(Number(outputs.pid));
    assert.ok(outputs.size <= 4 * 1024 * 1024);
    assert.deepEqual(
      diagnostics.map(({ code }) => code),
      ["output-cut"],
    );
  });

  test("bad inputs get a clear error", async () => {
    const project = new InlineProject();
    for (const [inputs, message] of [
      [{ create: [] }, /create must be a command line/],
      [{ create: 7 }, /create must be a command line/],
      [{ create: "true", env: { A: "\0" } }, /env must be free of NUL/],
      [{ create: "true", dir: "nowhere" }, /no folder .*nowhere/],
      [{ create: ["no-such-program"] }, /Cannot run no-such-program/],
    ]) {
      assert.match((await project.attempt("up", command(inputs))).errors, message);
    }
  });
});
