import type { RE2JS } from "re2js";
import { fail } from "../fault.ts";
import { objectType, type Type } from "../values/type.ts";
import { list, nullOf, object, string, tuple, type Val } from "../values/value.ts";
import { type Definitions, ofStrings, STRING, text } from "./define.ts";
import { library } from "./libraries.ts";

/* Patterns are RE2's. JavaScript's own differ in syntax, and can take exponential time. */

interface Match {
  readonly start: number;
  readonly end: number;
  /** The whole match, and then each group. Null for one that took no part. */
  readonly groups: readonly (string | null)[];
}

const MAX_COMPILED = 256;
const compiled = new Map<string, RE2JS>();

function compile(pattern: string): RE2JS {
  let regex = compiled.get(pattern);
  if (!regex) {
    const { RE2JS } = library("re2js");
    try {
      regex = RE2JS.compile(pattern);
    } catch (error) {
      // The rest of the message quotes the pattern, which may be secret.
      fail(`The pattern is not valid: ${(error as Error).message.split(": ")[1]}`);
    }
    if (compiled.size >= MAX_COMPILED) compiled.clear();
    compiled.set(pattern, regex);
  }
  return regex;
}

/** An empty match right after another match does not count. */
function* matchesOf(regex: RE2JS, input: string): Generator<Match> {
  const matcher = regex.matcher(input);
  let previousEnd = -1;
  for (let from = 0; from <= input.length && matcher.find(from); ) {
    const [start, end] = [matcher.start(), matcher.end()];
    const groups = Array.from({ length: regex.groupCount() + 1 }, (_, group) => matcher.group(group));
    if (end > previousEnd) yield { start, end, groups };
    previousEnd = end;
    from = end > start ? end : end + ((input.codePointAt(end) ?? 0) > 0xffff ? 2 : 1);
  }
}

function matchType(pattern: Val): Type {
  if (pattern.kind !== "string") return "dynamic";
  const regex = compile(pattern.data);
  const names = Object.keys(regex.namedGroups());
  if (regex.groupCount() === 0) return "string";
  if (names.length === 0) return ["tuple", new Array(regex.groupCount()).fill("string")];
  if (names.length < regex.groupCount()) fail("The pattern cannot have both named and unnamed groups");
  return objectType(names.map((name) => [name, "string"]));
}

function matchValue(regex: RE2JS, { groups }: Match): Val {
  const values = groups.map((group) => (group === null ? nullOf("string") : string(group)));
  const named = Object.entries(regex.namedGroups());
  if (named.length > 0) return object(named.map(([name, group]) => [name, values[group] as Val]));
  return values.length > 1 ? tuple(values.slice(1)) : (values[0] as Val);
}

/** `$1x` names the group "1x". Write `${1}x` for the first group and an x. */
function expanded(replacement: string, regex: RE2JS, { groups }: Match): string {
  return replacement.replace(/\$(?:(\$)|([\p{L}\p{Nd}_]+)|\{([\p{L}\p{Nd}_]+)\})/gu, (_, dollar, bare, braced) => {
    const name: string = bare ?? braced;
    const named = regex.namedGroups();
    const group = /^(?:0|[1-9]\d*)$/.test(name) ? Number(name) : Object.hasOwn(named, name) ? named[name] : undefined;
    return dollar ?? groups[group ?? -1] ?? "";
  });
}

function replace(input: string, wanted: string, replacement: string): string {
  if (wanted === "") return ["", ...input, ""].join(replacement);
  if (wanted.length < 2 || !wanted.startsWith("/") || !wanted.endsWith("/"))
    return input.split(wanted).join(replacement);
  const regex = compile(wanted.slice(1, -1));
  let result = "";
  let copied = 0;
  for (const match of matchesOf(regex, input)) {
    result += input.slice(copied, match.start) + expanded(replacement, regex, match);
    copied = match.end;
  }
  return result + input.slice(copied);
}

export const REGEXES: Definitions = {
  replace: ofStrings(replace),
  regex: {
    parameters: [STRING, STRING],
    returns: ([pattern]) => matchType(pattern),
    run: ([pattern, input]) => {
      const regex = compile(text(pattern));
      const [match] = matchesOf(regex, text(input));
      return match ? matchValue(regex, match) : fail("The pattern matches no part of the string");
    },
  },
  regexall: {
    parameters: [STRING, STRING],
    returns: ([pattern]) => ["list", matchType(pattern)],
    run: ([pattern, input], type) => {
      const regex = compile(text(pattern));
      const matches = Array.from(matchesOf(regex, text(input)), (match) => matchValue(regex, match));
      return list(matches, type[1] as Type);
    },
  },
};
