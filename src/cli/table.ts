import type { FlagName, Flags } from "./flags.ts";
import type { Session } from "./session.ts";

/** Resolves with the exit code; with nothing for 0. */
export type Handler = (session: Session, operands: readonly string[], flags: Flags) => Promise<number | undefined>;

export interface CommandSpec {
  /** One word, or a group and a word. */
  readonly name: string;
  readonly summary: string;
  /** The operands of each way to call it. `[X]` is optional and `X...` repeats. Default: none. */
  readonly forms?: readonly string[];
  readonly flags?: readonly FlagName[];
  /** Help for flags that mean something more exact here. */
  readonly flagHelp?: { readonly [Name in FlagName]?: string };
  /** With `--json`, it writes events and ends in a summary. */
  readonly streams?: boolean;
  /** Its stdout is for a program to read. */
  readonly pipes?: boolean;
  readonly load: () => Promise<Handler>;
}

const VARIABLES = ["var", "var-file"] as const;
const RUN_FLAGS = ["target", "exclude", "rebind", ...VARIABLES, "parallel", "summary", "report", "json"] as const;
const PLAN_FLAGS = ["replace", "keep", "no-refresh", ...RUN_FLAGS] as const;

const run = () => import("./commands/run.ts");
const config = () => import("./commands/config.ts");
const state = () => import("./commands/state.ts");
const history = () => import("./commands/history.ts");
const stacks = () => import("./commands/stacks.ts");
const keys = () => import("./commands/keys.ts");

