import { messageOf, SettleError } from "../../model/diagnostic.ts";
import { formatPath, type Path } from "../../model/path.ts";
import { type Attributes, isAttributes, stringsIn } from "../../model/value.ts";
import { exportNames } from "../../providers/terraform/codegen/names.ts";
import type { ProviderSource } from "../../providers/terraform/install/source.ts";
import type { Block, Schemas } from "../../providers/terraform/schema/types.ts";
import { isReadOnly, sensitivePaths } from "../../providers/terraform/schema/walk.ts";
import { fromTerraformInstance } from "../../providers/terraform/stored.ts";
import { parseJson } from "../../support/parse-json.ts";
import type { Examined, Examiner } from "../inputs/examiner.ts";
import { distinctPaths } from "../records.ts";
import { translate, translatePath } from "./attributes.ts";
import { type Declared, NotCarried } from "./carried.ts";
import { optionsOf, pathsOf } from "./options.ts";
import type { PulumiResource } from "./read.ts";
import { TypeFinder } from "./types.ts";

/** A Terraform provider, for the resources of the Pulumi package that bridges it. */
export class Bridge {
  readonly #finder: TypeFinder;
  readonly #classes: ReadonlyMap<string, string>;

  constructor(
    readonly source: ProviderSource,
    readonly schemas: Schemas,
  ) {
    this.#finder = new TypeFinder(schemas);
    this.#classes = exportNames(schemas.namesOf("resources"), []).classes;
  }

  async carry(resource: PulumiResource, examiner: Examiner): Promise<Declared> {
    const { inputs, outputs, id } = resource;
    const type = this.#finder.find(resource.type, Object.keys({ ...inputs.value, ...outputs.value }));
    const schema = type && this.schemas.of("resources", type);
    if (!type || !schema) throw new NotCarried(`${this.source.address} has no type that is known to be the same`);
    const { fields } = schema.block;
    const given = translate(inputs, fields, type);
    const stored = translate(outputs, fields, type, true);
    const settable = Object.entries(given.value).filter(
      ([name]) => name !== "tags_all" && !isReadOnly(fields.get(name) as never),
    );
    const filledIn = new Set(stringsIn(inputs.value.__defaults));
    const defaults = [...given.properties].flatMap(([name, property]) => (filledIn.has(property) ? name : []));

    const toAttribute = (path: Path): Path => translatePath(path, fields, type);
    const attributes = { ...given.value, ...stored.value, ...(fields.has("id") && { id }) };
    const examine = (version: number | undefined): Promise<Examined> =>
      examiner.examine({
        type,
        object: fromTerraformInstance({ attributes, ...privateStateOf(outputs.value, version) }),
        given: { inputs: Object.fromEntries(settable), defaults },
        ignoreChanges: pathsOf(resource, "ignoreChanges", toAttribute).paths,
      });
    // The attributes were laid out by today's schema, which an upgrade from an older one may not expect.
    const examined = await examine(undefined)
      .catch((error: unknown) => (isFailedUpgrade(error) ? examine(schema.version) : Promise.reject(error)))
      .catch((error: unknown) =>
        Promise.reject(error instanceof SettleError ? new NotCarried(messageOf(error)) : error),
      );

    const { options, remarks } = optionsOf(resource, toAttribute);
    const marked = [...given.secretPaths, ...stored.secretPaths, ...sensitivePaths(schema.block, examined.inputs)];
    const secretPaths = distinctPaths(marked.map(outsideLists));
    const { object } = examined;
    return {
      kind: "bridged",
      type,
      module: this.source.address,
      className: this.#classes.get(type) as string,
      inputs: { value: examined.inputs, secretPaths },
      propertiesOf: (input) => [given.properties.get(input) ?? input],
      attributes: { ...object.outputs, id: object.id },
      generated: [...fields.keys()].filter(
        (name) =>
          examined.inputs[name] === undefined ||
          (defaults.includes(name) && isGenerated(resource, examined.inputs[name])),
      ),
      options,
      examined,
      remarks: [
        ...given.strays.map((name) => `Its input ${name} has no counterpart in ${type}.`),
        ...inputs.lostAssets.map(
          (path) =>
            `Its ${formatPath(toAttribute(path))} was an asset that Pulumi built. Build that file, and name it here, before this is next changed.`,
        ),
        ...shortcomingsOf(examined, schema.block),
        ...remarks,
      ],
    };
  }
}

/** The provider's own data lies in `__meta`: as it is for the legacy SDK, and in base64 otherwise. */
function privateStateOf(
  { __meta }: Attributes,
  version: number | undefined,
): { schema_version: number; private?: string } {
  const meta = parseJson(String(__meta));
  if (!isAttributes(meta)) return { schema_version: version ?? 0 };
  const isLegacy = Object.keys(meta).some((key) => key !== "schema_version" && key !== "private_state");
  const data = isLegacy ? Buffer.from(String(__meta)).toString("base64") : meta.private_state;
  return {
    schema_version: version ?? Number(meta.schema_version ?? 0),
    private: typeof data === "string" ? data : undefined,
  };
}

function isFailedUpgrade(error: unknown): boolean {
  return error instanceof SettleError && error.diagnostics[0]?.code === "upgrade-failed";
}

function isGenerated({ name }: PulumiResource, value: unknown): boolean {
  return typeof value === "string" && value.length > name.length && value.toLowerCase().startsWith(name.toLowerCase());
}

/** A provider may reorder a list, so a secret in one makes all of it secret. */
function outsideLists(path: Path): Path {
  const index = path.findIndex((step) => typeof step === "number");
  return index < 0 ? path : path.slice(0, index);
}

function shortcomingsOf({ complaints, changes }: Examined, { fields }: Block): string[] {
  const named = (paths: readonly (Path | undefined)[]): string =>
    [...new Set(paths.flatMap((path) => (path && fields.has(String(path[0])) ? String(path[0]) : [])))].join(", ");
  if (complaints.length > 0)
    return [
      `Its provider refuses these inputs (${named(complaints.map(({ path }) => path)) || "no one in particular"}). \`settle preview\` says why.`,
    ];
  const certain = named(changes.filter(({ known }) => known).map(({ path }) => path));
  return certain ? [`By the export alone, this version of its provider would change ${certain}.`] : [];
}
