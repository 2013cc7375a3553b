import { diff } from "../../model/diff.ts";
import { type Path, valueAt, withValueAt } from "../../model/path.ts";
import { MASK } from "../../model/secrets.ts";
import { type Attributes, isAttributes, isList, mapAttributes, stringsIn, type Value } from "../../model/value.ts";
import { labelOf } from "../kubernetes/hooks/hook.ts";
import type { Rendered } from "./rendered.ts";

/** Shorter texts turn up by chance. What a template does with them is still caught by `disguise`. */
const SHORTEST_TELLTALE = 6;

/** For each object of one render, the fields that another render has differently. */
export function differences(render: readonly Rendered[], other: readonly Rendered[]): Path[][] {
  const keyOf = ({ source, manifest }: Rendered) => `${source} ${labelOf(manifest)}`;
  const byKey = new Map(other.map((object) => [keyOf(object), object]));
  return render.map((object, index) => {
    // Its very name may be what differs.
    const twin = byKey.get(keyOf(object)) ?? (other[index]?.source === object.source ? other[index] : undefined);
    return twin ? diff(object.manifest, twin.manifest).map(({ path }) => path) : [];
  });
}

/**
 * The values with each secret swapped for another of the same shape. Whatever then renders differently was made from
 * a secret, however the template quoted, encoded or cut it.
 */
export function disguise(values: Attributes, secretPaths: readonly Path[]): Attributes {
  const swap = (value: Value): Value => {
    if (typeof value === "string") return value.replace(/[a-z\d]/gi, nextOfItsKind);
    if (typeof value === "number") return value + 1;
    if (isList(value)) return value.map(swap);
    return isAttributes(value) ? mapAttributes(value, swap) : value;
  };
  const swapAt = (all: Value, path: Path) => withValueAt(all, path, swap(valueAt(values, path) ?? null));
  return secretPaths.reduce(swapAt, values) as Attributes;
}

function nextOfItsKind(character: string): string {
  const wrapped: Record<string, string> = { z: "a", Z: "A", 9: "0" };
  return wrapped[character] ?? String.fromCharCode(character.charCodeAt(0) + 1);
}

export function secretTextsIn(values: Attributes, secretPaths: readonly Path[]): string[] {
  return secretPaths.flatMap((path) => [...stringsIn(valueAt(values, path))]);
}

/** The fields that hold one of these texts, plainly or in base64. */
export function pathsHolding(manifest: Attributes, texts: readonly string[]): Path[] {
  const telltales = texts.filter((text) => text.length >= SHORTEST_TELLTALE);
  const search = (value: Value, path: Path): Path[] => {
    if (isList(value)) return value.flatMap((item, index) => search(item, [...path, index]));
    if (isAttributes(value)) return Object.entries(value).flatMap(([name, item]) => search(item, [...path, name]));
    if (typeof value !== "string") return [];
    const decoded = Buffer.from(value, "base64").toString();
    return telltales.some((text) => value.includes(text) || decoded.includes(text)) ? [path] : [];
  };
  return telltales.length > 0 ? search(manifest, []) : [];
}

/** A text without the words that hold a secret, or that another render of it lacks. */
export function maskedText(text: string, otherRenders: readonly string[], secrets: readonly string[]): string {
  const others = otherRenders.map((other) => new Set(other.split(/\s+/)));
  const telltales = secrets.filter((each) => each.length >= SHORTEST_TELLTALE);
  const spelt = telltales.flatMap((each) => [each, Buffer.from(each).toString("base64")]);
  return spelt
    .reduce((masked, each) => masked.replaceAll(each, MASK), text)
    .replace(/\S+/g, (word) => (others.every((words) => words.has(word)) ? word : MASK));
}

/** Whether the field is part of an object's address, which cannot be masked. */
export function isIdentity([first, second]: Path): boolean {
  return first === "apiVersion" || first === "kind" || (first === "metadata" && /^name(space)?$/.test(String(second)));
}
