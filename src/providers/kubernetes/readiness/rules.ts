import type { Attributes } from "../../../model/value.ts";
import { type ApiObject, type Condition, groupKind } from "../connection/api.ts";
import {
  byCondition,
  conditionOf,
  conditionsOf,
  explain,
  failed,
  holds,
  isStale,
  latestReport,
  pending,
  READY,
  STALE,
  type Verdict,
} from "./verdict.ts";
import type { ReadinessRule } from "./wait-for.ts";

/** What a rule cannot tell from the object alone. */
export interface Facts {
  /** A claim whose class binds it only once a pod uses it. */
  readonly bindsOnUse?: boolean;
  /** From a custom kind's definition: what its controller is expected to report. */
  readonly reports?: "Ready" | "something";
}

type Counts<Name extends string> = { readonly [N in Name]?: number };
type Replicas = Counts<"replicas" | "updatedReplicas" | "readyReplicas" | "availableReplicas">;
interface Strategy {
  readonly type?: string;
  readonly rollingUpdate?: { readonly partition?: number };
}
interface Balanced {
  readonly loadBalancer?: { readonly ingress?: readonly { ip?: string; hostname?: string }[] };
}

function replicas(wanted: number, status: Replicas, toUpdate: number): Verdict {
  const { replicas: total = 0, updatedReplicas = 0, readyReplicas = 0, availableReplicas = 0 } = status;
  if (updatedReplicas < toUpdate) return pending(`${updatedReplicas}/${toUpdate} replicas updated`);
  if (total > wanted)
    return pending(`${total - wanted} old ${total - wanted === 1 ? "replica" : "replicas"} still to go`);
  if (readyReplicas < wanted) return pending(`${readyReplicas}/${wanted} replicas ready`);
  return availableReplicas < wanted ? pending(`${availableReplicas}/${wanted} replicas available`) : READY;
}

function deployment(object: ApiObject<{ replicas?: number; paused?: boolean }, Replicas>): Verdict {
  const { spec = {}, status } = object;
  if (status?.observedGeneration === undefined) return STALE;
  if (spec.paused) return { status: "ready", detail: "paused, so nothing was rolled out" };
  const verdict = replicas(spec.replicas ?? 1, status, spec.replicas ?? 1);
  const progress = conditionOf(object, "Progressing");
  if (verdict.status !== "ready" && progress?.reason === "ProgressDeadlineExceeded") return failed(explain(progress));
  return withReplicaFailure(object, verdict);
}

function replicaSet(object: ApiObject<{ replicas?: number }, Replicas>): Verdict {
  if (object.status?.observedGeneration === undefined) return STALE;
  return withReplicaFailure(object, replicas(object.spec?.replicas ?? 1, object.status, 0));
}

/** Pods that a quota or an admission rule turns away never exist, so only this condition tells of them. */
function withReplicaFailure(object: ApiObject<unknown, unknown>, verdict: Verdict): Verdict {
  const failure = holds(object, "ReplicaFailure");
  return failure && verdict.status === "pending" ? pending(`${verdict.detail}; ${explain(failure)}`) : verdict;
}

function statefulSet({ spec = {}, status }: ApiObject<{ replicas?: number; updateStrategy?: Strategy }, Replicas>) {
  if (status?.observedGeneration === undefined) return STALE;
  const { replicas: wanted = 1, updateStrategy } = spec;
  const toUpdate = updateStrategy?.type === "OnDelete" ? 0 : wanted - (updateStrategy?.rollingUpdate?.partition ?? 0);
  return replicas(wanted, status, toUpdate);
}

type Scheduled = Counts<"desiredNumberScheduled" | "updatedNumberScheduled" | "numberAvailable">;

function daemonSet({ spec, status }: ApiObject<{ updateStrategy?: Strategy }, Scheduled>): Verdict {
  if (status?.observedGeneration === undefined) return STALE;
  const { desiredNumberScheduled: wanted = 0, updatedNumberScheduled: updated = 0, numberAvailable = 0 } = status;
  if (wanted === 0) return { status: "ready", detail: "no node matches, so it runs no pod" };
  if (spec?.updateStrategy?.type !== "OnDelete" && updated < wanted)
    return pending(`${updated}/${wanted} pods updated`);
  return numberAvailable < wanted ? pending(`${numberAvailable}/${wanted} pods available`) : READY;
}

function job(
  object: ApiObject<{ suspend?: boolean; completions?: number }, Counts<"active" | "succeeded" | "failed">>,
) {
  const failure = holds(object, "Failed");
  if (failure) return failed(explain(failure));
  if (holds(object, "Complete")) return READY;
  if (object.spec?.suspend) return { status: "ready", detail: "suspended, so it has not run" } satisfies Verdict;
  const { active = 0, succeeded = 0, failed: failures = 0 } = object.status ?? {};
  const progress = `${succeeded}/${object.spec?.completions ?? 1} completions, ${active} running`;
  return pending(failures > 0 ? `${progress}, ${failures} failed` : progress);
}

type Phased = { readonly phase?: string; readonly reason?: string; readonly message?: string };

