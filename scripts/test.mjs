// Runs the given test files, or all of them.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";

const named = process.argv.slice(2);
const all = readdirSync("test", { recursive: true })
  .filter((file) => file.endsWith(".test.ts"))
  .map((file) => `test/${file}`);
const flags = ["--conditions=settle-source", "--import=tsx", "--test", "--test-reporter=spec"];
const { status } = spawnSync(process.execPath, [...flags, ...(named.length > 0 ? named : all)], { stdio: "inherit" });
process.exit(status ?? 1);
