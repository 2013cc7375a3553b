import { type CommandLine, operandsOf, split, usageError } from "../arguments.ts";
import { flagNamed, GLOBAL_FLAGS, isFlagName } from "../flags.ts";
import type { Session } from "../session.ts";
import { COMMANDS, commandsIn, type Handler } from "../table.ts";

// Each script hands the words so far to `settle __complete`, and falls back on file names when that prints nothing.
const SCRIPTS: ReadonlyMap<string, string> = new Map([
  [
    "bash",
    `_settle() {
  # Bash breaks words at the colon of an address, so the line is split again here.
  local line=\${COMP_LINE:0:COMP_POINT} words candidate
  read -ra words <<< "$line"
  [[ $line == *" " ]] && words+=("")
  local last=\${words[\${#words[@]}-1]}
  local kept=\${last%"\${last##*[:=]}"}
  [[ -n $kept && $COMP_WORDBREAKS != *"\${kept: -1}"* ]] && kept=
  COMPREPLY=()
  while IFS= read -r candidate; do
    COMPREPLY+=("\${candidate#"$kept"}")
  done < <("$1" __complete "\${words[@]:1}" 2>/dev/null)
}
complete -o default -F _settle settle`,
  ],
  [
    "zsh",
    `#compdef settle
_settle() {
  local -a candidates
  candidates=(\${(f)"$(\${words[1]} __complete "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#candidates )); then compadd -a candidates; else _files; fi
}
if [[ $funcstack[1] == _settle ]]; then _settle "$@"; else compdef _settle settle; fi`,
  ],
  [
    "fish",
    `function __settle_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  set -l candidates ($words[1] __complete $words[2..-1] "$current" 2>/dev/null)
  if set -q candidates[1]
    printf '%s\\n' $candidates
  else
    __fish_complete_path "$current"
  end
end
complete -c settle -f -a '(__settle_complete)'`,
  ],
]);

export const script: Handler = async ({ terminal }, [shell = ""]) => {
  const text = SCRIPTS.get(shell);
  if (text === undefined) {
    throw usageError(
      "completion",
      `There is no completion for "${shell}"`,
      `There is for ${[...SCRIPTS.keys()].join(", ")}.`,
    );
  }
  terminal.data(`${text}\n`);
};

/** Prints what the last of `words` could become. It reads state and config, and never runs the program. */
export async function complete({ terminal }: Session, words: readonly string[]): Promise<undefined> {
  const current = words.at(-1) ?? "";
  const joined = /^--[\w-]+=/.exec(current)?.[0] ?? "";
  const line = split([...words.slice(0, -1), ...(joined ? [joined.slice(0, -1)] : [])]);
  // A stack that cannot be read has nothing to offer, and the middle of a command line is no place to say why.
  const found = await candidates(line, current.slice(joined.length)).catch(() => []);
  const matching = [...new Set(found)].map((word) => joined + word).filter((word) => word.startsWith(current));
  terminal.print(matching.map((word) => [word]));
}

async function candidates(line: CommandLine, current: string): Promise<readonly string[]> {
  const { command, words, operands } = line;
  const last = line.given.at(-1);
  const awaited = last && isFlagName(last.name) && last.value === undefined ? flagNamed(last.name).value : undefined;
  if (awaited) return valuesFor(awaited === "NAME" && last?.name !== "name" ? "STACK" : awaited, line);
  if (current.startsWith("-")) return [...(command?.flags ?? []), ...GLOBAL_FLAGS].map((name) => `--${name}`);
  if (!command) {
    const level = words.length === 0 ? COMMANDS : commandsIn(words.join(" "));
    return level.flatMap(({ name }) => name.split(" ")[words.length] ?? []);
  }
  const slots = operandsOf(command.forms?.[0] ?? "");
  const slot = slots[operands.length] ?? slots.find((each) => each.includes("...")) ?? "";
  return valuesFor(slot.replace(/\W/g, ""), line);
}

async function valuesFor(placeholder: string, { given, command }: CommandLine): Promise<readonly string[]> {
  const flag = (name: string): string | undefined => given.find((each) => each.name === name)?.value;
  const target = { cwd: flag("cwd"), name: flag("stack") };
  const operations = () => import("../../stack/operations.ts");
  switch (placeholder) {
    case "ADDRESS":
      return (await (await operations()).listState(target)).map((resource) => resource.address);
    case "PROVIDER":
      return (await (await operations()).listState(target)).map((resource) => resource.provider);
    case "STACK":
      return (await (await operations()).listStacks(target)).map((stack) => stack.name);
    case "KEY":
      return (await (await operations()).listConfig(target)).map((entry) => entry.key);
    case "NAME":
      return command?.name === "output" ? Object.keys(await (await operations()).readOutputs(target)) : [];
    case "SHELL":
      return [...SCRIPTS.keys()];
    case "FORMAT":
      return ["settle", "terraform"];
    case "TOOL":
      return ["terraform", "pulumi"];
    default:
      return [];
  }
}
