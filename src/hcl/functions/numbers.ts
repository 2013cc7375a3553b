import { fail } from "../fault.ts";
import { MAX_EXPONENT } from "../limits.ts";
import { convert } from "../values/convert.ts";
import {
  add,
  compare,
  fromBigInt,
  fromDouble,
  isInfinite,
  isInteger,
  type Num,
  negate,
  sign,
  toDouble,
  truncated,
} from "../values/number.ts";
import { describe, isSequenceVal, isWhollyKnown, list, number, typeOf, unknown, type Val } from "../values/value.ts";
import { ANY, type Definition, type Definitions, integer, NUMBER, num, text } from "./define.ts";

const MAX_RANGE = 1024;
const DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

function ofNumbers(compute: (...numbers: Num[]) => Num): Definition {
  return {
    parameters: new Array(compute.length).fill(NUMBER),
    returns: "number",
    run: (args) => number(compute(...args.map(num))),
  };
}

function roundedTowards(direction: 1 | -1, x: Num): Num {
  if (isInfinite(x)) return x;
  return fromBigInt(truncated(x) + BigInt(!isInteger(x) && sign(x) === direction ? direction : 0));
}

function extreme(direction: 1 | -1): Definition {
  return {
    parameters: [],
    rest: NUMBER,
    returns: "number",
    run: (args) => {
      if (args.length < 1) fail("It needs at least one number");
      return args.reduce((best, next) => (compare(num(next), num(best)) === direction ? next : best));
    },
  };
}

/** By repeated squaring, as Go does it: the last digit of `Math.pow` often differs. */
function power(base: number, exponent: number): number {
  const direct = base === 1 ? 1 : base ** exponent;
  if (!Number.isFinite(direct) || !Number.isFinite(exponent) || Math.abs(direct) < 1e-290) return direct;
  if (Math.abs(exponent) === 0.5) return exponent > 0 ? Math.sqrt(base) : 1 / Math.sqrt(base);
  const whole = Math.ceil(Math.abs(exponent) - 0.5);
  const fraction = Math.abs(exponent) - whole;
  let result = fraction === 0 ? 1 : Math.exp(fraction * Math.log(base));
  for (let left = whole, square = base; left > 0; left = Math.floor(left / 2), square *= square) {
    if (left % 2 === 1) result *= square;
  }
  return exponent < 0 ? 1 / result : result;
}

function parseInteger(written: string, base: number): Num {
  if (base < 2 || base > DIGITS.length) fail("The base must be from 2 to 62");
  const digits = written.replace(/^[+-]/, "");
  const values = Array.from(base > 36 ? digits : digits.replace(/[A-Z]/g, (c) => c.toLowerCase()), (c) =>
    DIGITS.indexOf(c),
  );
  if (digits === "" || digits.length > MAX_EXPONENT || values.some((value) => value < 0 || value >= base)) {
    fail(`The string is not a whole number in base ${base}`);
  }
  const total = values.reduce((sum, value) => sum * BigInt(base) + BigInt(value), 0n);
  return fromBigInt(written[0] === "-" ? -total : total);
}

function range(args: readonly Val[]): Val {
  if (args.length < 1 || args.length > 3) fail("It takes one, two or three numbers");
  const [start, end, given] = (args.length === 1 ? [0, ...args.map(num)] : args.map(num)) as [Num, Num, Num?];
  const step = given ?? (compare(end, start) < 0 ? -1 : 1);
  const direction = sign(step) < 0 ? -1 : 1;
  if (compare(end, start) === -direction) fail("The step leads away from the end");
  const numbers: Val[] = [];
  for (let next = start; compare(end, next) === direction; next = add(next, step)) {
    if (numbers.push(number(next)) > MAX_RANGE) fail(`It gives at most ${MAX_RANGE} numbers`);
  }
  return list(numbers, "number");
}

function sum(numbers: Val): Val {
  if (!isSequenceVal(numbers) && (isWhollyKnown(numbers) || typeof typeOf(numbers) === "string")) {
    fail(`Expected a list, a set or a tuple, and got ${describe(numbers)}`);
  }
  if (!isSequenceVal(numbers) || !isWhollyKnown(numbers)) return unknown("number");
  if (numbers.data.length === 0) fail("An empty list has no sum");
  const terms = numbers.data.map((item) =>
    item.kind === "null" ? fail("An element is null") : convert(item, "number"),
  );
  return number(terms.map(num).reduce((total, term) => add(total, term)));
}

export const NUMBERS: Definitions = {
  abs: ofNumbers((x) => (sign(x) < 0 || Object.is(x, -0) ? negate(x) : x)),
  ceil: ofNumbers((x) => roundedTowards(1, x)),
  floor: ofNumbers((x) => roundedTowards(-1, x)),
  log: ofNumbers((x, base) => fromDouble(Math.log(toDouble(x)) / Math.log(toDouble(base)))),
  pow: ofNumbers((base, exponent) => fromDouble(power(toDouble(base), toDouble(exponent)))),
  signum: ofNumbers((x) =>
    isInteger(x) && BigInt.asIntN(64, truncated(x)) === truncated(x) ? sign(x) : fail("It takes a whole number"),
  ),
  max: extreme(1),
  min: extreme(-1),
  parseint: {
    parameters: [ANY, NUMBER],
    returns: ([digits]) =>
      digits.type === "string" ? "number" : fail(`Expected a string, and got ${describe(digits)}`),
    run: ([digits, base]) => number(parseInteger(text(digits), integer(base, "base"))),
  },
  range: { parameters: [], rest: NUMBER, returns: ["list", "number"], run: range },
  sum: { parameters: [ANY], returns: "number", run: ([numbers]) => sum(numbers) },
};
