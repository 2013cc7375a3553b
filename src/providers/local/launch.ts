import { statSync } from "node:fs";
import { resolve } from "node:path";
import { SettleError } from "../../model/diagnostic.ts";
import { isList, stringsIn, Unknown, type Value } from "../../model/value.ts";
import type { Machine } from "./provider.ts";

/** Text is run by `/bin/sh`. A list is a program and its arguments, and no shell sees it. */
export type CommandLine = string | readonly string[];

export interface Surroundings {
  /** Added to the run's environment. Pass secrets here: other users of the machine can see a command line. */
  env?: Readonly<Record<string, string>>;
  /** The working folder, relative to the project. Default: the project's. */
  dir?: string;
}

export interface Launch {
  readonly file: string;
  readonly args: readonly string[];
  readonly options: { readonly cwd: string; readonly env: Record<string, string | undefined> };
}

const TAIL_LINES = 20;

export function launchOf(command: CommandLine, { env, dir = "." }: Surroundings, machine: Machine): Launch {
  const cwd = resolve(machine.projectDir, dir);
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new SettleError({ code: "no-such-folder", summary: `There is no folder ${cwd} to run in`, path: ["dir"] });
  }
  const [file = "", ...args] = typeof command === "string" ? ["/bin/sh", "-c", command] : command;
  return { file, args, options: { cwd, env: { ...machine.env, PWD: cwd, ...env } } };
}

/** Checks the inputs that hold command lines, and `env`. */
export function checkLaunch(inputs: Readonly<Record<string, Value | undefined>>, names: readonly string[]): void {
  const isText = (value: Value) => typeof value === "string" || value instanceof Unknown;
  for (const name of names) {
    const value = inputs[name] ?? undefined;
    if (value === undefined) continue;
    const words = isList(value) ? value : [value];
    if (!words[0] || !words.every(isText))
      throw invalidInput(name, "a command line, or a list of texts that holds one");
  }
  for (const name of [...names, "env"]) {
    // Node's own error for this would quote the value, which may be secret.
    if ([...stringsIn(inputs[name])].some((text) => text.includes("\0")))
      throw invalidInput(name, "free of NUL characters");
  }
}

export function invalidInput(name: string, expected: string): SettleError {
  return new SettleError({ code: "invalid-input", summary: `${name} must be ${expected}`, path: name.split(".") });
}

export function lastLines(output: string): string {
  return output.trimEnd().split("\n").slice(-TAIL_LINES).join("\n");
}
