import type { Group, ResourceDeclaration } from "../../model/declaration.ts";
import { child, startsWith } from "../../model/path.ts";
import type { Provider } from "../../model/provider.ts";
import type { Edge } from "../../model/state.ts";
import { type Attributes, attribute, isKnown, stringsIn, Unknown, type Value } from "../../model/value.ts";
import type { ProviderView } from "../observe/locality.ts";
import type { TriggerReading } from "../plan/triggers.ts";
import type { Run } from "../runtime/context.ts";
import { spread } from "../runtime/joins.ts";
import type { Task } from "../runtime/tasks.ts";
import { Trace } from "./expressions.ts";
import type { Pass, Reading, Traced } from "./pass.ts";
import { Trap } from "./trap.ts";

/** A declaration with its inputs evaluated. */
export interface Resolved {
  readonly declaration: ResourceDeclaration;
  readonly inputs: Traced;
  readonly view: ProviderView;
  /** Everything that it depends on. */
  readonly trace: Trace;
  /** Undefined where it has no physical name, or while that is unknown. */
  readonly key: string | undefined;
  readonly keyUnknown: boolean;
  readonly containers: ReadonlyMap<ResourceDeclaration, Reading | undefined>;
  readonly triggers: readonly TriggerReading[];
}

export async function resolve(
  declaration: ResourceDeclaration,
  pass: Pass,
  task: Task,
  containerNow: (container: ResourceDeclaration) => Promise<Reading | undefined>,
): Promise<Resolved> {
  const trace = new Trace();
  const scope = await pass.inherit(declaration, task, trace);
  const evaluated = await pass.evaluateEntries(declaration.inputs, task, trace);
  pass.entrust(declaration, evaluated);
  await pass.awaitReady(declaration.dependsOn, task, trace);
  const triggers =
    declaration.triggers || declaration.replaceWith ? await readTriggers(declaration, pass, task, trace) : [];
  const view = await task.need(pass.providers.of(declaration.provider));
  trace.add(view.trace);
  trace.usePredecessors();

  // A scope's code gets its secret in the clear, and could have put it anywhere.
  const inputs = scope?.secret
    ? { ...evaluated, secretPaths: Object.keys(evaluated.value).map((name) => [name]) }
    : evaluated.secretPaths.some((path) => path.length > 1)
      ? await followSecrets(evaluated, declaration, view.connection?.provider)
      : evaluated;
  const containers = new Map<ResourceDeclaration, Reading | undefined>();
  for (const name of declaration.traits.containedBy ?? []) {
    const sources: Source[] = [];
    for (const source of referredBy(inputs, [name])) sources.push([source, await containerNow(source)]);
    for (const [source, reading] of namedBy(attribute(inputs.value, name), sources)) containers.set(source, reading);
  }
  return { declaration, inputs, view, trace, containers, triggers, ...keyOf(declaration, inputs.value) };
}

export async function readTriggers(
  { triggers, replaceWith = [] }: ResourceDeclaration,
  pass: Pass,
  task: Task,
  trace: Trace,
): Promise<TriggerReading[]> {
  const readings: TriggerReading[] = [];
  for (const trigger of (await triggers?.compute(pass.access(task))) ?? []) {
    readings.push({ ...trigger, reading: await pass.read(trigger.resource, task, trace) });
  }
  for (const resource of replaceWith) {
    readings.push({ resource, path: [], lasting: true, reading: await pass.read(resource, task, trace) });
  }
  return readings;
}

type Source = readonly [ResourceDeclaration, Reading | undefined];

/** Of the resources that a value was made from, those that it names: by id, or failing that by another attribute. */
function namedBy(value: Value | undefined, sources: readonly Source[]): readonly Source[] {
  if (!isKnown(value)) return sources;
  const texts = new Set(typeof value === "number" ? [String(value)] : stringsIn(value));
  const byId = sources.filter(([, reading]) => [...stringsIn(child(reading?.value, "id"))].some((id) => texts.has(id)));
  if (byId.length > 0) return byId;
  return sources.filter(([{ traits }, reading]) => {
    const attributes = reading?.value instanceof Unknown ? reading.value.known : reading?.value;
    // In `new Pool({ cluster: otherPool.cluster })` the other pool only passes the id on. It is not the container.
    const own = Object.entries(attributes ?? {}).filter(([name]) => !traits.containedBy?.includes(name));
    return own.some(([, item]) => [...stringsIn(item)].some((text) => texts.has(text)));
  });
}

/** A type that sorts or wraps an input moves the secrets inside it. */
async function followSecrets<T extends Traced>(
  inputs: T,
  { type, rule }: ResourceDeclaration,
  provider?: Provider,
): Promise<T> {
  const handler = await provider?.resourceType(type, rule);
  const moved = inputs.secretPaths.flatMap((path) => {
    const place = handler?.locateInput?.(path) ?? path;
    return startsWith(place, path) ? [] : [place];
  });
  return { ...inputs, secretPaths: [...inputs.secretPaths, ...moved] };
}

/** The edges to these resources and groups. A resource that has no record yet gives none. */
export function dependenciesOf({ claims }: Run, used: Iterable<ResourceDeclaration | Group>): Edge[] {
  const edges = [...used].flatMap((each) => (each.kind === "resource" ? (claims.uidOf(each) ?? []) : each.address));
  return [...new Set(edges)].sort();
}

/** The resources that the named inputs refer to. */
export function referredBy(inputs: Traced, names: readonly string[] = []): ResourceDeclaration[] {
  return names
    .flatMap((name) => spread(inputs.traces.get(name)?.uses ?? []))
    .filter((used) => used.kind === "resource");
}

export function keyOf({ traits }: ResourceDeclaration, inputs: Attributes): Pick<Resolved, "key" | "keyUnknown"> {
  if (!traits.key) return { key: undefined, keyUnknown: false };
  const trap = new Trap();
  try {
    const key = traits.key(trap.set(inputs));
    if (!trap.sprung) return { key, keyUnknown: false };
  } catch (error) {
    if (!trap.sprung) throw error;
  }
  return { key: undefined, keyUnknown: true };
}
