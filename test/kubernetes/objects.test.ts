import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { Component } from "../../src/index.ts";
import * as k8s from "../../src/providers/kubernetes/index.ts";
import { eventually, type Kube, manualDeadline, needs, startKube } from "../support/index.ts";
import { api, configMap, podSpec, progressOf, scene, whenWaiting, workload } from "./support.ts";

const paths = (changes: any = []) => changes.map(({ path }) => path.join("."));
const stepOf = ({ plan }: any, name: string) => plan.steps.find(({ address }) => address.endsWith(`:${name}`));

describe("objects", { ...needs("kube"), concurrency: 6 }, () => {
  let kube: Kube;
  before(async () => {
    kube = await startKube();
  });

  test("go through create, no change, update and destroy", async () => {
    const { project, get, namespace } = await scene(kube);
    const created = await project.up(() => ({ id: configMap("a", { a: "1", b: "2" }).id }));
    assert.deepEqual([created.actions, created.outputs], [["create k8s.ConfigMap:a"], { id: `${namespace}/a` }]);
    assert.deepEqual((await project.preview()).actions, []);

    const updated = await project.up(() => void configMap("a", { a: "é" }));
    assert.deepEqual(paths(stepOf(updated, "a").changes), ["data.a", "data.b"]);
    assert.deepEqual((await get("configmaps", "a")).data, { a: "é" });
    await project.destroy();
    assert.equal(await get("configmaps", "a"), undefined);
  });

  test("what the server fills is unknown until it is real, and an update keeps it known", async () => {
    const { project, get } = await scene(kube);
    const seen: string[] = [];
    const program = (port) => () => {
      const service = new k8s.Service("web", {
        metadata: { name: "web" },
        spec: { type: "NodePort", ports: [{ port }] },
      });
      service.spec.apply((spec) => void seen.push(spec.clusterIP!));
      return { ip: service.spec.clusterIP, nodePort: service.spec.ports[0]!.nodePort, name: service.metadata.name };
    };
    const unknown = { $unknown: true };
    assert.deepEqual((await project.preview(program(80))).outputs, { ip: unknown, nodePort: unknown, name: "web" });
    assert.deepEqual([seen, await get("services", "web")], [[], undefined]);

    const { outputs } = await project.up();
    const { spec } = await get("services", "web");
    assert.deepEqual([outputs.ip, outputs.nodePort, seen], [spec.clusterIP, spec.ports[0].nodePort, [spec.clusterIP]]);
    assert.equal((await project.preview(program(81))).outputs.ip, spec.clusterIP);
  });

  test("drift is seen only on our own fields, names who made it, and is repaired", async () => {
    const { project, get, kubectl } = await scene(kube);
    const container = {
      resources: { limits: { memory: "1024Mi", cpu: 0.5 } },
      ports: [{ containerPort: 80 }],
      tty: false,
    };
    await project.up(() => void new k8s.Deployment("web", workload("web", container, { replicas: 0, strategy: {} })));
    const edit = (spec) =>
      kubectl("patch", "deployment", "web", "-p", JSON.stringify({ spec: { template: { spec } } }));
    await edit({ containers: [{ name: "injected", image: "other" }], dnsPolicy: "Default" });
    const untouched = await project.preview();
    assert.deepEqual([untouched.actions, paths(stepOf(untouched, "web").drift)], [[], []]);

    await edit({ containers: [{ name: "main", image: "hotfix", tty: true }] });
    const step = stepOf(await project.up(), "web");
    const edited = ["image", "tty"].map((field) => `spec.template.spec.containers.0.${field}`);
    assert.deepEqual([step.action, paths(step.drift).sort(), paths(step.changes).sort()], ["update", edited, edited]);
    assert.match(step.notes.join(), /back from "kubectl-patch"/);
    const images = (await get("deployments", "web")).spec.template.spec.containers.map(({ image }) => image);
    assert.deepEqual(images.sort(), ["localhost/lab/pause:1", "other"]);
    assert.deepEqual((await project.preview()).actions, []);
  });

  test("drift that a refresh recorded is still repaired", async () => {
    const { project, get, patch } = await scene(kube);
    await project.up(() => void configMap("a", { a: "1", b: "2" }));
    await patch("configmaps", "a", { data: { a: null, c: "theirs" } });
    assert.deepEqual(paths(stepOf(await project.attempt("refresh"), "a").drift), ["data.a"]);
    assert.deepEqual((await project.up()).actions, ["update k8s.ConfigMap:a"]);
    assert.deepEqual((await get("configmaps", "a")).data, { a: "1", b: "2", c: "theirs" });
  });

  test("an ignored field keeps its live value through an update", async () => {
    const { project, get, patch } = await scene(kube);
    const program = (b) => () => void configMap("a", { scale: "1", b }, { ignoreChanges: ["data.scale"] });
    await project.up(program("1"));
    await patch("configmaps", "a", { data: { scale: "7" } });
    assert.deepEqual((await project.preview()).actions, []);
    await project.up(program("2"));
    assert.deepEqual((await get("configmaps", "a")).data, { scale: "7", b: "2" });
    assert.deepEqual((await project.preview()).actions, []);
  });

  test("another manager's field is a conflict that names it, until forced", async () => {
    const { project, get, patch } = await scene(kube);
    await project.up(() => void configMap("a"));
    await patch("configmaps", "a", { data: { b: "theirs" } });
    const refused = await project.attempt("up", () => void configMap("a", { a: "1", b: "ours" }));
    assert.match(refused.errors, /data.b belongs to "by-hand"/);
    assert.equal((await get("configmaps", "a")).data.b, "theirs");
    await project.up(() => void configMap("a", { a: "1", b: "ours" }, { force: true }));
    assert.equal((await get("configmaps", "a")).data.b, "ours");
  });

  test("a field that another tool declares is not fought over", async () => {
    const { project, namespace } = await scene(kube);
    await project.up(() => void configMap("a"));
    const theirs = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a", namespace }, data: { a: "2" } };
    await kube.kubectl(
      ["apply", "--server-side", "--force-conflicts", "--field-manager=flux", "-f", "-"],
      JSON.stringify(theirs),
    );
    assert.match((await project.attempt("up")).errors, /data.a belongs to "flux"/);
  });

  test("an existing object is never taken over, even one that appears after the plan", async () => {
    const { project, get, namespace } = await scene(kube);
    const theirs = { metadata: { name: "a", labels: { by: "them" } } };
    const approve = () => api(kube, "POST", `/api/v1/namespaces/${namespace}/configmaps`, theirs);
    const late = await project.attempt("up", () => void configMap("a"), { approve: () => approve().then(() => true) });
    assert.match(late.errors, /already exists.*"by-hand".*import: "/s);
    assert.match((await project.attempt("preview")).errors, /already exists/);
    await project.destroy();
    assert.equal((await get("configmaps", "a")).data, undefined);
  });

  test("a name that is taken is found at plan, among many and before a replacement deletes anything", async () => {
    const { project, get, namespace } = await scene(kube);
    await api(kube, "POST", `/api/v1/namespaces/${namespace}/configmaps`, { metadata: { name: "l" } });
    const many = await project.attempt("preview", () => void [..."abcdefghijklM"].map((name) => configMap(name)));
    assert.deepEqual(many.diagnostics.map(({ code }) => code).sort(), ["already-exists", "invalid-object"]);
    const named = (name) => () => void new k8s.ConfigMap("a", { metadata: { name } });
    await project.up(named("a"));
    assert.match((await project.attempt("up", named("l"))).errors, /already exists/);
    assert.ok(await get("configmaps", "a"));
  });

  test("an imported object keeps its UID, and its fields become ours", async () => {
    const { project, get, kubectl, namespace } = await scene(kube);
    await kubectl("create", "configmap", "a", "--from-literal=a=0", "--from-literal=b=2");
    const { uid } = (await get("configmaps", "a")).metadata;
    const adopted = await project.up(() => void configMap("a", { a: "0", b: "2" }, { import: `${namespace}/a` }));
    assert.deepEqual(paths(stepOf(adopted, "a").changes), []);
    await project.up(() => void configMap("a", { a: "1" }));
    const { data, metadata } = await get("configmaps", "a");
    assert.deepEqual([data, metadata.uid], [{ a: "1" }, uid]);
  });

  test("settle import prints a declaration without what controllers keep", async () => {
    const { project, kubectl, get, namespace } = await scene(kube, { "infra.ts": "" });
    await kubectl("create", "deployment", "web", "--image=none", "--replicas=0");
    await eventually("its revision", async () => (await get("deployments", "web")).metadata.annotations);
    const { stdout } = await project.ok(["import", "k8s.Deployment", "web", `${namespace}/web`, "--yes"]);
    const declaration = stdout.slice(stdout.indexOf("new k8s.Object"));
    assert.doesNotMatch(declaration, /kubernetes.io\/revision|uid|status/);
    project.write({ "infra.ts": `import * as k8s from "settle-iac/kubernetes";\n${declaration}` });
    await project.ok(["preview", "--detailed-exitcode"]);
  });

  test("an object that was made again by somebody else is not ours to change or delete", async () => {
    const { project, get, remove, namespace } = await scene(kube);
    await project.up(() => void configMap("a"));
    const approve = async () => {
      await remove("configmaps", "a");
      return Boolean(
        await api(kube, "POST", `/api/v1/namespaces/${namespace}/configmaps`, { metadata: { name: "a" } }),
      );
    };
    await project.destroy(undefined, { approve });
    assert.ok(await get("configmaps", "a"));
  });

  test("a new name in the program, or a move into a component, is a move", async () => {
    const { project, get } = await scene(kube);
    const inputs = { metadata: { name: "settings" }, data: { a: "1" } };
    await project.up(() => void new k8s.ConfigMap("old", inputs));
    const { uid } = (await get("configmaps", "settings")).metadata;
    const moved = await project.up(() => {
      new k8s.Object(
        "new",
        { apiVersion: "v1", kind: "ConfigMap", ...inputs },
        { parent: new Component("App", "app") },
      );
    });
    assert.deepEqual([moved.actions, stepOf(moved, "new").movedFrom], [[], "k8s.ConfigMap:old"]);
    assert.equal((await get("configmaps", "settings")).metadata.uid, uid);
  });

  test("replacing an immutable ConfigMap leaves the Deployment that mounts it alone", async () => {
    const { project, get } = await scene(kube);
    const program = (a) => () => {
      const settings = new k8s.ConfigMap("settings", { metadata: { name: "settings" }, immutable: true, data: { a } });
      new k8s.Deployment(
        "web",
        workload("web", { envFrom: [{ configMapRef: { name: settings.metadata.name } }] }, { replicas: 0 }),
      );
    };
    await project.up(program("1"));
    const { uid } = (await get("deployments", "web")).metadata;
    const replaced = await project.up(program("2"));
    assert.deepEqual(replaced.actions, ["replace k8s.ConfigMap:settings"]);
    assert.deepEqual(stepOf(replaced, "settings").changes, [
      { path: ["data", "a"], before: "1", after: "2", forcesReplacement: true },
    ]);
    assert.deepEqual(
      [(await get("configmaps", "settings")).data.a, (await get("deployments", "web")).metadata.uid],
      ["2", uid],
    );
  });

  test("the server decides what is immutable, and a typo never replaces", async () => {
    const { project } = await scene(kube);
    const program =
      (edit: any = {}) =>
      () => {
        new k8s.StatefulSet("db", workload("db", {}, { replicas: 0, serviceName: "db", ...edit.db }));
        const template = { spec: podSpec(edit.container, { restartPolicy: "Never" }) };
        new k8s.Job("task", { metadata: { name: "task" }, spec: { suspend: true, template, ...edit.task } });
        const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: edit.role ?? "view" };
        new k8s.RoleBinding("who", { metadata: { name: "who" }, roleRef });
        new k8s.Service("svc", { metadata: { name: "svc" }, spec: { ports: [{ port: 80 }], ...edit.svc } });
        new k8s.Secret("key", { metadata: { name: "key" }, type: edit.type ?? "Opaque" });
      };
    await project.up(program());
    const mutable = await project.preview(program({ db: { minReadySeconds: 1 }, task: { parallelism: 2 } }));
    assert.deepEqual(mutable.actions, ["update k8s.Job:task", "update k8s.StatefulSet:db"]);

    const db = { serviceName: "other", minReadySeconds: 1 };
    const edits = { db, container: { args: ["x"] }, role: "edit", svc: { clusterIP: "None" }, type: "x.io/y" };
    const replaced = await project.up(program(edits));
    assert.equal(replaced.counts.replace, 5);
    assert.deepEqual(paths(stepOf(replaced, "db").changes.filter((change) => change.forcesReplacement)), [
      "spec.serviceName",
    ]);

    const typo = await project.attempt("preview", program({ ...edits, container: { imagePullPolicy: "Allways" } }));
    assert.match(typo.errors, /imagePullPolicy: Unsupported value: "Allways"/);
  });

  test("a misspelt field or a wrong type fails the plan", async () => {
    const { project } = await scene(kube);
    const { errors } = await project.attempt("preview", () => {
      new k8s.Deployment("web", workload("web", {}, { replica: 1 }));
      configMap("a", { port: 80 });
      new k8s.Deployment("big", workload("big", { resources: { limits: { memory: "1Gb" } } }));
      new k8s.Deployment("many", workload("many", {}, { replicas: Number.POSITIVE_INFINITY }));
      new k8s.Secret("pin", { metadata: { name: "pin" }, data: { pin: 987654 as never } });
    });
    assert.match(errors, /quantities must match/);
    assert.match(errors, /cannot hold the number Infinity/);
    assert.match(errors, /data.pin: expected string, got \[secret\]/);
    assert.match(errors, /spec.replica: field not declared/);
    assert.match(errors, /data.port: expected string, got 80/);
  });

  test("a Secret's data is secret everywhere, and a dropped key goes", async () => {
    const { project, get, patch } = await scene(kube);
    const canary = "canary-7f3a9c";
    const program = (stringData) => () => {
      const { data } = new k8s.Secret("key", { metadata: { name: "key" }, stringData });
      return { a: data.a, decoded: data.a!.apply((text) => `<${atob(text)}>`) };
    };
    const runs = [await project.up(program({ a: canary, b: "other-value" }))];
    await patch("secrets", "key", { data: { a: btoa(`${canary}-edited`) } });
    runs.push(await project.up(program({ a: canary })));
    assert.deepEqual(runs[1]!.outputs, { a: { $secret: true }, decoded: { $secret: true } });
    assert.deepEqual((await get("secrets", "key")).data, { a: btoa(canary) });
    runs.push(await project.preview(), await project.destroy());
    assert.deepEqual(runs[2]!.actions, []);
    for (const text of [canary, btoa(canary).slice(0, 16)]) {
      assert.ok(!JSON.stringify(runs).includes(text));
      assert.deepEqual(project.filesHolding(text), []);
    }
  });

  test("a claim that binds on first use does not wait, and a load balancer waits for its address", async () => {
    const { project, namespace } = await scene(kube);
    const program = () => {
      const spec = {
        storageClassName: namespace,
        accessModes: ["ReadWriteOnce"],
        resources: { requests: { storage: "1Gi" } },
      };
      new k8s.PersistentVolumeClaim("disk", { metadata: { name: "disk" }, spec });
      const metadata = { name: namespace };
      new k8s.StorageClass("lazy", { metadata, provisioner: "x.test/none", volumeBindingMode: "WaitForFirstConsumer" });
      const { status } = new k8s.Service("lb", { metadata, spec: { type: "LoadBalancer", ports: [{ port: 80 }] } });
      return { host: status.loadBalancer.ingress[0]!.hostname };
    };
    const status = { loadBalancer: { ingress: [{ hostname: "lb.test" }] } };
    const assign = () => api(kube, "PATCH", `/api/v1/namespaces/${namespace}/services/${namespace}/status`, { status });
    assert.equal((await project.up(program, whenWaiting(/no load balancer/, assign))).outputs.host, "lb.test");
  });

  test("a generated name is kept by an update and renewed by a replacement", async () => {
    const { project } = await scene(kube);
    const program = (a, immutable) => () => ({
      name: new k8s.ConfigMap(
        "a",
        { metadata: { generateName: "cfg-" }, immutable, data: { a } },
        { createBeforeDelete: true },
      ).metadata.name,
    });
    const { name } = (await project.up(program("1", false))).outputs;
    assert.match(String(name), /^cfg-\w{5}$/);
    assert.equal((await project.up(program("2", true))).outputs.name, name);
    assert.notEqual((await project.up(program("3", true))).outputs.name, name);
  });

  test("switching the kubeconfig's default namespace moves nothing", async () => {
    const { project } = await scene(kube);
    await project.up(() => void configMap("a"));
    project.write({ kubeconfig: kube.kubeconfig });
    assert.deepEqual((await project.preview()).actions, []);
  });

  test("a stuck delete names the finalizer, strips nothing and keeps the record", async () => {
    const { project, get, patch } = await scene(kube);
    const program = (timeout) => () => {
      new k8s.ConfigMap("a", { metadata: { name: "a", finalizers: ["x.io/hold"] } }, { timeouts: { delete: timeout } });
    };
    const deadline = manualDeadline();
    await project.up(program(deadline.duration));
    const stuck = await project.attempt("destroy", undefined, whenWaiting(/x.io\/hold/, deadline.expire));
    assert.match(stuck.errors, /held by finalizer x.io\/hold/);
    assert.deepEqual((await get("configmaps", "a")).metadata.finalizers, ["x.io/hold"]);

    const release = () => patch("configmaps", "a", { metadata: { finalizers: null } });
    const restored = await project.up(program("2m"), whenWaiting(/x.io\/hold/, release));
    assert.match(progressOf(restored), /x.io\/hold/);
    assert.equal((await get("configmaps", "a")).metadata.deletionTimestamp, undefined);
  });

  test("a namespace that cannot go says what in it is held, and by what", async () => {
    const { project, namespace } = await scene(kube);
    const name = `${namespace}-own`;
    await project.up(() => void new k8s.Namespace("own", { metadata: { name } }));
    const inside = `/api/v1/namespaces/${name}/configmaps`;
    await api(kube, "POST", inside, { metadata: { name: "theirs", finalizers: ["x.io/slow"] } });
    const release = () => api(kube, "PATCH", `${inside}/theirs`, { metadata: { finalizers: null } });
    assert.match(
      progressOf(await project.destroy(undefined, whenWaiting(/x.io\/slow/, release))),
      /configmaps.*x.io\/slow/,
    );
    assert.equal(await api(kube, "GET", `/api/v1/namespaces/${name}`), undefined);
  });

  test("lookups read existing objects, wait for their own, and suggest a near name", async () => {
    const { project } = await scene(kube);
    const kind = { apiVersion: "v1", kind: "Secret" };
    const program = () => {
      const key = new k8s.Secret("key", {
        metadata: { name: "key", labels: { a: "b" } },
        stringData: { a: "hunter2" },
      });
      const found = k8s.getObject({ ...kind, name: key.metadata.name });
      const listed = k8s.listObjects({ ...kind, labelSelector: "a=b" }, { dependsOn: key });
      return { type: found.type, a: found.data.a, first: listed[0]!.metadata.name };
    };
    assert.equal((await project.preview(program)).counts.deferred, 2);
    assert.deepEqual((await project.up()).outputs, { type: "Opaque", a: { $secret: true }, first: "key" });
    const missing = await project.attempt("preview", () => ({ a: k8s.getObject({ ...kind, name: "keys" }) }));
    assert.match(missing.errors, /There is no Secret .*keys\nDid you mean "key"/);
  });

  test("an optional lookup gives undefined for an absent object or add-on, and still refuses a misspelt kind", async () => {
    const { project } = await scene(kube);
    const isAbsent = (apiVersion: string, kind: string, name: string) =>
      k8s.getObject({ apiVersion, kind, name }, { optional: true }).apply((found) => found === undefined);
    const { outputs } = await project.up(() => ({
      present: isAbsent("v1", "Namespace", "default"),
      object: isAbsent("v1", "ConfigMap", "absent"),
      addOn: isAbsent("absent.example.com/v1", "Widget", "absent"),
    }));
    assert.deepEqual(outputs, { present: false, object: true, addOn: true });
    const misspelt = await project.attempt("preview", () => ({ a: isAbsent("v1", "ConfigMapp", "absent") }));
    assert.match(misspelt.errors, /no kind ConfigMapp/);
  });
});
