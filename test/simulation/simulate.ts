// Plays a scenario to its end: its steps, then calm, one `up`, an empty plan, and a destroy that leaves nothing.
import { outputsOf, READ_LAG, ROOT } from "./cloud.ts";
import { conditionHolds, layOut } from "./program.ts";
import { Violation, World } from "./world.ts";

function expect(holds, invariant, what) {
  if (!holds) throw new Violation(`${invariant}: ${what}`);
}

/** Returns how many journal writes each step made. */
export async function simulate(scenario, trace?) {
  const world = new World(scenario.seed);
  world.trace = trace;
  let nodes = scenario.nodes;
  const writes = [];
  for (const step of scenario.steps) {
    nodes = step.edits.reduce(edited, nodes);
    trace?.(`== ${JSON.stringify({ ...step, edits: undefined })}\n${layOut(nodes).map(describeNode).join("\n")}`);
    await play(world, nodes, step);
    writes.push(world.writes);
  }
  await converge(
    world,
    nodes.map((node) => ({ ...node, protect: undefined })),
  );
  return writes;
}

function edited(nodes, { who, change: [field, value] }) {
  return nodes.map((node, index) => (index === who % nodes.length ? { ...node, [field]: value } : node));
}

async function play(world, nodes, step) {
  const laid = layOut(nodes);
  await betweenRuns(world, laid, step);
  const named = (who) => (who === undefined || laid.length === 0 ? undefined : [laid[who % laid.length].address]);
  const options = {
    targets: named(step.target),
    excludes: named(step.exclude),
    replace: step.command === "up" ? named(step.replace) : undefined,
  };
  const result = await world.run(nodes, step, options);
  world.importIds.clear();
  if (!result) return;

  const troubled = step.faults || step.ending;
  const stuck = result.diagnostics.find(
    ({ code }) =>
      code === "dependency-cycle" ||
      (code === "timeout" && !troubled && !world.cloud.live().some((object) => object.stuck)),
  );
  expect(!stuck, "deadlock", stuck?.detail ?? stuck?.summary);
  const bug = result.diagnostics.find(
    ({ code, summary }) => code === "still-unknown" || /^(the state lacks|a change cannot|Cannot read)/.test(summary),
  );
  expect(!bug, "engine fault", bug?.summary);
  const whole = !options.targets && !options.excludes && !step.noRefresh;
  if (!result.ok || !whole) return;
  if (step.command === "up" && !result.surprised) expectMatch(world, laid, "exit 0");
  if (step.command === "destroy") expectEmpty(world, "exit 0");
}

/** What happens while no run is active: finished jobs are cleared away, things drift, objects await import. */
async function betweenRuns(world, laid, step) {
  const { cloud, clock } = world;
  for (const object of cloud.live()) {
    const finished = object.kind === "Job" && world.recordOf(object)?.status === "ready" && clock.random() < 0.5;
    if (finished) Object.assign(object, { cleared: true, goneAt: clock.now() });
  }
  const victim = step.drift && cloud.live().find((object) => object.inputs.who === step.drift.who && !object.deleting);
  if (step.drift?.how === "delete" && victim) {
    victim.goneAt = clock.now();
    victim.cleared = victim.kind === "Job";
  }
  if (step.drift?.how === "resize" && victim) victim.inputs = { ...victim.inputs, size: 99 };
  if (step.drift?.how === "sicken" && victim) victim.sick = true;

  for (const node of laid) {
    const free = !node.scope && !node.realm && !node.nameFrom && node.kind !== "Named";
    if (!node.imported || !free || [...cloud.objects.values()].some((object) => object.inputs.who === node.who))
      continue;
    cloud.faults = {};
    const object = cloud.add(node.kind, ROOT, { who: node.who, size: node.size, zone: node.zone });
    object.foreign = true;
    if (![node.uses, node.pins, node.parent, node.host, node.reads, node.readsFixed, node.secret].some(Boolean)) {
      world.importIds.set(node.who, object.id);
    }
  }
}

