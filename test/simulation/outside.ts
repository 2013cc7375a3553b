// What happens to the cloud without the engine: drift, finished jobs that are cleared away, objects to import.
import { ROOT } from "./cloud.ts";
import { isDocument, isReachedBySlot, isSetting, isUpsert, slotOf } from "./kinds.ts";

const NO_INPUTS = { uses: null, pins: null, parent: null, host: null, note: null, fixed: null, password: null };

export function betweenRuns(world, laid, step) {
  const { cloud, clock } = world;
  cloud.faults = {};
  for (const record of world.resources()) {
    const finished = record.type === "sim.Job" && record.status === "ready" && clock.random() < 0.5;
    if (finished) cloud.vanish(Object.assign(world.objectOf(record), { cleared: true }));
  }
  if (step.drift?.how === "squat") squat(world, laid, step.drift.who);
  else if (step.drift) drift(world, step.drift, (object) => cloud.vanish(object));
  for (const node of laid) if (node.imported) offerImport(world, node);
}

export function drift({ cloud, trace }, { who, how }, vanish) {
  const among = cloud.live().filter((object) => !object.deleting && (how !== "seal" || object.kind === "Vault"));
  const victim = among[who % among.length];
  if (!victim) return;
  trace?.(`  outside: ${how} ${victim.ref}`);
  if (how === "resize") victim.inputs = { ...victim.inputs, size: 99 };
  if (how === "sicken") victim.sick = true;
  if (how === "seal") victim.sealed = true;
  if (how === "delete") vanish(Object.assign(victim, { cleared: victim.kind === "Job" }));
}

/** Somebody else takes a name that the program wants, if it is free. */
function squat({ cloud, trace }, laid, who) {
  const among = laid.filter(({ kind, realm }) => !realm && ["Named", "Unique"].includes(kind));
  const node = among[who % among.length];
  if (!node || cloud.exists(cloud.inSlot(ROOT, node.name)?.ref)) return;
  const { kind, size, zone, name } = node;
  const object = cloud.add(kind, ROOT, { ...NO_INPUTS, who: null, size, zone, name });
  Object.assign(object, { unmanaged: true });
  trace?.(`  outside: ${object.ref} takes ${name}`);
}

/** A node that has no record imports the object that it would collide with, or that it had before, or a new one. */
function offerImport(world, node) {
  const { cloud } = world;
  const { who, kind, size, name = null } = node;
  if (node.realm || isSetting(kind) || world.recordAt(node.address)) return;
  const slot = slotOf(kind, node);
  const fits = (object) =>
    object.realm === ROOT && (slot ? object.slot === slot : object.kind === kind && object.inputs.who === who);
  // One that is found by its id alone may be in another zone than the program says, and so be replaced.
  const zone = isReachedBySlot(kind) || cloud.clock.random() < 0.7 ? node.zone : 1 - node.zone;
  const inputs = { ...NO_INPUTS, who: isUpsert(kind) ? null : who, size, zone, name };
  const object = cloud.live().find(fits) ?? Object.assign(cloud.add(kind, ROOT, inputs), { unmanaged: true });
  if (object.deleting || object.stuck) return;
  const id = kind === "Grant" || isDocument(kind) ? name : object.ref;
  world.importIds.set(who, id);
  world.trace?.(`  outside: ${node.address} imports ${object.ref} as ${id}`);
}
