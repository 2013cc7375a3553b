import type { PlanBasis } from "../../engine/request.ts";
import { formatPath } from "../../model/path.ts";
import type { Plan, PlanStep } from "../../model/plan.ts";
import type { Value } from "../../model/value.ts";

type Pins = [name: string, pinned: string][];

/** What must be the same when a saved plan is carried out as when it was reviewed. */
export interface PlanPins {
  readonly versions: Pins;
  /** State pins these too, but only for a provider that has made something. */
  readonly identities: Pins;
  readonly actions: Pins;
  /** Of each input, and of the config that is not secret. Credentials may differ from runner to runner. */
  readonly digests: Pins;
  /** `protect` and `retainOnDelete`. Absent from a plan that version 0.1 saved. */
  readonly guards?: Pins;
  /** Digests of the settings that locate a provider without an identity. Absent likewise. */
  readonly locations?: Pins;
}

export function pinsOf(
  plan: Plan,
  basis: PlanBasis,
  config: ReadonlyMap<string, { readonly value: Value; readonly secret?: boolean }>,
  digest: (value: Value) => string,
): PlanPins {
  const actions = new Map<string, string[]>();
  for (const step of plan.steps) {
    const name = step.deposed ? `${step.address} (deposed)` : step.address;
    actions.set(name, [...(actions.get(name) ?? []), actionOf(step)]);
  }
  // An unchanged resource's inputs are not pinned: they are never sent, and those under `ignoreChanges` may differ.
  const changing = [...basis.inputs].filter(([address]) => actions.get(address)?.join() !== "same");
  const settings = [...config].filter(([, { secret }]) => !secret);
  return {
    versions: [...basis.providerVersions],
    identities: [...basis.providerIdentities],
    guards: [...basis.guards],
    locations: [...basis.providerLocations].flatMap(
      ([address, settings]): Pins =>
        Object.entries(settings).map(([name, value]) => [`${address}, setting ${name}`, digest(value)]),
    ),
    actions: [...actions].map(([name, words]) => [name, words.sort().join(" and ")]),
    digests: [
      ...settings.map(([name, { value }]): Pins[number] => [`config "${name}"`, digest(value)]),
      ...changing.flatMap(
        ([address, inputs]): Pins =>
          Object.entries(inputs).map(([name, value]) => [`${address}, input ${formatPath([name])}`, digest(value)]),
      ),
    ],
  };
}

/** One line for each pin that has moved. Empty if the saved plan still holds. */
export function movesBetween(saved: PlanPins, now: PlanPins): string[] {
  return [
    ...differences(
      saved.identities,
      now.identities,
      (was, is) => `pointed at ${was ?? "nothing"}, now at ${is ?? "nothing"}`,
    ),
    ...differences(saved.versions, now.versions, (was, is) => `was version ${was ?? "none"}, is now ${is ?? "none"}`),
    ...differences(
      saved.actions,
      now.actions,
      (was, is) => `was ${was ?? "not planned"}, is now ${is ?? "not planned"}`,
    ),
    ...differences(
      saved.guards ?? now.guards ?? [],
      now.guards ?? [],
      (was, is) => `had ${was ?? "no guard"}, now has ${is ?? "none"}`,
    ),
    ...differences(saved.locations ?? now.locations ?? [], now.locations ?? [], digestMoved),
    ...differences(saved.digests, now.digests, digestMoved),
  ];
}

function digestMoved(was?: string, is?: string): string {
  return was && is ? "changed" : was ? "was removed" : "was added";
}

function actionOf({ action, mayReplace, createBeforeDelete, changes = [], movedFrom, importId }: PlanStep): string {
  const paths = action === "update" || action === "replace" ? changes.map(({ path }) => formatPath(path)).sort() : [];
  const details = [
    paths.join(", "),
    createBeforeDelete && "create first",
    movedFrom && `from ${movedFrom}`,
    importId && `importing ${importId}`,
  ].filter(Boolean);
  return `${mayReplace ? "may replace" : action}${details.length > 0 ? ` (${details.join("; ")})` : ""}`;
}

function differences(before: Pins, after: Pins, say: (was?: string, is?: string) => string): string[] {
  const [was, is] = [new Map(before), new Map(after)];
  return [...new Set([...was.keys(), ...is.keys()])]
    .filter((name) => was.get(name) !== is.get(name))
    .map((name) => `${name}: ${say(was.get(name), is.get(name))}`);
}
