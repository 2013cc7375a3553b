// Makes a failing scenario smaller, one change at a time, for as long as it fails in the same way.

/** What every node, step or reference must have, each with its plainest value. Any other field can be left out. */
const PLAINEST = { kind: "Plain", command: "up", size: 0, zone: 0, name: 0, label: 0, rank: 0, within: 0, at: 0 };
const KEPT = ["seed", "who", "on", "how", "nodes", "steps", "edits", "change", "lookupAfter"];

export async function shrink(scenario, stillFails) {
  let smallest = scenario;
  for (let shrunk = true; shrunk; ) {
    shrunk = false;
    // After a success, the next candidate to try has moved up to the same index.
    for (let index = 0, candidates = smallerThan(smallest); index < candidates.length; index++) {
      if (!(await stillFails(candidates[index]))) continue;
      smallest = candidates[index--];
      candidates = smallerThan(smallest);
      shrunk = true;
    }
  }
  return smallest;
}

function smallerThan(scenario) {
  const { nodes } = scenario;
  // Nodes are known by their place, so one in the middle can only be made absent.
  const absences = nodes.flatMap((node, who) =>
    node.absent ? [] : [{ ...scenario, nodes: nodes.with(who, { ...node, absent: true }) }],
  );
  return [...absences, ...variantsOf(scenario)].filter((each) => each.nodes.length > 0);
}

function variantsOf(value, field?) {
  if (Array.isArray(value)) {
    return [
      ...value.map((_, index) => value.toSpliced(index, 1)).reverse(),
      ...value.flatMap((item, index) => variantsOf(item, field).map((variant) => value.with(index, variant))),
    ];
  }
  if (typeof value !== "object") return [];
  return Object.entries(value).flatMap(([name, item]) => {
    if (item === undefined || (name === "absent" && field === "nodes")) return [];
    const { [name]: _, ...without } = value;
    const plainer = field === "change" ? without : { ...value, [name]: PLAINEST[name] };
    const canGo = field === "change" || !(KEPT.includes(name) || item === PLAINEST[name]);
    return [...(canGo ? [plainer] : []), ...variantsOf(item, name).map((variant) => ({ ...value, [name]: variant }))];
  });
}