/** Parsing, help, suggestions, completion and the reference in docs/cli.md all follow this table. */
export const COMMANDS: readonly CommandSpec[] = [
  {
    name: "init",
    summary: "Write a starter project in this folder",
    load: async () => (await import("./commands/init.ts")).init,
  },
  {
    name: "add",
    summary: "Install and lock providers and modules, with typed classes",
    forms: ["[SOURCE[@VERSION]...]", "crd PATH"],
    flags: ["upgrade", "name", ...VARIABLES],
    load: async () => (await import("./commands/add.ts")).add,
  },
  {
    name: "adopt",
    summary: "Take over the state of this Terraform folder",
    forms: ["[FILE]"],
    flags: ["empty", ...VARIABLES, "json"],
    streams: true,
    load: async () => (await import("./commands/adopt.ts")).adopt,
  },
  {
    name: "preview",
    summary: "Show what up would do, and change nothing",
    flags: ["destroy", "refresh", "out", "detailed-exitcode", ...PLAN_FLAGS],
    flagHelp: { out: "Save the plan, encrypted, for up --plan" },
    streams: true,
    load: async () => (await run()).preview,
  },
  {
    name: "up",
    summary: "Make the world match the program, and wait until it does",
    flags: ["plan", "allow-unplanned", ...PLAN_FLAGS],
    streams: true,
    load: async () => (await run()).up,
  },
  {
    name: "refresh",
    summary: "Bring state in line with what exists",
    flags: RUN_FLAGS,
    streams: true,
    load: async () => (await run()).refresh,
  },
  {
    name: "destroy",
    summary: "Delete everything in the stack, and wait until it is gone",
    flags: ["no-refresh", ...RUN_FLAGS],
    flagHelp: { target: "Delete only this; refused while others use it", exclude: "Keep this, and what it needs" },
    streams: true,
    load: async () => (await run()).destroy,
  },
  {
    name: "why",
    summary: "Explain why a resource is changing, deferred or held",
    forms: ["ADDRESS"],
    flags: ["destroy", "no-refresh", ...VARIABLES],
    flagHelp: { destroy: "Explain its part in a destroy" },
    pipes: true,
    load: async () => (await import("./commands/why.ts")).why,
  },
  {
    name: "output",
    summary: "Print the stack's outputs, or one of them",
    forms: ["[NAME]"],
    flags: ["show-secrets", "json"],
    pipes: true,
    load: async () => (await import("./commands/output.ts")).output,
  },
  {
    name: "import",
    summary: "Adopt an existing object, or a whole Terraform or Pulumi state",
    forms: ["TYPE NAME ID", "ADDRESS ID", "--from TOOL FILE"],
    flags: ["provider", "from", "out", ...VARIABLES, "json"],
    flagHelp: { provider: "The provider that owns it, where several could", out: "With --from: the program to write" },
    streams: true,
    load: async () => (await import("./commands/import.ts")).importCommand,
  },
  {
    name: "config list",
    summary: "List the stack's config",
    flags: ["show-secrets", "json"],
    load: async () => (await config()).list,
  },
  {
    name: "config get",
    summary: "Print one config value",
    forms: ["KEY"],
    flags: ["show-secrets"],
    load: async () => (await config()).get,
  },
  {
    name: "config set",
    summary: "Set a config value; without VALUE, read it from stdin",
    forms: ["KEY [VALUE]"],
    flags: ["secret", "json"],
    flagHelp: { json: "The value is a list or a map, in JSON" },
    streams: false,
    load: async () => (await config()).set,
  },
  { name: "config rm", summary: "Remove a config value", forms: ["KEY"], load: async () => (await config()).remove },
  {
    name: "state list",
    summary: "List the addresses in state, one a line",
    flags: ["json"],
    load: async () => (await state()).list,
  },
  {
    name: "state show",
    summary: "Show what state holds about a resource",
    forms: ["ADDRESS"],
    flags: ["show-secrets", "json"],
    load: async () => (await state()).show,
  },
  {
    name: "state rm",
    summary: "Forget resources without deleting them",
    forms: ["ADDRESS...", "--provider PROVIDER"],
    flags: ["provider", "dry-run"],
    flagHelp: { provider: "Forget everything that was made through this provider" },
    load: async () => (await state()).remove,
  },
  {
    name: "state mv",
    summary: "Give a resource or component another address or stack",
    forms: ["ADDRESS [NEW_ADDRESS]"],
    flags: ["to-stack", "dry-run"],
    load: async () => (await state()).move,
  },
  {
    name: "state export",
    summary: "Print the whole state",
    flags: ["format", "show-secrets", "out"],
    flagHelp: { "show-secrets": "Required for terraform, whose state is not encrypted" },
    pipes: true,
    load: async () => (await state()).exportCommand,
  },
  {
    name: "state import",
    summary: "Load an exported state; without FILE, from stdin",
    forms: ["[FILE]"],
    flags: ["force"],
    flagHelp: { force: "Overwrite a stack that holds resources" },
    load: async () => (await state()).importCommand,
  },
  {
    name: "state history",
    summary: "List the versions of the state, newest first",
    flags: ["json"],
    load: async () => (await history()).history,
  },
  {
    name: "state restore",
    summary: "Bring a version of the state back, touching nothing outside",
    forms: ["VERSION"],
    load: async () => (await history()).restore,
  },
  {
    name: "state unlock",
    summary: "Break the lock of a run that will not come back",
    load: async () => (await state()).unlock,
  },
  { name: "stack list", summary: "List the stacks", flags: ["json"], load: async () => (await stacks()).list },
  {
    name: "stack rm",
    summary: "Remove an empty stack's state",
    forms: ["[STACK]"],
    flags: ["force"],
    flagHelp: { force: "Forget the resources that it still holds" },
    load: async () => (await stacks()).remove,
  },
  {
    name: "key list",
    summary: "List who can decrypt the stack",
    flags: ["json"],
    load: async () => (await keys()).list,
  },
  {
    name: "key add",
    summary: "Let an age recipient, or a passphrase, decrypt the stack",
    forms: ["RECIPIENT"],
    load: async () => (await keys()).add,
  },
  {
    name: "key remove",
    summary: "Take a recipient's access away, and rotate the key",
    forms: ["RECIPIENT"],
    load: async () => (await keys()).remove,
  },
  { name: "key rotate", summary: "Encrypt the stack under a new key", load: async () => (await keys()).rotate },
  {
    name: "completion",
    summary: "Print the completion script for bash, zsh or fish",
    forms: ["SHELL"],
    load: async () => (await import("./commands/completion.ts")).script,
  },
];

/** The command that these words start with. */
export function commandOf(words: readonly string[]): CommandSpec | undefined {
  return COMMANDS.find((command) => command.name.split(" ").every((word, index) => words[index] === word));
}

/** The commands of a group such as `state`; none for any other word. */
export function commandsIn(group: string | undefined): CommandSpec[] {
  return COMMANDS.filter((command) => command.name.startsWith(`${group} `));
}

export function usagesOf(command: CommandSpec): string[] {
  return (command.forms ?? [""]).map((form) => `settle ${command.name} ${form}`.trimEnd());
}
