import { SettleError } from "../../model/diagnostic.ts";
import { fail } from "../fault.ts";
import { type JsonNode, parseJson } from "../syntax/json.ts";
import { isInfinite, numText } from "../values/number.ts";
import { isNeverNull, startingWith } from "../values/refine.ts";
import { hex } from "../values/text.ts";
import { isMapping, isSequence, sameType, type Type } from "../values/type.ts";
import {
  isMappingVal,
  isSequenceVal,
  isWhollyKnown,
  object,
  string,
  tuple,
  typeOf,
  unknown,
  type Val,
} from "../values/value.ts";
import { ANY_UNMARKED, type Definitions, STRING, text } from "./define.ts";

const UNSAFE_IN_HTML = /[<>&\u2028\u2029]/g;

function quoted(input: string): string {
  return JSON.stringify(input).replace(UNSAFE_IN_HTML, (character) => `\\u${hex(character.charCodeAt(0), 4)}`);
}

/** Of a known value. */
export function toJson(value: Val): string {
  if (isSequenceVal(value)) return `[${value.data.map(toJson).join(",")}]`;
  if (isMappingVal(value))
    return `{${Array.from(value.data, ([key, member]) => `${quoted(key)}:${toJson(member)}`).join(",")}}`;
  if (value.kind === "number")
    return isInfinite(value.data) ? fail("JSON cannot hold an infinity") : numText(value.data);
  return value.kind === "string" ? quoted(value.data) : String(value.data);
}

function unknownJson(value: Val): Val {
  const type = typeOf(value);
  const opening = type === "string" ? '"' : isMapping(type) ? "{" : isSequence(type) ? "[" : "";
  return isNeverNull(value) ? startingWith(opening) : unknown("string");
}

function decoded(node: JsonNode): Val {
  if (node.kind === "json-scalar") return node.value;
  if (node.kind === "json-string") return string(node.text);
  if (node.kind === "json-array") return tuple(node.items.map(decoded));
  const members = new Map<string, Val>();
  for (const { name, value } of node.properties) {
    const [earlier, member] = [members.get(name.normalize()), decoded(value)];
    if (earlier && !sameType(typeOf(earlier), typeOf(member))) fail("An object has one key twice");
    members.set(name.normalize(), member);
  }
  return object(members);
}

function fromJsonText(input: string): Val {
  try {
    return decoded(parseJson({ file: "", text: input }));
  } catch (error) {
    if (!(error instanceof SettleError)) throw error;
    const { line, column } = error.diagnostics[0]?.position ?? {};
    return fail(`The string is not JSON: it goes wrong at line ${line}, column ${column}`);
  }
}

/** The first character of an unknown string may be enough to tell the type. */
function typeOfJson(input: Val): Type {
  const first = input.kind === "unknown" ? input.data.prefix?.trim()[0] : undefined;
  if (!first || /[{[n]/.test(first)) return "dynamic";
  if (first === '"') return "string";
  return /[tf]/.test(first) ? "bool" : /[-\d.]/.test(first) ? "number" : fail("The string is not JSON");
}

export const JSON_FUNCTIONS: Definitions = {
  jsonencode: {
    parameters: [ANY_UNMARKED],
    returns: "string",
    run: ([value]) => (isWhollyKnown(value) ? string(toJson(value)) : unknownJson(value)),
  },
  jsondecode: {
    parameters: [STRING],
    returns: ([input]) => typeOfJson(input),
    mayBeNull: true,
    run: ([input]) => fromJsonText(text(input)),
  },
};
