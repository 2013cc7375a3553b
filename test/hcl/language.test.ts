import assert from "node:assert/strict";
import { constants, generateKeyPairSync, publicEncrypt } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import fc from "fast-check";
import { evaluateConstant } from "../../src/hcl/evaluate/evaluate.ts";
import { builtInNames } from "../../src/hcl/functions/index.ts";
import { parseFile } from "../../src/hcl/syntax/body.ts";
import { parseExpression } from "../../src/hcl/syntax/parse.ts";
import { SettleError } from "../../src/model/diagnostic.ts";
import { needs } from "../support/index.ts";
import { generateExpressions } from "./generate.ts";
import { openOracle } from "./oracle.ts";

const HOST = { directory: ".", home: undefined, applying: false };

function decryptions(): string[] {
  const { publicKey: key, privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
  const sealed = publicEncrypt({ key, padding: constants.RSA_PKCS1_PADDING }, Buffer.from("é!")).toString("base64");
  const keys = [...(["pkcs1", "pkcs8"] as const).map((type) => privateKey.export({ type, format: "pem" })), "no key"];
  return keys.map((pem) => `rsadecrypt("${sealed}", ${JSON.stringify(pem)})`);
}

describe("beside OpenTofu", needs("tofu"), () => {
  let oracle: Awaited<ReturnType<typeof openOracle>>;
  before(async () => {
    oracle = await openOracle();
  });

  test("generated expressions agree in value, type, unknownness, sensitivity and failure, and call every function", async () => {
    const expressions = [1, 2].map((seed) => [...generateExpressions(seed, 2000), ...decryptions()]);
    for (const batch of expressions) {
      const { disagreements, failures } = await oracle.compare(batch);
      assert.deepEqual(disagreements, []);
      assert.ok(failures > 100 && failures < 1200, `OpenTofu refused ${failures}`);
    }
    const { function_signatures } = JSON.parse(await oracle.tofu.ok(["metadata", "functions", "-json"]));
    const theirs = Object.keys(function_signatures).filter((name) => !name.includes("::"));
    assert.equal(theirs.length, 121);
    assert.deepEqual([...new Set([...builtInNames(), "try", "can"])].sort(), theirs.sort());
    const called = new Set(expressions.flat().flatMap((text) => text.match(/\w+(?=\()/g) ?? []));
    // `plantimestamp` and `timestamp` are tried in whole configurations.
    assert.deepEqual(
      theirs.filter((name) => !called.has(name) && !/timestamp$/.test(name)),
      [],
    );
  });
});

describe("the parser", () => {
  const folder = join(import.meta.dirname, "configurations");
  const corpus = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.tf(vars)?(\.json)?$/.test(name))
    .map((file) => ({ file, text: readFileSync(join(folder, file), "utf8") }));
  const PIECES = [
    ...'{}[]()"\\$%~#*?:,.=<>-!&|\n\r\t 0é\0\ud800',
    "${",
    "%{",
    "<<E\n",
    "<<-E\n",
    "\nE\n",
    "/*",
    "*/",
    "for ",
    " in ",
    " if ",
    "=>",
    "...",
    "1e",
    "\\u12",
    "::",
    "endif",
    "null",
  ];

  /** Anything but a result or an explained error, with a place in the text, is a fault. */
  function survives(file: string, text: string, work: () => unknown): void {
    try {
      work();
    } catch (error) {
      assert.ok(error instanceof SettleError, error as Error);
      const { position } = error.diagnostics[0];
      assert.equal(position?.file, file, error.message);
      assert.ok(position.line! <= text.split("\n").length);
    }
  }

  test("explains whatever is made of a valid file by cutting and splicing", () => {
    const edit = fc.tuple(fc.nat(), fc.nat(6), fc.array(fc.constantFrom(...PIECES), { maxLength: 3 }));
    const property = fc.property(
      fc.constantFrom(...corpus),
      fc.array(edit, { minLength: 1, maxLength: 4 }),
      ({ file, text }, edits) => {
        const edited = edits.reduce(
          (sofar, [at, cut, pieces]) =>
            sofar.slice(0, at % text.length) + pieces.join("") + sofar.slice((at % text.length) + cut),
          text,
        );
        survives(file, edited, () => parseFile({ file, text: edited }));
      },
    );
    fc.assert(property, { seed: 1, numRuns: 10_000 });
  });

  test("and the evaluator explain any run of tokens", () => {
    const pieces = fc.array(fc.constantFrom(...PIECES, "x", "1", "true", "upper(", '"a"'), { maxLength: 12 });
    const property = fc.property(pieces, (parts) => {
      const text = parts.join("");
      survives("case", text, () => evaluateConstant(parseExpression({ file: "case", text }), HOST));
    });
    fc.assert(property, { seed: 1, numRuns: 20_000 });
  });

  for (const [what, text] of Object.entries({
    brackets: `a = ${"[".repeat(200_000)}`,
    blocks: "a {\n".repeat(200_000),
    templates: `a = ${'"${'.repeat(200_000)}`,
    operators: `a = 1${" + 1".repeat(200_000)}`,
    conditionals: `a = ${"x ? 1 : ".repeat(200_000)}1`,
    negations: `a = ${"!".repeat(200_000)}x`,
  })) {
    test(`refuses ${what} nested past the limit`, () => {
      assert.throws(() => parseFile({ file: "main.tf", text }), /limit of 400/);
    });
  }

  test("refuses JSON nested past the limit", () => {
    assert.throws(() => parseFile({ file: "main.tf.json", text: `{"a":${"[".repeat(200_000)}` }), /limit of 400/);
  });
});

for (const text of [
  "[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : 1]]]",
  "setproduct(range(1000), range(1000), range(1000))",
  'format("%999999999999d", 1)',
  'indent(999999999999, "a\\nb")',
  "1e999999999",
]) {
  test(`${text} is refused, and not worked out`, () => {
    assert.throws(() => evaluateConstant(parseExpression({ file: "case", text }), HOST), SettleError);
  });
}
