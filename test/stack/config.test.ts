import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import fc from "fast-check";
import { config } from "../../src/index.ts";
import { getConfig, initProject, listConfig, removeConfig, setConfig } from "../../src/stack/operations.ts";
import { readProjectFile, setProjectProvider } from "../../src/stack/project/project-file.ts";
import { newProject, ok, problem } from "./helpers.ts";

const FILE = "settle.dev.yaml";
const plain = (key, value) => [{ key, value, secret: false }];
const secret = (key, value) => [{ key, value, secret: true }];
const valuesOf = async (target) =>
  Object.fromEntries((await listConfig(target, { showSecrets: true })).map(({ key, value }) => [key, value]));

const WRITTEN = `# Owned by the platform team
config:
  # Pinned
  version: 1.10 # not 1.1
  agent: 007
  'größe': True
  zones: [ a, 1.20, 3 ]
`;

test("a program sees values as they were written", async () => {
  const { open } = newProject({ [FILE]: WRITTEN });
  const program = () => Object.fromEntries(["version", "agent", "größe", "zones"].map((key) => [key, config.get(key)]));
  const { outputs } = await ok((await open(program, { config: { agent: "008" } })).preview());
  assert.deepEqual(outputs, { version: "1.10", agent: "008", größe: "True", zones: ["a", "1.20", 3] });
});

test("an edit changes its own line and nothing else", async () => {
  for (const lineEnd of ["\n", "\r\n"]) {
    const { project, target } = newProject({ [FILE]: WRITTEN.replaceAll("\n", lineEnd) });
    await setConfig(target(), [...plain("version", "1.20"), ...plain("ovh:endpoint", "ovh-eu")]);
    await removeConfig(target(), "größe");
    const expected = `${WRITTEN.replace("1.10", '"1.20"').replace("  'größe': True\n", "")}  ovh:endpoint: ovh-eu\n`;
    assert.equal(project.read(FILE), expected.replaceAll("\n", lineEnd));
  }
});

test("a file with a byte order mark, or only comments, is read and edited", async () => {
  const utf16 = Buffer.from(`\uFEFF${WRITTEN}`, "utf16le");
  for (const content of [`\uFEFF${WRITTEN}`, utf16, "# Owned by the platform team\n", "# Owned\nconfig:\n"]) {
    const { project, target } = newProject({ [FILE]: content });
    const before = await valuesOf(target());
    await setConfig(target(), plain("new", "é"));
    assert.deepEqual(await valuesOf(target()), { ...before, new: "é" });
    assert.match(project.read(FILE), /^# Owned/);
  }
});

test("any text survives being set", async () => {
  const { target } = newProject();
  const awkward = fc.constantFrom(
    "",
    "null",
    "~",
    "no",
    "0x1F",
    "1e3",
    " a ",
    "a: b",
    "#",
    "a\r\nb\n",
    "*x",
    "\0",
    "\uFEFF",
  );
  const key = fc.oneof(
    fc.constantFrom("null", "1.0", "a:", "__proto__", "secret", "#"),
    fc.stringMatching(/^[!-;?-~]{1,8}$/),
  );
  const value = fc.oneof(awkward, fc.string({ unit: "binary" }));
  const survives = fc.asyncProperty(key, value, fc.boolean(), async (key, value, secret) => {
    await setConfig(target(), [{ key, value, secret }]);
    assert.deepEqual(await getConfig(target(), key, { showSecrets: true }), { key, value, secret });
    await removeConfig(target(), key);
  });
  await fc.assert(survives, { seed: 1, numRuns: 80 });
});

test("a secret is encrypted, listed without a key, and never made plain by a slip", async () => {
  const { project, target } = newProject();
  await setConfig(target(), secret("token", "canary-token"));
  assert.deepEqual(project.filesHolding("canary-token"), []);
  assert.ok(!project.exists(".settle"));
  const keyless = target({ env: { SETTLE_AGE_KEY: undefined } });
  assert.deepEqual(await listConfig(keyless), secret("token", "[secret]"));
  await assert.rejects(getConfig(keyless, "token", { showSecrets: true }), problem("wrong-key"));
  await assert.rejects(setConfig(target(), plain("token", "canary-token")), problem("secret-config"));
  await assert.rejects(setConfig(target(), plain("pw=canary", "")), problem("invalid-config-key", /"pw=…"/));
  await assert.rejects(getConfig(target(), "tokn"), problem("missing-config", /Did you mean "token"/));

  project.write({ [FILE]: project.read(FILE).replace("token:", "other:") });
  await assert.rejects(valuesOf(target()), problem("invalid-settings", /"other" cannot be decrypted/));
});

test("a mistake in a settings file is placed and explained, and the file is left alone", async () => {
  for (const [file, text, line, said] of [
    ["settle.yaml", "program: a.ts\nrecipeints: []\n", 2, /Did you mean \\"recipients/],
    ["settle.yaml", "providers:\n  - hashicorp/aws\n", 2, /map each source/],
    ["settle.yaml", "recipients:\n  - AGE-SECRET-KEY-1CANARY\n", 2, /^(?!.*CANARY).*age1/],
    [FILE, "region: GRA11\n", 1, /go under config:/],
    [FILE, "config:\n  pw: { secret: canary }\n", 2, /^(?!.*canary).*is not encrypted/],
    [FILE, "config:\n  a: 1\n  a: 2\n", 3, /appears twice/],
    [FILE, "encryption: nonsense\n", 1, /damaged/],
  ] as const) {
    const { project, target } = newProject({ [file]: text });
    const [found] = await setConfig(target(), plain("a", "b")).then(
      () => assert.fail(text),
      (error) => error.diagnostics,
    );
    assert.deepEqual([found.position.file, found.position.line], [file, line]);
    assert.match(JSON.stringify(found), said);
    assert.equal(project.read(file), text);
  }
});

test("a stack's name cannot leave the project's folder", async () => {
  const { target } = newProject();
  await assert.rejects(setConfig(target({ name: "../x" }), plain("a", "b")), problem("invalid-stack-name"));
});

test("init writes a project that previews, and overwrites nothing", async () => {
  const { project, target, open } = newProject();
  assert.deepEqual((await initProject(target())).kept, ["package.json"]);
  await setProjectProvider(project.dir, "hashicorp/aws", "6.10");
  assert.deepEqual((await initProject(target())).created, []);
  assert.deepEqual((await readProjectFile(project.dir)).providers, { "hashicorp/aws": "6.10" });

  const files = readdirSync(project.dir);
  assert.equal((await ok((await open()).preview())).counts.create, 1);
  assert.deepEqual(readdirSync(project.dir), files);
});
