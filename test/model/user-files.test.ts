import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { SettleError } from "../../src/model/diagnostic.ts";
import { equal } from "../../src/model/value.ts";
import { decodeText, readOptionalTextFile, readTextFile } from "../../src/support/text-file.ts";
import { parseYaml, parseYamlDocument } from "../../src/support/yaml-file.ts";
import { tempDir } from "../support/cleanup.ts";

const SEEDED = { seed: 1, numRuns: 150 };
const values = async (text: string, kubernetes = false) =>
  (await parseYaml(text, "f.yaml", { kubernetes })).map(({ value }) => value);

test("text reads the same in every ordinary encoding and with any line end", () => {
  const line = fc.string({ unit: "grapheme" }).filter((each) => !/[\0\r\n\uFEFF]/.test(each));
  fc.assert(
    fc.property(fc.array(line), fc.constantFrom("\n", "\r\n", "\r"), (lines, end) => {
      const saved = lines.join(end);
      const wide = () => Buffer.from(`\uFEFF${saved}`, "utf16le");
      for (const bytes of [Buffer.from(saved), Buffer.from(`\uFEFF${saved}`), wide(), wide().swap16()]) {
        assert.equal(decodeText(bytes, "f"), lines.join("\n"));
      }
    }),
    SEEDED,
  );
});

test("another encoding is refused at its line, not guessed", () => {
  const refusal = (line: number) => (error: any) =>
    error.diagnostics[0].code === "bad-encoding" && error.diagnostics[0].position.line === line;
  assert.throws(() => decodeText(Buffer.from("a\ncaf\xe9", "latin1"), "f"), refusal(2));
  assert.throws(() => decodeText(Buffer.from("no mark", "utf16le"), "f"), refusal(1));
});

test("a missing file, a folder and a file past the limit each say so", () => {
  const dir = tempDir();
  writeFileSync(join(dir, "five"), "12345");
  assert.equal(readTextFile(join(dir, "five"), { maxBytes: 5 }), "12345");
  assert.equal(readOptionalTextFile(join(dir, "none")), undefined);
  assert.throws(() => readTextFile(join(dir, "none"), { shownAs: "none" }), /There is no file none/);
  assert.throws(() => readTextFile(dir), /It is a folder/);
  assert.throws(() => readTextFile(join(dir, "five"), { maxBytes: 4 }), /limit of 4 bytes/);
});

test("JSON is read as itself", async () => {
  const json = fc.jsonValue({ maxDepth: 3 }).filter((data) => !/\d{16}|"<<"/.test(JSON.stringify(data)));
  await fc.assert(
    fc.asyncProperty(json, async (data: any) => equal((await values(JSON.stringify(data)))[0], data)),
    SEEDED,
  );
});

test("any text is read, or refused with a position", async () => {
  const noise = fc.string({
    unit: fc.constantFrom(..."ab1 \n\t:-[]{},&*!|>'\"#?%", "<<", "---\n", ": "),
    maxLength: 20,
  });
  const check = (error: unknown) =>
    assert.ok(error instanceof SettleError && error.diagnostics[0]!.position!.line! >= 1, error as Error);
  await fc.assert(
    fc.asyncProperty(noise, async (text) => void (await values(text).catch(check))),
    SEEDED,
  );
});

test("documents keep their places, their large integers and their merges", async () => {
  const [first, empty, last] = await parseYaml(
    "id: 12345678901234567890\n---\n---\na: &a { x: 1 }\nb:\n  <<: *a\n  z: [7]\n",
    "f.yaml",
  );
  assert.deepEqual(
    [first!.value, empty!.value, last!.value],
    [{ id: 12345678901234567890n }, null, { a: { x: 1 }, b: { x: 1, z: [7] } }],
  );
  assert.deepEqual(last!.positionOf(["b", "z", 0, "absent"]), { file: "f.yaml", line: 7, column: 7 });
});

test("scalars are read as Kubernetes reads them only when asked", async () => {
  const text = "[0644, yes, 2020-01-01, 12:30]";
  assert.deepEqual(await values(text), [[644, "yes", "2020-01-01", "12:30"]]);
  assert.deepEqual(await values(text, true), [[0o644, true, "2020-01-01", "12:30"]]);
});

test("repeated keys, a second document, and nesting or aliases past the limits are refused", async () => {
  const levels = (item: (below: string) => string) =>
    Array.from({ length: 30 }, (_, level) => `k${level + 1}: &k${level + 1} ${item(`*k${level}`)}`).join("\n");
  await assert.rejects(values("a: 1\na: 2"), /"a" appears twice/);
  await assert.rejects(parseYamlDocument("a: 1\n---\nb: 2", "f.yaml"), /second document/);
  await assert.rejects(values("[".repeat(100_000)), /limit of 100 levels/);
  await assert.rejects(values("a: &a [*a]"), /names no anchor/);
  await assert.rejects(values(`k0: &k0 1\n${levels((below) => `[[[[${below}]]]]`)}`), /limit of 100 levels/);
  await assert.rejects(values(`k0: &k0 [1]\n${levels((below) => `[${below}, ${below}]`)}`), /aliases stand for more/);
  await assert.rejects(
    values(`k0: &k0 { a: 1 }\n${levels((below) => `{ x: { <<: ${below} }, y: { <<: ${below} } }`)}`),
    /aliases stand for more/,
  );
});
