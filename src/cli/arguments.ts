import { parseArgs } from "node:util";
import { SettleError } from "../model/diagnostic.ts";
import { nearest } from "../model/suggest.ts";
import type { StackOptions } from "../stack/types.ts";
import { FLAGS, type FlagName, type Flags, flagNamed, GLOBAL_FLAGS, isFlagName } from "./flags.ts";
import { COMMANDS, type CommandSpec, commandOf, commandsIn, usagesOf } from "./table.ts";

interface Given {
  readonly name: string;
  readonly rawName: string;
  readonly value?: string;
  readonly inlineValue?: boolean;
}

/** A command line that is parsed but not yet validated: `--json` decides how its errors are reported. */
export interface CommandLine {
  readonly words: readonly string[];
  readonly command: CommandSpec | undefined;
  readonly operands: readonly string[];
  readonly given: readonly Given[];
}

/** Words from other tools, and what Settle calls the same thing. */
const ELSEWHERE: ReadonlyMap<string, string> = new Map([
  ["plan", "preview"],
  ["diff", "preview"],
  ["apply", "up"],
  ["deploy", "up"],
  ["down", "destroy"],
  ["new", "init"],
  ["taint", "up --replace ADDRESS"],
  ["force-unlock", "state unlock"],
  ["cancel", "state unlock"],
  ["workspace", "stack list"],
  ["ls", "list"],
  ["delete", "rm"],
  ["remove", "rm"],
  ["rm", "remove"],
  ["move", "mv"],
  ["rename", "mv"],
  ["pull", "export"],
  ["push", "import"],
  ["auto-approve", "yes"],
]);

export function split(argv: readonly string[]): CommandLine {
  const options = Object.fromEntries(
    Object.keys(FLAGS)
      .filter(isFlagName)
      .map((name) => {
        const { value, short } = flagNamed(name);
        return [name, { type: value ? "string" : "boolean", ...(short && { short }) } as const];
      }),
  );
  const { tokens, positionals } = parseArgs({ args: [...argv], options, strict: false, tokens: true });
  const given: Given[] = tokens.filter((token) => token.kind === "option");
  const asksForHelp = positionals[0] === "help";
  if (asksForHelp) given.push({ name: "help", rawName: "help" });
  const words = positionals.slice(Number(asksForHelp));
  const command = commandOf(words);
  return { words, command, given, operands: words.slice(command?.name.split(" ").length ?? 0) };
}

export function has(line: CommandLine, name: FlagName): boolean {
  return line.given.some((given) => given.name === name);
}

export function usageError(command: string, summary: string, detail?: string): SettleError {
  const help = `settle ${command} --help`.replace("  ", " ");
  return new SettleError({ code: "usage", summary, detail, next: { text: "For help:", commands: [help] } });
}

export function unknownCommand([first = "", second]: readonly string[]): SettleError {
  if (first === "") return usageError("", "No command was given");
  const group = commandsIn(first).map((command) => command.name.slice(first.length + 1));
  if (group.length > 0) {
    const choices = `It has ${group.join(", ")}.`;
    if (second === undefined) return usageError(first, `"settle ${first}" needs a subcommand`, choices);
    const near = suggestion(second, group);
    const detail = near ? `Did you mean "settle ${first} ${near}"?` : choices;
    return usageError(first, `"settle ${first}" has no subcommand "${second}"`, detail);
  }
  const names = COMMANDS.map((command) => command.name);
  const tops = names.map((name) => name.replace(/ .*/, ""));
  const known = ELSEWHERE.get(nearest(first, [...tops, ...ELSEWHERE.keys()])[0] ?? first);
  const near =
    (known && commandOf(known.split(" ")) ? known : undefined) ??
    nearest(first, tops)[0] ??
    names.find((name) => name.endsWith(` ${first}`));
  return usageError("", `There is no command "${first}"`, near && `Did you mean "settle ${near}"?`);
}

function suggestion(text: string, candidates: readonly string[]): string | undefined {
  return (
    candidates.find((candidate) => candidate === ELSEWHERE.get(text)) ??
    nearest(text, candidates)[0] ??
    candidates.find((candidate) => text.length > 2 && candidate.startsWith(text))
  );
}

/** Validates the flags and operands, and returns the flags. Errors never repeat a value, which may be a secret. */
export function checkedFlags(line: CommandLine, command: CommandSpec, argv: readonly string[]): Flags {
  const allowed = [...(command.flags ?? []), ...GLOBAL_FLAGS];
  const refuse = (summary: string, detail?: string): SettleError => usageError(command.name, summary, detail);
  const flags: Partial<Record<FlagName, string | boolean | string[]>> = {};
  const oneDash = argv.map((word) => /^-([a-z][a-z-]{2,})(=|$)/.exec(word)?.[1]).find(Boolean);
  const meant = oneDash && !argv.includes("--") ? suggestion(oneDash, allowed) : undefined;
  if (meant) throw refuse("Flags start with two dashes", `Did you mean --${meant}?`);

  for (const { name, rawName, value, inlineValue } of line.given) {
    if (!isFlagName(name) || !allowed.includes(name)) {
      const near = suggestion(name, allowed);
      const dashes = command.forms && "If it is a value that starts with a dash, put -- before it.";
      const which = command.name === "config set" && !near ? "such flag" : `flag ${rawName}`;
      throw refuse(`"settle ${command.name}" has no ${which}`, near ? `Did you mean --${near}?` : dashes);
    }
    const flag = flagNamed(name);
    const earlier = flags[name];
    if (!flag.value) {
      if (value !== undefined) throw refuse(`${rawName} takes no value`);
      flags[name] = true;
    } else if (!value || (!inlineValue && /^-./.test(value))) {
      throw refuse(`${rawName} needs a value: ${rawName} ${flag.value}`);
    } else if (flag.repeats) {
      flags[name] = [...(Array.isArray(earlier) ? earlier : []), value];
    } else if (earlier !== undefined && earlier !== value) {
      throw refuse(`--${name} is given twice`);
    } else {
      flags[name] = value;
    }
  }
  if (!(command.forms ?? [""]).some((form) => fits(form, line, command))) {
    throw refuse(`Wrong arguments for "settle ${command.name}"`, `Usage: ${usagesOf(command).join("\n   or: ")}`);
  }
  return flags as Flags;
}

/** `--var` and `--var-file`, in the order given. */
export function variablesIn({ given }: CommandLine, command: CommandSpec): NonNullable<StackOptions["variables"]> {
  return given
    .filter(({ name }) => name === "var" || name === "var-file")
    .map(({ name: flag, value: text = "" }) => {
      if (flag === "var-file") return { file: text };
      const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
      if (name === undefined) throw usageError(command.name, "--var needs a name and a value: --var NAME=VALUE");
      return { name, value };
    });
}

/** A form that starts with a flag is the only one that fits when that flag is given. */
function fits(form: string, line: CommandLine, command: CommandSpec): boolean {
  const selects = (each: string): boolean => line.given.some(({ name }) => each.startsWith(`--${name} `));
  if (form.startsWith("--") ? !selects(form) : command.forms?.some(selects)) return false;
  const slots = operandsOf(form);
  const least = slots.filter((slot) => !slot.startsWith("[")).length;
  return line.operands.length >= least && (form.includes("...") || line.operands.length <= slots.length);
}

export function operandsOf(form: string): string[] {
  return form
    .replace(/^--\S+ \S+/, "")
    .split(" ")
    .filter(Boolean);
}
