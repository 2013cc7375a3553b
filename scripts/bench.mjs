// Runs the benchmarks, after installing what a fresh clone lacks.
import { mustRun, prepare, sourceFlags } from "./prepare.mjs";

prepare({ lab: true });
mustRun(process.execPath, [...sourceFlags, "bench/main.ts", ...process.argv.slice(2)]);
