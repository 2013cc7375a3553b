import { type FlagName, flagNamed, GLOBAL_FLAGS } from "./flags.ts";
import { BLANK, columns, indented, type Line, toned } from "./render/text.ts";
import { COMMANDS, type CommandSpec, commandsIn, usagesOf } from "./table.ts";

const EXIT_CODES = [
  ["0", "done"],
  ["1", "failed, or not approved"],
  ["2", "changes are pending (only with preview --detailed-exitcode)"],
  ["3", "something could not be asked"],
  ["130", "interrupted"],
] as const;

/** Help for the whole command, or for a group such as `state`. */
export function overview(group?: string): Line[] {
  const commands = group === undefined ? COMMANDS : commandsIn(group);
  return [
    ["Settle: infrastructure as code in TypeScript, where done means done."],
    ...block("Usage", [[`settle ${group === undefined ? "" : `${group} `}COMMAND [flags]`], ["settle --version"]]),
    ...block("Commands", columns(commands.map((command) => [command.name, command.summary]))),
    ...block("Flags of every command", flagLines(GLOBAL_FLAGS)),
    ...(group === undefined ? block("Exit codes", columns(EXIT_CODES)) : []),
    BLANK,
    ["For a command's own flags: settle COMMAND --help"],
  ];
}

export function commandHelp(command: CommandSpec): Line[] {
  return [
    [`${command.summary}.`],
    ...block(
      "Usage",
      usagesOf(command).map((usage) => [`${usage} [flags]`]),
    ),
    ...block("Flags", flagLines([...(command.flags ?? []), ...GLOBAL_FLAGS], command)),
  ];
}

export function flagUsage(name: FlagName): string {
  const { short, value } = flagNamed(name);
  return `${short ? `-${short}, ` : ""}--${name}${value ? ` ${value}` : ""}`;
}

function flagLines(names: readonly FlagName[], command?: CommandSpec): Line[] {
  return columns(names.map((name) => [flagUsage(name), command?.flagHelp?.[name] ?? flagNamed(name).help]));
}

function block(title: string, lines: readonly Line[]): Line[] {
  return [BLANK, [toned("strong", `${title}:`)], ...indented(2, lines)];
}
