import type { ConnectContext } from "../../../model/provider.ts";
import type { ApiObject } from "./api.ts";
import { Client } from "./client.ts";
import { Discovery } from "./discovery.ts";
import { Memo } from "./memo.ts";
import { Reader } from "./reader.ts";
import { fingerprintOf, type Target } from "./target.ts";
import { Watches } from "./watches.ts";

/** One run's connection to one cluster. */
export class Cluster {
  readonly client: Client;
  readonly discovery: Discovery;
  readonly reader: Reader;
  readonly watches: Watches;
  readonly fingerprint: string;
  /** For objects that name none. */
  readonly namespace: string;
  /** It was set on the provider, rather than found in a kubeconfig. */
  readonly namespaceIsExplicit: boolean;
  private readonly facts = new Memo<string | undefined>();

  constructor(
    private readonly target: Target,
    context: Pick<ConnectContext, "projectDir" | "env" | "addSecret">,
  ) {
    this.client = new Client(target, context);
    this.discovery = new Discovery(this.client);
    this.reader = new Reader(this.client, this.discovery);
    this.watches = new Watches(this.client);
    this.fingerprint = fingerprintOf(target);
    this.namespace = target.namespace ?? "default";
    this.namespaceIsExplicit = target.namespaceIsExplicit === true;
  }

  /** The UID of `kube-system`; undefined when this user is signed in and may not read it. */
  uid(): Promise<string | undefined> {
    return this.facts.get("uid", async () => {
      const reply = await this.client.send({ path: "/api/v1/namespaces/kube-system" });
      const isAbsent = reply.lacks("kube-system");
      if (isAbsent || (reply.code === 403 && reply.status)) {
        // Anyone who is signed in may read the list of groups.
        await this.discovery.apiVersions();
        return undefined;
      }
      const uid = reply.body<Partial<ApiObject>>().metadata?.uid;
      if (!uid) throw reply.failure();
      return uid;
    });
  }

  /** Such as `v1.34.3`. */
  async serverVersion(): Promise<string> {
    const ask = async () => (await this.client.send({ path: "/version" })).body<{ gitVersion: string }>().gitVersion;
    return (await this.facts.get("version", ask)) ?? "";
  }

  /** `apps/v1` and `apps/v1/Deployment` alike, as Helm's `.Capabilities.APIVersions` has them. */
  async capabilities(): Promise<string[]> {
    const versions = await this.discovery.apiVersions();
    // A broken aggregated API, commonly metrics, must not stop what does not need it.
    const kinds = await Promise.all(versions.map((version) => this.discovery.kindsIn(version).catch(() => [])));
    return [...versions, ...kinds.flat().map(({ apiVersion, kind }) => `${apiVersion}/${kind}`)].sort();
  }

  /** A self-contained kubeconfig for another program to use at once. It holds the current credential. */
  async kubeconfig(): Promise<string> {
    const { target } = this;
    const credential = await this.client.credentials.current();
    const data = (pem: string | undefined) => pem && Buffer.from(pem).toString("base64");
    const cluster = {
      server: target.server,
      "certificate-authority-data": target.insecureSkipTlsVerify ? undefined : data(target.certificateAuthority),
      "insecure-skip-tls-verify": target.insecureSkipTlsVerify,
      "tls-server-name": target.tlsServerName,
      "proxy-url": target.proxyUrl,
    };
    const user = {
      token: credential.token,
      "client-certificate-data": data(credential.clientCertificate),
      "client-key-data": data(credential.clientKey),
      username: target.username,
      password: target.password,
      as: target.impersonate?.user,
      "as-uid": target.impersonate?.uid,
      "as-groups": target.impersonate?.groups,
      "as-user-extra": target.impersonate?.extra,
    };
    const name = "settle";
    return JSON.stringify({
      apiVersion: "v1",
      kind: "Config",
      "current-context": name,
      contexts: [{ name, context: { cluster: name, user: name, namespace: this.namespace } }],
      clusters: [{ name, cluster }],
      users: [{ name, user }],
    });
  }

  close(): void {
    this.watches.close();
    this.client.close();
  }
}