/** Does what the run told the operator to do about each create in doubt, and lifts protection. */
async function tidy(world, nodes) {
  await world.clock.sleep(READ_LAG);
  const doubted = world.resources().filter((record) => record.status === "creating" && /Blind|Early/.test(record.type));
  const preview = doubted.length > 0 && (await world.run(nodes, { command: "preview" }, { previewOf: "refresh" }));
  for (const record of doubted) {
    const object = world.cloud.live().find((each) => each.token === record.uid);
    const named = preview.diagnostics.some(({ code, address }) => code === "in-doubt" && address === record.address);
    expect(named || !object, "doubt", `${record.address} was not reported`);
    if (!object) world.commit({ remove: [record.uid] });
    const adopt = object && { address: record.address, id: object.id };
    const imported = adopt && (await world.run(nodes, { command: "up" }, { adopt }));
    expect(!imported || imported.ok, "doubt", `import failed: ${imported?.diagnostics.at(-1)?.summary}`);
  }
  world.commit({
    put: world.resources().map((record) => ({ ...record, options: { ...record.options, protect: undefined } })),
  });
}

async function converge(world, nodes) {
  const { cloud } = world;
  cloud.heal();
  await tidy(world, nodes);
  // A retained object keeps its name until someone removes it.
  const calm = nodes.map((node) => (node.kind === "Named" ? { ...node, retainOnDelete: undefined } : node));
  world.commit({
    put: world
      .resources()
      .filter((record) => record.key)
      .map((record) => ({ ...record, options: { ...record.options, retainOnDelete: undefined } })),
  });
  for (const object of cloud.live()) if (object.kind === "Named" && !world.recordOf(object)) object.goneAt = 0;

  const step = async (command, more = {}) => {
    world.trace?.(`== calm ${command}`);
    const result = await world.run(calm, { command, ...more });
    expect(
      result.ok,
      "convergence",
      `${command} failed: ${result.diagnostics.find(({ severity }) => severity === "error")?.summary}`,
    );
    return result;
  };
  await step("up", { unplanned: "allow" });
  expectMatch(world, layOut(calm), "convergence");
  const { plan } = await step("preview");
  expect(
    !plan.pending,
    "convergence",
    `the next plan has ${JSON.stringify(plan.steps.find(({ action }) => !["same", "read", "run"].includes(action)) ?? plan.outputs)}`,
  );
  await step("destroy");
  expectEmpty(world, "convergence");
}

function expectEmpty(world, invariant) {
  const left = world.cloud.live().filter((object) => !world.mayBeUnmanaged(object));
  expect(left.length === 0, invariant, `after destroy, ${left[0]?.id} exists`);
  expect(
    world.records.size === 0,
    invariant,
    `after destroy, state has ${[...world.records.values()].map((record) => record.address)}`,
  );
}

/** Every declared resource has one ready object that says what the program says, and there is nothing else. */
function expectMatch(world, laid, invariant) {
  const { cloud } = world;
  const objects = new Map();
  const idOf = (node) => node && objects.get(node.who).id;
  const revisionOf = (node) => outputsOf(objects.get(node.who)).revision;
  for (const node of laid) {
    if (node.scope?.conditional && !conditionHolds(revisionOf(node.scope.on))) continue;
    const record = world.resources().find(({ address, deposed }) => address === node.address && !deposed);
    const object = cloud.objects.get(record?.object.id);
    expect(object && (cloud.isReady(object.id) || object.cleared), invariant, `${node.address} is not there and ready`);
    objects.set(node.who, object);
    const wanted = {
      who: node.who,
      size: node.ignoreSize || object.cleared ? object.inputs.size : node.size,
      zone: node.zone,
      name: node.name,
      uses: idOf(node.uses),
      pins: idOf(node.pins),
      parent: idOf(node.parent),
      host: idOf(node.host),
      fixed: idOf(node.readsFixed),
      note: node.reads && `saw ${revisionOf(node.reads)}`,
      realm: idOf(node.realm) ?? ROOT,
    };
    const actual = { ...object.inputs, realm: object.realm };
    for (const [name, value] of Object.entries(wanted)) {
      expect(actual[name] === value, invariant, `${name} of ${node.address} is ${actual[name]}, not ${value}`);
    }
  }
  expect(
    world.resources().length === objects.size,
    invariant,
    `state has ${world.resources().map((record) => record.address)}`,
  );
}

function describeNode({
  address,
  who: _,
  rank: _rank,
  within: _within,
  label: _label,
  kind: _kind,
  component: _box,
  ...node
}) {
  const brief = (value) => value?.address ?? (value?.on ? `${value.on.address}${value.conditional ? "?" : ""}` : value);
  const fields = Object.entries(node).filter(([, value]) => value !== undefined);
  return `   ${address} ${fields.map(([name, value]) => `${name}=${brief(value)}`).join(" ")}`;
}
