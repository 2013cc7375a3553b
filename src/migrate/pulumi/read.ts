import { SettleError } from "../../model/diagnostic.ts";
import type { Path } from "../../model/path.ts";
import type { Marked } from "../../model/provider.ts";
import { type Attributes, isAttributes, isList, mapAttributes, stringsIn, type Value } from "../../model/value.ts";
import { readTextFile } from "../../support/text-file.ts";
import { MAX_STATE_BYTES, parseStateJson } from "../state-json.ts";

/* Pulumi tags a value that is not plain JSON with one of these, under the key SIGNATURE. */
const SIGNATURE = "4dabf18193072939515e22adb298388d";
const SECRET = "1b47061264138c4ac30d75fd1eb44270";
const ASSETS = ["c44067f5952c0a294b673a41bacd8c17", "0def7320c3a5731c473e5ecbe6d01bc7"];
const RESOURCE_REFERENCE = "5cf8f73096256a8f31e491e813e4eb8e";

export const STACK = "pulumi:pulumi:Stack";
export const PROVIDER = "pulumi:providers:";
const EXPORT = "pulumi stack export --show-secrets --file stack.json";

export interface Properties extends Marked<Attributes> {
  /** Where an asset was, of which the export holds no file. Its hash stands in its place. */
  readonly lostAssets: readonly Path[];
}

export interface PulumiResource {
  readonly urn: string;
  readonly type: string;
  readonly name: string;
  /** Empty for a component. */
  readonly id: string;
  readonly custom: boolean;
  readonly parent?: string;
  /** The URN and the id of its provider. */
  readonly provider?: string;
  readonly inputs: Properties;
  readonly outputs: Properties;
  readonly dependencies: readonly string[];
  /** By input: the URNs of the resources that it was made from. */
  readonly propertyDependencies: ReadonlyMap<string, readonly string[]>;
  /** Its options and flags, as the export has them. */
  readonly raw: Attributes;
}

export interface PulumiStack {
  /** Each after all that it depends on. */
  readonly resources: readonly PulumiResource[];
  /** What was under way when Pulumi last stopped, such as `creating` and a URN. */
  readonly pending: readonly { readonly operation: string; readonly urn: string }[];
}

/** Reads what `pulumi stack export` writes. */
export function readPulumiStack(path: string, file: string): PulumiStack {
  const broken = (detail: string, line?: number): SettleError =>
    new SettleError({
      code: "invalid-pulumi-export",
      summary: `${file} is not the export of a Pulumi stack`,
      detail,
      position: { file, line },
      next: { text: "In the Pulumi project, write one:", commands: [EXPORT] },
    });
  const parse = (json: string): Attributes => parseStateJson(json, broken);
  const { version, deployment } = parse(readTextFile(path, { shownAs: file, maxBytes: MAX_STATE_BYTES }));
  if (!isAttributes(deployment)) throw broken("It has no deployment.");
  if (version !== 3 && version !== 4) throw broken("Its version is neither 3 nor 4.");
  const listed = (value: Value | undefined): Attributes[] => (isList(value) ? value.filter(isAttributes) : []);

  const resources = listed(deployment.resources).map((raw, index): PulumiResource => {
    const { urn, type, parent, provider, propertyDependencies } = raw;
    if (typeof urn !== "string" || typeof type !== "string") throw broken(`resources[${index}] lacks its urn or type.`);
    const [inputs, outputs] = [raw.inputs, raw.outputs].map((side) => unwrap(side, parse, file)) as Properties[];
    const byProperty = Object.entries(isAttributes(propertyDependencies) ? propertyDependencies : {});
    return {
      urn,
      type,
      name: urn.split("::").slice(3).join("::") || "unnamed",
      id: typeof raw.id === "string" ? raw.id : "",
      custom: raw.custom === true,
      parent: typeof parent === "string" ? parent : undefined,
      provider: typeof provider === "string" ? provider : undefined,
      inputs: inputs as Properties,
      outputs: outputs as Properties,
      dependencies: [...stringsIn(raw.dependencies)],
      propertyDependencies: new Map(byProperty.map(([name, urns]) => [name, [...stringsIn(urns)]])),
      raw,
    };
  });
  const pending = listed(deployment.pending_operations).map(({ type, resource }) => ({
    operation: String(type),
    urn: String(isAttributes(resource) && resource.urn),
  }));
  return { resources, pending };
}

function unwrap(properties: Value | undefined, parse: (json: string) => Attributes, file: string): Properties {
  const [secretPaths, lostAssets]: [Path[], Path[]] = [[], []];
  const visit = (value: Value, path: Path): Value => {
    if (isList(value)) return value.map((item, index) => visit(item, [...path, index]));
    if (!isAttributes(value)) return value;
    const signature = value[SIGNATURE];
    if (signature === SECRET) {
      if (typeof value.plaintext !== "string") throw encrypted(file);
      secretPaths.push(path);
      return visit(parse(`{"secret":${value.plaintext}}`).secret ?? null, path);
    }
    if (signature === RESOURCE_REFERENCE) return value.id ?? value.urn ?? null;
    if (!ASSETS.some((asset) => asset === signature))
      return mapAttributes(value, (item, name) => visit(item, [...path, name]));
    // Pulumi packs a folder as it goes, and a Terraform provider needs the file.
    const isFile =
      typeof value.path === "string" && (signature === ASSETS[0] || /\.(?:zip|jar|tar|tgz|gz)$/.test(value.path));
    if (!isFile) lostAssets.push(path);
    return isFile ? (value.path as string) : `pulumi-asset-${String(value.hash).slice(0, 12)}`;
  };
  const value = visit(properties ?? {}, []);
  return { value: isAttributes(value) ? value : {}, secretPaths, lostAssets };
}

function encrypted(file: string): SettleError {
  return new SettleError({
    code: "pulumi-secrets-encrypted",
    summary: `The secrets in ${file} are encrypted by Pulumi`,
    next: { text: "Export them in the clear, import that file, and delete it:", commands: [EXPORT] },
  });
}
