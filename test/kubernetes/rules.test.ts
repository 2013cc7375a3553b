import assert from "node:assert/strict";
import { describe, test } from "node:test";
import fc from "fast-check";
import { valueAt } from "../../src/model/path.ts";
import { isKnown, UNKNOWN } from "../../src/model/value.ts";
import { Reply } from "../../src/providers/kubernetes/connection/reply.ts";
import { plannedAttributes } from "../../src/providers/kubernetes/objects/certain.ts";
import { refusedAsImmutable } from "../../src/providers/kubernetes/objects/immutable.ts";
import { toManifest } from "../../src/providers/kubernetes/objects/manifest.ts";
import { keyOf, parseType, typeOf } from "../../src/providers/kubernetes/objects/naming.ts";
import { project } from "../../src/providers/kubernetes/objects/projection.ts";
import { Sightings } from "../../src/providers/kubernetes/objects/sightings.ts";
import { readiness } from "../../src/providers/kubernetes/readiness/rules.ts";
import { worstTrouble } from "../../src/providers/kubernetes/readiness/trouble.ts";
import { parseWaitFor } from "../../src/providers/kubernetes/readiness/wait-for.ts";

function object(type: string, spec: object, status?: object): any {
  const [apiVersion, kind] = type.split(" ");
  return { apiVersion, kind, metadata: { name: "a", uid: "u", generation: 2 }, spec, status };
}
const condition = (type, status = "True", more = {}) => ({ conditions: [{ type, status, ...more }] });
const seen = { observedGeneration: 2 };
const two = { ...seen, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2 };
const overdue = condition("Progressing", "False", { reason: "ProgressDeadlineExceeded" });
const address = { loadBalancer: { ingress: [{ hostname: "lb" }] } };
const daemons = { ...seen, desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2 };
const partition = { replicas: 2, updateStrategy: { rollingUpdate: { partition: 1 } } };

