import type { ScopeContext } from "../../model/declaration.ts";
import { SettleError } from "../../model/diagnostic.ts";
import { overlaps, relativeTo } from "../../model/path.ts";
import { type Attributes, isAttributes, type Value } from "../../model/value.ts";
import {
  captureSite,
  checkFields,
  currentProject,
  type Fields,
  type GroupOptions,
  type Inputs,
  isMock,
  type Untyped,
} from "../kit/index.ts";
import type { KubernetesProvider } from "../kubernetes/connected.ts";
import { releaseExists, WRITTEN_BY } from "../kubernetes/releases/store.ts";
import type { ObjectOptions } from "../kubernetes/sdk/object.ts";
import { groupOptionsOf, indexOf, ObjectSet, optionsFor } from "../kubernetes/sdk/object-set.ts";
import { family } from "../kubernetes/sdk/provider.ts";
import type { Project } from "./binary.ts";
import { declareRelease } from "./declare.ts";
import { appliedByHelm } from "./record.ts";
import { type Release, releaseFor } from "./release.ts";
import { secretTextsIn } from "./secrecy.ts";
import { mergeValues, readValuesFiles } from "./values.ts";

export interface ChartInputs {
  /** A folder or archive in the project, an `oci://` or `https://` address, or a chart's name in `repo`. */
  chart: string;
  /** The URL of a chart repository. */
  repo?: string;
  /** Of a published chart: exact, or a range such as `"^4.1"`. Default: the newest. */
  version?: string;
  /** Laid over `valuesFiles`. A null removes one of the chart's defaults. */
  values?: Record<string, Untyped>;
  /** YAML files, relative to the project. Later ones win. */
  valuesFiles?: readonly string[];
  /** Default: the provider's. */
  namespace?: string;
  /** `.Release.Name`. Default: the chart's name in the program. */
  releaseName?: string;
  /** Leaves out the definitions in `crds/`. */
  skipCrds?: boolean;
  /** `"apply"` also upgrades those definitions. They are never deleted. Default: they are only created. */
  crds?: "apply";
  skipHooks?: boolean;
  /** The certificate authority of the repository or registry. */
  caFile?: string;
  /** For a registry that has no TLS. */
  plainHttp?: boolean;
}

export interface ChartOptions extends GroupOptions {
  /** For each object, and for each event's hooks. */
  readonly timeouts?: ObjectOptions["timeouts"];
  /** Options for single objects, such as `waitFor`, `ignoreChanges` or `import`. It is given each rendered manifest. */
  readonly objectOptions?: (manifest: Untyped) => Omit<ObjectOptions, "parent" | "provider"> | undefined;
  /** `"NAMESPACE/RELEASE"`: takes over a release that helm installed. It is also the default for those two inputs. */
  readonly import?: string;
}

const FIELDS: Fields<ChartInputs> = {
  chart: "string",
  repo: "string?",
  version: "string?",
  values: "object?",
  valuesFiles: "strings?",
  namespace: "string?",
  releaseName: "string?",
  skipCrds: "boolean?",
  crds: "string?",
  skipHooks: "boolean?",
  caFile: "string?",
  plainHttp: "boolean?",
};

const RELEASE_NAME = /^(?=.{1,53}$)[a-z\d]([a-z\d.-]*[a-z\d])?$/;

/** A Helm chart. Each object that it renders is a resource of its own, and depending on it waits for all of them. */
export class Chart extends ObjectSet {
  constructor(name: string, inputs: Inputs<ChartInputs>, options: ChartOptions = {}) {
    const project = currentProject();
    super({
      type: "helm.Chart",
      provider: family,
      name,
      input: inputs,
      options: groupOptionsOf("helm.Chart", name, options, captureSite(new.target)),
      expand: (input, context) => expandChart(checked(name, input, options.import, context), options, project, context),
    });
  }
}

type Checked = ChartInputs & { releaseName: string };

