import { fail } from "../fault.ts";
import { MAX_EXPONENT } from "../limits.ts";

/*
 * Terraform's numbers are binary floats of 512 bits, and it prints the shortest decimal that reads back the same. So
 * 0.1 + 0.2 is "0.3", and 1 / 3 has 155 digits. Doing the same arithmetic is the only way to store the same text.
 */

/** A JavaScript number is a safe integer or an infinity. Every other value is a `Float`. */
export type Num = number | Float;

const PRECISION = 512;
const DOUBLE_PRECISION = 53;
const MAX_BINARY_EXPONENT = Math.ceil(MAX_EXPONENT * Math.log2(10));
const DECIMAL = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;

/** `mantissa` times two to the `exponent`. */
export class Float {
  text: string | undefined;

  constructor(
    readonly mantissa: bigint,
    readonly exponent: number,
    readonly precision: number,
  ) {}
}

const magnitude = (integer: bigint): bigint => (integer < 0n ? -integer : integer);

function bitLength(integer: bigint): number {
  const digits = magnitude(integer).toString(16);
  return digits.length * 4 + 28 - Math.clz32(Number.parseInt(digits[0] as string, 16));
}

/** `numerator / denominator`, both positive, to the nearest integer and on a tie to the even one. */
export function roundedQuotient(numerator: bigint, denominator: bigint): bigint {
  const quotient = numerator / denominator;
  const twice = 2n * (numerator % denominator);
  return twice > denominator || (twice === denominator && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

function rounded(signed: bigint, exponent: number, precision: number): Num {
  if (signed === 0n) return 0;
  const excess = Math.max(0, bitLength(signed) - precision);
  let mantissa = excess > 0 ? roundedQuotient(magnitude(signed), 1n << BigInt(excess)) : magnitude(signed);
  const zeros = bitLength(mantissa & -mantissa) - 1;
  const power = exponent + excess + zeros;
  mantissa >>= BigInt(zeros);
  const size = bitLength(mantissa) + power;
  if (Math.abs(size) > MAX_BINARY_EXPONENT) fail(`A number must lie within the limit of 1e±${MAX_EXPONENT}`);
  if (signed < 0n) mantissa = -mantissa;
  return power >= 0 && size <= 53 ? Number(mantissa << BigInt(power)) : new Float(mantissa, power, precision);
}

function quotient(numerator: bigint, denominator: bigint, exponent: number, precision: number): Num {
  const shift = Math.max(0, precision + 2 + bitLength(denominator) - bitLength(numerator));
  const [scaled, divisor] = [magnitude(numerator) << BigInt(shift), magnitude(denominator)];
  // The last bit says that there was a remainder, which is all that rounding needs to know of it.
  const bits = ((scaled / divisor) << 1n) | (scaled % divisor === 0n ? 0n : 1n);
  return rounded(numerator < 0n === denominator < 0n ? bits : -bits, exponent - shift - 1, precision);
}

const asFloat = (x: Num): Float => (typeof x === "number" ? new Float(BigInt(x), 0, PRECISION) : x);

export function isInfinite(x: Num): boolean {
  return typeof x === "number" && !Number.isFinite(x);
}

export function isInteger(x: Num): boolean {
  return typeof x === "number" ? Number.isFinite(x) : x.exponent >= 0;
}

export function sign(x: Num): number {
  return typeof x === "number" ? Math.sign(x) || 0 : x.mantissa < 0n ? -1 : 1;
}

/** A stand-in with the same sign, for arithmetic with zero or an infinity. */
const crude = (x: Num): number => (typeof x === "number" ? x : sign(x));

function defined(result: number): number {
  return Number.isNaN(result) ? fail("This has no result as a number") : result;
}

export function fromBigInt(integer: bigint): Num {
  return rounded(integer, 0, Math.max(PRECISION, bitLength(integer)));
}

/** Keeps a double's precision, so that `pow(2, 70)` prints as it does in Terraform. */
export function fromDouble(double: number): Num {
  if (Number.isSafeInteger(defined(double)) || !Number.isFinite(double)) return double;
  const [bits = 0n] = new BigUint64Array(new Float64Array([Math.abs(double)]).buffer);
  const biased = Number(bits >> 52n);
  const mantissa = (bits & ((1n << 52n) - 1n)) | (biased === 0 ? 0n : 1n << 52n);
  return rounded(double < 0 ? -mantissa : mantissa, Math.max(biased, 1) - 1075, DOUBLE_PRECISION);
}

export function toDouble(x: Num): number {
  if (typeof x === "number") return x;
  const [numerator, denominator] = fractionOf(x);
  const places = Math.max(0, -x.exponent);
  return sign(x) * Number(`${(numerator * 10n ** BigInt(places)) / denominator}e-${places}`);
}

/** The magnitude, as a numerator and a denominator. */
export function fractionOf(x: Num): [bigint, bigint] {
  const { mantissa, exponent } = asFloat(x);
  return [magnitude(mantissa) << BigInt(Math.max(0, exponent)), 1n << BigInt(Math.max(0, -exponent))];
}

export function truncated(x: Num): bigint {
  const [numerator, denominator] = fractionOf(x);
  return (BigInt(sign(x)) * numerator) / denominator;
}

/** Undefined for text that is no number, or one past the limit. */
export function parseNum(text: string): Num | undefined {
  if (/^-?\d{1,15}$/.test(text)) return Number(text);
  if (/^[+-]?[iI]nf$/.test(text)) return text[0] === "-" ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
  const [, minus, whole = "", fraction = "", exponent = "0"] = DECIMAL.exec(text) ?? [];
  const digits = whole + fraction;
  if (digits === "" || Math.abs(Number(exponent)) + digits.length > MAX_EXPONENT) return undefined;
  const integer = minus === "-" ? -BigInt(digits) : BigInt(digits);
  if (integer === 0n) return minus === "-" ? -0 : 0;
  const power = Number(exponent) - fraction.length;
  const scale = 10n ** BigInt(Math.abs(power));
  return power >= 0 ? rounded(integer * scale, 0, PRECISION) : quotient(integer, scale, 0, PRECISION);
}

export function negate(x: Num): Num {
  return typeof x === "number" ? -x : new Float(-x.mantissa, x.exponent, x.precision);
}

function aligned(a: Float, b: Float): [bigint, bigint, number] {
  const exponent = Math.min(a.exponent, b.exponent);
  return [a.mantissa << BigInt(a.exponent - exponent), b.mantissa << BigInt(b.exponent - exponent), exponent];
}

export function add(a: Num, b: Num): Num {
  if (typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a + b)) return a + b;
  if (isInfinite(a) || isInfinite(b)) return defined(crude(a) + crude(b));
  const [x, y] = [asFloat(a), asFloat(b)];
  const [left, right, exponent] = aligned(x, y);
  return rounded(left + right, exponent, Math.max(x.precision, y.precision));
}

export function subtract(a: Num, b: Num): Num {
  return add(a, negate(b));
}

export function multiply(a: Num, b: Num): Num {
  if (typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a * b)) return a * b;
  if (isInfinite(a) || isInfinite(b) || a === 0 || b === 0) return defined(crude(a) * crude(b));
  const [x, y] = [asFloat(a), asFloat(b)];
  const product = x.mantissa * y.mantissa;
  const precision = Math.max(x.precision, y.precision, bitLength(product));
  return rounded(product, x.exponent + y.exponent, Math.min(PRECISION, precision));
}

