import { type Path, relativeTo, startsWith, valueAt } from "../../model/path.ts";
import { type Attributes, isAttributes, isList, type Value } from "../../model/value.ts";
import { groupOf, idOf } from "../../providers/kubernetes/connection/api.ts";
import * as kubernetes from "../../providers/kubernetes/index.ts";
import { withPatch } from "../../providers/kubernetes/objects/manifest.ts";
import { isBuiltIn, textAt, typeOf } from "../../providers/kubernetes/objects/naming.ts";
import { Code, type DraftObject } from "../program/code.ts";
import { type Declared, NotCarried } from "./carried.ts";
import { optionsOf } from "./options.ts";
import { KUBERNETES } from "./providers.ts";
import type { PulumiResource } from "./read.ts";

export const HELM = "settle-iac/helm";

const RELEASE = "kubernetes:helm.sh/v3:Release";
const OURS = "pulumi.com/";
const ANNOTATIONS = ["metadata", "annotations"];
/** What the cluster decides, and other objects are written from. */
const READABLE = ["metadata.name", "metadata.namespace", "metadata.uid", "spec.clusterIP", "status.loadBalancer"];

export function carryKubernetes(resource: PulumiResource): Declared {
  return resource.type === RELEASE ? carryRelease(resource) : carryObject(resource);
}

function carryObject(resource: PulumiResource): Declared {
  const { inputs, outputs } = resource;
  const [apiVersion, kind, name] = [
    textAt(inputs.value, "apiVersion"),
    textAt(inputs.value, "kind"),
    textAt(outputs.value, "metadata", "name"),
  ];
  if (resource.type.endsWith(`:${kind}Patch`))
    throw new NotCarried("it patches an object that is not this stack's. Declare a k8s.Patch");
  if (!apiVersion || !kind || !name) throw new NotCarried("it is not one object with a name");
  const namespace = textAt(outputs.value, "metadata", "namespace");
  const annotations = Object.entries(valueAt(inputs.value, ANNOTATIONS) ?? {});
  const own = new Map(
    annotations.flatMap(([key, value]) => (key.startsWith(OURS) ? [[key.slice(OURS.length), String(value)]] : [])),
  );
  const others = annotations.filter(([key]) => !key.startsWith(OURS));
  const propagation = own.get("deletionPropagationPolicy")?.toLowerCase();
  if (propagation === "background") others.push(["settle-iac/propagation", "Background"]);

  const edits: [Path, Value | undefined][] = [
    [["metadata", "name"], name],
    [["metadata", "namespace"], namespace],
    [["metadata", "generateName"], undefined],
    [ANNOTATIONS, others.length > 0 ? Object.fromEntries(others) : undefined],
    [["status"], undefined],
  ];
  const manifest = edits.reduce(
    (all, [path, value]) => withPatch(all, path, value),
    kind === "CustomResourceDefinition" ? (dashed(inputs.value) as Attributes) : inputs.value,
  );
  const hasClass = isBuiltIn(groupOf(apiVersion)) && Object.hasOwn(kubernetes, kind);
  const { apiVersion: _version, kind: _kind, metadata = {}, ...body } = manifest;
  const secretPaths = kind === "Secret" && apiVersion === "v1" ? [["data"], ["stringData"]] : [];

  const { options, remarks } = optionsOf(resource, (path) => path);
  const waitFor = own.get("skipAwait") === "true" ? false : waitForOf(own.get("waitFor"));
  if (own.has("waitFor") && waitFor === undefined)
    remarks.push("Its pulumi.com/waitFor cannot be carried. Give it the option waitFor.");
  if (propagation === "orphan")
    remarks.push("Pulumi would have left its dependents when it is deleted, and Settle does not.");
  const seconds = own.get("timeoutSeconds");
  const isAutonamed = own.has("autonamed") || textAt(inputs.value, "metadata", "name") === undefined;
  return {
    kind: "object",
    type: typeOf(apiVersion, kind),
    module: KUBERNETES,
    className: hasClass ? kind : "Object",
    inputs: {
      // A class stands for one version of its kind.
      value: {
        ...(!(hasClass && /(?:^|\/)v1$/.test(apiVersion) && kind !== "HorizontalPodAutoscaler") && { apiVersion }),
        ...(!hasClass && { kind }),
        metadata,
        ...body,
      },
      secretPaths: [...inputs.secretPaths, ...secretPaths],
    },
    attributes: READABLE.map((text) => text.split(".")).reduce(
      (all, path) => withPatch(all, path, valueAt(outputs.value, path)),
      { kind } as Attributes,
    ),
    generated: ["metadata.uid", "spec.clusterIP", "status", ...(isAutonamed ? ["metadata.name"] : [])],
    options: {
      ...(waitFor !== undefined && { waitFor }),
      ...(own.get("patchForce") === "true" && { force: true }),
      ...(seconds && { timeouts: { create: `${seconds}s`, update: `${seconds}s`, delete: `${seconds}s` } }),
      ...options,
    },
    importId: idOf({ name, namespace }),
    remarks,
  };
}

