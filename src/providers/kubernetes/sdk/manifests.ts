import type { ScopeContext } from "../../../model/declaration.ts";
import { SettleError } from "../../../model/diagnostic.ts";
import { overlaps } from "../../../model/path.ts";
import { didYouMean } from "../../../model/suggest.ts";
import { type Attributes, isAttributes, isList, mapAttributes, type Value } from "../../../model/value.ts";
import { captureSite, runningFrame } from "../../../program/runtime/frame.ts";
import { secret } from "../../../program/sdk/combine.ts";
import type { GroupOptions } from "../../../program/sdk/options.ts";
import type { Inputs } from "../../../program/sdk/output-types.ts";
import { parseYaml } from "../../../support/yaml-file.ts";
import { withPatch } from "../objects/manifest.ts";
import { isClusterWide, textAt } from "../objects/naming.ts";
import { filesAt, objectsIn, readObjects, type WrittenObject } from "./documents.ts";
import { declareObject } from "./object.ts";
import {
  groupOptionsOf,
  indexOf,
  type Member,
  memberName,
  ObjectSet,
  optionsFor,
  type SetOptions,
} from "./object-set.ts";

export interface ManifestsInputs {
  /** YAML or JSON files, folders of them, or globs such as `k8s/*.yaml`, relative to the project. */
  files?: string | string[];
  /** YAML text. */
  yaml?: string;
  /** For objects that name none. Left out: the provider's. */
  namespace?: string;
}

export interface ManifestsOptions extends SetOptions {
  /** Adopts those of its objects that exist already. */
  readonly import?: boolean;
}

const KEYS = ["files", "yaml", "namespace"];

/** The objects in YAML files or text. Depending on it waits for all of them. */
export class Manifests extends ObjectSet {
  constructor(name: string, inputs: Inputs<ManifestsInputs>, options?: ManifestsOptions);
  constructor(name: string, inputs: Inputs<ManifestsInputs>, options?: GroupOptions);
  constructor(name: string, inputs: Inputs<ManifestsInputs>, options?: ManifestsOptions) {
    const [type, site] = ["k8s.Manifests", captureSite(new.target)];
    const { projectDir } = runningFrame(`${type} was declared`, site).run.settings;
    const expand = (input: Value, context: ScopeContext) =>
      declareAll(checked(input), options ?? {}, projectDir, context);
    super({ type, name, input: inputs, options: groupOptionsOf(type, name, options, site), expand });
  }
}

async function declareAll(
  inputs: ManifestsInputs,
  options: ManifestsOptions,
  projectDir: string,
  context: ScopeContext,
) {
  const found = await Promise.all([inputs.files ?? []].flat().map((path) => filesAt(path, projectDir)));
  const paths = [...new Set(found.flat())];
  const files = await Promise.all(
    paths.map(async (path) => {
      const objects = await readObjects(path, projectDir);
      // A failed export leaves such a file, and what it used to hold is about to be deleted.
      if (objects.length === 0) context.warn({ code: "no-objects", summary: `${path} holds no object` });
      return objects;
    }),
  );
  const inline = inputs.yaml === undefined ? [] : await parseYaml(inputs.yaml, "the yaml input", { kubernetes: true });
  const isSecret = context.secretPaths.some((path) => overlaps(path, ["yaml"]));
  const setting = { namespace: inputs.namespace, options, context };
  const members = [
    ...files.flat().map((written) => declareWritten(written, setting)),
    ...objectsIn(inline).map((written) => declareWritten(written, { ...setting, isSecret })),
  ];
  return { result: indexOf(members) };
}

interface Setting {
  /** For an object that names none. */
  readonly namespace?: string;
  readonly options: ManifestsOptions;
  readonly context: ScopeContext;
  readonly isSecret?: boolean;
}

export function declareWritten(
  { manifest, position }: Pick<WrittenObject, "manifest"> & Partial<WrittenObject>,
  setting: Setting,
): Member {
  const { namespace: fallback, options, context, isSecret } = setting;
  const namespace = textAt(manifest, "metadata", "namespace") ?? (isClusterWide(manifest) ? undefined : fallback);
  const name =
    textAt(manifest, "metadata", "name") ?? textAt(manifest, "metadata", "generateName") ?? String(manifest.kind);
  const placed = namespace ? withPatch(manifest, ["metadata", "namespace"], namespace) : manifest;
  const member = { apiVersion: String(manifest.apiVersion), kind: String(manifest.kind), namespace, name };
  const resource = declareObject(
    memberName(member),
    isSecret ? concealed(placed) : placed,
    optionsFor(placed, options, context),
    { site: position && (() => position), importsIfFound: options.import },
  );
  return { ...member, resource };
}

/** Which part of a secret text is the secret cannot be told, so all but what identifies the object is. */
function concealed(manifest: Attributes): object {
  return mapAttributes(manifest, (value, field) => {
    if (field === "apiVersion" || field === "kind") return value;
    if (field !== "metadata" || !isAttributes(value)) return secret(value);
    return mapAttributes(value, (item, key) => (/^(name|generateName|namespace)$/.test(key) ? item : secret(item)));
  });
}

function checked(input: Value): ManifestsInputs {
  const given = isAttributes(input) ? input : {};
  for (const [key, value] of Object.entries(given)) {
    if (!KEYS.includes(key)) throw invalid(`has no input "${key}"`, didYouMean(key, KEYS));
    const items = key === "files" && isList(value) ? value : [value];
    if (items.some((item) => typeof item !== "string" || (key === "files" && item === ""))) {
      throw invalid(`needs text for \`${key}\``);
    }
  }
  if (given.files === undefined && given.yaml === undefined) throw invalid("needs `files` or `yaml`");
  return given;
}

function invalid(complaint: string, detail?: string): SettleError {
  return new SettleError({ code: "invalid-input", summary: `k8s.Manifests ${complaint}`, detail });
}