async function expandChart(inputs: Checked, options: ChartOptions, project: Project, context: ScopeContext) {
  const cluster = isMock(context.provider) ? undefined : (context.provider as KubernetesProvider).cluster;
  const values = mergeValues(await readValuesFiles(inputs.valuesFiles ?? [], project.projectDir), inputs.values ?? {});
  // A secret `values` input as a whole makes each of its keys secret, and not the keys that come from files.
  const secretPaths = relativeTo(context.secretPaths, ["values"]).flatMap((path) =>
    path.length > 0 ? [path] : Object.keys(inputs.values ?? {}).map((key) => [key]),
  );
  // Switching the kubeconfig's own default, as people do all day, must not move a release.
  const usual = cluster?.namespaceIsExplicit ? undefined : (context.memo as Release | undefined)?.defaultNamespace;
  const defaultNamespace = usual ?? cluster?.namespace ?? "default";
  const { releaseName, namespace, skipHooks, skipCrds } = inputs;

  const imports = options.import !== undefined;
  const place = { releaseName, namespace: namespace || defaultNamespace };
  const wanted = { ...place, source: inputs, values, secretPaths, skipHooks: !!skipHooks, imports };
  const decided = await releaseFor(wanted, { project, cluster, context });
  if (!decided) return undefined;

  const { release, installed, isKnown } = decided;
  const objectOptions = (manifest: Attributes) => optionsFor(manifest, options, context);
  const isStranger = installed !== undefined && !isKnown;
  // Giving each object an `import` takes a release over too.
  const takesOver = imports || (isStranger && release.objects.some(({ manifest }) => objectOptions(manifest).import));
  // A release that Settle wrote may be this chart's, from before a rename. If it is another stack's, each of its
  // objects is refused as already existing.
  if (isStranger && !takesOver && !installed.secret.metadata.annotations?.[WRITTEN_BY]) throw releaseExists(installed);
  const borrowed = release.borrowed === true && !takesOver;
  const members = declareRelease(release, {
    crds: skipCrds ? "skip" : (inputs.crds ?? "create"),
    secrets: secretTextsIn(values, secretPaths),
    timeouts: options.timeouts,
    owns: installed !== undefined && !borrowed,
    imports: takesOver,
    byHelm: cluster ? await appliedByHelm(decided, cluster, context) : new Map(),
    optionsFor: objectOptions,
  });
  return { result: indexOf(members), memo: { ...release, borrowed, defaultNamespace } };
}

function checked(name: string, input: Value | undefined, importId: string | undefined, context: ScopeContext): Checked {
  const given: Attributes = isAttributes(input) ? input : {};
  checkFields("helm.Chart", FIELDS, given);
  const [, namespace, releaseName = name] = /^([^/]+)\/([^/]+)$/.exec(importId ?? "") ?? [];
  const inputs = {
    ...given,
    releaseName: given.releaseName ?? releaseName,
    namespace: given.namespace || namespace,
  } as Checked;
  if (importId !== undefined && importId !== `${inputs.namespace}/${inputs.releaseName}`) {
    const advice =
      'Write it as "NAMESPACE/RELEASE". The inputs `namespace` and `releaseName`, if given, must agree with it.';
    throw invalid("releaseName", `This chart cannot import "${importId}"`, advice);
  }
  if (given.crds !== undefined && (given.crds !== "apply" || inputs.skipCrds)) {
    throw invalid(
      "crds",
      'crds can only be "apply", and not beside skipCrds',
      "Leave it out to only create those that are absent.",
    );
  }
  if (!inputs.chart) throw invalid("chart", "helm.Chart needs a chart", 'Give a folder such as "./charts/web".');
  if (!RELEASE_NAME.test(inputs.releaseName)) {
    const advice = "Set `releaseName` to at most 53 lower-case letters, digits, dashes and dots.";
    throw invalid("releaseName", `"${inputs.releaseName}" cannot be the name of a release`, advice);
  }
  // These become arguments of helm, which every user of the machine can see.
  for (const field of ["chart", "repo", "version", "namespace", "releaseName", "caFile"] as const) {
    const isSecret = context.secretPaths.some((path) => path.length > 0 && overlaps(path, [field]));
    if (isSecret || /^\w+:\/\/[^/]*@/.test(inputs[field] ?? "")) {
      const advice = "For a private chart, sign in first with `helm registry login` or `helm repo add`.";
      throw invalid(field, `The ${field} of a chart cannot hold a secret`, advice);
    }
  }
  return inputs;
}

function invalid(field: string, summary: string, text: string): SettleError {
  return new SettleError({ code: "invalid-input", summary, path: [field], next: { text } });
}
