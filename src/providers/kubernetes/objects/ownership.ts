import { diff } from "../../../model/diff.ts";
import { child, type Path } from "../../../model/path.ts";
import { type Attributes, attribute, equal, isAttributes, isList, type Value } from "../../../model/value.ts";
import { type ApiObject, asAttributes } from "../connection/api.ts";
import { counterpart } from "./item-paths.ts";
import { project } from "./projection.ts";

/** What people apply manifests with. Any other manager is taken for a controller. */
const TOOLS = /^(settle|kubectl|helm|before-first-apply)/i;

/** The managers of the field that lies at `path` in `manifest`. */
export function managersOf(manifest: Attributes, path: Path, live: ApiObject): string[] {
  const object = asAttributes(live);
  const place = counterpart(manifest, path, object);
  const entries = place ? (live.metadata.managedFields ?? []).filter((it) => holds(it.fieldsV1, object, place)) : [];
  return entries.map(({ manager = "" }) => manager);
}

function holds(fields: Value | undefined, value: Value | undefined, [step, ...rest]: Path): boolean {
  if (!isAttributes(fields)) return false;
  const members = Object.keys(fields);
  // What has no members is held as a whole.
  if (step === undefined || members.length === 0) return true;
  const item = child(value, step);
  const member = isList(value) ? members.find((each) => namesItem(each, item)) : `f:${step}`;
  return member !== undefined && holds(attribute(fields, member), item, rest);
}

function namesItem(member: string, item: Value | undefined): boolean {
  if (!/^[kv]:/.test(member)) return false;
  const key: Value = JSON.parse(member.slice(2));
  if (member.startsWith("v:")) return equal(key, item);
  return Object.entries(key as Attributes).every(([name, part]) => equal(child(item, name), part));
}

/** `Cg==`, a line break, is what charts put where a certificate is required and will be injected. */
function isPlaceholder(value: Value | undefined): boolean {
  return value === "" || value === "Cg==" || (isList(value) && value.length === 0);
}

export function hasPlaceholder(value: Value): boolean {
  return isPlaceholder(value) || ((isList(value) || isAttributes(value)) && Object.values(value).some(hasPlaceholder));
}

/** The fields that the manifest leaves empty and a controller has filled in: a CA bundle, an aggregated role's rules. */
export function filledIn(manifest: Attributes, live: ApiObject): Path[] {
  return diff(manifest, project(manifest, live))
    .filter(({ before, after }) => isPlaceholder(before) && after !== undefined)
    .map(({ path }) => path)
    .filter((path) => managersOf(manifest, path, live).some((manager) => !TOOLS.test(manager)));
}