describe("readiness", () => {
  const cases: [string, object, object | undefined, RegExp, object?][] = [
    ["apps/v1 Deployment", { replicas: 2 }, two, /^ready/],
    ["apps/v1 Deployment", { replicas: 0 }, {}, /^pending.*not seen/],
    ["apps/v1 Deployment", { replicas: 2 }, { ...two, observedGeneration: 1 }, /^pending.*not seen/],
    ["apps/v1 Deployment", { replicas: 2 }, { ...two, replicas: 3 }, /^pending 1 old replica/],
    ["apps/v1 Deployment", { replicas: 2 }, { ...two, readyReplicas: 1 }, /^pending 1\/2 replicas ready/],
    ["apps/v1 Deployment", { replicas: 2 }, { ...two, availableReplicas: 1 }, /^pending 1\/2 replicas available/],
    ["apps/v1 Deployment", {}, { ...seen, ...overdue }, /^failed ProgressDeadlineExceeded/],
    ["apps/v1 Deployment", {}, { observedGeneration: 1, ...overdue }, /^pending/],
    ["apps/v1 Deployment", {}, { ...seen, ...condition("ReplicaFailure", "True", { message: "quota" }) }, /quota/],
    ["apps/v1 StatefulSet", { replicas: 2 }, { ...two, updatedReplicas: 1 }, /^pending 1\/2 replicas updated/],
    ["apps/v1 StatefulSet", partition, { ...two, updatedReplicas: 1 }, /^ready/],
    [
      "apps/v1 StatefulSet",
      { updateStrategy: { type: "OnDelete" } },
      { ...seen, replicas: 1 },
      /^pending 0\/1 .* ready/,
    ],
    ["apps/v1 DaemonSet", {}, daemons, /^ready/],
    ["apps/v1 DaemonSet", {}, { ...daemons, updatedNumberScheduled: 1 }, /^pending 1\/2 pods updated/],
    ["apps/v1 DaemonSet", {}, { ...seen, desiredNumberScheduled: 0 }, /^ready no node matches/],
    ["batch/v1 Job", {}, { active: 1 }, /^pending 0\/1 completions, 1 running/],
    ["batch/v1 Job", {}, condition("Complete"), /^ready/],
    ["batch/v1 Job", {}, condition("Failed", "True", { reason: "BackoffLimitExceeded" }), /^failed Backoff/],
    ["v1 Pod", { restartPolicy: "Always" }, { phase: "Running", ...condition("Ready") }, /^ready/],
    ["v1 Pod", { restartPolicy: "Never" }, { phase: "Running", ...condition("Ready") }, /^pending/],
    ["v1 Pod", {}, { phase: "Failed" }, /^failed/],
    ["v1 PersistentVolumeClaim", {}, { phase: "Pending" }, /^pending/],
    ["v1 PersistentVolumeClaim", {}, { phase: "Pending" }, /^ready binds when/, { bindsOnUse: true }],
    ["v1 Service", { type: "LoadBalancer" }, { loadBalancer: {} }, /^pending/],
    ["v1 Service", { type: "LoadBalancer" }, address, /^ready/],
    ["networking.k8s.io/v1 Ingress", {}, {}, /^pending/],
    ["apiextensions.k8s.io/v1 CustomResourceDefinition", {}, condition("NamesAccepted", "False"), /^failed/],
    ["apiregistration.k8s.io/v1 APIService", {}, condition("Available", "False", { reason: "NoService" }), /NoService/],
    ["serving.knative.dev/v1 Service", {}, condition("Ready", "False", { reason: "Cold" }), /^pending Cold/],
    ["x.io/v1 Widget", {}, undefined, /^pending no Ready condition/, { reports: "Ready" }],
    ["x.io/v1 Widget", {}, condition("Ready", "True", { observedGeneration: 1 }), /^pending.*not seen/],
    ["x.io/v1 Widget", {}, condition("Stalled"), /^failed/],
    ["x.io/v1 Widget", {}, { conditions: "not a list" }, /^ready/],
  ];
  test("each kind has its rule", () => {
    for (const [type, spec, status, expected, facts] of cases) {
      const verdict = readiness(object(type, spec, status), facts);
      assert.match(`${verdict.status} ${verdict.detail}`, expected, `${type} ${JSON.stringify(status)}`);
    }
  });

  test("a user's condition replaces the rule, but not its failure or the check for a stale status", () => {
    const judge = (waitFor, status, type = "x.io/v1 Widget") =>
      readiness(object(type, {}, status), {}, parseWaitFor(waitFor) || undefined).status;
    assert.equal(judge("condition=Synced", condition("Synced")), "ready");
    assert.equal(judge("condition=Degraded=False", condition("Degraded")), "pending");
    assert.equal(judge("status.phase=Up", { phase: "Up" }), "ready");
    assert.equal(judge("status.phase=Up", { phase: "Up", observedGeneration: 1 }), "pending");
    assert.equal(judge("status.hosts[0]", { hosts: [] }), "pending");
    assert.equal(judge("status.ready", { ready: false }), "pending");
    assert.equal(judge("status.active", condition("Failed"), "batch/v1 Job"), "failed");
    assert.throws(() => parseWaitFor("Ready"), /Cannot wait for "Ready"/);
    assert.throws(() => judge(async () => true, {}), /cannot be async/);
  });

  test("a loop starts with the third crash", () => {
    const terminated = { exitCode: 1, reason: "Error" };
    const severity = (container) =>
      worstTrouble(
        [object("v1 Pod", { restartPolicy: "Always", containers: [{}] }, { containerStatuses: [container] })],
        60_000,
      )?.severity;
    const backingOff = { state: { waiting: { reason: "CrashLoopBackOff" } }, lastState: { terminated } };
    assert.equal(severity({ ...backingOff, restartCount: 1 }), "crashing");
    assert.equal(severity({ ...backingOff, restartCount: 2 }), "stuck");
    assert.equal(severity({ state: { running: {} }, lastState: { terminated }, restartCount: 2 }), "crashing");
    assert.equal(
      severity({ state: { running: {} }, lastState: { terminated }, restartCount: 9, ready: true }),
      undefined,
    );
    const justRestarted = { state: { running: { startedAt: "1970-01-01T00:00:58Z" } }, lastState: { terminated } };
    assert.equal(severity({ ...justRestarted, restartCount: 9, ready: true }), "crashing");
    assert.equal(severity({ state: { waiting: { reason: "ContainerCreating" } } }), undefined);
  });
});

