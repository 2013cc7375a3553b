import { parseArgs } from "node:util";
import { aws } from "./cases/aws.ts";
import { configmaps, deployment } from "./cases/kubernetes.ts";
import { chain, one, random } from "./cases/random.ts";
import { scale, writes } from "./cases/scale.ts";
import { stores } from "./cases/stores.ts";
import { renderDocs } from "./report.ts";
import { Results } from "./results.ts";

const CASES = new Map(Object.entries({ random, chain, one, aws, configmaps, deployment, scale, writes, stores }));

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: "string", default: "3" }, render: { type: "boolean" } },
});
const runs = Number(values.runs);
if (!Number.isInteger(runs) || runs < 1 || positionals.some((name) => !CASES.has(name))) {
  console.error(`Usage: npm run bench -- [CASE...] [--runs N] [--render]\n\nCases: ${[...CASES.keys()].join(", ")}`);
  process.exit(1);
}

for (const [name, run] of CASES) {
  if (values.render || (positionals.length > 0 && !positionals.includes(name))) continue;
  console.log(name);
  const results = new Results();
  await run(results, runs);
  results.save(name);
}
console.log(renderDocs());
