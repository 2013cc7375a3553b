import type { ApiObject } from "../connection/api.ts";
import { conditionOf, explain } from "./verdict.ts";

interface Exit {
  readonly exitCode: number;
  readonly reason?: string;
  readonly message?: string;
}

interface ContainerStatus {
  readonly name: string;
  readonly ready?: boolean;
  readonly restartCount?: number;
  readonly state?: {
    readonly waiting?: { reason?: string; message?: string };
    readonly running?: { startedAt?: string };
    readonly terminated?: Exit;
  };
  readonly lastState?: { readonly terminated?: Exit };
}

export interface PodSpec {
  readonly restartPolicy?: string;
  readonly containers?: readonly { name: string; readinessProbe?: object; startupProbe?: object }[];
}

export type Pod = ApiObject<
  PodSpec,
  {
    readonly initContainerStatuses?: readonly ContainerStatus[];
    readonly containerStatuses?: readonly ContainerStatus[];
  }
>;

export interface Trouble {
  readonly text: string;
  /**
   * - `stuck`: fails the run once it has lasted.
   * - `crashing`: may come to that, and the time counts already.
   * - `delayed`: only shown. A node may be on its way, and a Job has its own limit.
   */
  readonly severity: "stuck" | "crashing" | "delayed";
  /** The container whose last log lines to show. */
  readonly log?: { readonly pod: string; readonly container: string; readonly previous: boolean };
}

const CANNOT_START = /ImagePull|ImageNeverPull|InvalidImageName|CreateContainer|RunContainerError|SignatureValidation/;

/** Programs that wait for a database by exiting are common, so a loop starts with the third crash. */
const TOLERATED_CRASHES = 2;

/** How long a restarted container must run, if no probe vouches for it, before its crash is behind it. */
const PROBATION = 10_000;

const SEVERITIES = ["stuck", "crashing", "delayed"];

/** Kubernetes calls these ready from the moment that they start, even if they end the next. */
export function unprobedContainers(spec: PodSpec | undefined): string[] {
  return (spec?.containers ?? []).filter((it) => !it.readinessProbe && !it.startupProbe).map(({ name }) => name);
}

/** The unprobed containers that have been running only since that time. */
export function unprobedSince(pod: Pod, time: number): string[] {
  const unprobed = unprobedContainers(pod.spec);
  return (pod.status?.containerStatuses ?? [])
    .filter(({ name, state }) => unprobed.includes(name) && Date.parse(state?.running?.startedAt ?? "") > time)
    .map(({ name }) => name);
}

export function worstTrouble(pods: readonly Pod[], now: number): Trouble | undefined {
  return pods
    .flatMap((pod) => troublesOf(pod, now))
    .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity))[0];
}

function troublesOf(pod: Pod, now: number): Trouble[] {
  const scheduling = conditionOf(pod, "PodScheduled");
  if (scheduling?.status === "False")
    return [{ text: `pod ${pod.metadata.name}: ${explain(scheduling)}`, severity: "delayed" }];
  const { initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  const doubtful = unprobedSince(pod, now - PROBATION);
  const isUp = ({ name, ready, state }: ContainerStatus) => ready && state?.running && !doubtful.includes(name);
  const troubles = (containers: readonly ContainerStatus[], mustKeepRunning: boolean) =>
    containers.flatMap((container) => (isUp(container) ? [] : (troubleOf(pod, container, mustKeepRunning) ?? [])));
  return [
    ...troubles(initContainerStatuses, false),
    ...troubles(containerStatuses, pod.spec?.restartPolicy === "Always"),
  ];
}

function troubleOf(pod: Pod, container: ContainerStatus, mustKeepRunning: boolean): Trouble | undefined {
  const { name, state: { waiting, terminated } = {}, lastState, restartCount = 0 } = container;
  const where = `pod ${pod.metadata.name}, container ${name}`;
  if (waiting?.reason && CANNOT_START.test(waiting.reason)) {
    return { text: `${where}: ${[waiting.reason, waiting.message].filter(Boolean).join(": ")}`, severity: "stuck" };
  }
  const exit = terminated ?? lastState?.terminated;
  if (!exit || (terminated?.exitCode === 0 && !mustKeepRunning)) return undefined;
  const ending = `exited with code ${exit.exitCode} (${[exit.reason, exit.message?.trim()].filter(Boolean).join(": ")})`;
  const isDown = Boolean(terminated ?? waiting);
  const log = { pod: pod.metadata.name, container: name, previous: !isDown };
  if (pod.spec?.restartPolicy === "Never") return { text: `${where} ${ending}`, severity: "delayed", log };
  const crashes = restartCount + Number(isDown);
  if (isDown && crashes > TOLERATED_CRASHES) {
    return { text: `${where}: CrashLoopBackOff: ${ending}, ${crashes} times so far`, severity: "stuck", log };
  }
  return { text: `${where}: ${waiting?.reason ? `${waiting.reason}: ` : ""}${ending}`, severity: "crashing", log };
}
