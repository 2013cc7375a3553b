import type { ApiObject } from "./api.ts";
import { Client } from "./client.ts";
import type { Surroundings } from "./credentials.ts";
import { Discovery } from "./discovery.ts";
import { Memo } from "./memo.ts";
import { Reader } from "./reader.ts";
import { Schemas } from "./schemas.ts";
import { fingerprintOf, type Target } from "./target.ts";
import { Watches } from "./watches.ts";

/** One run's connection to one cluster. */
export class Cluster {
  readonly client: Client;
  readonly discovery: Discovery;
  readonly reader: Reader;
  readonly watches: Watches;
  readonly schemas: Schemas;
  readonly fingerprint: string;
  /** For objects that name none. */
  readonly namespace: string;
  /** It was set on the provider, rather than found in a kubeconfig. */
  readonly namespaceIsExplicit: boolean;
  private readonly facts = new Memo<string | undefined>();

  constructor(target: Target, context: Surroundings) {
    this.client = new Client(target, context);
    this.discovery = new Discovery(this.client);
    this.reader = new Reader(this.client, this.discovery);
    this.watches = new Watches(this.client);
    this.schemas = new Schemas(this.client);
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
        // This throws unless the user is signed in, since anyone who is may read the list of groups.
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

  close(): void {
    this.watches.close();
    this.client.close();
  }
}
