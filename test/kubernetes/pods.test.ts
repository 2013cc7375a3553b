import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { interpolate } from "../../src/index.ts";
import * as k8s from "../../src/providers/kubernetes/index.ts";
import { eventually, images, type Kube, needs, startKube } from "../support/index.ts";
import { configMap, podSpec, progressOf, scene, shell, whenWaiting, workload } from "./support.ts";

function job(script: any, spec: object = {}, options?: any) {
  const template = { spec: podSpec(shell(script), { restartPolicy: "Never" }) };
  return new k8s.Job("task", { metadata: { name: "task" }, spec: { template, backoffLimit: 0, ...spec } }, options);
}

describe("real pods", { ...needs("kube-node"), concurrency: true }, () => {
  let kube: Kube;
  before(async () => {
    kube = await startKube({ node: true });
  });

  test("a dependent starts once the pods answer, and a delete ends once they are gone", async () => {
    const { project, get, patch } = await scene(kube);
    const slow = shell("sleep 2; httpd -f -p 8080 -h /www");
    const readinessProbe = { httpGet: { port: 8080 }, periodSeconds: 1 };
    const inputs = workload("web", { ...slow, readinessProbe }, { replicas: 2 });
    // The pods neither start nor go until the run has said that it waits for them.
    inputs.spec.template.spec.schedulingGates = [{ name: "x.io/hold" }];
    inputs.spec.template.metadata.finalizers = ["x.io/hold"];
    const release = (change) => async () => {
      await eventually("both pods", async () => (await get("pods")).items.length === 2);
      for (const { metadata } of (await get("pods")).items) await patch("pods", metadata.name, change);
    };
    const program = () => {
      const web = new k8s.Deployment("web", inputs);
      const pods = k8s.listObjects({ apiVersion: "v1", kind: "Pod", labelSelector: "app=web" }, { dependsOn: web });
      job(interpolate`wget -qO- http://${pods[0]!.status.podIP}:8080`);
      return { ready: web.status.readyReplicas };
    };
    const start = whenWaiting(/replicas ready/, release({ spec: { schedulingGates: null } }));
    const created = await project.up(program, start);
    assert.equal(created.outputs.ready, 2);
    assert.match(progressOf(created), /[01]\/2 replicas ready/);
    const letGo = whenWaiting(/2 pods remain/, release({ metadata: { finalizers: null } }));
    assert.match(progressOf(await project.destroy(undefined, letGo)), /pods? remain/);
    assert.deepEqual((await get("pods")).items, []);
  });

  test("StatefulSets, DaemonSets and bare Pods are ready when their pods are", async () => {
    const { project, get } = await scene(kube);
    const program = (VERSION) => () => {
      const container = { env: [{ name: "VERSION", value: VERSION }] };
      new k8s.StatefulSet("db", workload("db", container));
      new k8s.DaemonSet("agent", workload("agent", container));
      new k8s.Pod("bare", { metadata: { name: "bare" }, spec: podSpec(container) });
    };
    for (const version of ["1", "2"]) {
      await project.up(program(version));
      const pods = (await get("pods")).items.map(({ spec, status }) => [
        spec.containers[0].env[0].value,
        status.containerStatuses[0].ready,
      ]);
      assert.deepEqual(pods, Array(3).fill([version, true]));
    }
  });

  test("a crash loop is shown at once and fails the run with its log, and the fix is not blamed for it", async () => {
    const { project, get } = await scene(kube);
    const program = (container, options?) => () => {
      configMap("after", {}, { dependsOn: new k8s.Deployment("web", workload("web", container), options) });
    };
    const failed = await project.attempt(
      "up",
      program({ ...shell("echo cannot reach the database; exit 7"), readinessProbe: { tcpSocket: { port: 80 } } }),
    );
    assert.match(failed.errors, /CrashLoopBackOff: exited with code 7.*cannot reach the database/s);
    assert.match(progressOf(failed), /exited with code 7/);
    assert.equal(await get("configmaps", "after"), undefined);
    const fixed = await project.up(program({}, { failAfter: "0s" }));
    assert.deepEqual(fixed.actions, ["create k8s.ConfigMap:after", "update k8s.Deployment:web"]);
  });

  test("a container without a probe that ends soon after it starts is not taken for ready", async () => {
    const { project } = await scene(kube);
    const program = () =>
      void new k8s.Deployment("web", workload("web", shell("sleep 0.5; exit 7")), { failAfter: "0s" });
    assert.match((await project.attempt("up", program)).errors, /CrashLoopBackOff: exited with code 7/);
  });

  test("a pod that crashes twice and then runs is waited for", async () => {
    const { project, get } = await scene(kube);
    const flaky = shell("echo >>/count/n; [ $(wc -l </count/n) -gt 2 ] && touch /tmp/up && exec sleep 9999; exit 1");
    const readinessProbe = { exec: { command: ["test", "-e", "/tmp/up"] }, periodSeconds: 1 };
    const inputs = workload("web", {
      ...flaky,
      readinessProbe,
      volumeMounts: [{ name: "count", mountPath: "/count" }],
    });
    inputs.spec.template.spec.volumes = [{ name: "count", emptyDir: {} }];
    await project.up(() => void new k8s.Deployment("web", inputs, { failAfter: "0s" }));
    assert.equal((await get("pods")).items[0].status.containerStatuses[0].restartCount, 2);
  });

  test("an image that cannot be pulled fails the run with the reason, and a rerun does not turn green", async () => {
    const { project } = await scene(kube);
    const program = () =>
      void new k8s.Deployment("web", workload("web", { image: images.unpullable }), { failAfter: "1s" });
    assert.match((await project.attempt("up", program)).errors, /(ErrImagePull|ImagePullBackOff).*127.0.0.1:1\/none/);
    const again = await project.attempt("up");
    assert.deepEqual([again.ok, again.actions], [false, ["resume k8s.Deployment:web"]]);
  });

  test("a StatefulSet whose broken pod blocks its own fix fails with the command that frees it", async () => {
    const { project, kubectl, get } = await scene(kube);
    const program = (image) => () =>
      void new k8s.StatefulSet("db", workload("db", { image, imagePullPolicy: "IfNotPresent" }), { failAfter: "0s" });
    assert.equal((await project.attempt("up", program(images.unpullable))).ok, false);
    const { errors } = await project.attempt("up", program(images.pause));
    assert.match(errors, /pod db-0 of the previous version/);
    await kubectl(...errors.match(/kubectl (delete pod .*)/)![1].split(" "));
    await project.up();
    assert.equal((await get("statefulsets", "db")).status.readyReplicas, 1);
  });

  test("under restartOnConfigChange, pods get the new value of a ConfigMap or a Secret", async () => {
    const { project, get, kubectl } = await scene(kube);
    const program = (a, b) => () => {
      const envFrom = [{ configMapRef: { name: "settings" } }, { secretRef: { name: "keys" } }];
      const container = { ...shell("echo $A $B; sleep 1000"), envFrom };
      new k8s.Deployment("web", workload("web", container), { restartOnConfigChange: true });
      configMap("settings", { A: a });
      new k8s.Secret("keys", { metadata: { name: "keys" }, stringData: { B: b } });
    };
    for (const [a, b] of [
      ["1", "x"],
      ["2", "x"],
      ["2", "y"],
    ]) {
      await project.up(program(a, b));
      const [pod] = (await get("pods")).items.filter(({ metadata }) => !metadata.deletionTimestamp);
      assert.equal(await kubectl("logs", pod.metadata.name), `${a} ${b}\n`);
    }
    assert.deepEqual((await project.preview()).actions, []);
  });

  test("a wait with no sign in the pod's status is explained by its events", async () => {
    const { project } = await scene(kube);
    const inputs = workload("web");
    inputs.spec.template.spec.volumes = [{ name: "v", secret: { secretName: "absent" } }];
    inputs.spec.template.spec.containers[0].volumeMounts = [{ name: "v", mountPath: "/v" }];
    const stop = new AbortController();
    const onEvent = (event) => /FailedMount/.test(event.detail ?? "") && stop.abort();
    const run = await project.attempt("up", () => void new k8s.Deployment("web", inputs), {
      onEvent,
      signal: stop.signal,
    });
    assert.match(progressOf(run), /FailedMount.*secret "absent" not found/);
  });

  test("a failed Job fails the run with its log, and a changed one runs again", async () => {
    const { project } = await scene(kube);
    const failed = await project.attempt("up", () => void job("echo no such column; exit 2"));
    assert.match(failed.errors, /BackoffLimitExceeded.*exited with code 2.*no such column/s);
    assert.deepEqual((await project.up(() => void job("true"))).actions, ["replace k8s.Job:task"]);
  });

  test("a Job that its TTL cleaned up is no error, and runs again only when its inputs change", async () => {
    const { project, get } = await scene(kube);
    const program =
      (script, spec = {}) =>
      () => ({ uid: job(script, { ttlSecondsAfterFinished: 0, ...spec }).metadata.uid });
    const cleanedUp = () => eventually("the TTL", async () => !(await get("jobs", "task")));
    const first = await project.up(program("true"));
    await cleanedUp();
    const refreshed = await project.attempt("refresh");
    assert.deepEqual([refreshed.ok, refreshed.actions], [true, []]);
    const unchanged = await project.up();
    assert.deepEqual([unchanged.actions, unchanged.outputs, await get("jobs", "task")], [[], first.outputs, undefined]);

    const second = await project.up(program("echo again"));
    assert.notEqual(second.outputs.uid, first.outputs.uid);
    await cleanedUp();
    assert.notEqual((await project.up(program("echo again", { backoffLimit: 1 }))).outputs.uid, second.outputs.uid);
    await project.destroy();
  });

  test("a Job can be asked to run again when it is missing, and one that failed is never taken for done", async () => {
    const { project, get } = await scene(kube);
    const expiring = { ttlSecondsAfterFinished: 0 };
    const cleanedUp = () => eventually("the TTL", async () => !(await get("jobs", "task")));
    assert.match((await project.attempt("up", () => void job("exit 1", expiring))).errors, /BackoffLimitExceeded/);
    await cleanedUp();
    assert.deepEqual((await project.preview()).actions, ["create k8s.Job:task"]);
    await project.up(() => void job("true", expiring, { rerunWhenMissing: true }));
    await cleanedUp();
    assert.deepEqual((await project.preview()).actions, ["create k8s.Job:task"]);
  });

  test("a Deployment that vanished is dropped by a refresh, whole or targeted, and made again by up", async () => {
    const { project, get, remove } = await scene(kube);
    await project.up(
      () => void ["a", "b", "c"].map((name) => new k8s.Deployment(name, workload(name, {}, { replicas: 0 }))),
    );
    for (const name of "abc") await remove("deployments", name);
    const targeted = await project.attempt("refresh", undefined, { targets: ["a"] });
    assert.deepEqual(
      [targeted.ok, targeted.actions.filter((it) => !it.startsWith("held"))],
      [true, ["forget k8s.Deployment:a"]],
    );
    assert.deepEqual((await project.attempt("refresh")).actions, [
      "forget k8s.Deployment:b",
      "forget k8s.Deployment:c",
    ]);
    assert.equal((await project.up()).counts.create, 3);
    await remove("deployments", "a");
    assert.deepEqual((await project.up()).actions, ["create k8s.Deployment:a"]);
    assert.equal((await get("deployments")).items.length, 3);
  });

  test("a replacement that was interrupted after its delete is undone by going back", async () => {
    const { project, get } = await scene(kube);
    const program = (app) => () => void new k8s.Deployment("web", { ...workload(app), metadata: { name: "web" } });
    await project.up(program("old"));
    const stop = new AbortController();
    const onEvent = (event) => event.operation === "delete" && event.phase === "waiting" && stop.abort();
    assert.equal(
      (await project.attempt("up", program("new"), { onEvent, signal: stop.signal })).outcome,
      "interrupted",
    );
    await project.up(program("old"));
    const { spec, status, metadata } = await get("deployments", "web");
    assert.deepEqual(
      [spec.selector.matchLabels.app, status.readyReplicas, metadata.deletionTimestamp],
      ["old", 1, undefined],
    );
  });

  test("an object that vanishes between the plan and its update is made again", async () => {
    const { project, get, remove } = await scene(kube);
    const program = (replicas) => () => void new k8s.Deployment("web", workload("web", {}, { replicas }));
    await project.up(program(0));
    await project.up(program(1), { approve: () => remove("deployments", "web").then(() => true) });
    assert.equal((await get("deployments", "web")).status.readyReplicas, 1);
    assert.deepEqual((await project.preview()).actions, []);
  });
});
