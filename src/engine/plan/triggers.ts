import type { ResourceDeclaration } from "../../model/declaration.ts";
import { formatPath, type Path, valueAt } from "../../model/path.ts";
import { attributesOf } from "../../model/provider.ts";
import { equal, isKnown } from "../../model/value.ts";
import type { Reading } from "../evaluate/pass.ts";
import type { Observer } from "../observe/observer.ts";
import type { Run } from "../runtime/context.ts";
import type { ReplaceReason } from "./classify.ts";

export interface TriggerReading {
  readonly resource: ResourceDeclaration;
  readonly path: Path;
  readonly reading: Reading;
}

/** A resource that is updated or replaced sets its triggers off. One that is created does not. */
export function triggeredBy(run: Run, observer: Observer, triggers: readonly TriggerReading[]): ReplaceReason[] {
  return triggers.flatMap(({ resource, path, reading }): ReplaceReason | [] => {
    const { address } = resource;
    const uid = reading.change === "update" ? run.claims.uidOf(resource) : reading.replaces?.uid;
    if (!uid) return [];
    const was = observer.observations.started.get(uid)?.value?.record.object;
    const after = valueAt(reading.value, path);
    if (path.length > 0 && was && equal(valueAt(attributesOf(was), path), after)) return [];
    const certain = path.length > 0 ? isKnown(after) : reading.replaces?.certain !== false;
    return {
      text: path.length > 0 ? `it follows ${formatPath(path)} of ${address}` : `it follows ${address}, which changes`,
      doubt: certain ? undefined : { sources: new Set([address]) },
    };
  });
}
