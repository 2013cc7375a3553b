// What Auto Scaling knows and a pool's own record does not: why machines are not coming, and which ones exist.
import type { ClientContext, OperationContext } from "../kit/index.ts";
import type { PoolReply } from "./api.ts";
import type { TencentClient } from "./client.ts";
import { unlessDenied } from "./errors.ts";

/** Auto Scaling retries by itself, so one failure is shown and this many in a row end the wait. */
const FAILURES_TO_GIVE_UP = 3;
/** After waiting this long, one failed scale-out ends the wait. */
const PATIENCE_MS = 120_000;
const IDS_PER_CALL = 100;

interface Activity {
  ActivityId: string;
  ActivityType: string;
  StatusCode: string;
  CreatedTime?: string;
  StatusMessage?: string;
  DetailedStatusMessageSet?: { Code?: string; Message?: string }[] | null;
}

export interface Trouble {
  readonly reason: string;
  readonly final: boolean;
}

/** By group, the activities that were already there when a run first looked. A client lasts for one run. */
const earlier = new WeakMap<TencentClient, Map<string, Set<string>>>();

const byGroup = (group: string) => ({ Filters: [{ Name: "auto-scaling-group-id", Values: [group] }] });
const failed = ({ StatusCode }: Activity): boolean => ["FAILED", "PARTIALLY_SUCCESSFUL"].includes(StatusCode);

/** The latest first. Empty without the permission to ask, which must not fail a wait. */
async function scaleOuts(client: TencentClient, group: string, signal: AbortSignal): Promise<Activity[]> {
  const request = { ...byGroup(group), Limit: 100 };
  const call = client.call<{ ActivitySet?: Activity[] }>("as", "DescribeAutoScalingActivities", request, signal);
  return ((await unlessDenied(call))?.ActivitySet ?? [])
    .filter(({ ActivityType }) => ActivityType === "SCALE_OUT")
    .sort((a, b) => Date.parse(b.CreatedTime ?? "") - Date.parse(a.CreatedTime ?? "") || 0);
}

/** Notes what has happened so far, so that an old failure is not held against what this run asks for. */
export async function markHistory(client: TencentClient, group: string, signal: AbortSignal): Promise<void> {
  const groups = earlier.get(client) ?? new Map<string, Set<string>>();
  earlier.set(client, groups);
  if (groups.has(group)) return;
  groups.set(group, new Set((await scaleOuts(client, group, signal)).map(({ ActivityId }) => ActivityId)));
}

/** Why a group is short of machines, if its last try failed. */
export async function scalingTrouble(
  client: TencentClient,
  group: string,
  { retries, elapsed, signal }: { retries: boolean; elapsed: number; signal: AbortSignal },
): Promise<Trouble | undefined> {
  const tries = await scaleOuts(client, group, signal);
  const [last] = tries;
  if (!last || !failed(last)) return undefined;
  const old = earlier.get(client)?.get(group);
  const needed = retries ? FAILURES_TO_GIVE_UP : 1;
  const failedAnew = tries.slice(0, needed).filter((each) => failed(each) && !old?.has(each.ActivityId));
  const details = last.DetailedStatusMessageSet?.map(({ Message, Code }) => `${Message} (${Code})`) ?? [];
  const reason = [...new Set(details)].join("; ") || last.StatusMessage || last.StatusCode;
  return { reason, final: failedAnew.length === needed || elapsed > PATIENCE_MS };
}

/** Includes those that have not joined the cluster yet. */
export async function groupMachines(client: TencentClient, group: string, signal: AbortSignal): Promise<string[]> {
  type Machine = { InstanceId: string | null };
  const call = client.list<Machine>(
    "as",
    "DescribeAutoScalingInstances",
    "AutoScalingInstanceSet",
    byGroup(group),
    signal,
  );
  return ((await unlessDenied(call)) ?? []).flatMap(({ InstanceId }) => InstanceId || []);
}

/** Those of the machines that still exist. An empty list of ids is never sent: it would mean every machine. */
export async function existingMachines(client: TencentClient, ids: readonly string[], signal: AbortSignal) {
  type Machine = { InstanceId: string; InstanceState: string; InstanceChargeType?: string };
  const machines: Machine[] = [];
  for (let start = 0; start < ids.length; start += IDS_PER_CALL) {
    const InstanceIds = ids.slice(start, start + IDS_PER_CALL);
    machines.push(...(await client.list<Machine>("cvm", "DescribeInstances", "InstanceSet", { InstanceIds }, signal)));
  }
  return machines;
}

/** The settings that a pool does not echo, spelt as in its create. Undefined where they may not be read. */
export async function launchSettings(client: TencentClient, group: string, launch: string, signal: AbortSignal) {
  type Group = { VpcId: string; SubnetIdSet: string[]; RetryPolicy: string };
  type Launch = { InstanceType: string; SecurityGroupIds: string[] };
  const first = async <T>(action: string, field: string, request: object) =>
    (await unlessDenied(client.list<T>("as", action, field, request, signal)))?.[0];
  const [placement, machine] = await Promise.all([
    first<Group>("DescribeAutoScalingGroups", "AutoScalingGroupSet", { AutoScalingGroupIds: [group] }),
    first<Launch>("DescribeLaunchConfigurations", "LaunchConfigurationSet", { LaunchConfigurationIds: [launch] }),
  ]);
  return {
    group: placement && {
      VpcId: placement.VpcId,
      SubnetIds: placement.SubnetIdSet,
      RetryPolicy: placement.RetryPolicy,
    },
    launch: machine && { InstanceType: machine.InstanceType, SecurityGroupIds: machine.SecurityGroupIds },
  };
}

/** Changes the launch configuration, as Tencent's Terraform provider does. Machines that exist keep their groups. */
export async function setSecurityGroups(
  { AutoscalingGroupId = "", LaunchConfigurationId = "" }: PoolReply,
  SecurityGroupIds: readonly string[],
  { client, signal, warn }: OperationContext & ClientContext<TencentClient>,
): Promise<void> {
  // An update may be started again several times.
  const { launch } = await launchSettings(client, AutoscalingGroupId, LaunchConfigurationId, signal);
  if (launch && String(launch.SecurityGroupIds) === String(SecurityGroupIds)) return;
  await client.call("as", "ModifyLaunchConfigurationAttributes", { LaunchConfigurationId, SecurityGroupIds });
  warn({
    code: "new-machines-only",
    summary: "The pool's security groups change only for machines that it launches from now on",
    path: ["LaunchConfigurePara", "SecurityGroupIds"],
    next: { text: "Change those of its present machines in CVM, or replace the pool with `up --replace`." },
  });
}
