// The lines of a scenario that is played aloud.

export function describeNode({ address, ...node }) {
  const hidden = ["who", "rank", "within", "label", "kind", "component", "spelling"];
  const brief = (value) => value.address ?? (value.on ? `${value.on.address}${value.conditional ? "?" : ""}` : value);
  const fields = Object.entries(node).filter(([name, value]) => value !== undefined && !hidden.includes(name));
  return `   ${address} ${fields.map(([name, value]) => `${name}=${brief(value)}`).join(" ")}`;
}

export function describeWrite({ put = [], remove = [] }) {
  const describe = (record) => {
    if (record.kind !== "resource") return [record.kind, record.identity];
    const { address, status, deposed, options, object, dependencies } = record;
    const marks = [deposed && "deposed", options.protect && "protect", options.retainOnDelete && "retain"];
    return [address, status, ...marks, object.id, `[${dependencies}]`];
  };
  const puts = put.map((record) => `${record.uid}=${describe(record).filter(Boolean).join(" ")}`);
  return `    write ${[...puts, ...remove.map((uid) => `-${uid}`)].join("; ")}`;
}

export function describeEvent({ type, at: _, ...event }) {
  const texts = Object.values(event).filter((part) => typeof part === "string");
  if (type !== "plan") return `  ${type} ${texts.join(" | ")}`;
  const words = (step) => [
    step.action,
    step.mayReplace && "(may)",
    step.createBeforeDelete && "(create first)",
    step.address,
    step.movedFrom && `from ${step.movedFrom}`,
    step.importId && `importing ${step.importId}`,
    step.reason,
  ];
  return event.steps.map((step) => `  plan ${words(step).filter(Boolean).join(" ")}`).join("\n");
}
