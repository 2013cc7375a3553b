import { formatDuration } from "../../../../model/duration.ts";
import type { Question, Signal, Signals, SignalTable } from "../readiness/signal.ts";
import { byStatus, byStatuses } from "../readiness/status.ts";
import type { Departure, Readiness, Untyped } from "../rule.ts";
import { isOff } from "../values.ts";
import { regionOf } from "./data.ts";
import { STATUSES } from "./statuses.ts";

/** How long ECS may still describe the deployment before the one that was just sent. */
const DEPLOYMENT_LAG = 10_000;
const VALIDATION_TIME = 10 * 60_000;
const LONGEST_DRAIN = 15 * 60_000;
const DETACH_TIME = 60_000;

/** How a role, profile or policy that has not propagated yet is refused. */
export const NOT_PROPAGATED =
  /(?:cannot|can't|could not|unable to|not authorized to) (?:be )?assume|Invalid IAM Instance Profile|Invalid principal|role .{0,200}(?:does not have|is not authorized|is invalid)/i;

/** `wait_for_steady_state` passes after a rollback, and the service's own counts include the tasks that it replaces. */
const service: Signal<Readiness> = {
  asks({ outputs, inputs }) {
    const controller = outputs.deployment_controller?.[0]?.type ?? "ECS";
    if (isOff(inputs.wait_for_steady_state) || controller !== "ECS") return undefined;
    return [["aws_ecs_service", { ...regionOf(outputs), service_name: outputs.name, cluster_arn: outputs.cluster }]];
  },
  judge({ inputs, afterChange, elapsed }, [{ deployments, events } = {}]) {
    const primary = deployments?.find(({ status }: Untyped) => status === "PRIMARY");
    if (!primary) return undefined;
    const latest = events?.[0]?.message ? `; ${events[0].message}` : "";
    if (afterChange && !isRevisionOf(primary.task_definition, inputs.task_definition)) {
      if (elapsed < DEPLOYMENT_LAG) return { status: "pending", detail: "its deployment has not begun" };
      return { status: "failed", detail: `it was rolled back to ${lastPart(primary.task_definition)}${latest}` };
    }
    const progress = `${primary.running_count}/${primary.desired_count} tasks running`;
    if (primary.running_count < primary.desired_count) return { status: "pending", detail: progress + latest };
    if (deployments.length > 1) return { status: "pending", detail: `${progress}; the old ones are draining` };
    return { status: "ready" };
  },
};

/** A program may name a task definition by its ARN, by `family:revision` or by its family alone. */
function isRevisionOf(arn: string, wanted: string | undefined): boolean {
  return !wanted || `${lastPart(arn)}:`.startsWith(`${lastPart(wanted)}:`);
}

function lastPart(arn: string): string {
  return arn.slice(arn.lastIndexOf("/") + 1);
}

function instancesOf(group: Untyped, states: readonly string[], version?: string): Question {
  const filter = [{ name: "tag:aws:autoscaling:groupName", values: [group.name] }];
  if (version) filter.push({ name: "tag:aws:ec2launchtemplate:version", values: [version] });
  return ["aws_instances", { ...regionOf(group), filter, instance_state_names: states }];
}

const autoscalingGroup: Signals = {
  ready: {
    asks({ outputs }) {
      const { suspended_processes, desired_capacity_type, mixed_instances_policy, instance_refresh } = outputs;
      const overrides: Untyped[] = mixed_instances_policy?.[0]?.launch_template?.[0]?.override ?? [];
      const countsInstances =
        (desired_capacity_type || "units") === "units" && !overrides.some(({ weighted_capacity }) => weighted_capacity);
      const waits = !/^0\D*$/.test(outputs.wait_for_capacity_timeout) && !suspended_processes?.includes("Launch");
      if (!waits || !countsInstances) return undefined;
      const version = outputs.launch_template?.[0]?.version;
      const refreshes = instance_refresh?.length > 0 && /^\d+$/.test(version);
      return [instancesOf(outputs, ["running"]), ...(refreshes ? [instancesOf(outputs, ["running"], version)] : [])];
    },
    judge({ outputs }, [running, current = running]) {
      const [count, wanted] = [running?.ids.length, outputs.desired_capacity];
      if (count < wanted) return { status: "pending", detail: `${count}/${wanted} instances running` };
      // A refresh may pause at checkpoints for hours, and nothing tells how far it is.
      const old = count - current?.ids.length;
      const caveat = `only scheduled: its instance refresh has yet to replace ${old} of ${count} instances`;
      return { status: "ready", ...(old > 0 && { caveat }) };
    },
  },
  gone: {
    asks: ({ outputs }) => [instancesOf(outputs, ["shutting-down"])],
    judge: (_, [{ ids } = {}]) =>
      ids.length > 0 ? { status: "pending", detail: `${ids.join(", ")} still shutting down` } : { status: "gone" },
  },
};

const certificateStatus = byStatus({
  path: "status",
  ready: "ISSUED",
  failed: "FAILED VALIDATION_TIMED_OUT REVOKED",
  unfinished: ["PENDING_VALIDATION", "it cannot be used until its domains are validated"],
});

/** Validation is waited for only where the program takes its validation records. Otherwise a person has to make them. */
const certificate: Signal<Readiness> = {
  judge(facts, answers) {
    const isValidating = facts.outputs.status === "PENDING_VALIDATION" && facts.isAwaited("domain_validation_options");
    if (!isValidating || facts.elapsed >= VALIDATION_TIME) return certificateStatus.ready?.judge(facts, answers);
    const usable = ["id", "arn", "domain_name", "subject_alternative_names", "domain_validation_options"];
    return { status: "pending", detail: "its domains are not validated yet", usable };
  },
};

/** A draining target reads as absent, so all that there is to go by is how long its group lets it drain. */
const target: Signal<Departure> = {
  asks: ({ outputs }) => [["aws_lb_target_group", { ...regionOf(outputs), arn: outputs.target_group_arn }]],
  judge({ elapsed }, [{ deregistration_delay, load_balancer_arns, target_type } = {}]) {
    const delay = load_balancer_arns?.length && target_type !== "lambda" ? Number(deregistration_delay) * 1000 : 0;
    const detail = `it may drain for ${formatDuration(delay)}`;
    if (delay > LONGEST_DRAIN) return { status: "gone", caveat: detail };
    return elapsed < delay ? { status: "pending", detail } : undefined;
  },
};

/** Other owners may share such interfaces for good, so they are named, and waited for only within `patience`. */
function interfaces(filtersOf: (outputs: Untyped) => Untyped | undefined, patience: number): Signal<Departure> {
  return {
    asks({ outputs }) {
      const filter = Object.entries(filtersOf(outputs) ?? {}).map(([name, values]) => ({ name, values }));
      return filter.length > 0 ? [["aws_network_interfaces", { ...regionOf(outputs), filter }]] : undefined;
    },
    judge({ elapsed }, [{ ids } = {}]) {
      if (ids.length === 0) return { status: "gone" };
      const detail = `it leaves ${ids.join(", ")}, which will hold up a delete of its subnets or security groups`;
      return elapsed < patience ? { status: "pending", detail } : { status: "gone", caveat: detail };
    },
  };
}

const key: Signal<Departure> = {
  asks: ({ outputs }) => [["aws_kms_key", { ...regionOf(outputs), key_id: outputs.key_id }]],
  judge: (_, [{ key_state, deletion_date } = {}]) =>
    /^Pending\w*Deletion$/.test(key_state)
      ? { status: "gone", caveat: `only scheduled: KMS deletes it ${deletion_date ? `on ${deletion_date}` : "later"}` }
      : undefined,
};

const secret: Signals = {
  gone: {
    judge: ({ outputs: { recovery_window_in_days: days } }) =>
      days ? { status: "gone", caveat: `only scheduled: it is kept, and holds its name, for ${days} days` } : undefined,
  },
  refuse({ action, before, after }) {
    const days = before?.recovery_window_in_days;
    if (action !== "replace" || !days || after.name !== before.name || after.region !== before.region) return undefined;
    return `A deleted secret holds its name for ${days} days, so the new one could not be made. Give it another name, or first apply \`recovery_window_in_days: 0\`.`;
  },
};

const statuses = byStatuses(STATUSES);

export const SIGNALS: SignalTable = {
  ...statuses,
  aws_acm_certificate: { ready: certificate },
  aws_alb_target_group_attachment: { gone: target },
  aws_autoscaling_group: autoscalingGroup,
  aws_ecs_service: { ready: service },
  aws_eks_node_group: {
    ...statuses.aws_eks_node_group,
    gone: interfaces(
      ({ subnet_ids }) => ({ "subnet-id": subnet_ids, description: ["aws-K8S-*"], status: ["available"] }),
      DETACH_TIME,
    ),
  },
  aws_kms_key: { ...statuses.aws_kms_key, gone: key },
  aws_lambda_function: {
    gone: interfaces(
      ({ vpc_config, function_name }) =>
        vpc_config?.length ? { description: [`AWS Lambda VPC ENI-${function_name}*`] } : undefined,
      0,
    ),
  },
  aws_lb_target_group_attachment: { gone: target },
  aws_secretsmanager_secret: secret,
};
