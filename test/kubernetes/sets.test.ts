// Options of sets of manifests, kustomize, and generated classes.

import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import * as k8s from "../../src/providers/kubernetes/index.ts";
import { chartFiles } from "../helm/support.ts";
import { type Kube, needs, Project, startKube } from "../support/index.ts";
import { typeErrors } from "../terraform-packages/typecheck.ts";
import { definition, scene } from "./support.ts";

const map = (name: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: ${name} }\ndata: { a: "1" }\n`;
const names = ({ items }) => items.map(({ metadata }) => metadata.name).filter((name) => !name.startsWith("kube-"));

describe("sets of manifests", { ...needs("kube", "helm"), concurrency: 4 }, () => {
  let kube: Kube;
  before(async () => {
    kube = await startKube();
  });

  test("a glob finds manifests at any depth, and one that finds none is an error", async () => {
    const { project, get } = await scene(kube, { "k/a.yaml": map("a"), "k/deep/b.yml": map("b"), "k/README.md": "#" });
    await project.up(() => void new k8s.Manifests("all", { files: ["k/**/*", "k/a.yaml"] }));
    assert.deepEqual(names(await get("configmaps")), ["a", "b"]);
    const { errors } = await project.attempt("up", () => void new k8s.Manifests("all", { files: "kk/*.yaml" }));
    assert.match(errors, /no .yaml, .yml or .json file that matches kk/);
    assert.deepEqual(names(await get("configmaps")), ["a", "b"]);
  });

  test("import adopts those that exist, as the error advises, and objects take options and transforms", async () => {
    const { project, get, kubectl, patch } = await scene(kube, { "a.yaml": `${map("a")}---\n${map("b")}` });
    await kubectl("create", "configmap", "a", "--from-literal=a=0");
    const { uid } = (await get("configmaps", "a")).metadata;
    const program = (options) => () => void new k8s.Manifests("all", { files: "a.yaml" }, options);
    assert.match((await project.attempt("up", program({}))).errors, /`import: true`/);

    const objectOptions = ({ metadata }) => (metadata.name === "b" ? { ignoreChanges: ["data"] } : undefined);
    const transforms = [({ inputs }) => ({ inputs: { ...inputs, data: { ...inputs.data, t: "1" } } })];
    await project.up(program({ import: true, objectOptions, transforms }));
    const adopted = await get("configmaps", "a");
    assert.deepEqual([adopted.metadata.uid, adopted.data], [uid, { a: "1", t: "1" }]);
    await patch("configmaps", "b", { data: { a: "edited" } });
    assert.deepEqual((await project.preview()).actions, []);

    const editing = await project.preview(
      program({ objectOptions: ({ data }) => void Object.assign(data, { a: "2" }) }),
    );
    assert.match(editing.diagnostics[0].next.text, /transforms/);
    assert.match((await project.attempt("preview", program({ objectOption: 1 }))).errors, /mean "objectOptions"/);
  });

  test("a Kustomization holds what kustomize builds, and a broken one deletes nothing", async () => {
    const kustomization = (value) =>
      `resources: [../base]\nnamePrefix: prod-\nconfigMapGenerator: [{ name: made, literals: [v=${value}] }]\n`;
    const { project, get, kubectl } = await scene(kube, {
      "base/kustomization.yaml": "resources: [a.yaml]",
      "base/a.yaml": map("a"),
    });
    const built = async () => (await kubectl("kustomize", project.path("prod"))).match(/(?<=name: ).*/g);
    for (const value of [1, 2]) {
      project.write({ "prod/kustomization.yaml": kustomization(value) });
      await project.up(() => void new k8s.Kustomization("app", { directory: "prod" }));
      assert.deepEqual(names(await get("configmaps")), await built());
    }
    project.remove("base/a.yaml");
    assert.match((await project.attempt("up")).errors, /cannot build prod.*a\.yaml/s);
    assert.equal(names(await get("configmaps")).length, 2);
  });

  test("settle add crd writes classes that check and make custom objects", async () => {
    const { namespace } = await scene(kube);
    const properties = {
      size: { type: "integer", description: "How big. */ throw 1" },
      mode: { type: "string", enum: ["fast", "safe"], default: "safe" },
      "x-ports": { type: "array", items: { "x-kubernetes-int-or-string": true } },
    };
    const spec = { type: "object", required: ["size", "mode"], properties };
    const schema = { openAPIV3Schema: { type: "object", properties: { spec } } };
    const crd = {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      ...definition(`${namespace}.test`, { schema }),
    };
    const program = (fields) => `import { Widget } from "./crds/widgets.mjs";
      export const mode = new Widget("a", { metadata: { name: "a", namespace: "${namespace}" }, spec: { ${fields} } }).spec.mode;`;
    const files = {
      ...chartFiles("widgets", { "crds/a.yaml": crd }),
      "infra.ts": program('size: 1, "x-ports": [1, "a"]'),
    };
    const project = new Project(files, { env: { KUBECONFIG: kube.path } });
    await kube.kubectl(["create", "-f", "-"], JSON.stringify(crd));
    await kube.kubectl(["wait", "--for=condition=established", `crd/${crd.metadata.name}`]);

    const written = [];
    for (const path of ["widgets", "widgets/crds", "widgets/crds/a.yaml"]) {
      assert.match((await project.ok(["add", "crd", path, "--name", "widgets"])).stdout, /import \* as widgets from/);
      written.push(project.read("crds/widgets.d.mts"));
    }
    assert.equal(new Set(written).size, 1);
    await project.ok(["up", "--yes"]);
    assert.deepEqual((await kube.get(crd.metadata.name, "a", "-n", namespace)).spec, {
      size: 1,
      mode: "safe",
      "x-ports": [1, "a"],
    });

    project.write({ "a.ts": program('size: "1"'), "b.ts": program('size: 1, mode: "slow"'), "c.ts": program("") });
    const errors = await typeErrors(project, "infra.ts", "a.ts", "b.ts", "c.ts");
    assert.deepEqual(
      errors.map((line) => line.split("(")[0]),
      ["a.ts", "b.ts", "c.ts"],
    );
    project.write({ "plain.yaml": map("a") });
    assert.match((await project.run(["add", "crd", "plain.yaml"])).output, /holds no CustomResourceDefinition/);
  });
});
