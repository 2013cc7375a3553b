import { createHash } from "node:crypto";
import { SettleError } from "../../../model/diagnostic.ts";
import { type Path, valueAt, withValueAt } from "../../../model/path.ts";
import {
  type Attributes,
  isAttributes,
  isList,
  mapAttributes,
  UNKNOWN,
  Unknown,
  type Value,
} from "../../../model/value.ts";
import { groupOf } from "../connection/api.ts";
import { isBuiltIn, kindOf } from "./naming.ts";
import { withoutRepeats } from "./repeats.ts";

/** Marks an object with the create that made it, so that it can be recognised after a crash or a lost reply. */
export const TOKEN_PATH: Path = ["metadata", "annotations", "settle-iac/create-token"];

/** Found in manifests that were exported from a cluster. */
const SERVER_METADATA = [
  ...["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"],
  ...["deletionTimestamp", "deletionGracePeriodSeconds"],
];

const CONTROLLER_ANNOTATION = /^((deployment|pv|volume|volume\.beta)\.kubernetes\.io\/|deprecated\.daemonset\.)/;

export interface Identity {
  readonly name?: Value;
  readonly namespace?: Value;
}

/** What is sent for these inputs. They may hold unknowns. */
export function toManifest(inputs: Attributes, { name, namespace }: Identity): Attributes {
  const tidied = isBuiltIn(groupOf(String(inputs.apiVersion))) && inputs.kind !== "CustomResourceDefinition";
  const { metadata, ...body } = withoutServerFields(
    tidied ? (withoutRepeats(withoutNulls(inputs)) as Attributes) : inputs,
  );
  const written = isAttributes(metadata) ? omit(withoutNulls(metadata) as Attributes, ["namespace"]) : undefined;
  const manifest = {
    ...body,
    metadata: written ? { ...written, ...(name && { name }), ...(namespace && { namespace }) } : UNKNOWN,
  };
  return isSecret(inputs) ? withEncodedData(manifest) : manifest;
}

export function withoutServerFields(object: Attributes): Attributes {
  const { status: _, ...rest } = object;
  return isAttributes(rest.metadata) ? { ...rest, metadata: omit(rest.metadata, SERVER_METADATA) } : rest;
}

/** An object without what controllers keep in its metadata, which a program that declared it would fight over. */
export function asDeclared(object: Attributes): Attributes {
  const path = ["metadata", "annotations"];
  const all = Object.entries(valueAt(object, path) ?? {});
  const kept = all.filter(([name]) => !CONTROLLER_ANNOTATION.test(name));
  const tidied = withPatch(object, path, kept.length > 0 ? Object.fromEntries(kept) : undefined);
  return withPatch(tidied, ["metadata", "finalizers"], undefined);
}

export function isSecret(manifest: Attributes): boolean {
  return kindOf(manifest) === "Secret";
}

export function secretPathsOf(manifest: Attributes): Path[] {
  return isSecret(manifest) ? [["data"], ["stringData"]] : [];
}

/** Where a path in the inputs lies in the manifest. */
export function manifestPath(inputs: Attributes, path: Path): Path {
  return isSecret(inputs) && path[0] === "stringData" ? ["data", ...path.slice(1)] : path;
}

/** The inverse of `manifestPath`. */
export function inputPath(inputs: Attributes, path: Path): Path {
  const written = ["stringData", ...path.slice(1)];
  return isSecret(inputs) && path[0] === "data" && valueAt(inputs, written) !== undefined ? written : path;
}

/** Apply needs a name, so `generateName` is completed here: the same way on every retry of one create. */
export function generatedName(prefix: string, token: string): string {
  const alphabet = "bcdfghjklmnpqrstvwxz2456789";
  const bytes = createHash("sha256").update(token).digest().subarray(0, 5);
  return prefix.slice(0, 58) + [...bytes].map((byte) => alphabet[byte % alphabet.length]).join("");
}

export function withPatch(manifest: Attributes, path: Path, value: Value | undefined): Attributes {
  return withValueAt(manifest, path, value) as Attributes;
}

/** Apply cannot remove a key that was sent as `stringData`, and the server never returns that field. */
function withEncodedData(secret: Attributes): Attributes {
  const { stringData, data = {}, ...rest } = secret;
  if (stringData === undefined) return secret;
  if (stringData instanceof Unknown || data instanceof Unknown) return { ...rest, data: UNKNOWN };
  if (!isAttributes(stringData) || !isAttributes(data)) throw notText(["stringData"], "a mapping of names to text");
  const encoded = mapAttributes(stringData, (value, name) => {
    if (typeof value === "string") return Buffer.from(value).toString("base64");
    if (value instanceof Unknown) return UNKNOWN;
    throw notText(["stringData", name], "text");
  });
  return { ...rest, data: { ...data, ...encoded } };
}

function notText(path: Path, expected: string): SettleError {
  return new SettleError({ code: "invalid-object", summary: `A Secret's ${path.join(".")} must be ${expected}`, path });
}

/** Templates leave `annotations:` and the like empty. To a built-in kind, null means the same as absent. */
function withoutNulls(value: Value): Value {
  if (isList(value)) return value.map(withoutNulls);
  if (!isAttributes(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(entries.map(([name, item]) => [name, withoutNulls(item)]));
}

function omit(attributes: Attributes, names: readonly string[]): Attributes {
  return Object.fromEntries(Object.entries(attributes).filter(([name]) => !names.includes(name)));
}
