// npm run mutate -- [--count N] [NAME]   breaks a copy of the engine in each listed way, and expects the judge to see it
import { spawn } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { MUTATIONS } from "./mutations.ts";

const { values, positionals } = parseArgs({
  options: { count: { type: "string", default: "20000" } },
  allowPositionals: true,
});
const copy = mkdtempSync(join(tmpdir(), "settle-mutant-"));
for (const path of ["src", "test/simulation", "package.json"]) cpSync(path, join(copy, path), { recursive: true });
symlinkSync(resolve("node_modules"), join(copy, "node_modules"));

/** The first seed that breaks this invariant. */
async function firstFailure(invariant) {
  const args = [...process.execArgv, "test/simulation/main.ts", "--count", values.count];
  const simulation = spawn(process.execPath, args, { cwd: copy, stdio: ["ignore", "pipe", "ignore"] });
  try {
    for await (const line of createInterface(simulation.stdout)) {
      if (line.replace(/^\d+ /, "").startsWith(`${invariant}:`)) return Number.parseInt(line, 10);
    }
  } finally {
    simulation.kill();
  }
}

for (const { name, invariant, file, from, to } of MUTATIONS.filter((each) =>
  each.name.includes(positionals[0] ?? ""),
)) {
  const source = readFileSync(file, "utf8");
  writeFileSync(join(copy, file), source.replace(from, to));
  const seed = await firstFailure(invariant);
  writeFileSync(join(copy, file), source);
  console.log(`${seed ? `seed ${seed}` : "NOT CAUGHT"}\t${invariant}\t${name}`);
  if (!seed) process.exitCode = 1;
}
rmSync(copy, { recursive: true });
