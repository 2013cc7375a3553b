import { fail } from "../fault.ts";
import { number, string, unknown } from "../values/value.ts";
import { type Definitions, impure, ofStrings, STRING, text } from "./define.ts";

interface Timestamp {
  /** Since 1970. */
  readonly nanoseconds: bigint;
  /** Minutes east of UTC. */
  readonly offset: number;
}

const RFC_3339 = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(?:Z|([+-])([01]\d|2[0-3]):([0-5]\d))$/;
const DURATION_PART = /(\d*)(?:\.(\d*))?([^\d.]+)/gy;
const UNITS: ReadonlyMap<string, bigint> = new Map(
  Object.entries({ ns: 1, us: 1e3, µs: 1e3, μs: 1e3, ms: 1e6, s: 1e9, m: 6e10, h: 36e11 }).map(([unit, size]) => [
    unit,
    BigInt(size),
  ]),
);
const MONTHS = "January February March April May June July August September October November December".split(" ");
const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const DATE_TOKEN = /''|'(?:[^']|'')*'?|([a-zA-Z])\1*/g;

const two = (value: number): string => String(value).padStart(2, "0");

export function parseTimestamp(input: string): Timestamp | undefined {
  const [, local, fraction = "", sign, hours = 0, minutes = 0] = RFC_3339.exec(input) ?? [];
  const date = new Date(`${local}Z`);
  // JavaScript takes February 30 for a day in March.
  if (!local || !date.toJSON()?.startsWith(local)) return undefined;
  const offset = (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
  const milliseconds = date.getTime() - offset * 60_000;
  return { nanoseconds: BigInt(milliseconds) * 1_000_000n + BigInt(fraction.slice(0, 9).padEnd(9, "0")), offset };
}

function timestamp(input: string): Timestamp {
  return parseTimestamp(input) ?? fail("The string is not an RFC 3339 timestamp, such as 2024-01-31T12:00:00Z");
}

/** A `Date` whose UTC fields are the timestamp's local ones. */
function wallClock({ nanoseconds, offset }: Timestamp): Date {
  const roundedDown = nanoseconds / 1_000_000n - (nanoseconds % 1_000_000n < 0n ? 1n : 0n);
  return new Date(Number(roundedDown) + offset * 60_000);
}

function zone({ offset }: Timestamp, separator: string): string {
  return `${offset < 0 ? "-" : "+"}${two(Math.floor(Math.abs(offset) / 60))}${separator}${two(Math.abs(offset) % 60)}`;
}

export function formatTimestamp(time: Timestamp): string {
  return formatDate("YYYY-MM-DD'T'hh:mm:ssZ", time);
}

function formatDate(pattern: string, time: Timestamp): string {
  const date = wallClock(time);
  const [year, month, hour] = [date.getUTCFullYear(), date.getUTCMonth(), date.getUTCHours()];
  const [monthName, dayName] = [MONTHS[month] as string, DAYS[date.getUTCDay()] as string];
  const numbers = {
    M: month + 1,
    D: date.getUTCDate(),
    h: hour,
    H: hour % 12 || 12,
    m: date.getUTCMinutes(),
    s: date.getUTCSeconds(),
  };
  const fields = new Map([
    ...Object.entries(numbers).flatMap(([letter, value]) => [
      [letter, String(value)] as const,
      [letter + letter, two(value)] as const,
    ]),
    ...Object.entries({
      YY: two(year % 100),
      YYYY: String(year).padStart(4, "0"),
      MMM: monthName.slice(0, 3),
      MMMM: monthName,
      EEE: dayName.slice(0, 3),
      EEEE: dayName,
      AA: hour < 12 ? "AM" : "PM",
      aa: hour < 12 ? "am" : "pm",
      Z: time.offset === 0 ? "Z" : zone(time, ":"),
      ZZZ: time.offset === 0 ? "UTC" : zone(time, ""),
      ZZZZ: zone(time, ""),
      ZZZZZ: zone(time, ":"),
    }),
  ]);
  return pattern.replace(DATE_TOKEN, (token) => {
    if (token === "''") return "'";
    if (token[0] !== "'")
      return fields.get(token) ?? fail(`"${token}" is no part of a date`, "Put other letters in single quotes.");
    return token.length > 1 && token.endsWith("'")
      ? token.slice(1, -1).replaceAll("''", "'")
      : fail("A quote is never closed");
  });
}

/** In nanoseconds. Undefined for what is not a duration such as `1h30m`. */
function parseDuration(input: string): bigint | undefined {
  const unsigned = input.replace(/^[+-]/, "");
  if (unsigned === "0") return 0n;
  let total = 0n;
  let read = 0;
  for (const [part, whole = "", fraction = "", unit = ""] of unsigned.matchAll(DURATION_PART)) {
    const size = UNITS.get(unit);
    if (!size || whole + fraction === "") return undefined;
    total += (BigInt(whole + fraction) * size) / 10n ** BigInt(fraction.length);
    read += part.length;
  }
  if (read === 0 || read < unsigned.length || total >= 2n ** 63n) return undefined;
  return input[0] === "-" ? -total : total;
}

const inUtc = (date: Date): string => date.toISOString().replace(/\.\d+/, "");

export const TIMES: Definitions = {
  formatdate: ofStrings((pattern, time) => formatDate(pattern, timestamp(time))),
  timeadd: ofStrings((time, duration) => {
    const { nanoseconds, offset } = timestamp(time);
    const added = parseDuration(duration) ?? fail("The string is not a duration, such as 1h30m");
    return formatTimestamp({ nanoseconds: nanoseconds + added, offset });
  }),
  timecmp: {
    parameters: [STRING, STRING],
    returns: "number",
    run: ([a, b]) => number(Math.sign(Number(timestamp(text(a)).nanoseconds - timestamp(text(b)).nanoseconds))),
  },
  timestamp: impure(ofStrings(() => inUtc(new Date()))),
  plantimestamp: {
    parameters: [],
    returns: "string",
    run: (_args, _type, { planTime }) => (planTime ? string(inUtc(planTime())) : unknown("string")),
  },
};
