import { SettleError } from "../../model/diagnostic.ts";
import { didYouMean } from "../../model/suggest.ts";
import { annotationOf, DELETE_POLICIES, wordsOf } from "../kubernetes/hooks/hook.ts";
import { textAt } from "../kubernetes/objects/naming.ts";
import { isFromCrdsFolder, type MarkedObject, type Rendered } from "./rendered.ts";

/** There is no `helm test` and no rollback here, so their events never come. */
export const EVENTS = [
  "pre-install",
  "post-install",
  "pre-upgrade",
  "post-upgrade",
  "pre-delete",
  "post-delete",
] as const;
export type Event = (typeof EVENTS)[number];

export type HookSet = {
  readonly revision: number;
  readonly hooks: readonly MarkedObject[];
  /** It came with a release that was taken over, so it is recorded and not run. */
  readonly takenOver?: boolean;
};
export type HookSets = { readonly [E in Event]?: HookSet };

export function isHook(object: Rendered): boolean {
  return !isFromCrdsFolder(object) && annotationOf(object.manifest, "hook") !== undefined;
}

/**
 * The hooks that a revision has for each event. An event stays once it has had hooks, even with none left: dropping
 * a delete event would run it, and dropping an install event would take away what it made.
 */
export function hookSetsOf(objects: readonly MarkedObject[], revision: number, isUpgrade: boolean, earlier: HookSets) {
  const all = objects.filter(isHook);
  const sets: { [E in Event]?: HookSet } = {};
  for (const event of EVENTS) {
    const hooks = all.filter(({ manifest }) => wordsOf(manifest, "hook").includes(event)).sort(byWeightThenName);
    for (const hook of hooks) checkPolicies(hook);
    const before = earlier[event];
    if (isUpgrade && event.endsWith("-install")) {
      // An install event keeps its revision, so it runs again only if it never succeeded, and then with the new hooks.
      if (before) sets[event] = hooks.length > 0 ? { ...before, hooks } : before;
    } else if (!isUpgrade && event.endsWith("-upgrade")) {
      if (before) sets[event] = { revision, hooks: [] };
    } else if (before || hooks.length > 0) {
      // A new revision makes an event run again. A delete event, or one without hooks, stays at 0 and plans no change.
      sets[event] = { revision: event.endsWith("-delete") || hooks.length === 0 ? 0 : revision, hooks };
    }
  }
  return sets;
}

/** The sort is stable, so ties keep helm's order of kinds. */
function byWeightThenName(a: Rendered, b: Rendered): number {
  const weightOf = ({ manifest }: Rendered) =>
    Number(/^[+-]?\d+$/.exec(annotationOf(manifest, "hook-weight") ?? "") ?? 0);
  const [first = "", second = ""] = [a, b].map(({ manifest }) => textAt(manifest, "metadata", "name"));
  return weightOf(a) - weightOf(b) || Number(first > second) - Number(first < second);
}

function checkPolicies({ source, manifest }: Rendered): void {
  const stranger = wordsOf(manifest, "hook-delete-policy").find((word) => !DELETE_POLICIES.some((it) => it === word));
  if (stranger === undefined) return;
  throw unsupportedHook(`${source} has helm.sh/hook-delete-policy: ${stranger}`, didYouMean(stranger, DELETE_POLICIES));
}

export function unsupportedHook(finding: string, detail: string | undefined): SettleError {
  return new SettleError({
    code: "unsupported-hook",
    summary: `${finding}, which is not supported`,
    detail,
    next: { text: "Correct the chart, or leave all its hooks out with `skipHooks: true`." },
  });
}
