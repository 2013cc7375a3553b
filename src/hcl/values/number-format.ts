import {
  type Digits,
  digitsOf,
  fractionOf,
  isInfinite,
  type Num,
  numText,
  roundedQuotient,
  shortestDigits,
  sign,
} from "./number.ts";

/* The `%f`, `%e` and `%g` of printf, rounded from the exact value. */

function signed(x: Num, unsigned: () => string): string {
  if (isInfinite(x)) return numText(x);
  return (sign(x) < 0 || Object.is(x, -0) ? "-" : "") + unsigned();
}

function scaled(x: Num, places: number): bigint {
  const [numerator, denominator] = fractionOf(x);
  const scale = 10n ** BigInt(Math.abs(places));
  return places < 0 ? roundedQuotient(numerator, denominator * scale) : roundedQuotient(numerator * scale, denominator);
}

function significant(x: Num, count: number): Digits {
  if (x === 0) return { digits: "", point: 0 };
  const [numerator, denominator] = fractionOf(x);
  const spare = denominator.toString().length;
  const places = count - (((numerator * 10n ** BigInt(spare)) / denominator).toString().length - spare);
  return digitsOf(scaled(x, places), places);
}

function withPoint(digits: string, places: number): string {
  const padded = digits.padStart(places + 1, "0");
  return places > 0 ? `${padded.slice(0, -places)}.${padded.slice(-places)}` : padded;
}

function withExponent({ digits, point }: Digits, places: number): string {
  const power = digits === "" ? 0 : point - 1;
  const exponent = `${power < 0 ? "-" : "+"}${String(Math.abs(power)).padStart(2, "0")}`;
  return `${withPoint(digits.padEnd(places + 1, "0"), places)}e${exponent}`;
}

export function fixedText(x: Num, places: number): string {
  return signed(x, () => withPoint(scaled(x, places).toString(), places));
}

export function exponentText(x: Num, places: number): string {
  return signed(x, () => withExponent(significant(x, places + 1), places));
}

/** With no `precision`, as many digits as it takes. */
export function generalText(x: Num, precision?: number): string {
  return signed(x, () => {
    const count = precision === undefined ? undefined : Math.max(1, precision);
    const { digits, point } = count === undefined ? shortestDigits(x) : significant(x, count);
    if (digits === "") return "0";
    if (point - 1 < -4 || point - 1 >= (count ?? 6)) return withExponent({ digits, point }, digits.length - 1);
    return withPoint(digits.padEnd(point, "0"), Math.max(0, digits.length - point));
  });
}
