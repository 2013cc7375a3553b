import { SettleError } from "../../../model/diagnostic.ts";
import type { Change } from "../../../model/diff.ts";
import { formatPath } from "../../../model/path.ts";
import type { Attributes } from "../../../model/value.ts";
import { kindOf, textAt } from "./naming.ts";

const DATA_TYPES = /^k8s\.(PersistentVolume(Claim)?|Namespace|CustomResourceDefinition)$/;

export function typeHoldsData(type: string): boolean {
  return DATA_TYPES.test(type);
}

/** A StatefulSet can be set to take its claims along. */
export function takesClaimsAlong(manifest: Attributes): boolean {
  const policy = textAt(manifest, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted");
  return kindOf(manifest) === "apps/StatefulSet" && policy === "Delete";
}

export function wouldLoseData(what: string, address: string, forcing: readonly Change[]): SettleError {
  return new SettleError({
    code: "would-lose-data",
    summary: `The chart changes ${forcing.map(({ path }) => formatPath(path)).join(", ")} of ${what}, which cannot be changed`,
    detail: "Replacing it would destroy its data. helm refuses this change too.",
    next: { text: "Undo the change, or give the data up:", commands: [`settle up --replace ${address}`] },
  });
}
