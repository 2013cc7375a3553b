import { messageOf } from "../../../../model/diagnostic.ts";
import { UnreachableError } from "../../../../model/errors.ts";
import type { ConnectContext } from "../../../../model/provider.ts";
import { Cluster } from "../../../kubernetes/connection/cluster.ts";
import type { Rule, Untyped } from "../rule.ts";
import type { Tables } from "../tables.ts";
import { releaseRule } from "./helm-release.ts";
import { Objects } from "./objects.ts";
import { type Dialect, targetOf } from "./settings.ts";

const SETTING =
  /^kubernetes_(?:labels|annotations|env|node_taint|(?:config_map|secret)_v1_data|default_service_account|token_request|certificate_signing_request)(?:_v1)?$/;
const CLUSTER_WIDE =
  /^kubernetes_(?:namespace|cluster_role(?:_binding)?|persistent_volume|(?:storage|priority|ingress|runtime)_class|csi_driver|api_service|pod_security_policy|\w+_webhook_configuration|validating_admission_policy)(?:_v\d\w*)?$/;

const NAMES: Tables = {
  importId(type) {
    if (type === "helm_release") return "{namespace=default}/{name}";
    if (type === "kubernetes_manifest") {
      return "apiVersion={manifest.apiVersion},kind={manifest.kind}[,namespace={manifest.metadata.namespace}],name={manifest.metadata.name}";
    }
    if (!type.startsWith("kubernetes_") || SETTING.test(type)) return undefined;
    return CLUSTER_WIDE.test(type) ? "{metadata.0.name}" : "{metadata.0.namespace=default}/{metadata.0.name}";
  },
  isSetting: (type) => SETTING.test(type),
  // kubectl_manifest is `kubectl apply`.
  adopts: (type, inputs) =>
    type === "kubectl_manifest" || (type === "helm_release" && Boolean(inputs.upgrade_install || inputs.replace)),
  outlivesDelete: (_, outputs) => outputs.apply_only === true,
};

/** Asks the cluster through Settle's own client. Where that cannot sign in as the provider does, only names are known. */
export async function connect(dialect: Dialect, config: Untyped, context: ConnectContext): Promise<Tables> {
  const target = await targetOf(dialect, config, context);
  if (!target) return NAMES;
  const cluster = new Cluster(target, context);
  try {
    const uid = await cluster.uid();
    const rules = rulesOn(cluster, config.helm_driver ?? context.env.HELM_DRIVER);
    return {
      ...NAMES,
      identity: uid && `cluster ${uid}`,
      ruleFor: (type) => rules[type],
      close: () => cluster.close(),
    };
  } catch (error) {
    cluster.close();
    // A plan of creates needs no cluster, so this does not fail. But the helm provider takes an outage for "gone".
    const gone = (): never => {
      throw new UnreachableError(messageOf(error));
    };
    return { ...NAMES, ruleFor: (type) => (type === "helm_release" ? { gone } : undefined) };
  }
}

function rulesOn(cluster: Cluster, helmDriver: string | undefined): Readonly<Record<string, Rule>> {
  const objects = new Objects(cluster);
  const unchecked = { status: "ready", verified: false } as const;
  return {
    helm_release: releaseRule(cluster, objects, helmDriver),
    kubernetes_manifest: {
      async ready(outputs, context) {
        // Whoever writes a `wait` block has said what ready means, and the provider has waited for that.
        if (outputs.wait?.length || outputs.wait_for) return unchecked;
        return {
          ...(await objects.readiness([outputs.manifest ?? outputs.object], context)),
          usable: ["manifest", "object"],
        };
      },
    },
    kubectl_manifest: {
      async ready({ api_version, kind, name, namespace, wait_for_rollout, wait_for }, context) {
        if (wait_for_rollout === false || wait_for?.length) return unchecked;
        const manifest = { apiVersion: api_version, kind, metadata: { name, namespace } };
        return { ...(await objects.readiness([manifest], context)), usable: ["id", "name", "namespace", "uid"] };
      },
    },
  };
}
