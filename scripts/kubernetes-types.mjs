// Writes the typed classes of settle-iac/kubernetes from an API server's own description of its stable kinds.
//   kubectl get --raw /openapi/v2 | node scripts/kubernetes-types.mjs
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { info, paths, definitions } = JSON.parse(readFileSync(0, "utf8"));

/** Kinds that the cluster keeps for itself. `k8s.Object` still reaches them. */
const UNDECLARED =
  /^(Event|Node|CSINode|ControllerRevision|CSIStorageCapacity|IPAddress|ResourceSlice|VolumeAttachment)$/;
const SCALARS = { integer: "number", number: "number", boolean: "boolean", string: "string" };

const kinds = new Map();
for (const [path, { patch }] of Object.entries(paths)) {
  const { group, version, kind } = patch?.["x-kubernetes-group-version-kind"] ?? {};
  if (!path.endsWith("/{name}") || !/^v\d+$/.test(version) || UNDECLARED.test(kind)) continue;
  const id = patch.responses["200"].schema.$ref.split("/").at(-1);
  if (id.startsWith("io.k8s.") && !(kinds.get(kind)?.version > version)) kinds.set(kind, { group, version, id });
}

const names = new Map([...kinds].map(([kind, { id }]) => [id, kind]));

function nameOf(id) {
  if (!names.has(id)) {
    const [name, , group] = id.split(".").reverse();
    const isTaken = [...names.values()].includes(name);
    names.set(id, isTaken ? group[0].toUpperCase() + group.slice(1) + name : name);
  }
  return names.get(id);
}

function typeOf(schema) {
  if (schema.$ref) {
    const id = schema.$ref.split("/").at(-1);
    if (/\.(Quantity|IntOrString)$/.test(id)) return "string | number";
    return definitions[id].properties ? nameOf(id) : (SCALARS[definitions[id].type] ?? "Untyped");
  }
  if (schema.type === "array")
    return typeOf(schema.items)
      .replace(/^\w+ \| .*/, "($&)")
      .concat("[]");
  if (schema.additionalProperties) return `Record<string, ${typeOf(schema.additionalProperties)}>`;
  return SCALARS[schema.type] ?? "Untyped";
}

const interfaces = [];
// The map grows as references are met, and iteration follows it.
for (const [id, name] of names) {
  const { properties, required = [] } = definitions[id];
  const fields = Object.entries(properties)
    .filter(([field]) => !(kinds.get(name)?.id === id && (field === "apiVersion" || field === "kind")))
    .filter(([field]) => field !== "managedFields")
    .map(([field, schema]) => `${JSON.stringify(field)}${required.includes(field) ? "" : "?"}: ${typeOf(schema)};`);
  interfaces.push(`export interface ${name} { ${fields.join(" ")} }`);
}

const classes = [...kinds].map(([kind, { group, version }]) => {
  const apiVersion = group ? `${group}/${version}` : version;
  return `export const ${kind} = kindClass<api.${kind}>("${apiVersion}", "${kind}");`;
});

const header = `// Generated from Kubernetes ${info.version} by scripts/kubernetes-types.mjs. Do not edit.`;
const files = {
  "api.generated.ts": ['import type { Untyped } from "../../../program/output-types.ts";', "", ...interfaces.sort()],
  "kinds.generated.ts": [
    'import type * as api from "./api.generated.ts";',
    'import { kindClass } from "./object.ts";',
    "",
    ...classes.sort(),
  ],
};
for (const [name, lines] of Object.entries(files)) {
  const file = `src/providers/kubernetes/sdk/${name}`;
  writeFileSync(file, [header, ...lines, ""].join("\n"));
  execFileSync("npx", ["biome", "format", "--write", file]);
}
