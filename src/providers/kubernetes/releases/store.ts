import { gunzipSync, gzipSync } from "node:zlib";
import { SettleError } from "../../../model/diagnostic.ts";
import type { Attributes } from "../../../model/value.ts";
import { type ApiObject, type Collection, collectionPath, type Location } from "../connection/api.ts";
import type { Cluster } from "../connection/cluster.ts";
import { textAt } from "../objects/naming.ts";

/* Helm keeps each revision of a release in a Secret of the release's namespace. This is that format. */

export const RELEASE_TYPE = "helm.Release";
/** On the revisions that Settle wrote. helm carries labels over to the next revision, and not annotations. */
export const WRITTEN_BY = "settle-iac/create-token";
const MAX_RECORD_BYTES = 256 * 2 ** 20;

export interface Revision {
  readonly name: string;
  readonly namespace: string;
  readonly version: number;
  readonly info: {
    readonly status: string;
    readonly first_deployed: string;
    readonly last_deployed?: string;
    readonly description?: string;
    readonly notes?: string;
  };
  readonly chart: {
    readonly metadata: { readonly name: string; readonly version: string };
    readonly templates?: readonly { readonly name: string; readonly data: string }[];
    readonly values?: Attributes;
  };
  readonly config?: Attributes;
  readonly manifest?: string;
  readonly hooks?: readonly { readonly path: string; readonly manifest: string }[];
  readonly apply_method?: string;
}

export interface StoredRevision extends Revision {
  readonly secret: ApiObject;
}

export type ReleaseName = Pick<Revision, "name" | "namespace">;

export function encodeRevision(revision: Revision): string {
  return gzipSync(JSON.stringify({ ...revision, secret: undefined })).toString("base64");
}

export function decodeRevision(text: string): Revision {
  return JSON.parse(gunzipSync(Buffer.from(text, "base64"), { maxOutputLength: MAX_RECORD_BYTES }).toString());
}

export function chartOf({ chart: { metadata } }: Revision): string {
  return `${metadata.name}-${metadata.version}`;
}

/** The same through every revision, and another once the name is uninstalled and used again. */
export function lineageOf({ info }: Revision): number {
  return Date.parse(info.first_deployed);
}

export function secretsOf({ namespace }: ReleaseName): Collection {
  return { apiVersion: "v1", plural: "secrets", namespace };
}

export function locationOf(release: ReleaseName, version: number): Location {
  return { ...secretsOf(release), kind: "Secret", name: `sh.helm.release.v1.${release.name}.v${version}` };
}

export function toSecret(revision: Revision, annotations?: Attributes): Attributes {
  const { name, namespace, version, info } = revision;
  const labels = { name, owner: "helm", status: info.status, version: String(version) };
  return {
    apiVersion: "v1",
    kind: "Secret",
    type: "helm.sh/release.v1",
    metadata: { name: locationOf(revision, version).name, namespace, labels, ...(annotations && { annotations }) },
    data: { release: Buffer.from(encodeRevision(revision)).toString("base64") },
  };
}

/** Newest first, and without the superseded ones unless `all`. Undefined where this user may not list Secrets. */
export async function revisionsOf(
  cluster: Cluster,
  release: ReleaseName,
  all = false,
): Promise<StoredRevision[] | undefined> {
  const labelSelector = `owner=helm,name=${release.name}${all ? "" : ",status!=superseded"}`;
  const reply = await cluster.client.send({ path: collectionPath(secretsOf(release)), query: { labelSelector } });
  if (reply.code === 403 && reply.status) return undefined;
  const { kind, items } = reply.body<{ kind?: string; items?: ApiObject[] }>();
  if (kind !== "SecretList") throw reply.failure();
  return (items ?? []).map(fromSecret).sort((a, b) => b.version - a.version);
}

function fromSecret(secret: ApiObject): StoredRevision {
  try {
    const text = textAt(secret as unknown as Attributes, "data", "release") ?? "";
    return { ...decodeRevision(Buffer.from(text, "base64").toString()), secret };
  } catch {
    const { namespace, name } = secret.metadata;
    throw new SettleError({
      code: "invalid-release",
      summary: `The Secret ${namespace}/${name} does not hold a Helm release`,
    });
  }
}

export function isInstalled(latest: Revision | undefined): latest is Revision {
  return latest !== undefined && latest.info.status !== "uninstalled";
}

export function releaseExists(latest: Revision): SettleError {
  const id = `${latest.namespace}/${latest.name}`;
  return new SettleError({
    code: "already-exists",
    summary: `The Helm release ${id} (${chartOf(latest)}) already exists, and this stack did not install it`,
    detail: "It was left as it is.",
    next: {
      text: `Give the chart another \`releaseName\`, or take the release over with the option \`import: "${id}"\`.`,
    },
  });
}

export function releaseBusy({ name, namespace, info }: Revision): SettleError {
  return new SettleError({
    code: "release-busy",
    summary: `The Helm release ${namespace}/${name} is ${info.status}`,
    next: {
      text: "Wait for helm to end. If it has, bring the release to a deployed revision:",
      commands: [`helm history ${name} -n ${namespace}`],
    },
  });
}
