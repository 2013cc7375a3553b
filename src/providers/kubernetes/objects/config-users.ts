import type { Change } from "../../../model/diff.ts";
import { type ApiObject, groupKind, type Location } from "../connection/api.ts";
import type { Cluster } from "../connection/cluster.ts";
import { Memo } from "../connection/memo.ts";
import { textAt } from "./naming.ts";
import { configsUsedBy, DIGESTS_PATH, ROLLING } from "./references.ts";

const SHOWN = 5;

/** Finds the workloads in the cluster whose pods a changed ConfigMap or Secret will not reach. */
export class ConfigUsers {
  private readonly workloads = new Memo<ApiObject[]>();

  constructor(private readonly cluster: Cluster) {}

  async notesOn(location: Location, changes: readonly Change[]): Promise<string[]> {
    const { kind, name, namespace = "" } = location;
    const changesData = changes.some(({ path: [field] }) => field === "data" || field === "binaryData");
    if (!changesData || !/^(ConfigMap|Secret)$/.test(groupKind(location))) return [];
    const config = `${kind}/${name}`;
    const workloads = await this.workloads.get(namespace, () => this.list(namespace)).catch(() => undefined);
    const users = workloads
      ?.filter(({ spec }) => configsUsedBy(spec).includes(config))
      .filter(({ spec }) => !textAt(spec, ...DIGESTS_PATH)?.includes(`${config}=`))
      .map((workload) => `${workload.kind} ${workload.metadata.name}`);
    if (users?.length === 0) return [];
    const more = users && users.length > SHOWN ? ` and ${users.length - SHOWN} more` : "";
    const whose = users ? `the pods of ${users.slice(0, SHOWN).join(", ")}${more}` : "pods that use it";
    return [`${whose} keep the old value until something restarts them, as restartOnConfigChange would`];
  }

  private async list(namespace: string): Promise<ApiObject[]> {
    const lists = Object.keys(ROLLING).map((plural) =>
      this.cluster.reader.list({ apiVersion: "apps/v1", plural, namespace }),
    );
    return (await Promise.all(lists)).flat();
  }
}