describe("manifests", () => {
  test("a type names a kind the same way at every version, and reads back", () => {
    assert.equal(typeOf("networking.k8s.io/v1", "Ingress"), "k8s.Ingress");
    assert.deepEqual(parseType(typeOf("gateway.networking.k8s.io/v1", "Gateway")), {
      group: "gateway.networking.k8s.io",
      kind: "Gateway",
    });
    const key = (apiVersion, metadata) => keyOf({ apiVersion, kind: "A", metadata });
    assert.equal(key("x.io/v1", { name: "a" }), key("x.io/v2", { name: "a" }));
    assert.equal(key("v1", { name: "a", namespace: UNKNOWN }), undefined);
  });

  test("whatever others add to an object is no part of our fields", () => {
    const json = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3 }));
    const grown = (value, extra) =>
      value && typeof value === "object" && !Array.isArray(value)
        ? { ...extra, ...Object.fromEntries(Object.entries(value).map(([key, item]) => [key, grown(item, extra)])) }
        : value;
    const holds = (spec, extra) => {
      const manifest = toManifest({ apiVersion: "x.io/v1", kind: "A", metadata: { name: "a" }, spec }, {});
      const live = grown(manifest, { ...extra, managedFields: undefined });
      assert.equal(JSON.stringify(project(manifest, live)), JSON.stringify(manifest));
    };
    fc.assert(fc.property(json, json, holds), { seed: 1, numRuns: 200 });
  });

  test("a dry run confirms values and supplies none", () => {
    const manifest = {
      apiVersion: "v1",
      kind: "Service",
      metadata: { name: "a" },
      spec: { type: "NodePort", size: "1024Mi" },
    };
    const echo = {
      ...manifest,
      metadata: { name: "a", uid: "x" },
      spec: { type: "NodePort", size: "1Gi", clusterIP: "1" },
    };
    const planned = plannedAttributes({ inputs: manifest, manifest, echo });
    assert.equal(valueAt(planned, ["spec", "type"]), "NodePort");
    for (const path of ["spec", "spec.size", "spec.clusterIP", "metadata.uid", "status"]) {
      assert.equal(isKnown(valueAt(planned, path.split("."))), false, path);
    }
  });

  test("a value that merely says immutable forces no replacement", () => {
    const causes = [{ field: "data", message: 'Invalid value: "is immutable": a valid key must be alphanumeric' }];
    const reply = new Reply(422, JSON.stringify({ kind: "Status", details: { causes } }), "");
    assert.equal(refusedAsImmutable(reply, {}, [{ path: ["data"] }]), undefined);
  });
});

test("a custom object's other conditions are heard", () => {
  const judged = (conditions: Record<string, string>) => {
    const status = {
      conditions: Object.entries(conditions).map(([type, value]) => ({ type, status: value, ...seen })),
    };
    const { status: verdict, isFault } = readiness(object("x.io/v1 Widget", {}, status), { reports: "something" });
    return isFault ? "fault" : verdict;
  };
  assert.equal(judged({ Ready: "True", Synced: "True" }), "ready");
  assert.equal(judged({ Ready: "True", Synced: "False" }), "fault");
  assert.equal(judged({ Ready: "False", Synced: "False" }), "pending");
  assert.equal(judged({ Ready: "True", Degraded: "True" }), "fault");
  assert.equal(judged({ Accepted: "False" }), "fault");
  assert.equal(judged({ Healthy: "False" }), "pending");
  assert.equal(readiness(object("x.io/v1 Widget", {}, condition("Ready"))).evidence, "provider's word");
});

test("a definition that was read before its watch began is read again, and one read after it is not", async () => {
  const sightings = new Sightings();
  const at = (status) => object("apiextensions.k8s.io/v1 CustomResourceDefinition", {}, status);
  const overtaken = sightings.latest("u", async () => at({}));
  sightings.forget("u");
  await overtaken;
  const established = at(condition("Established"));
  assert.equal(await sightings.latest("u", async () => established), established);
  assert.equal(await sightings.latest("u", async () => assert.fail("read again")), established);
});
