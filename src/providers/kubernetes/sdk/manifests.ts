import { readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { ScopeContext } from "../../../model/declaration.ts";
import { SettleError } from "../../../model/diagnostic.ts";
import { overlaps } from "../../../model/path.ts";
import { didYouMean } from "../../../model/suggest.ts";
import { type Attributes, isAttributes, isList, mapAttributes, type Value } from "../../../model/value.ts";
import { captureSite, runningFrame } from "../../../program/runtime/frame.ts";
import { secret } from "../../../program/sdk/combine.ts";
import type { GroupOptions } from "../../../program/sdk/options.ts";
import type { Inputs } from "../../../program/sdk/output-types.ts";
import { parseYaml, readYamlFile } from "../../../support/yaml-file.ts";
import { withPatch } from "../objects/manifest.ts";
import { isClusterWide, textAt } from "../objects/naming.ts";
import { objectsIn, type WrittenObject } from "./documents.ts";
import { declareObject } from "./object.ts";
import { indexOf, type Member, memberName, ObjectSet } from "./object-set.ts";

export interface ManifestsInputs {
  /** YAML or JSON files, or folders of them, relative to the project. */
  files?: string | string[];
  /** YAML text. */
  yaml?: string;
  /** For objects that name none. Left out: the provider's. */
  namespace?: string;
}

const KEYS = ["files", "yaml", "namespace"];
const KUBERNETES = { kubernetes: true };

/** The objects in YAML files or text. Depending on it waits for all of them. */
export class Manifests extends ObjectSet {
  constructor(name: string, inputs: Inputs<ManifestsInputs>, options?: GroupOptions) {
    const { projectDir } = runningFrame("k8s.Manifests was declared", captureSite(new.target)).run.settings;
    const expand = (input: Value, context: ScopeContext) => declareAll(checked(input), projectDir, context);
    super({ type: "k8s.Manifests", name, input: inputs, options, expand });
  }
}

async function declareAll(inputs: ManifestsInputs, projectDir: string, context: ScopeContext) {
  const paths = [inputs.files ?? []].flat().flatMap((path) => filesAt(path, projectDir));
  const files = await Promise.all(
    paths.map(async (path) => {
      const objects = objectsIn(await readYamlFile(resolve(projectDir, path), { ...KUBERNETES, shownAs: path }));
      // A failed export leaves such a file, and what it used to hold is about to be deleted.
      if (objects.length === 0) context.warn({ code: "no-objects", summary: `${path} holds no object` });
      return objects;
    }),
  );
  const inline = inputs.yaml === undefined ? [] : await parseYaml(inputs.yaml, "the yaml input", KUBERNETES);
  const isSecret = context.secretPaths.some((path) => overlaps(path, ["yaml"]));
  const members = [
    ...files.flat().map((written) => declare(written, inputs.namespace, false)),
    ...objectsIn(inline).map((written) => declare(written, inputs.namespace, isSecret)),
  ];
  return { result: indexOf(members) };
}

function declare(written: WrittenObject, fallback: string | undefined, isSecret: boolean): Member {
  const { manifest, position } = written;
  const namespace = textAt(manifest, "metadata", "namespace") ?? (isClusterWide(manifest) ? undefined : fallback);
  const name =
    textAt(manifest, "metadata", "name") ?? textAt(manifest, "metadata", "generateName") ?? String(manifest.kind);
  const placed = namespace ? withPatch(manifest, ["metadata", "namespace"], namespace) : manifest;
  const member = { apiVersion: String(manifest.apiVersion), kind: String(manifest.kind), namespace, name };
  const resource = declareObject(
    memberName(member),
    isSecret ? concealed(placed) : placed,
    {},
    { site: () => position },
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

function filesAt(path: string, projectDir: string): string[] {
  const absolute = resolve(projectDir, path);
  const found = statSync(absolute, { throwIfNoEntry: false });
  if (!found && /[*?]/.test(path)) throw invalid(`takes files and folders, not patterns such as ${path}`);
  if (!found?.isDirectory()) return [path];
  const names = readdirSync(absolute).filter((name) => /^[^.].*\.(ya?ml|json)$/i.test(name));
  if (names.length === 0) throw invalid(`found no .yaml, .yml or .json file in ${path}`);
  return names.sort().map((name) => join(path, name));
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
