import { valueAt } from "../../../model/path.ts";
import { type Attributes, isList } from "../../../model/value.ts";
import { docComment } from "../../../support/generated-code.ts";
import type { OpenApiSchema } from "../connection/schemas.ts";
import { textAt } from "../objects/naming.ts";

export interface CustomKind {
  readonly className: string;
  readonly apiVersion: string;
  readonly kind: string;
  readonly schema: OpenApiSchema;
}

const OWN_FIELDS = ["apiVersion", "kind", "metadata"];
const pascal = (text: string) => text.replace(/(?:^|[^A-Za-z0-9]+)(.?)/g, (_, first) => first.toUpperCase());

/** A class for each served version. The stored one has the kind's plain name; a kind in two groups, its group's too. */
export function kindsOf(definitions: readonly Attributes[]): CustomKind[] {
  const kindOf = ({ spec }: Attributes) => textAt(spec, "names", "kind") ?? "";
  return definitions.flatMap((definition) => {
    const [kind, group = ""] = [kindOf(definition), textAt(definition.spec, "group")];
    const isShared = definitions.some((other) => other !== definition && kindOf(other) === kind);
    const stem = pascal(isShared ? `${kind}-${group}` : kind).replace(/^(?![A-Z])/, "_");
    const versions = valueAt(definition.spec, ["versions"]);
    const served = (isList(versions) ? versions : []).filter((version) => valueAt(version, ["served"]));
    const main = served.find((version) => valueAt(version, ["storage"])) ?? served[0];
    return served.map((version) => ({
      className: version === main ? stem : stem + pascal(textAt(version, "name") ?? ""),
      apiVersion: `${group}/${textAt(version, "name")}`,
      kind,
      schema: (valueAt(version, ["schema", "openAPIV3Schema"]) ?? {}) as OpenApiSchema,
    }));
  });
}

export function runtimeOf(header: string, kinds: readonly CustomKind[]): string {
  const classes = kinds.map(
    ({ className, apiVersion, kind }) =>
      `export const ${className} = define(${JSON.stringify(apiVersion)}, ${JSON.stringify(kind)});\n`,
  );
  return `${header}
import * as k8s from "settle-iac/kubernetes";

const define = (apiVersion, kind) =>
  class extends k8s.Object {
    constructor(name, inputs, options) {
      super(name, { apiVersion, kind, ...inputs }, options);
    }
  };

${classes.join("")}`;
}

export function typesOf(header: string, kinds: readonly CustomKind[]): string {
  const declarations = kinds.map(({ className, apiVersion, kind, schema }) => {
    const fields = Object.entries(schema.properties ?? {}).filter(([name]) => !OWN_FIELDS.includes(name));
    const body = { ...schema, type: "object", properties: Object.fromEntries(fields) };
    const doc = docComment([`${kind}, in ${apiVersion}.`, schema.description]);
    return `export interface ${className} ${objectType(body, "")}\n${doc}export const ${className}: k8s.KindClass<${className}>;\n`;
  });
  return `${header}\nimport type * as k8s from "settle-iac/kubernetes";\n\n${declarations.join("\n")}`;
}

function typeOf(schema: OpenApiSchema, margin: string): string {
  const type = plainTypeOf(schema, margin);
  return schema.nullable ? `${type} | null` : type;
}

function plainTypeOf(schema: OpenApiSchema, margin: string): string {
  const { type, items, enum: choices } = schema;
  if (schema["x-kubernetes-int-or-string"]) return "number | string";
  if (choices?.length) return choices.map((choice) => JSON.stringify(choice)).join(" | ");
  if (type === "array") return `(${items ? typeOf(items, margin) : "any"})[]`;
  if (type === "object") return objectType(schema, margin);
  if (type === "integer" || type === "number") return "number";
  return type === "string" || type === "boolean" ? type : "any";
}

function objectType(schema: OpenApiSchema, margin: string): string {
  const { properties = {}, required = [], additionalProperties: others } = schema;
  const inner = `${margin}  `;
  const members = Object.entries(properties).map(([name, field]) => {
    // The server fills a default in before it checks what is required.
    const optional = required.includes(name) && field.default === undefined ? "" : "?";
    const doc = docComment(
      [field.description, field.default !== undefined && `Default: ${JSON.stringify(field.default)}`],
      undefined,
      inner,
    );
    return `${doc}${inner}${/^[A-Za-z_]\w*$/.test(name) ? name : JSON.stringify(name)}${optional}: ${typeOf(field, inner)};\n`;
  });
  if (members.length === 0 || others || schema["x-kubernetes-preserve-unknown-fields"]) {
    members.push(
      `${inner}[name: string]: ${typeof others === "object" && members.length === 0 ? typeOf(others, inner) : "any"};\n`,
    );
  }
  return `{\n${members.join("")}${margin}}`;
}