export function divide(a: Num, b: Num): Num {
  if (isInfinite(a) || isInfinite(b) || a === 0 || b === 0) return defined(crude(a) / crude(b));
  if (typeof a === "number" && typeof b === "number" && a % b === 0) return a / b;
  const [x, y] = [asFloat(a), asFloat(b)];
  return quotient(x.mantissa, y.mantissa, x.exponent - y.exponent, Math.max(x.precision, y.precision));
}

/** Has the sign of `a`. */
export function remainder(a: Num, b: Num): Num {
  if (isInfinite(a) || isInfinite(b)) return multiply(a, b);
  if (b === 0) return a;
  if (typeof a === "number" && typeof b === "number") return a % b || 0;
  return subtract(a, multiply(b, fromBigInt(truncated(divide(a, b)))));
}

export function compare(a: Num, b: Num): number {
  if ((typeof a === "number" && typeof b === "number") || isInfinite(a) || isInfinite(b)) {
    return crude(a) < crude(b) ? -1 : Number(crude(a) > crude(b));
  }
  const [left, right] = aligned(asFloat(a), asFloat(b));
  return left < right ? -1 : Number(left > right);
}

/** Fractions are equal when they print alike, whatever their precision. */
export function sameNum(a: Num, b: Num): boolean {
  if (typeof a === "number" || typeof b === "number") return a === b;
  return isInteger(a) || isInteger(b) ? compare(a, b) === 0 : numText(a) === numText(b);
}

/** In full, with no exponent. */
export function numText(x: Num): string {
  if (typeof x === "number") {
    if (!Number.isFinite(x)) return x < 0 ? "-Inf" : "+Inf";
    return Object.is(x, -0) ? "-0" : String(x);
  }
  x.text ??= (x.mantissa < 0n ? "-" : "") + positional(shortestDigits(x));
  return x.text;
}

/** The number is 0.`digits` times ten to the `point`. There are no zeros at either end. */
export interface Digits {
  readonly digits: string;
  readonly point: number;
}

function positional({ digits, point }: Digits): string {
  if (point <= 0) return `0.${"0".repeat(-point)}${digits}`;
  return point >= digits.length ? digits.padEnd(point, "0") : `${digits.slice(0, point)}.${digits.slice(point)}`;
}

/** `integer` divided by ten to the `places`. */
export function digitsOf(integer: bigint, places: number): Digits {
  const text = integer.toString();
  let end = text.length;
  while (text[end - 1] === "0") end--;
  return { digits: text.slice(0, end), point: end === 0 ? 0 : text.length - places };
}

/** The fewest digits that are nearer to this number than to its neighbours. */
export function shortestDigits(x: Num): Digits {
  if (typeof x === "number") return digitsOf(BigInt(Math.abs(x)), 0);
  const widen = x.precision + 1 - bitLength(x.mantissa);
  const power = x.exponent - widen;
  // Scaled by ten to the `places`, both the number and half the gap to a neighbour are integers.
  const places = Math.max(0, -power);
  const half = power < 0 ? 5n ** BigInt(places) : 1n << BigInt(power);
  const exact = (magnitude(x.mantissa) << BigInt(widen)) * half;
  const reach = widen > 1 ? half : half - 1n;
  let best = exact;
  for (let unit = 10n ** BigInt(half.toString().length - 1); unit <= exact; unit *= 10n) {
    const below = exact % unit;
    const [down, up] = [below <= reach, unit - below <= reach];
    if (!down && !up) break;
    best = down && up ? roundedQuotient(exact, unit) * unit : exact - below + (up ? unit : 0n);
  }
  return digitsOf(best, places);
}
