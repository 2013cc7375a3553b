import type { ResourceDeclaration } from "../../model/declaration.ts";
import { formatPath, type Path, valueAt } from "../../model/path.ts";
import { attributesOf } from "../../model/provider.ts";
import { versionOf } from "../../model/records.ts";
import type { ResourceRecord } from "../../model/state.ts";
import { equal, isKnown } from "../../model/value.ts";
import type { Reading } from "../evaluate/pass.ts";
import type { Observer } from "../observe/observer.ts";
import type { Run } from "../runtime/context.ts";
import type { ReplaceReason } from "./classify.ts";

export interface TriggerReading {
  readonly resource: ResourceDeclaration;
  readonly path: Path;
  readonly reading: Reading;
  /** From `replaceWith`. Terraform's `replace_triggered_by` sees only the changes of the run at hand. */
  readonly lasting?: boolean;
}

/** Why `follower` is replaced for the sake of the resources that it follows. */
export function triggeredBy(
  run: Run,
  observer: Observer,
  follower: ResourceRecord,
  triggers: readonly TriggerReading[],
): ReplaceReason[] {
  return triggers.flatMap(
    (trigger) => (trigger.lasting && outdated(run, follower, trigger)) || changing(run, observer, trigger) || [],
  );
}

/** A timer that has run out is found gone and created again. An earlier run may also have stopped between the two. */
function outdated(run: Run, { follows }: ResourceRecord, trigger: TriggerReading): ReplaceReason | undefined {
  const { resource, reading } = trigger;
  const [madeFor, record] = [follows?.[resource.address], run.claims.recordOf(resource)];
  if (madeFor === undefined) return undefined;
  if (reading.change === "new" && !reading.replaces)
    return { text: `it follows ${resource.address}, which is made anew` };
  const hasChanged = record !== undefined && versionOf(record) !== madeFor;
  return hasChanged ? { text: `it follows ${resource.address}, which has changed since it was made` } : undefined;
}

/** A resource that is updated or replaced sets its triggers off. One that is created does not. */
function changing(run: Run, observer: Observer, trigger: TriggerReading): ReplaceReason | undefined {
  const { resource, path, reading, lasting } = trigger;
  const { address } = resource;
  const uid = reading.change === "update" ? run.claims.uidOf(resource) : reading.replaces?.uid;
  if (!uid) return undefined;
  const was = observer.observations.started.get(uid)?.value?.record.object;
  const after = valueAt(reading.value, path);
  if (path.length > 0 && was && equal(valueAt(attributesOf(was), path), after)) return undefined;
  const certain =
    path.length > 0 ? isKnown(after) : reading.replaces?.certain !== false && !(lasting && reading.mayBeSame);
  return {
    text: path.length > 0 ? `it follows ${formatPath(path)} of ${address}` : `it follows ${address}, which changes`,
    doubt: certain ? undefined : { sources: new Set([address]) },
  };
}
