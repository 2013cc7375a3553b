import { gunzipSync } from "node:zlib";
import { UnreachableError } from "../../../../model/errors.ts";
import { parseYaml } from "../../../../support/yaml-file.ts";
import type { ApiObject } from "../../../kubernetes/connection/api.ts";
import type { Cluster } from "../../../kubernetes/connection/cluster.ts";
import { objectsIn } from "../../../kubernetes/sdk/documents.ts";
import type { Rule, RuleContext, Untyped } from "../rule.ts";
import type { Objects } from "./objects.ts";

/** A chart's other objects often wait for what is installed after it. */
const WORKLOADS = new Set(["apps/Deployment", "apps/StatefulSet", "apps/DaemonSet"]);
/** These may finish and be cleared away. */
const TRANSIENT = new Set(["Job", "Pod"]);

/** The provider knows only Helm's record of a release. This rule asks the cluster. */
export function releaseRule(cluster: Cluster, objects: Objects, driver = "secret"): Rule {
  const plural = ({ secret: "secrets", configmap: "configmaps" } as Record<string, string>)[driver.replace(/s$/, "")];

  /** Helm keeps one object for each revision. */
  async function records({ name, namespace }: Untyped, labels: string, { signal }: RuleContext): Promise<ApiObject[]> {
    const labelSelector = `owner=helm,name=${name},${labels}`;
    return cluster.reader.list({ apiVersion: "v1", plural: plural ?? "", namespace }, { labelSelector }, signal);
  }

  return {
    async ready(release, context) {
      const [record] = plural && release.wait !== false ? await records(release, "status=deployed", context) : [];
      if (!record) return { status: "ready", verified: false };
      const documents = await parseYaml(manifestIn(record), `the release ${release.name}`, {
        kubernetes: true,
        duplicateKeys: true,
      });
      const manifests = objectsIn(documents).map(({ manifest }) => manifest as Untyped);
      const lasting = manifests.filter(({ kind, metadata }) => !TRANSIENT.has(kind) && metadata?.name);
      return objects.readiness(lasting, context, release.namespace, (kind) => WORKLOADS.has(kind));
    },

    async gone(release, context) {
      if (!plural) await cluster.client.send({ path: "/version", signal: context.signal });
      const left = plural ? await records(release, "status!=uninstalled,status!=superseded", context) : [];
      if (left.length === 0) return { status: "gone" };
      if (context.afterDelete) return { status: "pending", detail: "Helm still has its record" };
      throw new UnreachableError("the provider found no release, and the cluster still has its record");
    },
  };
}

/** A release is JSON, gzipped and in base64. A Secret adds a base64 of its own. */
function manifestIn(record: ApiObject): string {
  const stored: string = (record as Untyped).data.release;
  const text = (record as Untyped).type ? Buffer.from(stored, "base64").toString() : stored;
  return JSON.parse(gunzipSync(Buffer.from(text, "base64")).toString()).manifest ?? "";
}