/** Pulumi spells `x-kubernetes-preserve-unknown-fields` with underscores. */
function dashed(value: Value): Value {
  if (isList(value)) return value.map(dashed);
  if (!isAttributes(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      key.startsWith("x_kubernetes_") ? key.replaceAll("_", "-") : key,
      dashed(item),
    ]),
  );
}

function waitForOf(text = ""): string | undefined {
  const [, path, wanted = ""] = /^jsonpath=\{\.((?:status|spec|data|metadata)[\w.[\]]*)\}(=.*)?$/.exec(text) ?? [];
  return path ? path + wanted : /^condition=[^=]+(?:=.+)?$/.exec(text)?.[0];
}

function carryRelease(resource: PulumiResource): Declared {
  const { inputs, outputs } = resource;
  const all = { ...inputs.value, ...outputs.value };
  if (all.postrender)
    throw new NotCarried("it has a postrender. Import it by hand, with `transforms` that do the same");
  const [namespace, releaseName] = [
    textAt(all, "status", "namespace") ?? textAt(all, "namespace"),
    textAt(all, "status", "name") ?? textAt(all, "name"),
  ];
  const [chart, repo] = [textAt(inputs.value, "chart"), textAt(all, "repositoryOpts", "repo")];
  if (!namespace || !releaseName || !chart) throw new NotCarried("it does not say which release it is");
  const isPublished = repo !== undefined || /^(?:oci|https?):/.test(chart) || /^\w[\w-]*\/[\w-]+$/.test(chart);
  const given = {
    chart,
    repo,
    version: isPublished ? (textAt(all, "status", "version") ?? textAt(all, "version")) : undefined,
    namespace,
    releaseName,
    caFile: textAt(all, "repositoryOpts", "caFile"),
    skipCrds: all.skipCrds || undefined,
    skipHooks: all.disableWebhooks || undefined,
    values: isAttributes(all.values) && Object.keys(all.values).length > 0 ? all.values : undefined,
  };
  const secrets = [...inputs.secretPaths, ...outputs.secretPaths];

  const {
    options: { ignoreChanges, replaceOnChanges, ...options },
    remarks,
  } = optionsOf(resource, (path) => path);
  if (ignoreChanges || replaceOnChanges)
    remarks.push("A chart has no ignoreChanges or replaceOnChanges. Give them to its objects, with objectOptions.");
  if (textAt(all, "repositoryOpts", "username"))
    remarks.push("Sign in to its repository with `helm repo add` or `helm registry login`.");
  const extra: DraftObject = all.skipAwait === true ? { objectOptions: new Code("() => ({ waitFor: false })") } : {};
  return {
    kind: "release",
    type: "helm.Chart",
    module: HELM,
    className: "Chart",
    inputs: {
      value: Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)) as Attributes,
      secretPaths: relativeTo(
        secrets.filter((path) => startsWith(path, ["values"]) || path.length === 0),
        ["values"],
      ).map((path) => ["values", ...path]),
    },
    propertiesOf: (input) => [{ releaseName: "name", repo: "repositoryOpts" }[input] ?? input],
    options: { ...options, ...extra },
    importId: `${namespace}/${releaseName}`,
    remarks,
  };
}
