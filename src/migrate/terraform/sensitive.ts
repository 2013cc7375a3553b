import type { Path } from "../../model/path.ts";
import type { ResourceRecord } from "../../model/state.ts";
import type { Value } from "../../model/value.ts";
import { hclMarkOf } from "../../providers/terraform/module/hcl-mark.ts";
import type { About, TypedPath } from "../../providers/terraform/module/lower.ts";
import { pathOf } from "./read.ts";

/** `sensitive_attributes`. Terraform plans an update wherever they differ from what the configuration marks. */
export function sensitiveAttributesOf(record: ResourceRecord, former: readonly Value[] | undefined): readonly Value[] {
  const bySchema = record.object.secretPaths ?? [];
  if (!hclMarkOf(record)) return former ?? written([...bySchema, ...record.secretPaths].map(guessed));
  if (record.options.inputsInferred && former) return former;
  const marked = Object.entries(record.about ?? {}).flatMap(
    ([name, about]) => (about as About).sensitive?.map((path) => [name, ...path]) ?? [],
  );
  const paths = [...bySchema, ...marked];
  const keys = (all: readonly TypedPath[]): Set<string> => new Set(all.map((path) => JSON.stringify(path.flat())));
  const [now, before] = [keys(paths), keys(former?.map(pathOf) ?? [])];
  const isBySchema = (key: string): boolean => !now.has(key) && record.object.outputs[JSON.parse(key)[0]] === null;
  return former &&
    [...keys(marked)].every((key) => before.has(key)) &&
    [...before].every((key) => now.has(key) || isBySchema(key))
    ? former
    : written(paths);
}

/** Without the schema: a name that follows a name is a map's key far more often than an object's attribute. */
function guessed(path: Path): TypedPath {
  return path.map((step, index) => (typeof step === "string" && typeof path[index - 1] === "string" ? [step] : step));
}

function written(paths: readonly TypedPath[]): Value[] {
  const step = (value: TypedPath[number]): Value => {
    if (typeof value === "string") return { type: "get_attr", value };
    const key = typeof value === "number" ? value : value[0];
    return { type: "index", value: { value: key, type: typeof key } };
  };
  return [...new Map(paths.map((path) => [JSON.stringify(path.flat()), path])).values()].map((path) => path.map(step));
}
