import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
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

test("a secret is recognised as bash itself quotes it", () => {
  for (const P of ['it\'s a "s3cret" $x`y`\\z!', "s3cret\tand\x01é'more", "s3cret's line one\ns3cret's line two"]) {
    for (const LC_ALL of ["C", "C.UTF-8"]) {
      const script = 'exec 2>&1; set -x; test -n "$P"; : "user:$P"; printf "%q\\n" "$P"; declare -p P';
      const printed = execFileSync("bash", ["-c", script], { env: { P, LC_ALL }, encoding: "utf8" });
      assert.match(printed, /s3cret/);
      assert.doesNotMatch(maskerOf(P).mask(printed), /s3cret|more/);
    }
  }
});

test("a secret is recognised in wrapped base64, wherever it starts and even if only the last lines are left", () => {
  const secret = Array.from({ length: 60 }, (_, n) => n * 7919).join("-");
  const masker = maskerOf(secret);
  const wrapped = (text, width) =>
    Buffer.from(text)
      .toString("base64")
      .match(new RegExp(`.{1,${width}}`, "g"))!;
  for (const width of [60, 64, 76]) {
    for (const prefix of ["", "a", "ab"]) {
      assert.match(masker.mask(`<${wrapped(prefix + secret, width).join("\r\n  ")}>`), /^<.{0,3}\[secret\].{0,3}>$/);
    }
  }
  assert.match(masker.mask(wrapped(secret, 76).slice(2).join("\n")), /^(\[secret\]\n?)+$/);
});

test("the credentials within a secret are secrets, and its other fields are not", () => {
  for (const secret of [
    "postgres://application:hunter%2F2@db.example.test/application",
    '{"user":"application","password":"hunter\\/2"}',
    "user: application\nclient_secret: 'hunter/2'\n",
    "User=application;Pwd=hunter/2;",
  ]) {
    assert.equal(maskerOf(secret).mask("+ login application hunter/2"), "+ login application [secret]", secret);
  }
});
