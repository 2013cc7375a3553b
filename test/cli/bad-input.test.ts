import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { before, describe, test } from "node:test";
import { generateIdentity } from "age-encryption";
import Database from "libsql";
import type { CliResult, Project } from "../support/index.ts";
import { boxProject, infra, PAIR } from "./cloud.ts";

describe("bad input gets a clear error, and loses nothing", () => {
  let project: Project;
  let stateFile: string;
  before(async () => {
    project = boxProject(PAIR);
    await project.ok(["up", "--yes"]);
    stateFile = `.settle/${readdirSync(project.path(".settle")).find((name) => /^dev\.(db|sqlite)$/.test(name))}`;
  });

  function assertRefused({ code, stderr }: CliResult, expected: RegExp) {
    assert.equal(code, 1);
    assert.match(stderr, /^Error: /m);
    assert.match(stderr, expected);
    assert.doesNotMatch(stderr, /dist\/|node:internal|unexpected error/);
    assert.ok(project.exists("cloud/db.json") && project.exists("cloud/app.json"));
  }

  for (const [what, body, expected] of [
    ["a syntax error", "const a = {;", /infra\.ts:2:\d+/],
    ["a duplicate name", `${PAIR}\nnew Box("db", { name: "other" });`, /demo\.Box:db.*infra\.ts:5/s],
    ["a misspelt attribute", `${PAIR}\nexport const x = db.urll;`, /infra\.ts:5.*Did you mean "url"/s],
    [
      "a cycle",
      `${PAIR}\nclass Group extends Component {}\nconst group = new Group("my.Group", "g");
       const outside = new Box("x", { name: "x" }, { dependsOn: [group] });
       new Box("y", { name: "y", link: outside.url }, { parent: group });`,
      /(cycle|each other|itself).*demo\.Box:y/is,
    ],
  ] as const) {
    test(what, async (t) => {
      t.after(() => project.write(infra(PAIR)));
      project.write(infra(body));
      assertRefused(await project.run(["up", "--yes"]), expected);
    });
  }

  test("a mistyped address", async () => {
    assertRefused(await project.run(["destroy", "--yes", "--target", "apq"]), /Did you mean demo\.Box:app/);
  });

  test("a wrong key", async () => {
    const env = { SETTLE_AGE_KEY: await generateIdentity() };
    assertRefused(await project.run(["destroy", "--yes"], { env }), /key/i);
  });

  test("a corrupt state file", async (t) => {
    const good = readFileSync(project.path(stateFile));
    t.after(() => project.write({ [stateFile]: good }));
    project.write({ [stateFile]: "not a database, but long enough to be taken for one. ".repeat(50) });
    assertRefused(await project.run(["up", "--yes"]), /corrupt|damaged|not a /i);
    assert.match(project.read(stateFile), /^not a database/);
  });

  test("a state file from a newer Settle", async (t) => {
    const good = readFileSync(project.path(stateFile));
    t.after(() => project.write({ [stateFile]: good }));
    const database = new Database(project.path(stateFile));
    database.exec("PRAGMA user_version = 999");
    database.close();
    assertRefused(await project.run(["up", "--yes"]), /newer/);
  });

  test("a second run on a locked stack", async () => {
    project.write({ ...infra(`${PAIR}\nnew Box("late", { name: "late" });`), "late.stuck": "" });
    const first = project.spawn(["up", "--yes"]);
    await first.printed("stuck");
    assertRefused(await project.run(["destroy", "--yes"]), new RegExp(`locked.*${first.child.pid}`, "s"));
    project.remove("late.stuck");
    assert.equal((await first.finished).code, 0);
  });

  test("after all of which the stack is whole", async () => {
    assert.equal((await project.ok(["preview", "--detailed-exitcode", "--json"])).summary.counts.same, 3);
  });
});
