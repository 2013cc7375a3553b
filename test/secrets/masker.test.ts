import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { Masker } from "../../src/secrets/masker.ts";
import { TextSet } from "../../src/secrets/text-set.ts";

function maskerOf(...secrets) {
  const masker = new Masker();
  for (const secret of secrets) masker.add(secret);
  return masker;
}

test("a secret is recognised in the encodings that providers echo", () => {
  const secret = 'pä"ss <w0rd>/+!';
  const masker = maskerOf(secret);
  for (const echo of [
    secret,
    'pä\\"ss <w0rd>/+!',
    'pä\\\\\\"ss <w0rd>/+!',
    'pä\\"ss \\u003cw0rd\\u003e/+!',
    'p\\u00e4\\"ss <w0rd>/+!',
    encodeURIComponent(secret),
    "p%C3%A4%22ss+%3Cw0rd%3E%2F%2B%21",
    Buffer.from(secret).toString("base64"),
  ]) {
    assert.equal(masker.mask(`got ${echo}.`), "got [secret].", echo);
  }
});

test("a secret is recognised at any offset inside base64", () => {
  const masker = maskerOf("correct-horse");
  for (const user of ["a", "ab", "abc"]) {
    assert.ok(masker.appearsIn(Buffer.from(`${user}:correct-horse@host`).toString("base64")));
    assert.ok(!masker.appearsIn(Buffer.from(`${user}:correct-house@host`).toString("base64")));
  }
});

test("the lines of a secret are masked, but not those that every such file has", () => {
  const masker = maskerOf("-----BEGIN CERTIFICATE-----\r\nMIIBszCCAVmgAwIBAgIU\r\n-----END CERTIFICATE-----\r\n");
  assert.equal(masker.mask("  | MIIBszCCAVmgAwIBAgIU"), "  | [secret]");
  assert.ok(!masker.appearsIn("-----BEGIN CERTIFICATE-----\nanother\n-----END CERTIFICATE-----"));
});

test("overlapping secrets leave no tail, and very short ones are ignored", () => {
  assert.equal(maskerOf("abcdef", "defghi", "abcd").mask("-abcdefghi-abcd-"), "-[secret]-[secret]-");
  assert.equal(maskerOf("abc").mask("abc YWJj"), "abc YWJj");
});

test("the text set finds what a naive search finds", () => {
  const word = (minLength, maxLength) => fc.string({ unit: fc.constantFrom("a", "b", "é"), minLength, maxLength });
  const agrees = fc.property(fc.array(word(1, 6)), word(0, 40), (needles, text) => {
    const set = new TextSet();
    for (const needle of needles) set.add(needle);
    const expected = [...text].flatMap((_, at) => {
      const lengths = needles.filter((needle) => text.startsWith(needle, at)).map((needle) => needle.length);
      return lengths.length > 0 ? [[at, at + Math.max(...lengths)]] : [];
    });
    assert.deepEqual([...set.matches(text)], expected);
  });
  fc.assert(agrees, { seed: 1, numRuns: 500 });
});
