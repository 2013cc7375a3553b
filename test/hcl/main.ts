// `npm run compare-hcl -- [FIRST_SEED] [SEEDS]`: a long comparison with OpenTofu, 2,000 expressions for each seed.
import { requireLab } from "../support/index.ts";
import { generateExpressions } from "./generate.ts";
import { openOracle } from "./oracle.ts";

requireLab("tofu");
const [first = 100, seeds = 20] = process.argv.slice(2).map(Number);
const oracle = await openOracle();
for (let seed = first; seed < first + seeds; seed++) {
  const { disagreements, failures } = await oracle.compare(generateExpressions(seed, 2000));
  console.log(`seed ${seed}: ${disagreements.length} disagreements; OpenTofu refused ${failures} of 2000`);
  for (const { expression, tofu, settle } of disagreements.sort((a, b) => a.expression.length - b.expression.length)) {
    console.log(`${expression}\n  tofu:   ${tofu}\n  settle: ${settle}`);
    process.exitCode = 1;
  }
}
