import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { SettleError } from "../../../model/diagnostic.ts";
import type { ConnectContext } from "../../../model/provider.ts";
import { didYouMean } from "../../../model/suggest.ts";
import { type Attributes, isAttributes } from "../../../model/value.ts";
import { readOptionalTextFile } from "../../../support/text-file.ts";
import { fileSource, type KubeconfigSource, readKubeconfig } from "./kubeconfig.ts";
import { type Target, toPem } from "./target.ts";

export interface ProviderConfig {
  /** A kubeconfig's text, or its path. Left out, with no `server`: `KUBECONFIG`, `~/.kube/config`, then the pod's own. */
  kubeconfig?: string;
  /** Left out: the kubeconfig's current context. */
  context?: string;
  /** For objects that name none. Left out: the context's, or else `default`. */
  namespace?: string;
  /** Says which cluster this is, so that the other keys are taken for mere credentials when they change. */
  clusterId?: string;
  /** The API server's URL. Without `kubeconfig`, no kubeconfig is read. */
  server?: string;
  token?: string;
  /** PEM, or base64 of PEM; so too the client's certificate and key. */
  certificateAuthority?: string;
  clientCertificate?: string;
  clientKey?: string;
  insecureSkipTlsVerify?: boolean;
  tlsServerName?: string;
  /** `http://`, `https://` or `socks5://`. Left out: `HTTPS_PROXY` and `NO_PROXY`. */
  proxyUrl?: string;
  /** A credential plugin, such as `aws eks get-token`. */
  exec?: { command: string; args?: string[]; env?: Record<string, string>; apiVersion?: string };
}

const TEXT_KEYS = [
  ...["kubeconfig", "context", "namespace", "clusterId", "server", "token"],
  ...["certificateAuthority", "clientCertificate", "clientKey", "tlsServerName", "proxyUrl"],
];
const KEYS = [...TEXT_KEYS, "insecureSkipTlsVerify", "exec"];
const SERVICE_ACCOUNT_DIR = "/var/run/secrets/kubernetes.io/serviceaccount";

type Surroundings = Pick<ConnectContext, "projectDir" | "env">;

export async function resolveTarget(
  attributes: Attributes,
  surroundings: Surroundings,
  serviceAccountDir = SERVICE_ACCOUNT_DIR,
): Promise<Target> {
  const { kubeconfig, context, clusterId: _, ...given } = checked(attributes);
  const signsIn = given.token ?? given.clientCertificate ?? given.exec;
  let base: Target;
  if (kubeconfig) base = await readKubeconfig([explicitSource(kubeconfig, surroundings)], context);
  else if (given.server && context)
    throw invalid("has a `context` beside its `server`, and no `kubeconfig` to find it in");
  else if (given.server) base = { server: given.server };
  else if (signsIn) throw invalid("has credentials but no `server` or `kubeconfig` to say which cluster they are for");
  else base = await ambientTarget(context, surroundings, serviceAccountDir);

  const anonymous = { token: undefined, tokenFile: undefined, clientCertificate: undefined, clientKey: undefined };
  const target = { ...base, ...(signsIn ? { ...anonymous, exec: undefined, username: undefined } : {}), ...given };
  return {
    ...target,
    server: serverUrl(target.server),
    namespaceIsExplicit: given.namespace !== undefined,
    certificateAuthority: toPem(target.certificateAuthority),
    clientCertificate: toPem(target.clientCertificate),
    clientKey: toPem(target.clientKey),
  };
}

function checked(attributes: Attributes): ProviderConfig {
  const { explicit, ...rest } = attributes;
  const config = Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== null));
  for (const [name, value] of Object.entries(config)) {
    if (!KEYS.includes(name)) throw invalid(`has no setting "${name}"`, didYouMean(name, KEYS));
    if (TEXT_KEYS.includes(name) && typeof value !== "string") throw invalid(`needs text for \`${name}\``);
    if (typeof value === "string" && value.trim() === "") throw empty(name);
  }
  // `explicit` lists the keys that the program wrote, which an undefined value would otherwise hide.
  const meant = Array.isArray(explicit) ? explicit : [];
  const lost = meant.find((name) => config[name] === undefined);
  if (lost && (lost === "context" || !(config.kubeconfig ?? config.server))) throw empty(lost);
  if (config.exec !== undefined && !(isAttributes(config.exec) && typeof config.exec.command === "string")) {
    throw invalid("needs a `command` in `exec`");
  }
  // Stack config gives text.
  const skip = config.insecureSkipTlsVerify;
  return skip === undefined ? config : { ...config, insecureSkipTlsVerify: skip === true || skip === "true" };
}

function explicitSource(kubeconfig: string, { projectDir, env }: Surroundings): KubeconfigSource {
  if (/\n|^\s*\{/.test(kubeconfig.trim())) return { text: kubeconfig, name: "the given kubeconfig", dir: projectDir };
  const path = resolve(
    projectDir,
    kubeconfig.trim().replace(/^~(?=[\\/])/, () => homeOf(env)),
  );
  // What is too long for a path is probably a credential, and must not be echoed as one.
  const text =
    kubeconfig.length > 255 && !/^([~./]|[A-Za-z]:[\\/])/.test(kubeconfig) ? null : readOptionalTextFile(path);
  if (typeof text === "string") return fileSource(path, text);
  if (text === undefined) throw invalid(`names a kubeconfig that does not exist: ${path}`);
  throw invalid("has a `kubeconfig` that is neither a path nor a kubeconfig's text", "If it is base64, decode it.");
}

async function ambientTarget(context: string | undefined, { projectDir, env }: Surroundings, accountDir: string) {
  const listed = (env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  const paths =
    listed.length > 0 ? listed.map((path) => resolve(projectDir, path)) : [join(homeOf(env), ".kube/config")];
  const sources = paths.flatMap((path) => {
    const text = readOptionalTextFile(path);
    return text === undefined ? [] : [fileSource(path, text)];
  });
  if (sources.length > 0) return readKubeconfig(sources, context);

  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = "443" } = env;
  // A CI runner's own cluster is no stand-in for the one that a missing file or a context named.
  if (host && listed.length === 0 && !context) {
    return {
      server: `https://${host.includes(":") ? `[${host}]` : host}:${port}`,
      namespace: readOptionalTextFile(join(accountDir, "namespace"))?.trim(),
      certificateAuthority: readOptionalTextFile(join(accountDir, "ca.crt")),
      tokenFile: join(accountDir, "token"),
    };
  }
  throw new SettleError({
    code: "no-kubeconfig",
    summary: "No Kubernetes cluster is configured",
    detail: `There is no kubeconfig at ${paths.join(" or ")}.`,
    next: {
      text: "Set KUBECONFIG, pass a k8s.Provider, or name a kubeconfig for this stack:",
      commands: ["settle config set kubernetes:kubeconfig PATH"],
    },
  });
}

function homeOf(env: Surroundings["env"]): string {
  return env.HOME ?? env.USERPROFILE ?? homedir();
}

function serverUrl(server: string): string {
  const url = server.includes("://") ? server.trim() : `https://${server.trim()}`;
  if (/^https?:\/\/[^/]/.test(url) && URL.canParse(url)) return url.replace(/\/+$/, "");
  throw invalid(`has a server that is not an http or https URL: ${server}`);
}

function empty(name: string): SettleError {
  return invalid(`has an empty \`${name}\``, "Settle does not fall back on another cluster or credential.");
}

function invalid(complaint: string, detail?: string): SettleError {
  return new SettleError({ code: "invalid-provider-config", summary: `The Kubernetes provider ${complaint}`, detail });
}
