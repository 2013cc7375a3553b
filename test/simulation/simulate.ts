// Plays a scenario to its end: its steps, then calm, one `up`, an empty plan, and a destroy that leaves nothing.
import { edited, layOut } from "./layout.ts";
import { converge } from "./operator.ts";
import { betweenRuns } from "./outside.ts";
import { describeNode } from "./trace.ts";
import { World } from "./world.ts";

/** Returns how many journal writes each step made. */
export async function simulate(scenario, trace?) {
  const world = new World(scenario);
  world.trace = trace;
  if (scenario.strict) trace?.("The cloud is strict.");
  if (scenario.hosted) trace?.("Its types are hosted.");
  let nodes = scenario.nodes;
  const writes = [];
  if (scenario.deployed) await play(world, nodes, { command: "up" });
  for (const { edits, ...step } of scenario.steps) {
    nodes = await play(world, edited(nodes, edits), step);
    writes.push(world.writes);
  }
  await converge(world, nodes, scenario.last ?? {});
  return writes;
}

/** Returns the nodes as the step leaves them. */
async function play(world, nodes, { editsAfterSaving, ...step }) {
  const announce = (title, each) => world.trace?.([`== ${title}`, ...layOut(each).map(describeNode)].join("\n"));
  const laid = layOut(nodes);
  const options = {
    targets: named(world, laid, step.target),
    excludes: named(world, laid, step.exclude),
    replace:
      step.command === "up" && step.replace !== undefined ? named(world, laid, { who: step.replace }) : undefined,
  };
  announce(JSON.stringify({ ...step, target: undefined, exclude: undefined, ...options }), nodes);
  betweenRuns(world, laid, step);
  const saves = editsAfterSaving && step.command === "up";
  const reviewed = saves
    ? await world.run(nodes, { command: "preview", noRefresh: step.noRefresh }, options)
    : undefined;
  const last = saves ? edited(nodes, editsAfterSaving) : nodes;
  if (saves) {
    announce("with the saved plan", last);
    // An import id is good only for the declaration that it was chosen for.
    for (const { who } of editsAfterSaving) world.importIds.delete(who % nodes.length);
  }
  if (!saves || reviewed.ok) await world.run(last, step, options, reviewed);
  world.importIds.clear();
  return last;
}

function named(world, laid, choice) {
  const among = choice?.stored ? world.resources() : laid;
  return choice && among.length > 0 ? [among[choice.who % among.length].address] : undefined;
}
