import assert from "node:assert/strict";
import { chmodSync, linkSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { latch } from "../../src/engine/runtime/tasks.ts";
import { secret } from "../../src/index.ts";
import { File } from "../../src/providers/local/index.ts";
import { providerPackage } from "../../src/providers/local/package.ts";
import { InlineProject } from "../support/index.ts";

const file =
  (inputs, options?, name = "note") =>
  () =>
    void new File(name, { path: "my café/note.txt", content: "one", ...inputs }, options);
const PATH = "my café/note.txt";
const modeOf = (project) => (statSync(project.path(PATH)).mode & 0o777).toString(8);

test("a file is created, updated in one step, moved and deleted", async () => {
  const project = new InlineProject();
  const content = "\ufeffcrlf\r\nand \0 é";
  await project.up(file({ content, mode: "640" }));
  assert.deepEqual([project.read(PATH), modeOf(project)], [content, "640"]);
  assert.deepEqual((await project.preview()).actions, []);

  // A reader that already has the file open keeps seeing all of the old content.
  linkSync(project.path(PATH), project.path("reader"));
  assert.deepEqual((await project.up(file({ content: "two" }))).actions, ["update local.File:note"]);
  assert.deepEqual([project.read(PATH), modeOf(project), project.read("reader")], ["two", "640", content]);

  assert.deepEqual((await project.up(file({ path: "my café/b.txt" }))).actions, ["replace local.File:note"]);
  assert.deepEqual(readdirSync(project.path("my café")), ["b.txt"]);
  await project.destroy();
  assert.deepEqual(readdirSync(project.path("my café")), []);
});

test("outside changes to content, mode and existence are shown and repaired", async () => {
  const project = new InlineProject();
  await project.up(file({ mode: "0600" }));
  project.write({ [PATH]: "edited" });
  chmodSync(project.path(PATH), 0o666);
  const { plan } = await project.up();
  assert.deepEqual(plan.steps[0].drift.map(({ after }) => after).sort(), ["0666", "edited"]);
  assert.deepEqual([project.read(PATH), modeOf(project)], ["one", "600"]);

  project.write({ [PATH]: Buffer.from([0xff, 0xfe]) });
  assert.deepEqual((await project.up()).actions, ["update local.File:note"]);
  project.remove(PATH);
  assert.deepEqual((await project.up()).actions, ["create local.File:note"]);
  assert.equal(project.read(PATH), "one");
});

test("somebody else's file is refused, even with equal content, until it is imported", async () => {
  const project = new InlineProject({ [PATH]: "one" });
  assert.match((await project.attempt("up", file({}))).errors, /already exists.*import: "my café\/note.txt"/s);
  await project.destroy();
  assert.deepEqual(readdirSync(project.path("my café")), ["note.txt"]);

  await project.up(file({}, { import: PATH }));
  await project.destroy();
  assert.equal(project.exists(PATH), false);
});

test("a link put in its place is neither written through nor deleted", async () => {
  const project = new InlineProject({ precious: "mine" });
  await project.up(file({}));
  project.remove(PATH);
  symlinkSync(project.path("precious"), project.path(PATH));
  assert.match((await project.attempt("up")).errors, /already exists/);
  await project.destroy();
  assert.equal(project.read(PATH), "mine");
});

test("renaming the resource keeps the file", async () => {
  const project = new InlineProject();
  await project.up(file({}));
  const { ino } = statSync(project.path(PATH));
  const { counts } = await project.up(file({}, {}, "renamed"));
  assert.deepEqual([counts.create, counts.delete, statSync(project.path(PATH)).ino], [0, 0, ino]);
});

test("a file is known under its full path and through a link to its folder", async () => {
  const project = new InlineProject();
  await project.up(file({}));
  symlinkSync(project.path("my café"), project.path("link"));
  for (const path of [project.path(PATH), "link/note.txt"]) {
    const { errors } = await project.attempt("up", file({ path }, { import: path }, "again"));
    assert.match(errors, /already managed as local.File:note/);
  }
  assert.equal(project.read(PATH), "one");
});

test("secret content is in the file and nowhere else", async () => {
  const project = new InlineProject();
  const { events } = await project.up(file({ content: secret("canary-8f3a1c"), mode: "0600" }));
  assert.doesNotMatch(JSON.stringify(events), /canary/);
  assert.deepEqual(project.filesHolding("canary-8f3a1c"), [project.path(PATH)]);
});

test("after a crash, only a file that a create made is found, however often it is looked for", async () => {
  const project = new InlineProject({ "other.txt": "one" });
  const provider = await providerPackage.connect({}, { projectDir: project.dir, stack: "dev", env: {} });
  const type = await provider.resourceType("local.File");
  const find = (path) => type.find({ path, content: "one" }, { token: "t" });
  assert.equal(await find("other.txt"), undefined);

  const { promise: crashed, resolve } = latch();
  const neverSaved = () => new Promise(() => resolve(undefined));
  type.create({ inputs: { path: PATH, content: "one" } }, { token: "t", checkpoint: neverSaved });
  await crashed;
  assert.deepEqual([(await find(PATH)).id, (await find(PATH)).id], [PATH, PATH]);
  await type.delete(await find(PATH), {});
  assert.deepEqual(readdirSync(project.path("my café")), []);
});

test("bad inputs are refused at plan", async () => {
  const project = new InlineProject();
  for (const [inputs, message] of [
    [{ mode: "rw" }, /mode must be octal/],
    [{ mode: 0o644 }, /mode must be text/],
    [{ path: "folder/" }, /path must be the path of a file/],
    [{ contents: "x" }, /Did you mean "content"/],
  ]) {
    assert.match((await project.attempt("preview", file(inputs))).errors, message);
  }
});
