import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { checkedFlags, split } from "../../src/cli/arguments.ts";
import { needs, program, repoRoot, run } from "../support/index.ts";
import { commandRows, flagRows } from "./reference.ts";

const read = (path: string) => readFileSync(join(repoRoot, path), "utf8");

test("the reference has the rows of the command table, and no others", () => {
  const rowsUnder = (heading: string) =>
    read("docs/cli.md")
      .split(`\n## ${heading}\n`)[1]!
      .split("\n## ")[0]!
      .match(/^\| `.*/gm)!
      .join("\n");
  assert.equal(rowsUnder("Commands"), commandRows());
  assert.equal(rowsUnder("Flags"), flagRows());
});

test("the reference names every event, and every field and word of one", () => {
  const reference = read("docs/cli.md").split("\n## JSON\n")[1]!;
  const source = (read("src/model/events.ts") + read("src/model/plan.ts")).replace(/\/\*.*?\*\/|^import.*?$/gms, "");
  const names = [...source.matchAll(/readonly ([\w$]+)\??:|"([\w-]+)"/g)].map(([, field, word]) => field ?? word);
  assert.ok(names.length > 80);
  assert.deepEqual(
    names.filter((name) => !reference.includes(`\`${name}\``) && !reference.includes(`"${name}"`)),
    [],
  );
});

test("every command in the docs' shell samples and workflows parses", () => {
  const pages = readdirSync(join(repoRoot, "docs"), { recursive: true, encoding: "utf8" });
  const commands = pages
    .filter((page) => page.endsWith(".md"))
    .flatMap((page) => read(`docs/${page}`).match(/^```(sh|yaml)\n.*?^```/gms) ?? [])
    .flatMap((sample) => [...sample.matchAll(/(?:^|npx |bin\/|[|(] ?)settle ([^#|<>)&;\n]+)/gm)]);
  assert.ok(commands.length > 10);
  for (const [whole, rest] of commands) {
    const argv = rest!.match(/(?:"[^"]*"?|'[^']*'|\S)+/g)!;
    const line = split(argv);
    assert.ok(line.command, whole);
    assert.doesNotThrow(() => checkedFlags(line, line.command!, argv), whole);
  }
});

test("the workflow passes actionlint", needs("actionlint"), async () => {
  const workflow = /^```yaml\n(.*?)^```/ms.exec(read("docs/ci.md"))![1]!;
  const lint = (input: string) => run(program("actionlint"), ["-"], { input });
  const [good, bad] = await Promise.all([lint(workflow), lint(workflow.replace("needs: plan", "needs: nothing"))]);
  assert.equal(good.code, 0, good.output);
  assert.equal(bad.code, 1);
});
