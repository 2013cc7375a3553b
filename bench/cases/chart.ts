import assert from "node:assert/strict";
import { stringify } from "yaml";
import { chartFiles, configMap, definition } from "../../test/helm/support.ts";
import { hermeticEnv, program, requireLab, startKube } from "../../test/support/index.ts";
import { interleaved, SETTLE, settle } from "../contenders.ts";
import { type Command, measure } from "../measure.ts";
import type { Results } from "../results.ts";

export const HELM = "Helm";
const [DEFINITIONS, TEMPLATES] = [10, 60];
const WORDS = "the value is used when a pod is scheduled and must match one of those that the operator was given".split(
  " ",
);

/** As an operator's are: deep, and mostly descriptions. */
function schemaOf(depth: number, seed: number): object {
  const description = Array.from(
    { length: 34 },
    (_, n) => WORDS[(seed * 7 + n * (1 + (seed % 5))) % WORDS.length],
  ).join(" ");
  if (depth === 0) return { type: "string", description: `${description} ${seed}.` };
  const fields = Array.from({ length: 6 }, (_, n) => [`field${n}`, schemaOf(depth - 1, seed * 6 + n)]);
  return { type: "object", description, properties: Object.fromEntries(fields) };
}

function operatorChart() {
  const definitions = Array.from({ length: DEFINITIONS }, (_, n) => {
    const crd: any = definition(`operator${n}.bench.test`);
    crd.spec.versions[0].schema.openAPIV3Schema = { type: "object", properties: { spec: schemaOf(4, n) } };
    return [`crds/widgets${n}.yaml`, stringify(crd)];
  });
  const templates = Array.from({ length: TEMPLATES }, (_, n) => [
    `map${n}.yaml`,
    configMap(
      `map${n}`,
      'release: {{ .Release.Name }}, monitored: "{{ .Capabilities.APIVersions.Has "monitoring.test/v1" }}"',
    ),
  ]);
  assert.ok(definitions.reduce((bytes, [, text]) => bytes + text!.length, 0) > 4e6);
  return chartFiles("operator", Object.fromEntries([...definitions, ...templates]));
}

/** A chart with 4 MB of definitions, whose templates ask what the cluster can do. */
export async function chart(results: Results, runs: number): Promise<void> {
  requireLab("kube", "helm");
  const kube = await startKube({ fresh: true });
  const source = 'import * as helm from "settle-iac/helm";\nnew helm.Chart("operator", { chart: "./operator" });';
  const ours = await settle({ "infra.ts": source, ...operatorChart() }, { env: { KUBECONFIG: kube.path } });
  const shell = (script: string): Command => ({
    file: "bash",
    args: ["-o", "pipefail", "-c", script, "bash", program("helm"), program("kubectl")],
    cwd: ours.project.dir,
    env: helmEnv,
  });
  const helmEnv = hermeticEnv({ KUBECONFIG: kube.path });
  const theirs = {
    name: HELM,
    command: (step: string) =>
      shell(
        step === "create"
          ? '"$1" install operator ./operator'
          : // It exits with 1 for the labels that helm adds as it installs.
            '"$1" template operator ./operator --include-crds | { "$2" diff --server-side --force-conflicts -f - > /dev/null; [ $? -le 1 ]; }',
      ),
  };

  let round = 0;
  for (const { name, command } of interleaved([ours, theirs], runs)) {
    const time = async (title: string, step: "create" | "plan") =>
      results.add(`A chart with 4 MB of definitions: ${title}`, name, (await measure(command(step))).cost);
    await time("install", "create");
    assert.equal((await kube.kubectl(["get", "configmaps", "-o", "name"])).split("/map").length - 1, TEMPLATES);
    await time("no-change preview", "plan");
    const group = `stranger${round++}.bench.test`;
    await kube.kubectl(["create", "-f", "-"], JSON.stringify(definition(group)));
    await kube.kubectl(["wait", "--for=condition=Established", `crd/widgets.${group}`]);
    await time("the same, once the cluster has a new API", "plan");

    await kube.helm(["uninstall", "operator"]);
    await kube.kubectl(["delete", "crd", "--all"]);
    if (name === SETTLE) ours.forget();
  }
  await kube.stop();
}
