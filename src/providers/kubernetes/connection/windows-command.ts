import { statSync } from "node:fs";
import { win32 } from "node:path";
import type { Env } from "../../../support/network.ts";

export interface Invocation {
  readonly file: string;
  readonly args: readonly string[];
  readonly windowsVerbatimArguments?: boolean;
}

/**
 * How to start a program on Windows. Node finds only `.com` and `.exe` files, and refuses to start a batch file, which
 * is what `az`, `gcloud` and whatever npm installs are. Those go through cmd.exe; anything else is left as it is.
 */
export function windowsInvocation(
  { file, args }: Invocation,
  { cwd, env }: { cwd: string; env: Env },
  isFile = (path: string) => statSync(path, { throwIfNoEntry: false })?.isFile() === true,
): Invocation {
  // A copy of the environment has lost its indifference to case, and PATH is usually spelt `Path`.
  const variable = (name: string) => Object.entries(env).findLast(([key]) => key.toUpperCase() === name)?.[1];
  const folders = /[\\/]/.test(file) ? [cwd] : (variable("PATH") ?? "").replaceAll('"', "").split(";").filter(Boolean);
  const endings = /\.(com|exe|bat|cmd)$/i.test(file) ? [""] : [".com", ".exe", ".bat", ".cmd"];
  const found = folders.flatMap((dir) => endings.map((ending) => win32.resolve(cwd, dir, file + ending))).find(isFile);
  if (!found || !/\.(bat|cmd)$/i.test(found)) return { file, args };
  const line = [found, ...args].map(quoted).join(" ");
  return {
    file: variable("COMSPEC") ?? "cmd.exe",
    args: ["/d", "/e:on", "/v:off", "/s", "/c", `"${line}"`],
    windowsVerbatimArguments: true,
  };
}

/** Within quotes cmd.exe still expands `%NAME%`. `%cd:~,%` is always empty, and so parts a `%` from any name. */
function quoted(argument: string): string {
  if (/[\r\n]/.test(argument)) throw new Error("a batch file cannot take an argument that has a line break");
  const escaped = argument
    .replace(/(\\+)(?="|$)/g, "$1$1")
    .replaceAll('"', '""')
    .replaceAll("%", "%%cd:~,%");
  return `"${escaped}"`;
}
