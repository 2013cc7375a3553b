import type { Change } from "../../../model/diff.ts";
import { overlaps, type Path, parsePath } from "../../../model/path.ts";
import type { Attributes } from "../../../model/value.ts";
import type { Reply } from "../connection/reply.ts";
import { kindOf } from "./naming.ts";

type ImmutableCheck = (path: Path, prior: Attributes) => boolean;

function only(...fields: string[]): ImmutableCheck {
  return (path) => fields.some((field) => overlaps(path, field.split(".")));
}

function specBut(...mutable: string[]): ImmutableCheck {
  return ([top, field]) => top === "spec" && !mutable.includes(String(field));
}

const frozenData: ImmutableCheck = (path, prior) =>
  prior.immutable === true && only("data", "binaryData", "immutable")(path, prior);

const RULES: Readonly<Record<string, ImmutableCheck>> = {
  ConfigMap: frozenData,
  Secret: (path, prior) => path[0] === "type" || frozenData(path, prior),
  Service: only("spec.clusterIP", "spec.clusterIPs"),
  PersistentVolume: specBut(
    ...["accessModes", "capacity", "claimRef", "mountOptions", "persistentVolumeReclaimPolicy"],
    ...["storageClassName", "volumeAttributesClassName"],
  ),
  PersistentVolumeClaim: specBut("resources", "volumeAttributesClassName"),
  Pod: (path, prior) => path.at(-1) !== "image" && specBut("activeDeadlineSeconds", "tolerations")(path, prior),
  "apps/DaemonSet": only("spec.selector"),
  "apps/Deployment": only("spec.selector"),
  "apps/ReplicaSet": only("spec.selector"),
  "apps/StatefulSet": specBut(
    ...["replicas", "ordinals", "template", "updateStrategy", "revisionHistoryLimit"],
    ...["persistentVolumeClaimRetentionPolicy", "minReadySeconds"],
  ),
  "batch/Job": only("spec.template", "spec.selector", "spec.completions", "spec.completionMode"),
  "networking.k8s.io/IngressClass": only("spec.controller"),
  "rbac.authorization.k8s.io/ClusterRoleBinding": only("roleRef"),
  "rbac.authorization.k8s.io/RoleBinding": only("roleRef"),
  "scheduling.k8s.io/PriorityClass": only("value", "preemptionPolicy"),
  "storage.k8s.io/StorageClass": only("provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"),
};

/** The server words its refusal to change a field differently for each kind. */
const IMMUTABLE =
  /immutable|may not change once set|updates to .* forbidden|updates may not change|cannot change |may not be changed/is;

/** The best guess, for when the server cannot be asked: the new value is unknown, or a dry run is not allowed. */
export function isUsuallyImmutable(prior: Attributes, path: Path): boolean {
  return RULES[kindOf(prior)]?.(path, prior) ?? false;
}

/**
 * The changes that the server refused as immutable. Undefined unless that was its only complaint: most refusals are
 * typos, and a replacement would delete the object only to be refused again.
 */
export function refusedAsImmutable(reply: Reply, prior: Attributes, changes: readonly Change[]): Change[] | undefined {
  const { causes } = reply;
  // An "Invalid value" is quoted whole, so the user's own text comes before the server's words.
  const words = causes.map(({ message = "" }) => message.replace(/^Invalid value: (".*"|.*[}\]]): /s, ""));
  if (reply.code !== 422 || causes.length === 0 || !words.every((text) => IMMUTABLE.test(text))) return undefined;
  const fields = causes.map(({ field }) => parsePath(field ?? "") ?? []);
  const named = changes.filter(({ path }) => fields.some((field) => overlaps(field, path)));
  const suspects = named.length > 0 ? named : [...changes];
  const likely = suspects.filter(({ path }) => isUsuallyImmutable(prior, path));
  return likely.length > 0 ? likely : suspects;
}
