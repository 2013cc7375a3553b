import { homedir } from "node:os";
import { delimiter } from "node:path";
import type { ConnectContext } from "../../../../model/provider.ts";
import { resolveTarget } from "../../../kubernetes/connection/config.ts";
import type { Target } from "../../../kubernetes/connection/target.ts";
import type { Untyped } from "../rule.ts";

/** The three providers take nearly the same settings. */
export type Dialect = "kubernetes" | "helm" | "kubectl";

/** Each setting that Settle's own client has a word for, and the variable that it falls back on. */
const SETTINGS = {
  server: ["host", "KUBE_HOST"],
  token: ["token", "KUBE_TOKEN"],
  context: ["config_context", "KUBE_CTX"],
  certificateAuthority: ["cluster_ca_certificate", "KUBE_CLUSTER_CA_CERT_DATA"],
  clientCertificate: ["client_certificate", "KUBE_CLIENT_CERT_DATA"],
  clientKey: ["client_key", "KUBE_CLIENT_KEY_DATA"],
  insecureSkipTlsVerify: ["insecure", "KUBE_INSECURE"],
  tlsServerName: ["tls_server_name", "KUBE_TLS_SERVER_NAME"],
  proxyUrl: ["proxy_url", "KUBE_PROXY_URL"],
} as const;

/** With one of these, Settle's client could reach another cluster than the provider does. */
const UNTRANSLATED = [
  ["config_context_cluster", "KUBE_CTX_CLUSTER"],
  ["config_context_auth_info", "KUBE_CTX_AUTH_INFO"],
  ["username", "KUBE_USER"],
] as const;

/** Where the provider points, for Settle's own client. Undefined if that cannot be told for sure. */
export async function targetOf(
  dialect: Dialect,
  config: Untyped,
  { projectDir, env }: ConnectContext,
): Promise<Target | undefined> {
  const block: Untyped = (dialect === "helm" ? onlyBlock(config.kubernetes) : config) ?? {};
  const setting = ([name, variable]: readonly [string, string]) => block[name] || env[variable] || undefined;
  if (UNTRANSLATED.some(setting)) return undefined;
  const given: Untyped = Object.fromEntries(
    Object.entries(SETTINGS).map(([name, from]) => [name, setting(from) ?? null]),
  );
  const exec = onlyBlock(block.exec);
  if (exec)
    given.exec = { command: exec.command, args: exec.args ?? [], env: exec.env ?? {}, apiVersion: exec.api_version };

  const paths = kubeconfigsOf(dialect, block, env).map((path) =>
    path.replace(/^~(?=[\\/])/, () => env.HOME ?? homedir()),
  );
  if (paths.length > 1 && (given.server || given.token || given.clientCertificate || exec)) return undefined;
  // With no settings at all, the provider uses the cluster that it runs in, and never the user's own kubeconfig.
  if (paths.length === 0 && !given.server) return undefined;
  if (paths.length === 1) given.kubeconfig = paths[0];
  return resolveTarget(given, { projectDir, env: { ...env, KUBECONFIG: paths.join(delimiter) } }).catch(
    () => undefined,
  );
}

function kubeconfigsOf(dialect: Dialect, block: Untyped, env: ConnectContext["env"]): string[] {
  const several: string[] = block.config_paths ?? env.KUBE_CONFIG_PATHS?.split(delimiter) ?? [];
  if (dialect !== "kubectl") {
    const one = block.config_path || (!block.config_paths && env.KUBE_CONFIG_PATH);
    return one ? [one] : several;
  }
  if (String(block.load_config_file ?? env.KUBE_LOAD_CONFIG_FILE) === "false") return [];
  return [block.config_path || env.KUBE_CONFIG || env.KUBECONFIG || env.KUBE_CONFIG_PATH || "~/.kube/config"];
}

function onlyBlock(value: Untyped | Untyped[] | undefined): Untyped | undefined {
  return Array.isArray(value) ? value[0] : value;
}
