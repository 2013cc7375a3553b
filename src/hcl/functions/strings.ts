import { fail } from "../fault.ts";
import { graphemes } from "../values/text.ts";
import { bool, isWhollyKnown, string, strings, unknown, type Val } from "../values/value.ts";
import { type Definitions, integer, items, NUMBER, ofStrings, STRING, STRINGS, text } from "./define.ts";

const SPACE = /\p{White_Space}/u;
const WORD_START = /(?<=^|[^\w\u0080-\u{10ffff}]|\p{White_Space})\p{L}/gu;

/** One character at a time, and only where the result is one character: "ß" has no capital. */
function recased(change: (character: string) => string): (input: string) => string {
  return (input) =>
    input.replace(/[a-z]+|[^\0-\x7f]/giu, (run) => {
      const changed = change(run);
      return run === "İ" && changed !== run ? "i" : changed.length === run.length ? changed : run;
    });
}

const upper = recased((run) => run.toUpperCase());

function trimmed(input: string, unwanted: (character: string) => boolean): string {
  const characters = [...input];
  const start = characters.findIndex((character) => !unwanted(character));
  return start < 0 ? "" : characters.slice(start, characters.findLastIndex((each) => !unwanted(each)) + 1).join("");
}

function chomp(input: string): string {
  let end = input.length;
  while (input[end - 1] === "\n" || input[end - 1] === "\r") end--;
  return input.slice(0, end);
}

function substring(input: string, offset: number, length: number): string {
  const characters = graphemes(input);
  const start = Math.max(0, offset < 0 ? offset + characters.length : offset);
  // Terraform overlooks a length of zero when the offset counts from the end.
  return characters.slice(start, length < 0 || (length === 0 && offset < 0) ? undefined : start + length).join("");
}

function join([separator, ...lists]: readonly Val[]): Val {
  if (lists.length === 0) fail("It needs at least one list");
  if (!lists.every(isWhollyKnown)) return unknown("string");
  const parts = lists.flatMap(items).map((item) => (item.kind === "null" ? fail("An element is null") : text(item)));
  return string(parts.join(text(separator as Val)));
}

function startsWith(input: Val, prefix: string): Val {
  if (input.kind !== "unknown") return bool(text(input).startsWith(prefix));
  const certain = input.data.prefix ?? "";
  return certain.length >= prefix.length ? bool(certain.startsWith(prefix)) : unknown("bool");
}

/** The letters whose title case is not their upper case. */
const TITLED_DIGRAPHS = [..."ǅǈǋǲ"];

export const TEXTS: Definitions = {
  chomp: ofStrings(chomp),
  lower: ofStrings(recased((run) => run.toLowerCase())),
  upper: ofStrings(upper),
  title: ofStrings((input) =>
    input.replace(
      WORD_START,
      (letter) => TITLED_DIGRAPHS.find((each) => upper(each) === upper(letter)) ?? upper(letter),
    ),
  ),
  strrev: ofStrings((input) => graphemes(input).reverse().join("")),
  trim: ofStrings((input, cutset) => trimmed(input, (character) => cutset.includes(character))),
  trimspace: ofStrings((input) => trimmed(input, (character) => SPACE.test(character))),
  trimprefix: ofStrings((input, prefix) => (input.startsWith(prefix) ? input.slice(prefix.length) : input)),
  trimsuffix: ofStrings((input, suffix) =>
    input.endsWith(suffix) ? input.slice(0, input.length - suffix.length) : input,
  ),
  indent: {
    parameters: [NUMBER, STRING],
    returns: "string",
    run: ([spaces, input]) => {
      const count = integer(spaces, "number of spaces");
      if (count < 0) fail("The number of spaces cannot be negative");
      return string(text(input).replaceAll("\n", `\n${" ".repeat(count)}`));
    },
  },
  substr: {
    parameters: [STRING, NUMBER, NUMBER],
    returns: "string",
    run: ([input, offset, length]) =>
      string(substring(text(input), integer(offset, "offset"), integer(length, "length"))),
  },
  join: { parameters: [STRING], rest: { type: STRINGS }, returns: "string", run: join },
  split: {
    parameters: [STRING, STRING],
    returns: STRINGS,
    run: ([separator, input]) =>
      strings(text(separator) === "" ? [...text(input)] : text(input).split(text(separator))),
  },
  startswith: {
    parameters: [{ type: "string", unknown: true }, STRING],
    returns: "bool",
    run: ([input, prefix]) => startsWith(input, text(prefix)),
  },
  endswith: {
    parameters: [STRING, STRING],
    returns: "bool",
    run: ([input, suffix]) => bool(text(input).endsWith(text(suffix))),
  },
  strcontains: {
    parameters: [STRING, STRING],
    returns: "bool",
    mayBeNull: true,
    run: ([input, part]) => bool(text(input).includes(text(part))),
  },
};
