import type { CallContext, ConnectContext, Marked, Provider, ResourceType } from "../../model/provider.ts";
import type { Attributes } from "../../model/value.ts";
import { Cluster } from "./connection/cluster.ts";
import { resolveTarget } from "./connection/config.ts";
import { HOOKS_TYPE } from "./hooks/hook.ts";
import { HooksType } from "./hooks/hooks-type.ts";
import type { Handling } from "./objects/behavior.ts";
import { ConfigUsers } from "./objects/config-users.ts";
import { lookUp } from "./objects/lookups.ts";
import { PATCH_TYPE } from "./objects/naming.ts";
import { ObjectType } from "./objects/object-type.ts";
import { Observer } from "./objects/observer.ts";
import { PatchType } from "./objects/patch-type.ts";
import { type ReleaseContent, ReleaseType } from "./releases/release-type.ts";
import { RELEASE_TYPE } from "./releases/store.ts";

export async function connect(config: Attributes, context: ConnectContext): Promise<KubernetesProvider> {
  return new KubernetesProvider(new Cluster(await resolveTarget(config, context), context));
}

/** What a scope with a Kubernetes provider is given as its connection. */
export class KubernetesProvider implements Provider {
  private readonly observer: Observer;
  private readonly configUsers: ConfigUsers;
  private readonly hooks: HooksType;

  constructor(readonly cluster: Cluster) {
    this.observer = new Observer(cluster);
    this.configUsers = new ConfigUsers(cluster);
    this.hooks = new HooksType(cluster, new ObjectType(HOOKS_TYPE, {}, cluster, this.observer, this.configUsers));
  }

  async identity(): Promise<string | undefined> {
    const uid = await this.cluster.uid();
    return uid && `cluster ${uid}`;
  }

  async resourceType(type: string, rule?: unknown): Promise<ResourceType> {
    if (type === HOOKS_TYPE) return this.hooks;
    if (type === RELEASE_TYPE) return new ReleaseType(this.cluster, rule as ReleaseContent | undefined);
    const handling = (rule ?? {}) as Handling;
    if (type === PATCH_TYPE) return new PatchType(handling, this.cluster, this.observer);
    return new ObjectType(type, handling, this.cluster, this.observer, this.configUsers);
  }

  lookup(type: string, args: Attributes, context: CallContext): Promise<Marked> {
    return lookUp(this.cluster, type, args, context);
  }

  async close(): Promise<void> {
    this.cluster.close();
  }
}
