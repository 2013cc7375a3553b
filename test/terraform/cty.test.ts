import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { fromJson, fromMsgpack } from "../../src/cty/decode.ts";
import { rebox, unbox } from "../../src/cty/dynamic.ts";
import { parseExactJson, stringifyExactJson } from "../../src/cty/exact-json.ts";
import { toMsgpack } from "../../src/cty/msgpack-write.ts";
import { canonicalNumber, numberText, parseNumber } from "../../src/cty/number.ts";
import { canonicalSet } from "../../src/cty/set.ts";
import { Decimal, UNKNOWN } from "../../src/model/value.ts";

const holds = (property) => fc.assert(property, { seed: 20_261_225, numRuns: 400 });
const hex = (bytes) => Buffer.from(bytes).toString("hex");
const bytes = (text) => Buffer.from(text.replaceAll(" ", ""), "hex");

const text = fc.string({ unit: "grapheme", maxLength: 40 }).map((value) => value.normalize());
const key = fc.oneof(text, fc.constantFrom("__proto__", "constructor", "type", "value", "0"));
const objectOf = (value) => fc.array(fc.tuple(key, value), { maxLength: 4 }).map(Object.fromEntries);
const number = fc.oneof(
  fc.integer({ min: -200, max: 200 }),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(canonicalNumber),
  fc.bigInt({ min: -(2n ** 70n), max: 2n ** 70n }).map(canonicalNumber),
  fc.tuple(fc.bigInt(), fc.bigInt({ min: 0n })).map(([whole, fraction]) => parseNumber(`${whole}.${fraction}`)),
);

function typeOf(depth, leaves = ["string", "number", "bool", "dynamic"]) {
  if (depth === 0) return fc.constantFrom(...leaves);
  const inner = typeOf(depth - 1, leaves);
  return fc.oneof(
    inner,
    fc.tuple(fc.constantFrom("list", "set", "map"), inner),
    fc.tuple(fc.constant("tuple"), fc.array(inner, { maxLength: 3 })),
    fc.tuple(fc.constant("object"), objectOf(inner)),
  );
}

function valueOfType(type, blanks) {
  const of = (inner) => valueOfType(inner, blanks);
  const present = () => {
    if (type === "dynamic")
      return typeOf(1, ["string", "number"]).chain((own) => of(own).map((value) => ({ type: own, value })));
    if (typeof type === "string") return { string: text, number, bool: fc.boolean() }[type];
    const [kind, inner] = type;
    if (kind === "map") return objectOf(of(inner));
    if (kind === "tuple") return fc.tuple(...inner.map(of));
    if (kind !== "object")
      return fc.array(of(inner), { maxLength: 4 }).map(kind === "set" ? canonicalSet : (list) => list);
    return fc
      .tuple(...Object.entries(inner).map(([name, member]) => fc.tuple(fc.constant(name), of(member))))
      .map(Object.fromEntries);
  };
  return fc.oneof({ weight: 8, arbitrary: present() }, { weight: 1, arbitrary: fc.constantFrom(...blanks) });
}

const typed = (...blanks) => typeOf(3).chain((type) => fc.tuple(fc.constant(type), valueOfType(type, blanks)));

test("any value survives msgpack", () => {
  holds(
    fc.property(typed(null, UNKNOWN), ([type, value]) =>
      assert.deepEqual(fromMsgpack(toMsgpack(value, type), type), value),
    ),
  );
});

test("any known value survives state JSON, indented or not", () => {
  holds(
    fc.property(typed(null), fc.constantFrom(0, 2), ([type, value], indent) =>
      assert.deepEqual(fromJson(stringifyExactJson(value, indent), type), value),
    ),
  );
});

test("dynamic values get their types back after being stored plain", () => {
  holds(
    fc.property(typed(null), ([type, value]) => {
      const types = [];
      assert.deepEqual(rebox(unbox(value, type, types), types), value);
    }),
  );
});

