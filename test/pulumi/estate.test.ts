import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { chartFiles, configMap } from "../helm/support.ts";
import { needs, Project, startKube, startMoto, startMotoProxy } from "../support/index.ts";
import { typeErrors } from "../terraform-packages/typecheck.ts";
import { CANARIES, makeEstate } from "./estate.ts";

const CHART = chartFiles("cache", {
  "settings.yaml": configMap("cache", "greeting: {{ .Values.greeting }}"),
  "token.yaml": "apiVersion: v1\nkind: Secret\nmetadata: { name: cache }\nstringData: { token: {{ .Values.token }} }\n",
  "hook.yaml": configMap("installed", "", { "helm.sh/hook": "pre-install" }),
});
const IMPORT = ["import", "--from", "pulumi", "stack.json", "--out", "infra.ts"];
const READS = /:(Get|List|Describe|Head)/;

describe(
  "a Pulumi stack of mixed objects",
  needs("moto", "kube", "helm", "tofu", "hashicorp/aws", "hashicorp/random", "hashicorp/tls"),
  () => {
    let moto, proxy, kube, project, estate, imported, versions;
    const clusterVersions = async () => {
      const kinds = "ns,cm,secret,sa,role,rolebinding,svc,cronjob,netpol,widgets,deploy";
      const { items } = await kube.get(kinds, "-n", "shop-a1b2c3d4");
      return items.map(
        ({ kind, metadata }) => `${kind} ${metadata.name} ${metadata.generation ?? metadata.resourceVersion}`,
      );
    };

    before(async () => {
      [moto, kube] = await Promise.all([startMoto(), startKube({ fresh: true })]);
      proxy = await startMotoProxy(moto);
      project = new Project(CHART);
      estate = await makeEstate({ awsHcl: moto.awsHcl, awsConfig: proxy.awsConfig }, kube, project.path("cache"));
      project.write({ "stack.json": estate.pulumi.text() });
      versions = await clusterVersions();
      imported = await project.ok(IMPORT);
      project.remove("stack.json");
    });

    test("goes to an empty plan, with no write to the cloud or the cluster", async () => {
      const managed = estate.pulumi.resources.filter(({ custom, type }) => custom && !type.startsWith("pulumi:"));
      assert.ok(managed.length >= 49, `${managed.length} resources`);
      assert.doesNotMatch(imported.output, /Not carried|Not all|To look at/);
      const { steps, diagnostics } = await project.ok(["preview", "--json", "--detailed-exitcode"]);
      assert.deepEqual(diagnostics, []);
      assert.ok(steps.filter(({ kind }) => kind === "resource").length > 50);
      await project.ok(["up", "--yes"]);
      assert.ok(proxy.calls.length > 50);
      assert.deepEqual(
        proxy.calls.filter(({ name, method }) => !READS.test(name) && !/GET|HEAD/.test(method)).map(({ name }) => name),
        [],
      );
      assert.deepEqual(await clusterVersions(), versions);
    });

    test("its program type-checks, and reads as one that somebody wrote", async () => {
      const program = project.read("infra.ts");
      assert.deepEqual(await typeErrors(project, "infra.ts"), []);
      for (const expected of [
        'const network = new Component("shop.index.Network", "network");',
        "vpc_id: main.id",
        "{ parent: network, protect: true }",
        "{ retainOnDelete: true }",
        'bucket: "assets-9a8b7c6"',
        "name: interpolate`dead-${suffix.hex}`",
        "dead: dead.arn",
        "Resource: interpolate`${assets.arn}/*`",
        "value: passwordPassword.result",
        "private_key_pem: key.private_key_pem",
        'ignoreChanges: ["visibility_timeout_seconds"]',
        'cidr_blocks: ["10.7.0.0/16"]',
        "configMapRef: { name: settings.metadata.name }",
        'matchLabels: { app: "web" }',
        "waitFor: false",
        '"x-kubernetes-preserve-unknown-fields"',
        'releaseName: "cache-c9d0e1f2"',
      ]) {
        assert.ok(program.includes(expected), `no ${expected} in\n${program}`);
      }
      assert.doesNotMatch(program, /import:|pulumi\.com|force_destroy|delay_seconds/);
    });

    test("no secret is left in the clear", () => {
      const { state } = estate;
      const keys = [
        state["random_password.password"].result,
        state["aws_iam_access_key.ci_key"].secret,
        /client-key-data: (\S+)|token: (\S+)/.exec(kube.kubeconfig).findLast(Boolean),
      ];
      for (const text of [...CANARIES, ...keys]) {
        assert.deepEqual(project.filesHolding(text), []);
        assert.ok(!imported.output.includes(text));
      }
    });

    test("what Pulumi protected stays protected, and an edit then reaches the cluster", async () => {
      assert.match((await project.run(["destroy", "--yes"])).output, /aws_vpc:main is protected/);
      project.write({
        "infra.ts": project
          .read("infra.ts")
          .replace(/, retired: "soon"|\n +retired: "soon",/, "")
          .replace('greeting: "hello"', 'greeting: "hi"'),
      });
      await project.ok(["up", "--yes"]);
      const data = async (name) => (await kube.get("cm", name, "-n", "shop-a1b2c3d4")).data;
      assert.deepEqual(Object.keys(await data("web")), ["queue"]);
      assert.deepEqual(await data("cache"), { greeting: "hi" });
      assert.equal(JSON.parse(await kube.helm(["list", "-n", "shop-a1b2c3d4", "-o", "json"]))[0].revision, "2");
    });

    const onlyKubernetes = (edit) => {
      const { deployment, ...rest } = JSON.parse(estate.pulumi.text());
      const resources = deployment.resources.filter(
        ({ type }) => /kubernetes|Stack$/.test(type) && !/Release/.test(type),
      );
      return new Project({ "stack.json": edit(JSON.stringify({ ...rest, deployment: { resources } })) });
    };

    test("another cluster with the same names is refused, and nothing is left behind", async () => {
      const other = onlyKubernetes((text) => text.replace(/"uid":"[0-9a-f]{8}/g, '"uid":"00000000'));
      const { code, output } = await other.run(IMPORT);
      assert.match(output, /does not lead to the cluster that Pulumi used/);
      assert.deepEqual([code, other.exists("infra.ts")], [1, false]);
      assert.doesNotMatch((await other.run(["state", "list"])).stdout, /k8s\./);
    });

    test("an object that has drifted is adopted as it is, and the first plan shows the difference", async () => {
      const drifted = onlyKubernetes((text) => text);
      const before = await clusterVersions();
      await drifted.ok(IMPORT);
      assert.deepEqual(await clusterVersions(), before);
      const { steps } = await drifted.ok(["preview", "--json"]);
      assert.deepEqual(
        steps.filter(({ action }) => action !== "same").map(({ action, address }) => `${action} ${address}`),
        ["update k8s.ConfigMap:settings"],
      );
    });
  },
);
