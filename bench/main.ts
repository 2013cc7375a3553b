import { parseArgs } from "node:util";
import { aws, slow } from "./cases/aws.ts";
import { chart } from "./cases/chart.ts";
import { configmaps, deployment } from "./cases/kubernetes.ts";
import { nested, roots } from "./cases/modules.ts";
import { chain, count, one, random } from "./cases/random.ts";
import { awkward, scale, writes } from "./cases/scale.ts";
import { stores } from "./cases/stores.ts";
import { renderDocs } from "./report.ts";
import { Results } from "./results.ts";

const CASES = new Map(
  Object.entries({
    random,
    count,
    chain,
    one,
    aws,
    slow,
    roots,
    nested,
    configmaps,
    deployment,
    chart,
    scale,
    awkward,
    writes,
    stores,
  }),
);

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: "string", default: "3" },
    again: { type: "boolean" },
    render: { type: "boolean" },
    checkouts: { type: "string" },
    roots: { type: "string" },
  },
});
const runs = Number(values.runs);
if (!Number.isInteger(runs) || runs < 1 || positionals.some((name) => !CASES.has(name))) {
  console.error(
    `Usage: npm run bench -- [CASE...] [--runs N] [--again] [--render] [--checkouts DIR --roots DIR]\n\nCases: ${[...CASES.keys()].join(", ")}`,
  );
  process.exit(1);
}

for (const [name, run] of CASES) {
  if (values.render || (positionals.length > 0 && !positionals.includes(name))) continue;
  console.log(name);
  const results = new Results({}, values.again ? Results.load(name) : undefined);
  await run(results, runs, values);
  if (Object.keys(results.rows).length > 0) results.save(name);
}
console.log(renderDocs());
