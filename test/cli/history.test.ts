import assert from "node:assert/strict";
import { test } from "node:test";
import { Project, runOk } from "../support/index.ts";

const files = (...names: string[]) => ({
  "infra.ts": `import * as local from "settle-iac/local";
    for (const name of ${JSON.stringify(names)}) new local.File(name, { path: name + ".txt", content: name });`,
});

test("a slip of state rm is listed, shown and undone", async () => {
  const project = new Project(files("a", "b"), { env: { USER: "ann\x1b[2J", GITHUB_ACTOR: undefined } });
  const git = (...args: string[]) => runOk("git", args, { cwd: project.dir, env: project.env });
  await git("init");
  await git("-c", "user.name=Ann", "-c", "user.email=ann@example.com", "commit", "--allow-empty", "-m", "Start");
  await project.ok(["up", "--yes"]);
  await project.ok(["state", "rm", "a", "b"]);
  project.write(files("c"));
  await project.ok(["up", "--yes"]);

  const versions = JSON.parse((await project.ok(["state", "history", "--json"])).stdout);
  assert.deepEqual(
    versions.map(({ version, command, counts }) => [version, command, counts.create, counts.delete]),
    [
      [3, "up", 1, 0],
      [2, "state rm", 0, 2],
      [1, "up", 2, 0],
    ],
  );
  assert.equal(versions[0].commit, (await git("rev-parse", "HEAD")).trim());
  assert.equal(new Date(versions[0].at).toISOString(), versions[0].at);
  assert.match(
    (await project.ok(["state", "history"])).stdout,
    /^2 +\S+Z +ann\\u001b\[2J@\S+ +state rm +-2 +[0-9a-f]{8}$/m,
  );

  const unasked = await project.run(["state", "restore", "1"]);
  assert.equal(unasked.code, 1);
  assert.match(unasked.output, /lose track of these.*\n +- local.File:c .*\+ local.File:a .*add --yes/s);
  assert.equal((await project.ok(["state", "list"])).stdout, "local.File:c\n");

  await project.ok(["state", "restore", "1", "--yes"]);
  project.write(files("a", "b"));
  await project.ok(["preview", "--detailed-exitcode"]);
  assert.ok(project.exists("c.txt"));

  assert.match((await project.run(["state", "restore", "latest"])).stderr, /"latest" is not a version/);
  assert.match((await project.run(["state", "restore", "9"])).stderr, /has no version 9/);
  assert.match((await project.run(["state", "history", "--stack", "dve"])).stderr, /has no state/);
});
