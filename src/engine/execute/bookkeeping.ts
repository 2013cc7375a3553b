import type { Address } from "../../model/address.ts";
import type { ResourceDeclaration, ScopeDeclaration } from "../../model/declaration.ts";
import { type Description, unlessEmpty, versionOf } from "../../model/records.ts";
import { isUid, type ProviderRecord, type ResourceRecord, type StoredOptions, type Uid } from "../../model/state.ts";
import { ephemeralNames, withoutEphemerals } from "../evaluate/ephemeral.ts";
import { dependenciesOf, type Resolved, referredBy } from "../evaluate/resolve.ts";
import { isSameInstance, type ProviderView } from "../observe/locality.ts";
import type { Observer } from "../observe/observer.ts";
import { sayAdopted } from "../observe/recovery.ts";
import { settingsOf } from "../observe/relocation.ts";
import type { Routes } from "../observe/routes.ts";
import type { Run } from "../runtime/context.ts";
import { type Join, spread } from "../runtime/joins.ts";

/** `inside` are containers that it is still in, although the program no longer refers to them. */
export function describe(run: Run, resolved: Resolved, provider: Uid, inside: readonly Uid[] = []): Description {
  const { declaration, inputs, trace, key } = resolved;
  const { address, type, traits } = declaration;
  const containers = dependenciesOf(run, resolved.containers.keys()).filter(isUid);
  const hosts = referredBy(inputs, traits.attachedTo);
  // A container or a host needs an edge of its own.
  const named = [...resolved.containers.keys(), ...hosts];
  const uses = spread(trace.uses, (join) => !named.some((each) => join.members.has(each)) && isInState(run, join));
  const plusInside = <T extends string>(edges: T[]): readonly (T | Uid)[] =>
    inside.length > 0 ? [...new Set([...edges, ...inside])].sort() : edges;
  return {
    kind: "resource",
    address,
    type,
    provider,
    key: key ?? traits.sharedKey?.(inputs.value),
    deposed: undefined,
    secretPaths: inputs.secretPaths,
    about: inputs.about,
    dependencies: plusInside(dependenciesOf(run, uses)),
    containers: unlessEmpty(plusInside(containers)),
    attachedTo: unlessEmpty(dependenciesOf(run, hosts).filter(isUid)),
    groups: unlessEmpty(dependenciesOf(run, [...declaration.groups, ...run.joins.storedWith(declaration)])),
    follows: declaration.replaceWith && versionsOf(run, declaration.replaceWith),
    options: optionsOf(declaration),
  };
}

/** Whether an edge to it leads to every member. One that is held, say, keeps the groups that it had. */
function isInState({ claims, joins }: Run, join: Join): boolean {
  join.isInState ||=
    joins.isStored(join) &&
    [...join.members].every((member) => claims.recordOf(member)?.groups?.includes(join.address));
  return join.isInState;
}

function versionsOf({ claims }: Run, resources: readonly ResourceDeclaration[]): Record<Address, string> {
  return Object.fromEntries(
    resources.flatMap((resource) => {
      const record = claims.recordOf(resource);
      return record ? [[resource.address, versionOf(record)]] : [];
    }),
  );
}

function optionsOf(declaration: ResourceDeclaration): StoredOptions {
  const { protect, retainOnDelete, traits, timeouts, tearsDown } = declaration;
  return {
    protect: protect || undefined,
    retainOnDelete: retainOnDelete || undefined,
    repeatable: traits.repeatable || undefined,
    runsOnce: traits.runsOnce || undefined,
    holdsData: traits.holdsData || undefined,
    readLag: traits.readLag || undefined,
    timeouts: timeouts.delete === undefined ? undefined : { delete: timeouts.delete },
    ignoreChanges: unlessEmpty(declaration.ignoreChanges),
    setsUp: declaration.setUp && true,
    tearsDown: tearsDown || undefined,
  };
}

/** Stores a provider as it is now, and returns the uid for resources to name it by. */
export async function bindProvider(run: Run, routes: Routes, view: ProviderView): Promise<Uid> {
  const { declaration, connection, hosts } = view;
  const config = withoutEphemerals(view.config);
  const instances = [...run.ledger.providers.values()].filter((record) => isSameInstance(record, declaration));
  const current = instances.find((record) => routes.locality(record, view) === "here");
  const record: ProviderRecord = {
    kind: "provider",
    uid: current?.uid ?? run.newUid(),
    address: declaration.address,
    package: declaration.package.name,
    config: config.value,
    secretPaths: config.secretPaths,
    ephemeral: unlessEmpty(ephemeralNames(view.config)),
    identity: connection?.identity ?? current?.identity,
    hosts: hosts.filter((uid) => uid !== undefined).sort(),
    // State goes on saying where the resources were made until the move is accepted.
    ...(current && routes.relocation(current, settingsOf(view))?.before),
  };
  const superseded = instances.filter((other) => other !== current).map((other) => ({ ...other, superseded: true }));
  await run.ledger.write({ put: [record, ...superseded] });
  return record.uid;
}

/**
 * Makes state say what was observed of the records that `wanted` picks. Whatever went with its container is dropped.
 */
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
  for (const observed of changed) if (!observed.gone && observed.adopted) sayAdopted(run, observed.record);
  const rebound = await routes.rebound();
  const saving = run.ledger.write({ put: [...rebound, ...changed.map(({ record }) => record)] });
  await Promise.all([
    saving,
    run.ledger.forget(
      gone.map(({ record }) => record),
      "gone",
    ),
  ]);
}

/** Stores what a scope's expansion asked to have remembered. */
export function saveMemo(run: Run, scope: ScopeDeclaration): Promise<void> {
  const { catalog, ledger } = run;
  const value = catalog.expansions.get(scope)?.expansion.memo;
  const uid = ledger.memos.get(scope.address)?.uid;
  if (value === undefined) return ledger.write({ remove: uid ? [uid] : [] });
  return ledger.write({ put: [{ kind: "memo", uid: uid ?? run.newUid(), address: scope.address, value }] });
}
