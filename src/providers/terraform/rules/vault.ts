import { resolve } from "node:path";
import { json } from "node:stream/consumers";
import type { ConnectContext } from "../../../model/provider.ts";
import type { ShippedRules, Untyped } from "./rule.ts";
import { parsesAsTrue } from "./values.ts";

const PATIENCE = 5000;

const IMPORT_IDS: Readonly<Record<string, string>> = { vault_policy: "{name}", vault_mount: "{path}" };

export const vaultRules: ShippedRules = {
  sources: ["hashicorp/vault", "opentofu/vault"],
  ruleFor: (type) => ({
    holdsData: /^vault_(?:mount|kv_secret(?:_v2)?|generic_secret|transit_secret_backend_key)$/.test(type),
  }),
  tables: async (config, context) => ({
    identity: await identityOf(config, context),
    importId: (type) => IMPORT_IDS[type],
    // Every server has this policy, and the only way to change it is to write over it. No id can name a namespace.
    adopts: (type, inputs) => (type === "vault_policy" && inputs.name === "default") || Boolean(inputs.namespace),
  }),
};

/** A server gives its cluster's id to anyone. If it does not, its settings are pinned instead. */
async function identityOf(config: Untyped, { env, projectDir }: ConnectContext): Promise<string | undefined> {
  const [{ HttpClient }, { readTextFile }] = await Promise.all([
    import("../../../support/http.ts"),
    import("../../../support/text-file.ts"),
  ]);
  const authority = config.ca_cert_file ?? env.VAULT_CACERT;
  const namespace = config.namespace ?? env.VAULT_NAMESPACE;
  let http: InstanceType<typeof HttpClient> | undefined;
  try {
    http = new HttpClient(env, {
      ca: authority ? readTextFile(resolve(projectDir, authority)) : undefined,
      insecure: parsesAsTrue(config.skip_tls_verify ?? env.VAULT_SKIP_VERIFY),
    });
    const url = new URL(`${String(config.address ?? env.VAULT_ADDR).replace(/\/$/, "")}/v1/sys/seal-status`);
    const { body } = await http.stream(url, { signal: AbortSignal.timeout(PATIENCE) });
    const { cluster_id } = (await json(body)) as Untyped;
    return cluster_id ? `cluster ${cluster_id}${namespace ? `, namespace ${namespace}` : ""}` : undefined;
  } catch {
    return undefined;
  } finally {
    http?.close();
  }
}
