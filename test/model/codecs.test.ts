import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import fc from "fast-check";
import { childPrefix, encodeName, formatAddress, parseAddress, prefixesOf } from "../../src/model/address.ts";
import { formatDuration, parseDuration } from "../../src/model/duration.ts";
import { formatPath, parsePath, valueAt, withValueAt } from "../../src/model/path.ts";
import { Decimal, equal, isAttributes, UNKNOWN, Unknown } from "../../src/model/value.ts";
import { decode, encode } from "../../src/model/value-codec.ts";

const holds = (property: any) => fc.assert(property, { seed: 1, numRuns: 500 });

const awkward = ["$settle", "__proto__", "constructor", "", "0", "007", "a.b", 'q"', "[0]", "-x", "%41", "a/b:c", "\\"];
const text = fc.oneof(fc.string(), fc.string({ unit: "binary" }), fc.constantFrom(...awkward));
const name = text.filter((each) => each !== "");
const { value } = fc.letrec<any>((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(text, fc.constant(null), fc.boolean(), fc.bigInt(), fc.double({ noNaN: true })),
    fc.nat().map((digits) => new Decimal(`0.${digits}00000000000000000001`)),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.array(fc.tuple(text, tie("value")), { maxLength: 3 }).map(Object.fromEntries),
  ),
}));
const path = fc.array(fc.oneof(text, fc.nat()), { maxLength: 5 });

test("a value survives encoding", () => {
  holds(fc.property(value, (data: any) => equal(decode(encode(data)) as any, data)));
  assert.ok((decode(encode({ a: [UNKNOWN] })) as any).a[0] instanceof Unknown);
});

test("text is encoded as JSON has it", () => {
  holds(fc.property(text, (data) => encode({ [`k${data}`]: data }) === JSON.stringify({ [`k${data}`]: data })));
});

test("values have the same encoding exactly when they are equal, whatever the order of their keys", () => {
  const reversed = (data: any): any =>
    isAttributes(data)
      ? Object.fromEntries(
          Object.entries(data)
            .map(([key, item]) => [key, reversed(item)])
            .reverse(),
        )
      : data;
  holds(fc.property(value, (data) => encode(reversed(data)) === encode(data)));
  holds(fc.property(value, value, (a: any, b: any) => (encode(a) === encode(b)) === equal(a, b)));
});

test("data that looks like an encoded value stays data", () => {
  holds(
    fc.property(value, (data) => {
      const lookalike = JSON.parse(encode(data));
      return equal(decode(encode(lookalike)) as any, lookalike);
    }),
  );
});

test("a path survives formatting", () => {
  holds(fc.property(path, (steps) => assert.deepEqual(parsePath(formatPath(steps)), steps)));
});

test("any text is a path that survives formatting, or is refused", () => {
  const pathLike = fc.string({ unit: fc.constantFrom(...'ab0.[]"\\') });
  holds(
    fc.property(pathLike, (given) => {
      const steps = parsePath(given);
      if (steps) assert.deepEqual(parsePath(formatPath(steps)), steps);
    }),
  );
  for (const given of ["a..b", "a.", "a[", "a[b]", "a[0]b", 'a["b]']) assert.equal(parsePath(given), undefined, given);
});

test("what is put at a path is read from it", () => {
  holds(
    fc.property(fc.array(text, { minLength: 1, maxLength: 4 }), value, (steps, item: any) => {
      const filled = withValueAt({}, steps, item);
      return equal(valueAt(filled, steps), item) && valueAt(withValueAt(filled, steps, undefined), steps) === undefined;
    }),
  );
});

test("an address gives back its parts, and lies under its groups", () => {
  holds(
    fc.property(fc.array(name, { maxLength: 3 }), name, name, (groups, type, own) => {
      const prefixes: string[] = [];
      for (const group of groups) prefixes.push(childPrefix(formatAddress(prefixes.at(-1) ?? "", "group", group)));
      const address = formatAddress(prefixes.at(-1) ?? "", type, own);
      const parts = parseAddress(address);
      assert.deepEqual(
        [parts.prefix, decodeURIComponent(parts.type), decodeURIComponent(parts.name)],
        [prefixes.at(-1) ?? "", type, own],
      );
      assert.deepEqual(prefixesOf(address), prefixes);
    }),
  );
});

test("a shell passes an address on unquoted", () => {
  const addresses = fc
    .sample(fc.tuple(name, name), { seed: 1, numRuns: 300 })
    .map(([type, own]) => formatAddress("", type, own));
  for (const address of addresses) assert.match(address, /^[\w.@+%][\w.@+%:-]*$/);
  assert.equal(
    execFileSync("sh", ["-c", `echo ${addresses.join(" ")}`], { encoding: "utf8" }),
    `${addresses.join(" ")}\n`,
  );
  assert.equal(encodeName("-a$b"), "%2Da%24b");
});

test("a duration is the sum of its parts", () => {
  holds(
    fc.property(
      fc.nat(99),
      fc.nat(99),
      fc.nat(99),
      fc.nat(999),
      (h, m, s, ms) => parseDuration(`${h}h${m}m${s}s${ms}ms`) === ((h * 60 + m) * 60 + s) * 1000 + ms,
    ),
  );
  for (const given of ["", "10", "s", "1d", "-1s", "1 s", "1.s", "1e3s"])
    assert.equal(parseDuration(given), undefined, given);
});

test("a formatted duration reads back to within its last unit", () => {
  holds(
    fc.property(fc.oneof(fc.nat(120_000), fc.nat(200_000_000)), (ms) => {
      const unit = ms < 9950 ? 100 : ms < 3_600_000 ? 1000 : 60_000;
      return Math.abs(parseDuration(formatDuration(ms))! - ms) <= unit;
    }),
  );
});
