// Runs scenarios by seed, and shrinks one that fails.
import fc from "fast-check";
import { Violation } from "./judge/violation.ts";
import { scenarios } from "./scenario.ts";
import { simulate } from "./simulate.ts";

export function scenarioOf(seed) {
  return fc.sample(scenarios, { seed, numRuns: 1, unbiased: true })[0];
}

/** Undefined if the scenario holds; otherwise what it broke. */
export function violationOf(scenario, trace?) {
  return simulate(scenario, trace).then(
    () => undefined,
    (error) => (error instanceof Violation ? error.message : `simulation fault: ${error.stack}`),
  );
}

/** The smallest scenario found that breaks the same invariant, played aloud. */
export async function explain(seed, violation) {
  const [invariant] = violation.split(":");
  const holds = fc.asyncProperty(scenarios, async (scenario) => !(await violationOf(scenario))?.startsWith(invariant));
  const { counterexample } = await fc.check(holds, {
    seed,
    numRuns: 1,
    unbiased: true,
    interruptAfterTimeLimit: 20_000,
  });
  const lines = [];
  const smallest = await violationOf(counterexample?.[0] ?? scenarioOf(seed), (line) => lines.push(line));
  return [...lines, `VIOLATED ${smallest}`, `Replay: npm run simulate -- --seed ${seed}`].join("\n");
}
