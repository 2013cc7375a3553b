// npm run simulate -- [--from SEED] [--count N]   runs many scenarios, and lists the seeds that fail
// npm run simulate -- --seed SEED                 shrinks one, and plays it aloud
import { parseArgs } from "node:util";
import { explain, scenarioOf, violationOf } from "./explore.ts";

const { values } = parseArgs({
  options: {
    seed: { type: "string" },
    from: { type: "string", default: "1" },
    count: { type: "string", default: "1000" },
  },
});
const first = Number(values.seed ?? values.from);
const count = values.seed ? 1 : Number(values.count);
// Source positions are a fifth of the work, and no invariant needs them.
Error.stackTraceLimit = 0;
Error.captureStackTrace = () => {};
let failed = 0;
const byInvariant = new Map();
for (let seed = first; seed < first + count; seed++) {
  const violation = await violationOf(scenarioOf(seed));
  if ((seed - first + 1) % 5000 === 0) console.error(`… ${seed - first + 1} done`);
  if (!violation) continue;
  const [invariant] = violation.split(":");
  byInvariant.set(invariant, (byInvariant.get(invariant) ?? 0) + 1);
  failed++;
  console.log(values.seed ? await explain(seed, violation) : `${seed} ${violation}`);
}
for (const [invariant, times] of [...byInvariant].sort((a, b) => b[1] - a[1])) {
  console.log(`${String(times).padStart(7)}  ${invariant}`);
}
console.log(`${count - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
