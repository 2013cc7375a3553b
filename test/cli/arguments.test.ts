import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { checkedFlags, split, unknownCommand } from "../../src/cli/arguments.ts";
import { FLAGS } from "../../src/cli/flags.ts";
import { commandHelp, overview } from "../../src/cli/help.ts";
import { plain } from "../../src/cli/render/text.ts";
import { Session } from "../../src/cli/session.ts";
import { COMMANDS } from "../../src/cli/table.ts";
import { SettleError } from "../../src/model/diagnostic.ts";

function parse(argv: string[]) {
  const line = split(argv);
  if (!line.command) throw unknownCommand(line.words);
  return { name: line.command.name, operands: line.operands, flags: checkedFlags(line, line.command, argv) };
}

test("flags go anywhere, in either spelling, and some repeat", () => {
  assert.deepEqual(parse("-s prod up --target=a -y --target b --no-refresh".split(" ")), {
    name: "up",
    operands: [],
    flags: { stack: "prod", target: ["a", "b"], yes: true, "no-refresh": true },
  });
  assert.deepEqual(parse("config set offset -- -5".split(" ")).operands, ["offset", "-5"]);
});

for (const [typed, expected] of Object.entries({
  previw: /Did you mean "settle preview"/,
  apply: /Did you mean "settle up"/,
  unlock: /Did you mean "settle state unlock"/,
  state: /needs a subcommand\nIt has list, show/,
  "state lsit": /Did you mean "settle state list"/,
  "key rm x": /Did you mean "settle key remove"/,
  "up --traget a": /Did you mean --target/,
  "up -auto-approve": /two dashes\nDid you mean --yes/,
  "up -stack=prod": /two dashes\nDid you mean --stack/,
  "destroy --replace a": /"settle destroy" has no flag --replace/,
  "destroy web": /Usage: settle destroy$/,
  "destroy --target": /--target needs a value/,
  "destroy --target=": /--target needs a value/,
  "destroy --stack --yes": /--stack needs a value/,
  "destroy --yes=false": /--yes takes no value/,
  "destroy --stack dev --stack prod": /--stack is given twice/,
  "state rm": /Usage: settle state rm ADDRESS/,
  "state rm a --provider b": /Wrong arguments/,
  "import --from terraform a b": /Wrong arguments/,
})) {
  test(`settle ${typed} is refused, with advice`, () => {
    assert.throws(() => parse(typed.split(" ")), { message: expected });
  });
}

test("an error never repeats what may be a secret", () => {
  for (const value of [["--hunter2"], ["-qhunter2"], ["hunter2", "more"], ["--secret=hunter2"]]) {
    assert.throws(
      () => parse(["config", "set", "password", ...value]),
      (error: Error) => !error.message.includes("hunter2"),
    );
  }
});

test("any command line is either parsed or explained", () => {
  const known = [...COMMANDS.flatMap(({ name }) => name.split(" ")), ...Object.keys(FLAGS).map((name) => `--${name}`)];
  const word = fc.oneof(fc.constantFrom(...known, "--", "-", "--__proto__", "constructor"), fc.string());
  fc.assert(
    fc.property(fc.array(word, { maxLength: 5 }), (argv) => {
      try {
        parse(argv);
      } catch (error) {
        assert.ok(error instanceof SettleError, String(error));
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("all help fits 80 columns", () => {
  const lines = [overview(), ...COMMANDS.map(commandHelp)].flat().map(plain);
  assert.deepEqual([...new Set(lines.filter((line) => line.length > 80))], []);
});

test("a printed command names the stack and the folder, unless they are the defaults", () => {
  const session = new Session(undefined as any);
  assert.equal(session.command("settle up"), "settle up");
  Object.assign(session, { stack: "prod", cwd: "my infra" });
  const flags = "--stack prod --cwd 'my infra'";
  assert.equal(session.command("settle state rm t:a"), `settle state rm t:a ${flags}`);
  assert.equal(session.command("settle config set 'a # b' < FILE"), `settle config set 'a # b' ${flags} < FILE`);
  assert.equal(session.command("settle up --stack other"), "settle up --stack other --cwd 'my infra'");
  assert.equal(session.command("npm install"), "npm install");
});
