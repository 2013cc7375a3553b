import assert from "node:assert/strict";
import { test } from "node:test";
import { Chart } from "../../src/providers/helm/index.ts";
import { TestStack } from "../../src/testing/index.ts";
import { needs, Project, searchPath } from "../support/index.ts";
import { chartFiles, configMap } from "./support.ts";

test("under mocks, a chart is rendered with no cluster, and its hooks keep their place", needs("helm"), async () => {
  process.env.PATH = searchPath;
  const { dir } = new Project(
    chartFiles("app", {
      "main.yaml": configMap("main", "v: {{ .Values.v }}"),
      "hook.yaml": configMap("hook", "", { "helm.sh/hook": "pre-install" }),
    }),
  );
  const program = () => {
    const chart = new Chart("app", { chart: "./app", values: { v: "one" } });
    return { v: chart.object("v1/ConfigMap", "default/main").get("data.v") };
  };
  const stack = new TestStack({ cwd: dir, program, mocks: { "k8s.ConfigMap": {}, "helm.Hooks": {} } });
  const { diagnostics, order, outputs } = await stack.up();
  assert.deepEqual(diagnostics, []);
  assert.deepEqual(order, ["create app/helm.Hooks:pre-install", "create app/k8s.ConfigMap:default.main"]);
  assert.deepEqual(outputs, { v: "one" });
});

test("a policy judges a chart's objects, and its hooks as the objects that they are", needs("helm"), async () => {
  process.env.PATH = searchPath;
  const { dir: cwd } = new Project(
    chartFiles("app", {
      "main.yaml": configMap("main", ""),
      "hook.yaml": configMap("hook", "", { "helm.sh/hook": "pre-install" }),
    }),
  );
  const check = ({ type, inputs }) => (type === "k8s.ConfigMap" ? inputs.metadata.name : undefined);
  const program = () => void new Chart("app", { chart: "./app" });
  const { diagnostics } = await new TestStack({ cwd, program, policies: [{ name: "none", check }] }).up();
  assert.deepEqual(diagnostics.map(({ summary }) => summary.split(": ")[1]).sort(), ["hook", "main"]);
});
