import { valueAt } from "../../../model/path.ts";
import { isList, stringsIn } from "../../../model/value.ts";
import {
  type ApiObject,
  asAttributes,
  definitionOf,
  groupKind,
  groupOf,
  type Location,
  objectPath,
} from "../connection/api.ts";
import type { Cluster } from "../connection/cluster.ts";
import { Memo } from "../connection/memo.ts";
import { isBuiltIn, textAt } from "../objects/naming.ts";
import type { Facts } from "./rules.ts";

/** Looks up what readiness rules need to know about other objects. */
export class FactFinder {
  private readonly definitions = new Memo<Facts>();

  constructor(private readonly cluster: Cluster) {}

  async about(location: Location, object: ApiObject): Promise<Facts> {
    if (groupKind(location) === "PersistentVolumeClaim") return this.aboutClaim(object);
    if (isBuiltIn(groupOf(location.apiVersion))) return {};
    return this.definitions.get(`${location.apiVersion}/${location.plural}`, () => this.aboutCustomKind(location));
  }

  private async aboutClaim(claim: ApiObject): Promise<Facts> {
    const name = textAt(claim.spec, "storageClassName");
    if (!name || claim.status?.phase === "Bound" || textAt(claim.spec, "volumeName")) return {};
    const found = await this.read({
      apiVersion: "storage.k8s.io/v1",
      kind: "StorageClass",
      plural: "storageclasses",
      name,
    });
    return { bindsOnUse: textAt(found, "volumeBindingMode") === "WaitForFirstConsumer" };
  }

  /** A new object has no status to go by, but a definition that prints a Ready column promises that condition. */
  private async aboutCustomKind(location: Location): Promise<Facts> {
    const versions = valueAt(await this.read(definitionOf(location)), ["spec", "versions"]);
    if (!isList(versions)) return { reports: "something" };
    const version = versions.find((it) => location.apiVersion.endsWith(`/${textAt(it, "name")}`));
    const columns = [...stringsIn(valueAt(version, ["additionalPrinterColumns"]))];
    if (columns.some((text) => /^\.status\.conditions\[.*type ?== ?["']Ready["']/.test(text)))
      return { reports: "Ready" };
    return valueAt(version, ["subresources", "status"]) ? { reports: "something" } : {};
  }

  /** Undefined too where a role confined to a namespace may not read it. */
  private async read(location: Location) {
    const reply = await this.cluster.client.send({ path: objectPath(location) });
    return reply.status && [403, 404].includes(reply.code) ? undefined : asAttributes(reply.body());
  }
}