test("msgpack that is cut short is refused, never misread", () => {
  holds(
    fc.property(typed(null, UNKNOWN), fc.nat(), ([type, value], cut) => {
      const whole = toMsgpack(value, type);
      assert.throws(() => fromMsgpack(whole.subarray(0, cut % whole.length), type), SyntaxError);
    }),
  );
});

test("exact JSON is written as JSON.stringify writes it, wherever that is exact", () => {
  const json = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constant(null),
      fc.string(),
      fc.integer(),
      fc.array(tie("value")),
      objectOf(tie("value")),
    ),
  })).value;
  holds(fc.property(json, (value: any) => assert.equal(stringifyExactJson(value, 2), JSON.stringify(value, null, 2))));
});

test("a set is the same whatever its order", () => {
  const elements = fc.array(fc.oneof(text, number, objectOf(number)));
  holds(
    fc.property(
      elements.chain((list) =>
        fc.tuple(fc.constant(list), fc.shuffledSubarray([...list, ...list], { minLength: 2 * list.length })),
      ),
      ([list, shuffled]) => assert.deepEqual(canonicalSet(shuffled), canonicalSet(list)),
    ),
  );
  assert.deepEqual(canonicalSet([10, 9, UNKNOWN, UNKNOWN, 9]), [9, 10, UNKNOWN, UNKNOWN]);
});

test("a number has one form, and keeps every digit", () => {
  holds(fc.property(number, (value) => assert.deepEqual(parseNumber(numberText(value)), value)));
  assert.deepEqual(
    ["1.50e1", "-0", "1e-7", "1e21", "9007199254740993", "0.1000000000000000000001", "", "1x", "1e99999"].map(
      parseNumber,
    ),
    [
      15,
      0,
      1e-7,
      10n ** 21n,
      9007199254740993n,
      new Decimal("0.1000000000000000000001"),
      undefined,
      undefined,
      undefined,
    ],
  );
  assert.deepEqual(parseExactJson('{"a\\"9007199254740993": [9007199254740993, "9007199254740993"]}'), {
    'a"9007199254740993': [9007199254740993n, "9007199254740993"],
  });
});

test("values are written as the wire format describes", () => {
  assert.equal(hex(toMsgpack(UNKNOWN, "string")), "d40000");
  assert.equal(hex(toMsgpack(0.1, "number")), "a3302e31");
  assert.equal(hex(toMsgpack(2n ** 53n + 1n, "number")), "d30020000000000001");
  assert.equal(hex(toMsgpack({}, ["object", { a: "bool" }])), "81a161c0");
  assert.equal(hex(toMsgpack({ type: "bool", value: true }, "dynamic")), "92c5000622626f6f6c22c3");
});

test("every encoding that a provider may choose is read", () => {
  const numbers = {
    cc80: 128,
    cd0100: 256,
    ce00010000: 65_536,
    cfffffffffffffffff: 2n ** 64n - 1n,
    d080: -128,
    d1ff00: -256,
    d2ffff0000: -65_536,
    ca3fc00000: 1.5,
    cb7ff0000000000000: Number.POSITIVE_INFINITY,
    cb8000000000000000: 0,
  };
  for (const [encoded, value] of Object.entries(numbers)) assert.equal(fromMsgpack(bytes(encoded), "number"), value);
  assert.equal(fromMsgpack(bytes("d903 65cc81"), "string"), "\u00e9");
  assert.equal((fromMsgpack(bytes("c7 03 0c 8101c2"), "string") as any).refinements.notNull, true);
  for (const length of [15, 16, 31, 32, 65_535, 65_536]) {
    const value = [Array(length).fill(true), "x".repeat(length)];
    const type: any = ["tuple", [["list", "bool"], "string"]];
    assert.deepEqual(fromMsgpack(toMsgpack(value, type), type), value);
  }
});

test("a value of the wrong type is refused by its path", () => {
  assert.throws(() => fromJson('{"a": [1, "x"]}', ["map", ["list", "number"]]), /a\[1\] is not a number/);
});
