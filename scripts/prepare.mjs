// What a fresh clone needs before it can run anything. Imports nothing that has to be installed first.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { installLab } from "./lab.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** Makes Node run this repository's TypeScript, with `settle-iac` meaning its source. */
export const sourceFlags = ["--conditions=settle-source", "--import=tsx"];

/** Runs a command in the foreground; if it fails, so does this process. */
export function mustRun(command, args) {
  const { error, status } = spawnSync(command, args, { stdio: "inherit" });
  if (error) console.error(`${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

export function prepare({ lab }) {
  if (!existsSync("node_modules/tsx")) {
    mustRun("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
  }
  const problem = lab && installLab();
  if (problem) console.error(`The lab is incomplete: ${problem}.`);
  mustRun("npm", ["run", "--silent", "build"]);
}
