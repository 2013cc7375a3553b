import { formatPath, type Path, startsWith, valueAt } from "../../model/path.ts";
import { isAttributes, isList, type Value } from "../../model/value.ts";
import type { Reference, Sources } from "../program/drafting.ts";
import type { Carried } from "./carried.ts";

/*
 * Pulumi records which resources each input was made from, but not from which of their attributes, nor where inside
 * the input. Only those resources are searched, and a value that could be there by chance is left as it is.
 */

const MIN_EMBEDDED = 8;
/** Many objects have these without having got them from each other. */
const AMBIENT = /^(?:region|tags|tags_all|labels|kind|(?:owner|account)_id|state|status|type)$/;
const PREFERRED = ["arn", "name", "bucket", "result", "id"];

export interface Candidate extends Reference<Carried> {
  readonly attribute: Path;
  readonly value: string | number;
  /** The provider made it up, so an equal value elsewhere must have been copied from it. */
  readonly generated: boolean;
}

export function* leavesOf(value: Value | undefined, path: Path = []): Generator<[Path, string | number]> {
  if (typeof value === "string" || typeof value === "number") yield [path, value];
  else if (isList(value)) for (const [index, item] of value.entries()) yield* leavesOf(item, [...path, index]);
  else if (isAttributes(value))
    for (const [name, item] of Object.entries(value)) yield* leavesOf(item, [...path, name]);
}

const known = new WeakMap<Carried, Candidate[]>();

export function candidatesIn(to: Carried): Candidate[] {
  const found =
    known.get(to) ??
    [...leavesOf(to.attributes)]
      .filter(([path, value]) => value && !(AMBIENT.test(String(path[0])) && path[1] !== "loadBalancer"))
      .map(([attribute, value]) => {
        const isListed = to.generated?.some((text) => startsWith(attribute, text.split("."))) ?? false;
        // A value that repeats an input, as an id often repeats the name, does not count as generated.
        const isChosen = Object.entries(to.inputs.value).some(
          ([name, input]) => input === value && !to.generated?.includes(name),
        );
        return { to, attribute, value, generated: isListed && !isChosen && String(value).length >= 4 };
      })
      // The place of an item in a set that the user wrote means nothing.
      .filter(({ attribute, generated }) => generated || typeof attribute.at(-1) !== "number");
  known.set(to, found);
  return found;
}

/** `usedBy` gives the resources that Pulumi recorded for an input. */
export function sourcesOf({ inputs }: Carried, usedBy: (input: string) => readonly Carried[]): Sources<Candidate> {
  const candidates = (path: Path): Candidate[] => usedBy(String(path[0])).flatMap(candidatesIn);
  const occurrences = (path: Path, test: (text: string | number) => boolean): number =>
    [...leavesOf(valueAt(inputs.value, path.slice(0, 1)))].filter(([, value]) => test(value)).length;

  const whole = (value: string | number, path: Path): Candidate | undefined => {
    const isSure = (each: Candidate): boolean =>
      each.generated ||
      (each.to.kind === "object"
        ? namesItsKind(each, path, inputs.value)
        : occurrences(path, (other) => other === value) === 1);
    return best(
      candidates(path).filter((each) => each.value === value && isSure(each)),
      path,
    );
  };

  return {
    originOfNumber: (value, path) => (path.length === 1 ? whole(value, path) : undefined),
    split(text, path) {
      const same = whole(text, path);
      if (same) return [same];
      const inside = candidates(path).filter(({ value, generated, attribute }) => {
        const isName = attribute.length === 1 && /^(?:name|bucket|id)$/.test(String(attribute[0]));
        return (
          typeof value === "string" &&
          value !== text &&
          text.includes(value) &&
          ((generated && isTelling(value)) || (isName && value.length >= MIN_EMBEDDED))
        );
      });
      return splitBy(text, inside, path);
    },
  };
}

function isTelling(value: string): boolean {
  return value.length >= MIN_EMBEDDED || /\d/.test(value);
}

/** Longest first, so that an ARN is not taken for the name inside it. */
function splitBy(text: string, candidates: readonly Candidate[], path: Path): (string | Candidate)[] {
  const values = [...new Set(candidates.map(({ value }) => String(value)))].sort((a, b) => b.length - a.length);
  const escaped = values.map((value) => value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  if (values.length === 0) return [text];
  return text
    .split(new RegExp(`(?<![A-Za-z0-9])(${escaped.join("|")})(?![A-Za-z0-9])`))
    .map(
      (part, index) =>
        (index % 2 === 1 &&
          best(
            candidates.filter(({ value }) => value === part),
            path,
          )) ||
        part,
    )
    .filter((part) => part !== "");
}

/** `configMapRef.name`, `secretName` and `namespace` say what they name. A label that is spelt the same does not. */
function namesItsKind({ to, attribute }: Candidate, path: Path, inputs: Value): boolean {
  const kind = String(to.attributes?.kind);
  if (attribute.at(-1) !== "name") return path.at(-1) === "namespace" && attribute.at(-1) === "namespace";
  const words = path
    .filter((step) => typeof step === "string")
    .slice(-2)
    .join("")
    .toLowerCase();
  const stem = kind === "PersistentVolumeClaim" ? "claim" : kind.toLowerCase();
  const isKindBeside = path.at(-1) === "name" && valueAt(inputs, [...path.slice(0, -1), "kind"]) === kind;
  return isKindBeside || new RegExp(`${stem}(?:s|ref|keyref)?(?:name)?$`).test(words);
}

/** Of equal values, the one whose name is closest to the input's. Undefined if they are of several resources. */
function best(candidates: readonly Candidate[], path: Path): Candidate | undefined {
  const input = String(path.findLast((step) => typeof step === "string")).replace(/s$/, "");
  const rank = ({ attribute, generated, to }: Candidate): number => {
    const name = formatPath(attribute);
    const place = PREFERRED.indexOf(name);
    const isPassedOn = !generated && to.inputs.value[name] !== undefined && name.endsWith("_id");
    const likeness = input === name ? -2 : input.endsWith(`_${name}`) ? -1 : place < 0 ? 9 + attribute.length : place;
    return Number(isPassedOn) * 100 + likeness + Number(!generated) / 2;
  };
  const [first, ...rest] = candidates.toSorted((a, b) => rank(a) - rank(b));
  return first && !rest.some((other) => other.to !== first.to && rank(other) === rank(first)) ? first : undefined;
}
