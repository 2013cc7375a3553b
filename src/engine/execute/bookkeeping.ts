import type { Group, ResourceDeclaration } from "../../model/declaration.ts";
import type { ProviderRecord, ResourceRecord, StoredOptions } from "../../model/state.ts";
import { type Resolved, referredBy } from "../evaluate/resolve.ts";
import { isSameInstance, type ProviderView } from "../observe/locality.ts";
import type { Observer } from "../observe/observer.ts";
import type { Routes } from "../observe/routes.ts";
import type { Run } from "../runtime/context.ts";
import { forget } from "./operations.ts";

/** Everything in a record that comes from the program rather than from the world. */
export type Description = Omit<ResourceRecord, "uid" | "status" | "object" | "visibleBy" | "replaces">;

export function describe(run: Run, resolved: Resolved, provider: string): Description {
  const { declaration, inputs, trace, key } = resolved;
  const { address, type, traits } = declaration;
  const nodes = (used: Iterable<ResourceDeclaration | Group>): string[] =>
    [
      ...new Set(
        [...used].flatMap((each) => (each.kind === "resource" ? (run.claims.uidOf(each) ?? []) : each.address)),
      ),
    ].sort();
  return {
    kind: "resource",
    address,
    type,
    provider,
    key,
    deposed: undefined,
    secretPaths: inputs.secretPaths,
    dependencies: nodes(trace.uses),
    containers: unlessEmpty(nodes(resolved.containers.keys())),
    attachedTo: unlessEmpty(nodes(referredBy(inputs, traits.attachedTo))),
    groups: unlessEmpty(nodes(declaration.groups)),
    options: optionsOf(declaration),
  };
}

/** A record whose change is under way: it may use what it did before, what it will, or both. */
export function inFlux(record: ResourceRecord, next: Description): ResourceRecord {
  const union = <T>(a: readonly T[] = [], b: readonly T[] = []): T[] => [...new Set([...a, ...b])];
  return {
    ...record,
    ...next,
    key: record.key ?? next.key,
    secretPaths: [
      ...new Map([...record.secretPaths, ...next.secretPaths].map((path) => [JSON.stringify(path), path])).values(),
    ],
    dependencies: union(record.dependencies, next.dependencies).sort(),
    // It must not be taken for gone with a container that it may have left.
    containers: unlessEmpty(next.containers?.filter((uid) => record.containers?.includes(uid))),
    groups: unlessEmpty(union(record.groups, next.groups).sort()),
  };
}

function optionsOf({ protect, retainOnDelete, traits, timeouts }: ResourceDeclaration): StoredOptions {
  return {
    protect: protect || undefined,
    retainOnDelete: retainOnDelete || undefined,
    repeatable: traits.repeatable || undefined,
    runsOnce: traits.runsOnce || undefined,
    readLag: traits.readLag || undefined,
    timeouts: timeouts.delete === undefined ? undefined : { delete: timeouts.delete },
  };
}

function unlessEmpty<T>(items: T[] | undefined): T[] | undefined {
  return items?.length ? items : undefined;
}

/** Stores a provider as it is now, and returns the uid for resources to name it by. */
export async function bindProvider(run: Run, routes: Routes, view: ProviderView): Promise<string> {
  const { declaration, config, connection, hosts } = view;
  const instances = [...run.ledger.providers.values()].filter((record) => isSameInstance(record, declaration));
  const current = instances.find((record) => routes.locality(record, view) === "here");
  const record: ProviderRecord = {
    kind: "provider",
    uid: current?.uid ?? run.clock.uniqueId(),
    address: declaration.address,
    package: declaration.package.name,
    config: config.value,
    secretPaths: config.secretPaths,
    identity: connection?.identity ?? current?.identity,
    hosts: hosts.filter((uid) => uid !== undefined).sort(),
  };
  const superseded = instances.filter((other) => other !== current).map((other) => ({ ...other, superseded: true }));
  await run.ledger.write({ put: [record, ...superseded] });
  return record.uid;
}

/** Makes state say what was observed of the records that `wanted` picks. Whatever went with its container is dropped. */
export async function saveObservations(
  run: Run,
  { observer, routes }: { observer: Observer; routes: Routes },
  wanted: (record: ResourceRecord) => boolean,
): Promise<void> {
  const observations = [...observer.observations.started.values()].flatMap(({ value }) => value ?? []);
  const gone = observations.filter((observed) => observed.gone && (observed.takenAlong || wanted(observed.record)));
  const changed = observations.filter(
    (observed) =>
      !observed.gone && observed.record !== run.ledger.resources.get(observed.record.uid) && wanted(observed.record),
  );
  const rebound = await routes.rebound();
  await Promise.all([
    run.ledger.write({ put: [...rebound, ...changed.map(({ record }) => record)] }),
    forget(
      run,
      gone.map(({ record }) => record),
    ),
  ]);
}

export function dropUnusedProviders({ ledger }: Run): Promise<void> {
  const used = new Set([...ledger.resources.values()].map((record) => record.provider));
  return ledger.write({ remove: [...ledger.providers.keys()].filter((uid) => !used.has(uid)) });
}
