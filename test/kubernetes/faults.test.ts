import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { defineResource } from "../../src/index.ts";
import { Cluster as Connection } from "../../src/providers/kubernetes/connection/cluster.ts";
import * as k8s from "../../src/providers/kubernetes/index.ts";
import { definition } from "../helm/support.ts";
import { eventually, freePort, InlineProject, type Kube, needs, startKube } from "../support/index.ts";
import {
  answerStatus,
  api,
  configMap,
  credentialsOf,
  type Interceptor,
  scene,
  startFront,
  whenWaiting,
  workload,
} from "./support.ts";

/** Stands for a cloud's cluster resource: `address` leads to one of the test's API servers. */
function clusterType(onDelete: () => Promise<unknown> = async () => {}) {
  const ledger = new Set<string>();
  const Cluster = defineResource<any, any>({
    type: "fake.Cluster",
    create: async ({ address }) => ledger.add(address) && { id: address, outputs: { server: address } },
    observe: async ({ id }) => (ledger.has(id) ? { status: "ready" } : { status: "gone" }),
    delete: async ({ id }) => onDelete().then(() => void ledger.delete(id)),
  });
  return { Cluster, ledger };
}

const isWrite = (request: string) => !request.startsWith("GET") && !request.includes("dryRun");

describe("faults", { ...needs("kube"), concurrency: 6 }, () => {
  let kube: Kube;
  let other: Kube;
  before(async () => {
    [kube, other] = await Promise.all([startKube(), startKube({ fresh: true })]);
  });

  /** A scene whose default provider goes through a front end. */
  async function fronted() {
    const [stage, front] = await Promise.all([scene(kube), startFront(kube)]);
    const through = (declare: () => unknown) => () => {
      new k8s.Provider("default", { server: front.server, namespace: stage.namespace });
      return declare();
    };
    return { ...stage, front, through };
  }

  test("a cluster and its contents go up in one run, and the plan contacts no cluster", async () => {
    const { project, front, namespace, get } = await fronted();
    const { Cluster } = clusterType();
    const decoy = await startFront(other);
    project.write({ kubeconfig: kube.kubeconfig.replace(credentialsOf(kube).server, decoy.server) });
    const program = () => {
      const { server } = new Cluster("cluster", { address: front.server });
      configMap("a", undefined, { provider: new k8s.Provider("main", { server, namespace }) });
    };
    assert.ok((await project.preview(program)).actions.some((action) => action.endsWith("k8s.ConfigMap:a")));
    assert.deepEqual(front.requests, []);
    await project.up();
    assert.ok(await get("configmaps", "a"));
    assert.deepEqual(decoy.requests, []);
  });

  test("an empty or undefined setting never falls back on the ambient cluster", async () => {
    const decoy = await startFront(other);
    const kubeconfig = kube.kubeconfig.replace(credentialsOf(kube).server, decoy.server);
    const project = new InlineProject({ kubeconfig }, { env: { KUBECONFIG: "kubeconfig" } });
    for (const config of [{ server: "" }, { kubeconfig: " " }, { kubeconfig: undefined }, { context: undefined }]) {
      const program = () => void configMap("a", undefined, { provider: new k8s.Provider("main", config) });
      assert.match((await project.attempt("up", program)).errors, /has an empty `/);
    }
    assert.deepEqual(decoy.requests, []);
  });

  test("the stack's config names the default provider's cluster, under either prefix", async () => {
    const { project, get } = await scene(kube);
    for (const prefix of ["k8s", "kubernetes"]) {
      const program = () => void configMap(prefix);
      const stack = await project.open({
        program,
        config: { [`${prefix}:kubeconfig`]: "kubeconfig" },
        env: { ...project.env, KUBECONFIG: "none" },
      });
      assert.deepEqual((await stack.up()).diagnostics, []);
      assert.ok(await get("configmaps", prefix));
    }
  });

  test("a kubeconfig that now points at another cluster is refused, and nothing is forgotten", async () => {
    const { project, get } = await scene(kube);
    await project.up(() => void configMap("a"));
    const original = project.read("kubeconfig");
    project.write({ kubeconfig: other.kubeconfig });
    for (const command of ["destroy", "refresh", "up"] as const)
      assert.equal((await project.attempt(command)).ok, false, command);
    assert.ok(await get("configmaps", "a"));
    project.write({ kubeconfig: original });
    assert.equal((await project.preview()).counts.same, 1);
  });

  test("a role confined to a namespace is enough, and still tells clusters apart", async () => {
    const { project, namespace, get } = await scene(kube);
    const tokenFor = async (cluster: Kube) => {
      const rbac = `/apis/rbac.authorization.k8s.io/v1/namespaces/${namespace}`;
      const rules = [{ apiGroups: [""], resources: ["configmaps"], verbs: ["get", "create", "patch", "delete"] }];
      const [metadata, accounts] = [{ name: "ci" }, `/api/v1/namespaces/${namespace}/serviceaccounts`];
      await api(cluster, "POST", accounts, { metadata });
      await api(cluster, "POST", `${rbac}/roles`, { metadata, rules });
      const subjects = [{ kind: "ServiceAccount", ...metadata }];
      await api(cluster, "POST", `${rbac}/rolebindings`, {
        metadata,
        subjects,
        roleRef: { kind: "Role", ...metadata },
      });
      return (await api(cluster, "POST", `${accounts}/ci/token`, {})).status.token;
    };
    await api(other, "POST", "/api/v1/namespaces", { metadata: { name: namespace } });
    const signIn = async (cluster: Kube) =>
      cluster.kubeconfig.replace(/client-certificate-data.*/s, `token: ${await tokenFor(cluster)}\n`);
    const [here, elsewhere] = await Promise.all([signIn(kube), signIn(other)]);
    const program = () => {
      new k8s.Provider("default", { kubeconfig: "kubeconfig", namespace });
      for (const name of "abcdefg") configMap(name);
    };
    project.write({ kubeconfig: here });
    await project.up(program);
    project.write({ kubeconfig: elsewhere });
    const confused = await project.attempt("destroy");
    assert.deepEqual([confused.outcome, confused.counts.delete], ["could-not-ask", 0]);
    project.write({ kubeconfig: here });
    const allow = (...verbs: string[]) =>
      api(kube, "PATCH", `/apis/rbac.authorization.k8s.io/v1/namespaces/${namespace}/roles/ci`, {
        rules: [{ apiGroups: [""], resources: ["configmaps"], verbs }],
      });
    await allow("get");
    const { plan } = await project.preview(() => void [program(), configMap("h")]);
    assert.match(String(plan?.steps.find(({ action }) => action === "create")?.notes), /not yet validated.*forbidden/);
    const forbidden = () => void [program(), new k8s.ClusterRole("mistake", { metadata: { name: namespace } })];
    assert.notEqual((await project.attempt("up", forbidden)).outcome, "done");
    assert.deepEqual((await project.preview(program)).actions, [], "the refused create left a record");
    await allow("get", "delete");
    assert.equal((await project.destroy(program)).counts.delete, 7);
    assert.equal(await get("configmaps", "a"), undefined);
  });

  test("replacing a cluster empties the old one first, and leaves a stranger in the new one alone", async () => {
    const { project, front, namespace, get } = await fronted();
    const next = await startFront(other);
    const leftAtDelete: unknown[] = [];
    const { Cluster } = clusterType(async () => leftAtDelete.push(await get("configmaps", "a")));
    await api(other, "POST", "/api/v1/namespaces", { metadata: { name: namespace } });
    const path = `/api/v1/namespaces/${namespace}/configmaps`;
    const stranger = await api(other, "POST", path, { metadata: { name: "b" } });
    const program = (address) => () => {
      const provider = new k8s.Provider("main", { server: new Cluster("cluster", { address }).server, namespace });
      for (const name of "ab") configMap(name, undefined, { provider });
    };
    await project.up(program(front.server));
    const { actions, errors } = await project.attempt("up", program(next.server));
    assert.deepEqual(actions, ["replace fake.Cluster:cluster", "replace k8s.ConfigMap:a", "replace k8s.ConfigMap:b"]);
    assert.deepEqual(leftAtDelete, [undefined]);
    assert.match(errors, /ConfigMap .*\/b already exists/);
    assert.ok(await api(other, "GET", `${path}/a`));
    await project.destroy();
    assert.deepEqual(await api(other, "GET", `${path}/b`), stranger);
  });

  test("an answer that proves nothing is could-not-ask: never unchanged, never gone", async () => {
    const { project, front, through } = await fronted();
    const { Cluster, ledger } = clusterType();
    await project.up(through(() => void [configMap("a"), new Cluster("unrelated", { address: "x" })]));
    ledger.clear();
    const faults: Interceptor[] = [
      (_, outgoing) => outgoing.destroy(),
      ...[401, 403, 404, 500, 503].map((code) => (_, outgoing) => answerStatus(outgoing, code)),
      (_, outgoing) => outgoing.writeHead(404).end("default backend - 404"),
      (_, outgoing) => outgoing.end("<html>Sign in to the guest network</html>"),
      (_, outgoing) => outgoing.end("{}"),
    ];
    for (const fault of faults) {
      for (const scope of [/./, /configmaps/]) {
        front.intercept = (incoming, ...rest) => scope.test(incoming.url!) && fault(incoming, ...rest);
        const { outcome, actions } = await project.attempt("preview", undefined, { of: "refresh" });
        const expected = ["could-not-ask", ["forget fake.Cluster:unrelated", "held k8s.ConfigMap:a"]];
        assert.deepEqual([outcome, actions.filter((it) => !it.includes("Provider"))], expected, `${fault} ${scope}`);
      }
    }
    assert.equal((await project.attempt("destroy")).outcome, "could-not-ask");
    front.intercept = undefined;
    assert.equal((await project.preview()).counts.same, 1);
  });

  test("a cluster that is observed gone takes its contents along", async () => {
    const { project, front, namespace } = await fronted();
    const { Cluster, ledger } = clusterType();
    await project.up(() => {
      const { server } = new Cluster("cluster", { address: front.server });
      configMap("a", undefined, { provider: new k8s.Provider("main", { server, namespace }) });
    });
    front.intercept = (_, outgoing) => outgoing.destroy();
    assert.equal((await project.attempt("refresh")).outcome, "could-not-ask");
    ledger.clear();
    assert.deepEqual((await project.destroy()).actions, ["forget fake.Cluster:cluster", "forget k8s.ConfigMap:a"]);
  });

  test("a cluster that is gone for good is forgotten with the command that the error gives", async () => {
    const { project, namespace, front } = await fronted();
    const program = (server) => `import * as k8s from "settle-iac/kubernetes";
      const provider = new k8s.Provider("old", { server: "${server}", namespace: "${namespace}" });
      new k8s.ConfigMap("a", { metadata: { name: "a" } }, { provider });
      new k8s.ConfigMap("b", { metadata: { name: "b" } });`;
    project.write({ "infra.ts": program(front.server) });
    await project.ok(["up", "--yes"]);
    project.write({ "infra.ts": program(`http://127.0.0.1:${await freePort()}`) });
    const { code, diagnostics } = await project.run(["refresh", "--yes", "--json"]);
    assert.equal(code, 3);
    await project.ok([...diagnostics[0].next.commands[0].split(" ").slice(1), "--yes"]);
    assert.equal((await project.ok(["state", "list"])).stdout.trim(), "k8s.ConfigMap:b");
  });

  test("a create whose reply is lost is recognised, in the same run or the next", async () => {
    const { project, front, through, get } = await fronted();
    const declare = (...names: string[]) =>
      through(() => void names.map((name) => new k8s.ConfigMap(name, { metadata: { generateName: "lost-" } })));
    const loseReply =
      (then: Interceptor | undefined): Interceptor =>
      async ({ method, url }, outgoing, forward) => {
        if (!isWrite(`${method} ${url}`)) return false;
        await forward();
        front.intercept = then;
        return outgoing.writeHead(502).end("Bad Gateway");
      };
    front.intercept = loseReply(undefined);
    await project.up(declare("a"));
    front.intercept = loseReply((_, outgoing) => outgoing.destroy());
    assert.equal((await project.attempt("up", declare("a", "b"))).ok, false);
    front.intercept = undefined;
    await project.up();
    const made = async () =>
      (await get("configmaps")).items.filter(({ metadata }) => metadata.name.startsWith("lost-"));
    assert.equal((await made()).length, 2);
    await project.destroy();
    assert.deepEqual(await made(), []);
  });

  test("throttling is obeyed, and many objects of a kind are read with one list", async () => {
    const { project, front, through } = await fronted();
    let count = 0;
    front.intercept = (_, outgoing) => ++count % 3 === 0 && answerStatus(outgoing, 429, { "retry-after": "0" });
    const program = through(() => void Array.from({ length: 30 }, (_, index) => configMap(`c${index}`)));
    assert.equal((await project.up(program)).counts.create, 30);
    front.intercept = undefined;
    front.requests.length = 0;
    assert.equal((await project.preview()).counts.same, 30);
    assert.ok(front.requests.length < 10, front.requests.join("\n"));
    front.requests.length = 0;
    await project.destroy();
    assert.ok(front.requests.length < 40, front.requests.join("\n"));
  });

  test("a wait for definitions sees them change, and a refresh never lists them all", async () => {
    const { project, front, through } = await fronted();
    const groups = [..."abcdef"].map((letter) => `${letter}${Date.now()}.example.com`);
    const waitFor = "metadata.labels.go";
    const program = through(() => void groups.map((it) => new k8s.Object(it, definition(it) as any, { waitFor })));
    const path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    const waiting = new Set();
    const run = project.up(program, { onEvent: (event) => event.phase === "waiting" && waiting.add(event.address) });
    const isWatched = () => front.requests.some((request) => request.includes("watch=true"));
    await eventually("all to wait", () => waiting.size === groups.length && isWatched());
    for (const group of groups) {
      await api(kube, "PATCH", `${path}/widgets.${group}`, { metadata: { labels: { go: "yes" } } });
    }
    await run;
    front.requests.length = 0;
    assert.equal((await project.preview()).counts.same, groups.length);
    assert.deepEqual(
      front.requests.filter((request) => request.includes(`${path}?`)),
      [],
    );
    await project.destroy();
  });

  test("a refresh fetches a definition whole only if it has been written since, and then sees the drift", async () => {
    const { project, front, through } = await fronted();
    const group = `whole${Date.now()}.example.com`;
    const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.${group}`;
    await project.up(through(() => void new k8s.Object("crd", definition(group) as any)));
    const reads = () => front.requests.splice(0).filter((request) => request === `GET ${path}`).length;
    reads();
    assert.equal((await project.preview()).counts.same, 1);
    assert.equal(reads(), 1);

    const [version] = definition(group).spec.versions;
    await api(kube, "PATCH", path, { spec: { versions: [{ ...version, deprecated: true }] } });
    assert.equal((await project.preview()).counts.update, 1);
    assert.equal(reads(), 2);
    await api(kube, "DELETE", path);
    await eventually("it to go", async () => !(await kube.kubectl(["get", "crd", "-o", "name"])).includes(group));
    assert.equal((await project.preview()).counts.create, 1);
  });

  test("waiting objects share one watch", async () => {
    const { project, front, through, patch } = await fronted();
    const names = [..."abcde"];
    const waiting = new Set();
    const onEvent = (event) => event.phase === "waiting" && waiting.add(event.address);
    const run = project.up(
      through(() => void names.map((name) => configMap(name, {}, { waitFor: "data.go" }))),
      { onEvent },
    );
    const watches = () => front.requests.filter((request) => request.includes("watch=true"));
    await eventually("all to wait", () => waiting.size === names.length && watches().length > 0);
    for (const name of names) await patch("configmaps", name, { data: { go: "yes" } });
    await run;
    assert.equal(watches().length, 1);
  });

  test("a watch survives 410, 429 and dropped streams, and misses nothing in the gaps", async () => {
    const { front, namespace, patch } = await fronted();
    const cluster = new Connection({ server: front.server }, { projectDir: ".", env: {}, addSecret() {} });
    await api(kube, "POST", `/api/v1/namespaces/${namespace}/configmaps`, { metadata: { name: "a" } });
    const expired = JSON.stringify({ type: "ERROR", object: { kind: "Status", code: 410, metadata: {} } });
    const faults: Interceptor[] = [
      (_, outgoing) => outgoing.end(`${expired}\n`),
      (_, outgoing) => answerStatus(outgoing, 410),
      (_, outgoing) => answerStatus(outgoing, 429, { "retry-after": "0" }),
      (_, outgoing) => outgoing.write('{"type":"MODIF', () => outgoing.destroy()) || true,
      (_, outgoing) => outgoing.end(),
    ];
    for (const [index, fault] of faults.entries()) {
      let stage = "before";
      front.intercept = async (incoming, ...rest) => {
        if (stage !== "before" || !incoming.url!.includes("watch=true")) return false;
        await patch("configmaps", "a", { data: { step: `gap ${index}` } });
        stage = "struck";
        return fault(incoming, ...rest);
      };
      const heard: unknown[] = [];
      const stop = new AbortController();
      const listener = (object) => stage === "struck" && heard.push(object ? object.data?.step : "look again");
      await cluster.watches.listen({ apiVersion: "v1", plural: "configmaps", namespace }, listener, stop.signal);
      await eventually(
        `news of the gap in ${fault}`,
        () => heard.includes(`gap ${index}`) || heard.includes("look again"),
      );
      await patch("configmaps", "a", { data: { step: "after" } });
      await eventually(`the stream after ${fault}`, async () => {
        await patch("configmaps", "a", { data: { step: "after", nonce: String(Math.random()) } });
        return heard.includes("after");
      });
      stop.abort();
    }
    cluster.close();
  });

  test("a wait outlasts an outage", async () => {
    const { project, front, through, patch } = await fronted();
    const outage = async () => {
      let refused = 0;
      front.intercept = (_, outgoing) => ++refused && answerStatus(outgoing, 503);
      await patch("configmaps", "a", { data: { go: "yes" } });
      await eventually("a refused request", () => refused > 1);
      front.intercept = undefined;
    };
    const program = through(() => ({ go: configMap("a", {}, { waitFor: "data.go" }).data.go }));
    assert.equal((await project.up(program, whenWaiting(/data.go/, outage))).outputs.go, "yes");
  });

  test("the previous version's health does not pass an update, and a rerun checks again", async () => {
    const { project, front, through, get } = await fronted();
    const healthy = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
    let status: object = { ...healthy, observedGeneration: 1 };
    // With no node here, the front end plays the part of the Deployment's controller.
    front.intercept = async ({ url }, outgoing, forward) => {
      if (!url!.includes("/deployments/web")) return false;
      const response = await forward();
      const body = JSON.parse(Buffer.concat(await response.toArray()).toString());
      return outgoing
        .writeHead(response.statusCode!)
        .end(JSON.stringify(body.kind === "Status" ? body : { ...body, status }));
    };
    const program = (image) =>
      through(
        () =>
          configMap("after", { image }, { dependsOn: new k8s.Deployment("web", workload("web", { image })) }).id &&
          undefined,
      );
    await project.up(program("one"));
    const failRollout = () => {
      const conditions = [{ type: "Progressing", status: "False", reason: "ProgressDeadlineExceeded" }];
      status = { ...healthy, replicas: 2, observedGeneration: 99, conditions };
    };
    const failed = await project.attempt("up", program("two"), whenWaiting(/not seen this version/, failRollout));
    assert.match(failed.errors, /ProgressDeadlineExceeded/);
    assert.match((await project.attempt("up")).errors, /ProgressDeadlineExceeded/);
    assert.equal((await get("configmaps", "after")).data.image, "one");
  });
});
