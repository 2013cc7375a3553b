// Any valid manifest is reached and then plans clean, and the plan says what will really happen.

import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { Component } from "../../src/index.ts";
import * as k8s from "../../src/providers/kubernetes/index.ts";
import { eventually, type Kube, needs, startKube } from "../support/index.ts";
import { api, configMap, scene, workload } from "./support.ts";

const stepOf = ({ plan }: any, name: string) => plan.steps.find(({ address }) => address.endsWith(`:${name}`));
const warningsOf = ({ diagnostics }: any) => diagnostics.map(({ summary }) => summary).join("\n");

function idle(containers: object[] = [{ name: "main", image: "a" }], spec = {}, pod = {}) {
  const inputs = workload("web", {}, { replicas: 0, ...spec });
  Object.assign(inputs.spec.template.spec, { containers, ...pod });
  return inputs;
}

describe("objects", { ...needs("kube"), concurrency: 6 }, () => {
  let kube: Kube;
  before(async () => {
    kube = await startKube();
  });

  for (const [Kind, field, type] of [
    [k8s.Deployment, "strategy", "Recreate"],
    [k8s.StatefulSet, "updateStrategy", "OnDelete"],
  ] as const) {
    test(`a ${Kind.name} switches to ${type}, though the server's default is in the way`, async () => {
      const { project, get } = await scene(kube);
      const live = () => get(`${Kind.name.toLowerCase()}s`, "web");
      await project.up(() => void new Kind("web", idle()));
      const { uid } = (await live()).metadata;
      await project.up(() => void new Kind("web", idle(undefined, { [field]: { type } })));
      assert.deepEqual([(await live()).spec[field], (await live()).metadata.uid], [{ type }, uid]);
      assert.deepEqual((await project.preview()).actions, []);
    });
  }

  const port = { port: 80 };
  const service = (spec) => ({
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "web" },
    spec: { ports: [port], ...spec },
  });
  const running = (kind, container, spec?, pod?) => ({
    apiVersion: "apps/v1",
    kind,
    ...idle([{ name: "main", image: "a", ...container }], spec, pod),
  });
  const volume = (source) => running("Deployment", {}, {}, { volumes: [{ name: "v", ...source }] });
  const EDITS: Record<string, [any, any]> = {
    "a probe's kind": [
      running("Deployment", { livenessProbe: { httpGet: port } }),
      running("Deployment", { livenessProbe: { tcpSocket: port } }),
    ],
    "a volume's source": [volume({ configMap: { name: "a" } }), volume({ secret: { secretName: "a" } })],
    "a volume with a default source": [volume({}), volume({ secret: { secretName: "a" } })],
    "a variable's source": [
      running("Deployment", { env: [{ name: "A", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }] }),
      running("Deployment", {
        env: [{ name: "A", value: "a" }],
        resources: { limits: { cpu: "1000m", memory: "1024Mi" } },
      }),
    ],
    "a variable's reference": [
      running("Deployment", { env: [{ name: "A", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }] }),
      running("Deployment", { env: [{ name: "A", valueFrom: { secretKeyRef: { name: "a", key: "a" } } }] }),
    ],
    "a strategy": [running("Deployment", {}), running("Deployment", {}, { strategy: { type: "Recreate" } })],
    "a Service to a name": [service({ type: "NodePort" }), service({ type: "ExternalName", externalName: "a.test" })],
    "a load balancer to a plain Service": [
      service({ type: "LoadBalancer", sessionAffinity: "ClientIP" }),
      service({ clusterIP: "" }),
    ],
  };
  for (const [what, [first, second]] of Object.entries(EDITS)) {
    for (const maker of ["Settle", "kubectl"]) {
      test(`an edit of ${what}, in what ${maker} made, comes out as a new object would`, async () => {
        const { project, namespace, get } = await scene(kube);
        const send = (manifest, ...flags) =>
          kube.kubectl(["-n", namespace, "create", "-f", "-", ...flags], JSON.stringify(manifest));
        if (maker === "kubectl") await send(first);
        const program = (manifest) => () =>
          void new k8s.Object("web", manifest, { waitFor: false, ...(maker === "kubectl" && { import: "web" }) });
        assert.equal((await project.up(program(first))).counts.update, 0);
        assert.deepEqual((await project.up(program(second))).actions, [`update k8s.${second.kind}:web`]);
        assert.deepEqual((await project.preview()).actions, []);
        const fresh = JSON.parse(
          await send({ ...second, metadata: { name: "new" } }, "--dry-run=server", "-o", "json"),
        );
        const comparable = ({ spec: { clusterIP, clusterIPs, ...spec } }) => spec;
        assert.deepEqual(comparable(await get(`${second.kind.toLowerCase()}s`, "web")), comparable(fresh));
      });
    }
  }

  test("a removed field is shown with the value that it falls to, and a removed account really goes", async () => {
    const { project, get } = await scene(kube);
    const program = (spec, pod) => () => void new k8s.Deployment("web", idle(undefined, spec, pod), { waitFor: false });
    await project.up(program({ replicas: 6 }, { serviceAccountName: "own" }));
    const { changes } = stepOf(await project.up(program({ replicas: undefined }, {})), "web");
    assert.deepEqual(changes.map(({ before, after }) => [before, after]).sort(), [
      [6, 1],
      ["own", undefined],
    ]);
    const { spec } = await get("deployments", "web");
    assert.deepEqual([spec.replicas, spec.template.spec.serviceAccountName], [1, undefined]);
  });

  test("what a controller fills in is neither drift nor emptied again", async () => {
    const { project, namespace: name } = await scene(kube);
    const program = (round) => () => {
      const metadata = { name, labels: { round } };
      const selector = { matchLabels: { "rbac.authorization.k8s.io/aggregate-to-view": "true" } };
      new k8s.ClusterRole("role", { metadata, aggregationRule: { clusterRoleSelectors: [selector] }, rules: [] });
      const clientConfig = { url: "https://127.0.0.1:1", caBundle: "Cg==" };
      const webhooks = [{ name: "a.example.com", clientConfig, sideEffects: "None", admissionReviewVersions: ["v1"] }];
      new k8s.ValidatingWebhookConfiguration("hook", { metadata, webhooks });
    };
    await project.up(program("1"));
    const role = () => api(kube, "GET", `/apis/rbac.authorization.k8s.io/v1/clusterroles/${name}`);
    await eventually("the aggregated rules", async () => (await role()).rules?.length);
    const inject = '[{"op":"replace","path":"/webhooks/0/clientConfig/caBundle","value":"Y2E="}]';
    await kube.kubectl([
      "patch",
      "validatingwebhookconfiguration",
      name,
      "--field-manager=injector",
      "--type=json",
      "-p",
      inject,
    ]);

    assert.equal((await project.preview(undefined, { of: "refresh" })).plan.pending, false);
    assert.deepEqual((await project.preview()).actions, []);
    await project.up(program("2"));
    assert.equal((await kube.get("validatingwebhookconfiguration", name)).webhooks[0].clientConfig.caBundle, "Y2E=");
    assert.ok((await role()).rules.length > 0);
    assert.deepEqual((await project.preview()).actions, []);
  });

  test("a repeated variable or port means the last", async () => {
    const { project, get } = await scene(kube);
    const env = [
      { name: "A", value: "1" },
      { name: "B", value: "$(A)" },
      { name: "A", value: "$(A):2" },
    ];
    const ports = [
      { containerPort: 80 },
      { containerPort: 80, protocol: "TCP" },
      { containerPort: 80, protocol: "UDP" },
    ];
    await project.up(() => void new k8s.Deployment("web", idle([{ name: "main", image: "a", env, ports }])));
    const [live] = (await get("deployments", "web")).spec.template.spec.containers;
    assert.deepEqual(
      [live.env, live.ports.length],
      [
        [
          { name: "B", value: "1" },
          { name: "A", value: "1:2" },
        ],
        2,
      ],
    );
    assert.deepEqual((await project.preview()).actions, []);
  });

  for (const item of ["[*]", ".*", "[0]", "[name=api]"]) {
    test(`ignoreChanges with containers${item} stays with its container, and silences its drift`, async () => {
      const { project, get, kubectl } = await scene(kube);
      const ignoreChanges = [`spec.template.spec.containers${item}.image`];
      const program =
        (...containers) =>
        () =>
          void new k8s.Deployment("web", idle(containers), { ignoreChanges });
      const images = async () =>
        (await get("deployments", "web")).spec.template.spec.containers.map(({ image }) => image);
      const [main, side] = [
        { name: "api", image: "seed" },
        { name: "side", image: "side" },
      ];
      await project.up(program(main));
      await kubectl("set", "image", "deployment/web", "api=shipped");
      assert.equal((await project.preview(undefined, { of: "refresh" })).plan.pending, false);

      await project.up(program(side, main));
      assert.deepEqual(await images(), ["side", "shipped"]);
      await kubectl("set", "image", "deployment/web", "api=again");
      assert.deepEqual((await project.up()).actions, []);
      await kubectl("scale", "deployment/web", "--replicas=1");
      assert.equal((await project.preview(undefined, { of: "refresh" })).plan.pending, true);
      await project.up();
      assert.deepEqual(await images(), ["side", "again"]);
    });
  }

  test("ignoreChanges refuses a path that cannot match, and accepts one that only does not yet", async () => {
    const { project } = await scene(kube);
    const plan = (path) =>
      project.attempt("preview", () => void new k8s.Deployment("web", idle(), { ignoreChanges: [path] }));
    assert.match(
      (await plan("spec.template.spec.container[0].image")).errors,
      /has no .*container\b.*mean "containers"/s,
    );
    assert.match((await plan("spec.template.spec.containers.image")).errors, /has a list at/);
    assert.match((await plan("spec.replicas.x")).errors, /has no spec.replicas.x/);
    assert.match(warningsOf(await plan("spec.template.spec.containers[name=mian].image")), /has no such item/);
    for (const path of [
      "spec.paused",
      'metadata.annotations["x.io/*"]',
      "spec.template.spec.initContainers[*].image",
    ]) {
      assert.deepEqual((await plan(path)).diagnostics, [], path);
    }
  });

  test("the plan says that data goes with a claim or a namespace, and not with a ConfigMap", async () => {
    const { project, namespace } = await scene(kube);
    await project.up(() => {
      const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
      new k8s.PersistentVolumeClaim("claim", { metadata: { name: "claim" }, spec }, { waitFor: false });
      new k8s.Namespace("space", { metadata: { name: `${namespace}-x` } });
      configMap("map");
    });
    const plan = await project.preview(() => {});
    assert.deepEqual(
      ["claim", "space", "map"].map((name) => stepOf(plan, name).destroysData),
      [true, true, undefined],
    );
  });

  test("a Service's selector is known at once from a workload's literal labels", async () => {
    const { project } = await scene(kube);
    const { outputs } = await project.preview(() => {
      const { spec } = new k8s.Deployment("web", idle());
      return { selector: spec.selector.matchLabels, labels: spec.template.metadata.labels };
    });
    assert.deepEqual(outputs, { selector: { app: "web" }, labels: { app: "web" } });
  });

  test("the plan names the workloads that a changed ConfigMap does not reach, and rolls those that ask", async () => {
    const { project, get } = await scene(kube);
    const program =
      (a, other = "1") =>
      () => {
        const parent = new Component("app", "app", { restartOnConfigChange: true });
        const { metadata } = new k8s.ConfigMap("settings", { metadata: { generateName: "settings-" }, data: { a } });
        configMap("other", { other });
        const using = (name) =>
          workload(name, { envFrom: [{ configMapRef: { name: metadata.name } }] }, { replicas: 0 });
        new k8s.Deployment("stays", using("stays"));
        new k8s.Deployment("rolls", using("rolls"), { parent });
      };
    await project.up(program("1"));
    assert.deepEqual((await project.up(program("1", "2"))).actions, ["update k8s.ConfigMap:other"]);
    const templates = async () => (await get("deployments")).items.map(({ spec }) => JSON.stringify(spec.template));
    const [rolls, stays] = await templates();
    const changed = await project.up(program("2", "2"));
    assert.match(stepOf(changed, "settings").notes.join(), /^the pods of Deployment stays keep the old value/);
    assert.deepEqual(
      (await templates()).map((each) => [rolls, stays].includes(each)),
      [false, true],
    );
    assert.deepEqual((await project.preview()).actions, []);
  });
});
