import type { Address } from "../../model/address.ts";
import type { ResourceDeclaration } from "../../model/declaration.ts";
import { Blocked } from "../runtime/blocked.ts";
import type { ConvergeParts } from "./converge.ts";

/** One that was failing before the run may still serve, as old pods do under a failed rollout. */
const GRACE = 30_000;

/** Gives a function that names a failed resource which this one works through. `onFailure` is told when one fails. */
export function failureBehind(
  { backing }: ResourceDeclaration,
  { run, resources, schedule }: Pick<ConvergeParts, "run" | "resources" | "schedule">,
  onFailure: () => void,
): (() => Address | undefined) | undefined {
  if (!backing) return undefined;
  const graceEnds = backing.comesAfter ? run.clock.now() + GRACE : Number.POSITIVE_INFINITY;
  const followed = new Set<ResourceDeclaration>();
  const hasFailed = (backer: ResourceDeclaration): boolean => {
    const { result, error } = resources.of(backer);
    if (!followed.has(backer)) result.catch(onFailure);
    followed.add(backer);
    const planned = schedule.planned.get(backer);
    if (planned?.action === "same") return planned.prior.presence?.status === "failed" && run.clock.now() > graceEnds;
    return error instanceof Blocked && error.cause === "error";
  };
  return () => backing.resources().find(hasFailed)?.address;
}
