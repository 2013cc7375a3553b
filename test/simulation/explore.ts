// Runs scenarios by seed, and shrinks one that fails.
import fc from "fast-check";
import { Violation } from "./judge/violation.ts";
import { chains, scenarios } from "./scenario.ts";
import { shrink } from "./shrink.ts";
import { simulate } from "./simulate.ts";

const CHAIN_ONE_IN = 25;

export function scenarioOf(seed) {
  return fc.sample(seed % CHAIN_ONE_IN === 0 ? chains : scenarios, { seed, numRuns: 1, unbiased: true })[0];
}

/** Undefined if the scenario holds; otherwise what it broke. */
export function violationOf(scenario, trace?) {
  return simulate(scenario, trace).then(
    () => undefined,
    (error) => (error instanceof Violation ? error.message : `simulation fault: ${error.stack}`),
  );
}

/** A violation without its addresses, ids and numbers. */
const shapeOf = (violation) => violation?.replace(/\S*\d\S*/g, "");

/** The smallest scenario found that fails in the same way, played aloud. */
export async function explain(seed, violation) {
  const smallest = await shrink(
    scenarioOf(seed),
    async (each) => shapeOf(await violationOf(each)) === shapeOf(violation),
  );
  const lines = [];
  const broken = await violationOf(smallest, (line) => lines.push(line));
  return [...lines, `VIOLATED ${broken}`, `Replay: npm run simulate -- --seed ${seed}`].join("\n");
}
