import { messageOf } from "../model/diagnostic.ts";
import { DEFAULT_STACK } from "../stack/project/stack-name.ts";
import { defaultStack } from "../stack/project/terraform-folder.ts";
import { withholdKeys } from "../support/child-env.ts";
import { checkedFlags, has, split, unknownCommand, usageError, variablesIn } from "./arguments.ts";
import { runToExit } from "./lifetime.ts";
import { Session } from "./session.ts";
import { commandsIn } from "./table.ts";
import { Terminal } from "./terminal.ts";

async function dispatch(session: Session, argv: readonly string[]): Promise<number | undefined> {
  const { terminal } = session;
  if (argv[0] === "__complete") return (await import("./commands/completion.ts")).complete(session, argv.slice(1));

  const line = split(argv);
  const { command, words } = line;
  if (has(line, "version") && words.length === 0) {
    const { createRequire } = await import("node:module");
    terminal.print([[`settle ${createRequire(import.meta.url)("settle-iac/package.json").version}`]]);
    return;
  }
  const isGroup = words.length === 1 && commandsIn(words[0]).length > 0;
  if (argv.length === 0 || (has(line, "help") && (command || isGroup || words.length === 0))) {
    const { commandHelp, overview } = await import("./help.ts");
    terminal.print(command ? commandHelp(command) : overview(words[0]));
    return;
  }

  session.stack = line.given.find((given) => given.name === "stack")?.value || DEFAULT_STACK;
  if (has(line, "json") && (command?.streams ?? true)) session.streamEvents(words[0] ?? "");
  if (has(line, "json") || command?.pipes) terminal.reserveStdout();
  if (!command) throw unknownCommand(words);
  const flags = checkedFlags(line, command, argv);
  if (flags.cwd !== undefined) enter(flags.cwd);
  session.cwd = flags.cwd;
  session.variables = variablesIn(line, command);
  // `init` and `import --from` write a program, after which Terraform's workspace no longer selects the stack.
  if (flags.from === undefined && command.name !== "init") session.defaultStack = await defaultStack({});
  session.stack = flags.stack ?? session.defaultStack;
  withholdKeys();
  return (await command.load())(session, line.operands, flags);
}

function enter(directory: string): void {
  try {
    process.chdir(directory);
  } catch (error) {
    throw usageError("", `Cannot use the folder "${directory}" given with --cwd`, messageOf(error));
  }
}

const session = new Session(new Terminal());
void runToExit(session, () => dispatch(session, process.argv.slice(2)));
