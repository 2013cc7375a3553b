import assert from "node:assert/strict";
import { test } from "node:test";
import { decrypt, encrypt } from "../../src/secrets/data-key.ts";

const KEY = Buffer.alloc(32, 1);
const PLAIN = Buffer.from("text");

test("no nonce is used twice", () => {
  const nonces = Array.from({ length: 1000 }, () => encrypt(KEY, PLAIN, "here").toString("hex", 0, 12));
  assert.equal(new Set(nonces).size, 1000);
});

test("a sealed text opens only whole, with its key, in its place", () => {
  const sealed = encrypt(KEY, PLAIN, "here");
  assert.deepEqual(decrypt(KEY, sealed, "here"), PLAIN);
  assert.equal(decrypt(KEY, sealed, "there"), undefined);
  assert.equal(decrypt(Buffer.alloc(32, 2), sealed, "here"), undefined);
  for (let at = 0; at < sealed.length; at++) {
    assert.equal(decrypt(KEY, Buffer.from(sealed).fill(sealed[at]! ^ 1, at, at + 1), "here"), undefined);
    assert.equal(decrypt(KEY, sealed.subarray(0, at), "here"), undefined);
  }
});
