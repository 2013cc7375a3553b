// The parts of TKE's API that more than one type needs.
import type * as tke from "tencentcloud-sdk-nodejs-tke/tencentcloud/services/tke/v20180525/tke_models.js";
import type { TencentClient } from "./client.ts";
import { unlessClusterMissing } from "./errors.ts";
import type { ClusterInstance, Tag } from "./tke-types.ts";

export type ClusterReply = tke.Cluster;
export type PoolReply = tke.NodePool;

/** Creates carry no idempotency token, so each is tagged with one, and found by it when its reply is lost. */
const TOKEN_TAG = "settle-token";

export function tagged(tags: readonly Tag[] | undefined, token: string): Tag[] {
  return [...(tags ?? []), { Key: TOKEN_TAG, Value: token }];
}

export function tokenFilter(token: string): tke.Filter[] {
  return [{ Name: "Tags", Values: [`${TOKEN_TAG}:${token}`] }];
}

export function tokenIn(tags: readonly tke.Tag[] | undefined): string | undefined {
  return tags?.find(({ Key }) => Key === TOKEN_TAG)?.Value;
}

export function usersTags(tags: readonly tke.Tag[] | undefined): tke.Tag[] {
  return (tags ?? []).filter(({ Key }) => Key !== TOKEN_TAG);
}

/** New tags for an object, which keeps its token. */
export function retagged(tags: readonly Tag[] | undefined, live: readonly tke.Tag[] | undefined): Tag[] {
  const token = tokenIn(live);
  return token ? tagged(tags, token) : [...(tags ?? [])];
}

/** Asks for a list, because only a list that came back proves absence: an outage and "no such pool" share a code. */
export async function listPools(client: TencentClient, ClusterId: string, Filters: tke.Filter[], signal: AbortSignal) {
  const request = { ClusterId, Filters };
  const reply = await unlessClusterMissing(client.tke("DescribeClusterNodePools", request, signal));
  return (reply?.NodePoolSet ?? []).filter((pool) => pool.LifeState !== "deleted");
}

export function listInstances(
  client: TencentClient,
  ClusterId: string,
  filters: Record<string, string>,
  signal: AbortSignal,
): Promise<ClusterInstance[]> {
  const Filters = Object.entries(filters).map(([Name, value]) => ({ Name, Values: [value] }));
  const request = { ClusterId, ...(Filters.length > 0 && { Filters }) };
  return client.list("tke", "DescribeClusterInstances", "InstanceSet", request, signal);
}