function pod(object: ApiObject<{ restartPolicy?: string }, Phased>): Verdict {
  const { phase = "Pending", reason, message } = object.status ?? {};
  if (phase === "Failed") return failed([reason, message].filter(Boolean).join(": ") || "the pod failed");
  if (phase === "Succeeded") return READY;
  // A pod that is not restarted is a task, and is done when it has ended.
  if (object.spec?.restartPolicy !== "Always") return pending(`${phase}, not yet completed`);
  return phase === "Running" && holds(object, "Ready") ? READY : pending(`${phase}, not yet ready`);
}

function claim({ status }: ApiObject<unknown, Phased>, facts: Facts): Verdict {
  if (status?.phase === "Bound") return READY;
  if (status?.phase === "Lost") return failed("its volume is lost");
  // Waiting would deadlock with a pod that depends on the claim.
  return facts.bindsOnUse ? { status: "ready", detail: "binds when a pod first uses it" } : pending("not yet bound");
}

function balanced({ status }: ApiObject<unknown, Balanced>): Verdict {
  const hasAddress = status?.loadBalancer?.ingress?.some(({ ip, hostname }) => ip || hostname);
  return hasAddress ? READY : pending("no load balancer address yet");
}

function definition(object: ApiObject): Verdict {
  const names = conditionOf(object, "NamesAccepted");
  return names?.status === "False" ? failed(explain(names)) : byCondition(object, "Established");
}

function anyOther(object: ApiObject, { reports }: Facts): Verdict {
  const reconciling = holds(object, "Reconciling");
  if (reconciling) return pending(explain(reconciling));
  const stalled = holds(object, "Stalled");
  if (stalled && !isStale(object, stalled)) return failed(explain(stalled));
  const hasReady = reports === "Ready" || conditionOf(object, "Ready") !== undefined;
  const verdict = hasReady ? byCondition(object, "Ready") : READY;
  const current = conditionsOf(object).filter((condition) => !isStale(object, condition));
  const [fault, lag] = [FAULTS, LAGS].map((table) => current.find((condition) => isListed(table, condition)));
  const trouble = verdict === STALE ? undefined : (fault ?? lag);
  if (trouble) {
    // Until it claims to be ready, a fault is often only a wait for something else.
    const isFault = verdict === READY && (hasReady || fault !== undefined);
    return { ...pending(`${trouble.type} is ${trouble.status}: ${explain(trouble)}`), isFault };
  }
  if (verdict !== READY) return verdict;
  if (reports && isStale(object, latestReport(object))) return STALE;
  // After a change, a status that names no generation may be about the one before.
  const isProven = hasReady ? latestReport(object) || (object.metadata.generation ?? 1) === 1 : !reports;
  return isProven ? READY : { status: "ready", evidence: "provider's word" };
}

/** By status, the types of condition. */
type ConditionTable = Readonly<Record<string, RegExp>>;

/** How controllers commonly say that they could not do what an object asks. */
const FAULTS: ConditionTable = {
  False: /^(Synced|Accepted|Reconciled|Valid|LastAsyncOperation)$/,
  True: /^(ACK\.Terminal|Invalid\w*|\w*(Failed|Failure|Error))$/,
};

/** What an object may also say for many minutes while it starts. Only beside `Ready` is it a fault. */
const LAGS: ConditionTable = { False: /^(Healthy|ResolvedRefs|ACK\.ResourceSynced)$/, True: /^Degraded$/ };

function isListed(table: ConditionTable, { type, status }: Condition): boolean {
  return Object.hasOwn(table, status) && table[status]?.test(type) === true;
}

const RULES: Readonly<Record<string, (object: never, facts: Facts) => Verdict>> = {
  Namespace: ({ status }: ApiObject<unknown, Phased>) =>
    status?.phase === "Active" ? READY : pending("not yet active"),
  PersistentVolumeClaim: claim,
  Pod: pod,
  ReplicationController: replicaSet,
  // Endpoints are not awaited: the pods may well depend on the Service.
  Service: (object: ApiObject<{ type?: string }, Balanced>) =>
    object.spec?.type === "LoadBalancer" ? balanced(object) : READY,
  Secret: (object: ApiObject & { type?: string; data?: Attributes }) =>
    object.type === "kubernetes.io/service-account-token" && !object.data?.token ? pending("no token yet") : READY,
  "apiextensions.k8s.io/CustomResourceDefinition": definition,
  "apiregistration.k8s.io/APIService": (object: ApiObject) => byCondition(object, "Available"),
  "apps/DaemonSet": daemonSet,
  "apps/Deployment": deployment,
  "apps/ReplicaSet": replicaSet,
  "apps/StatefulSet": statefulSet,
  "batch/Job": job,
  "networking.k8s.io/Ingress": balanced,
};

/** Whether an object is ready. A status that describes an earlier version of it counts for nothing. */
export function readiness(object: ApiObject, facts: Facts = {}, own?: ReadinessRule): Verdict {
  const kind = groupKind(object);
  const rule = Object.hasOwn(RULES, kind) ? RULES[kind] : undefined;
  // Built-in kinds without a rule may have a controller that lags or is absent, and nothing to wait for.
  if (isStale(object, object.status) && (own || rule || facts.reports || conditionOf(object, "Ready"))) return STALE;
  const usual = (rule ?? anyOther)(object as never, facts);
  if (!own) return usual;
  const verdict = own(object);
  return verdict.status === "pending" && usual.status === "failed" ? usual : verdict;
}
