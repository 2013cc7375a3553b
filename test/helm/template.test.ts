import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { describe, test } from "node:test";
import { obtainArchive } from "../../src/providers/helm/archive.ts";
import { definitionsOf, runTemplate } from "../../src/providers/helm/template.ts";
import { type Files, needs, Project, program, searchPath, tempDir } from "../support/index.ts";
import { chartFiles, configMap, definition } from "./support.ts";

async function templateOf(files: Files, more = {}) {
  const folder = new Project(files);
  if ("bin/helm" in files) chmodSync(folder.path("bin/helm"), 0o755);
  const project = { projectDir: folder.dir, env: { ...folder.env, PATH: `${folder.path("bin")}:${searchPath}` } };
  const scratch = tempDir();
  const archive = await obtainArchive({ chart: "./app" }, project, scratch);
  const capabilities = { kubeVersion: "", apiVersions: [] };
  const place = { project, scratch, archive, releaseName: "app", namespace: "default" };
  return { ...place, values: {}, capabilities, isUpgrade: false, revision: 1, skipHooks: false, ...more };
}

describe("rendering with no cluster", needs("helm"), () => {
  const sourcesOf = async (template) => (await definitionsOf(template)).map(({ source }) => source).sort();
  const withSubchart = {
    ...chartFiles("app", { "crds/a.yaml": definition("a.test") }),
    "app/Chart.yaml":
      "apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies: [{ name: sub, version: 1.0.0, condition: sub.enabled }]",
    "app/charts/sub/Chart.yaml": "apiVersion: v2\nname: sub\nversion: 1.0.0",
    "app/charts/sub/crds/b.yaml": JSON.stringify(definition("b.test")),
  };

  test("a chart's own definitions are read from its archive as helm gives them", async () => {
    const template = await templateOf(
      chartFiles("app", {
        "crds/a.yaml": `\ufeff---\n${JSON.stringify(definition("a.test"))}\n---\n${JSON.stringify(definition("b.test"))}`,
        "crds/b/c.JSON": definition("c.test"),
        "crds/d.yml": `${configMap("d")}note: |\r\n  no last line break`,
        "crds/README.md": "Not: a: manifest",
        "files/crds/e.yaml": definition("e.test"),
      }),
    );
    const own = await definitionsOf(template);
    assert.equal(own.length, 4);
    assert.deepEqual(own, await definitionsOf({ ...template, archive: { ...template.archive, crds: undefined } }));
  });

  test("a subchart's definitions count only while it is enabled", async () => {
    const template = await templateOf(withSubchart);
    assert.deepEqual(await sourcesOf(template), ["app/charts/sub/crds/b.yaml", "app/crds/a.yaml"]);
    assert.deepEqual(await sourcesOf({ ...template, values: { sub: { enabled: false } } }), ["app/crds/a.yaml"]);
  });

  test("definitions are found where helm names them with backslashes, as on Windows", async () => {
    const helm = `#!/bin/sh\n${program("helm")} "$@" | sed '/^# Source: .*crds/s,/,\\\\,g'\n`;
    const template = await templateOf({ ...withSubchart, "bin/helm": helm });
    assert.deepEqual(await sourcesOf(template), ["app/charts/sub/crds/b.yaml", "app/crds/a.yaml"]);
  });

  test("a chart learns of the kinds that it names, in a cluster with too many for a command line", async () => {
    const many = Array.from({ length: 5000 }, (_, n) => `${"long.".repeat(100)}test/v1/Kind${n}`);
    const has = (what: string) => `{{ .Capabilities.APIVersions.Has ${what} }}`;
    const data = `a: ${has('"a.test/v1"')}, b: ${has('"a.test/v1/Widget"')}, c: ${has(".Values.wanted")}`;
    const apiVersions = [...many, "a.test/v1", "a.test/v1/Widget", "a.test/v1/Gadget"];
    const template = await templateOf(chartFiles("app", { "a.yaml": configMap("a", data) }), {
      values: { wanted: "a.test/v1/Gadget" },
      capabilities: { kubeVersion: "", apiVersions },
    });
    assert.deepEqual((await runTemplate(template)).objects[0]!.manifest.data, { a: true, b: true, c: true });
  });
});
