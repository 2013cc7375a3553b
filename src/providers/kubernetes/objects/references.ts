import { type Path, valueAt } from "../../../model/path.ts";
import { type Attributes, isAttributes, isList, type Value } from "../../../model/value.ts";
import { kindOf, textAt } from "./naming.ts";

/** Where a pod's spec names another object: under the first key, in the second. */
const REFERENCES: Readonly<Record<string, readonly [kind: string, field?: string][]>> = {
  configMap: [["ConfigMap", "name"]],
  configMapRef: [["ConfigMap", "name"]],
  configMapKeyRef: [["ConfigMap", "name"]],
  secret: [
    ["Secret", "secretName"],
    ["Secret", "name"],
  ],
  secretRef: [["Secret", "name"]],
  secretKeyRef: [["Secret", "name"]],
  imagePullSecrets: [["Secret", "name"]],
  serviceAccountName: [["ServiceAccount"]],
  priorityClassName: [["PriorityClass"]],
};

export interface Reference {
  readonly kind: string;
  /** Undefined while it is unknown. */
  readonly name: string | undefined;
  readonly via: string;
  readonly optional: boolean;
}

export function* referencesIn(value: Value | undefined): Generator<Reference> {
  if (!isAttributes(value) && !isList(value)) return;
  for (const [via, item] of Object.entries(value)) {
    for (const [kind, field] of Object.hasOwn(REFERENCES, via) ? (REFERENCES[via] ?? []) : []) {
      for (const each of isList(item) ? item : [item]) {
        const name = field ? textAt(each, field) : textAt(each);
        yield { kind, name, via, optional: valueAt(each, ["optional"]) === true };
      }
    }
    yield* referencesIn(item);
  }
}

/** The ConfigMaps and Secrets that a workload's containers read, as `Kind/name`. */
export function configsUsedBy(spec: Value | undefined): string[] {
  const used = [...referencesIn(valueAt(spec, ["template"]))].filter(
    ({ kind, name, via }) => name && /^(ConfigMap|Secret)$/.test(kind) && via !== "imagePullSecrets",
  );
  return [...new Set(used.map(({ kind, name }) => `${kind}/${name}`))].sort();
}

/** The kinds that keep pods running, and roll them when their template changes. By their plurals. */
export const ROLLING: Readonly<Record<string, string>> = {
  deployments: "apps/Deployment",
  statefulsets: "apps/StatefulSet",
  daemonsets: "apps/DaemonSet",
};

export function rollsPods(manifest: Attributes): boolean {
  return Object.values(ROLLING).includes(kindOf(manifest));
}

/** In a workload's spec, under `restartOnConfigChange`: `Kind/name=digest` for each config that it follows. */
export const DIGESTS_PATH: Path = ["template", "metadata", "annotations", "settle-iac/config-digests"];
