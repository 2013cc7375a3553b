import { fail } from "../fault.ts";
import { convert } from "../values/convert.ts";
import { isInteger, type Num, truncated } from "../values/number.ts";
import { exponentText, fixedText, generalText } from "../values/number-format.ts";
import { some, startingWith } from "../values/refine.ts";
import { graphemes } from "../values/text.ts";
import { isSequence } from "../values/type.ts";
import {
  hasKnownLength,
  isSequenceVal,
  isWhollyKnown,
  list,
  string,
  typeOf,
  unknown,
  type Val,
} from "../values/value.ts";
import { ANY_UNMARKED, type Definitions, items, num, STRING, STRINGS, text } from "./define.ts";
import { toJson } from "./json.ts";

interface Verb {
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
  readonly letter: string;
}

const VERB = /%(?:%|([-+# 0]*)([1-9]\d*)?(?:\.(\d*))?(?:\[([1-9]\d*)\])?([a-zA-Z]))?/g;
const BASES: Readonly<Record<string, readonly [base: number, prefix: string]>> = {
  b: [2, "0b"],
  d: [10, ""],
  o: [8, "0"],
  x: [16, "0x"],
  X: [16, "0X"],
};
const MAX_WIDTH = 1_000_000;

function format(pattern: string, args: readonly Val[]): Val {
  let next = 0;
  let used = 0;
  const result = pattern.replace(VERB, (whole, flags: string, width, precision, position, letter?: string) => {
    if (whole === "%%") return "%";
    if (!letter) return fail("A % must begin a verb, such as %s", "To write a percent sign, double it.");
    next = position ? Number(position) : next + 1;
    used = Math.max(used, next);
    const arg = args[next - 1] ?? fail(`There is no argument for ${whole}`);
    if (arg.kind === "null" && letter !== "v") fail(`The argument for ${whole} is null`);
    if (Number(width ?? 0) > MAX_WIDTH || Number(precision ?? 0) > MAX_WIDTH) fail(`${whole} is too wide`);
    return written(arg, {
      flags,
      letter,
      width: Number(width ?? 0),
      precision: precision === undefined ? undefined : Number(precision),
    });
  });
  return used < args.length ? fail(`The format has no verb for argument ${used + 2}`) : string(result);
}

function written(arg: Val, verb: Verb): string {
  const { letter, precision } = verb;
  if (letter === "v") {
    if (verb.flags.includes("#")) return padded(toJson(arg), verb);
    return padded(arg.kind === "string" ? arg.data : arg.kind === "number" ? generalText(arg.data) : toJson(arg), verb);
  }
  if (letter === "t") return String(convert(arg, "bool").data);
  if (letter === "s" || letter === "q") {
    const whole = text(convert(arg, "string"));
    const cut = precision ? graphemes(whole).slice(0, precision).join("") : whole;
    return padded(letter === "q" ? toJson(string(cut)) : cut, verb);
  }
  if (!/[bdoxXeEfgG]/.test(letter)) fail(`There is no verb %${letter}`);
  const x = num(convert(arg, "number"));
  if (BASES[letter]) return integerText(x, verb);
  const digits =
    letter === "f"
      ? fixedText(x, precision ?? 6)
      : /e/i.test(letter)
        ? exponentText(x, precision ?? 6)
        : generalText(x, precision);
  const unsigned = digits.replace(/^[+-]/, "").replace("e", /[EG]/.test(letter) ? "E" : "e");
  const sign = digits[0] === "+" ? (verb.flags.includes(" ") ? " " : "+") : signOf(digits[0] === "-", verb);
  return aligned(sign, unsigned, verb, verb.flags.includes("0") && unsigned !== "Inf");
}

function integerText(x: Num, verb: Verb): string {
  const { flags, letter, precision } = verb;
  if (!isInteger(x)) fail(`The argument for %${letter} must be a whole number`);
  if (x === 0 && precision === 0) return "";
  const [base, prefix] = BASES[letter] as [number, string];
  const signed = truncated(x).toString(base);
  const digits = signed.replace("-", "").padStart(precision ?? 0, "0");
  const lead = signOf(signed[0] === "-", verb) + (flags.includes("#") ? prefix : "");
  const zeros = flags.includes("0") && !flags.includes("-") && precision === undefined;
  return aligned(lead, letter === "X" ? digits.toUpperCase() : digits, verb, zeros);
}

function signOf(negative: boolean, { flags }: Verb): string {
  return negative ? "-" : flags.includes("+") ? "+" : flags.includes(" ") ? " " : "";
}

function aligned(lead: string, digits: string, { flags, width }: Verb, zeros: boolean): string {
  if (zeros) return lead + digits.padStart(width - lead.length, "0");
  return flags.includes("-") ? (lead + digits).padEnd(width) : (lead + digits).padStart(width);
}

function padded(shown: string, { flags, width }: Verb): string {
  if (width === 0) return shown;
  const padding = (flags.includes("0") ? "0" : " ").repeat(Math.max(0, width - graphemes(shown).length));
  return flags.includes("-") ? shown + padding : padding + shown;
}

function formatEach(pattern: string, args: readonly Val[]): Val {
  const sequences = args.filter((arg) => arg.kind !== "null" && isSequence(typeOf(arg)));
  const measured = sequences.filter((arg) => isSequenceVal(arg) && hasKnownLength(arg));
  const lengths = new Set(measured.map((arg) => items(arg).length));
  if (lengths.size > 1) fail("The lists must all have the same length");
  if (measured.length < sequences.length || args.some((arg) => arg.kind === "unknown" && arg.type === "dynamic")) {
    return unknown(STRINGS);
  }
  const [length = 1] = lengths;
  const lines = Array.from({ length }, (_, index) => {
    const row = args.map((arg) => (isSequenceVal(arg) ? (arg.data[index] as Val) : arg));
    return row.every(isWhollyKnown) ? format(pattern, row) : some("string");
  });
  return list(lines, "string");
}

export const FORMATS: Definitions = {
  format: {
    parameters: [STRING],
    rest: ANY_UNMARKED,
    returns: "string",
    run: ([pattern, ...args]) => {
      if (args.every(isWhollyKnown)) return format(text(pattern), args);
      return startingWith(text(pattern).slice(0, Math.max(0, text(pattern).indexOf("%"))));
    },
  },
  formatlist: {
    parameters: [STRING],
    rest: ANY_UNMARKED,
    returns: STRINGS,
    run: ([pattern, ...args]) => formatEach(text(pattern), args),
  },
};
