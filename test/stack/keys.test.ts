import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Decrypter, generateHybridIdentity, identityToRecipient } from "age-encryption";
import { config } from "../../src/index.ts";
import { unwrapWith, wrapFor } from "../../src/secrets/age.ts";
import { addKey, getConfig, listKeys, listState, removeKey, rotateKey, setConfig } from "../../src/stack/operations.ts";
import { newIdentity, newProject, ok, problem, refused } from "./helpers.ts";

const FILE = "settle.dev.yaml";
const NO_KEY = { SETTLE_AGE_KEY: undefined };
const program = () => ({ token: config.requireSecret("token") });

/** A stack with a secret in its config and in its state. */
async function stackWithSecret(env, files = {}) {
  const context = newProject(files, env);
  await setConfig(context.target(), [{ key: "token", value: "canary-token", secret: true }]);
  await ok((await context.open(program)).up());
  const opens = async (env) => {
    const stack = await context.open(program, { env: { ...NO_KEY, SETTLE_PASSPHRASE: undefined, ...env } });
    const readable = (read) => read.then(Boolean, (error) => !problem("wrong-key")(error));
    const target = context.target({ env: { ...NO_KEY, SETTLE_PASSPHRASE: undefined, ...env } });
    return {
      state: await readable(stack.outputs({ showSecrets: true }).then(({ token }) => token === "canary-token")),
      config: await readable(
        getConfig(target, "token", { showSecrets: true }).then(({ value }) => value === "canary-token"),
      ),
    };
  };
  return { ...context, opens };
}
const [BOTH, NEITHER] = [
  { state: true, config: true },
  { state: false, config: false },
];

test("the short cut opens what the age library opens, and nothing else", async () => {
  const stranger = await newIdentity();
  for (let round = 0; round < 10; round++) {
    const { identity, recipient } = await newIdentity();
    const wrapped = await wrapFor(recipient, Buffer.alloc(32, round));
    const library = new Decrypter();
    library.addIdentity(identity);
    assert.deepEqual(
      await unwrapWith(identity, wrapped),
      Buffer.from(await library.decrypt(Buffer.from(wrapped, "base64"))),
    );
    assert.equal(await unwrapWith(stranger.identity, wrapped), undefined);
    assert.equal(await unwrapWith(identity, wrapped.slice(0, -8)), undefined);
  }
});

test("the first write makes an identity, once, and says to back it up", async () => {
  const { project, open } = newProject({}, NO_KEY);
  const file = join(project.env.HOME!, ".config/settle/identity.txt");
  const stacks = await Promise.all(["a", "b"].map((name) => open(() => ({ name }), { name })));
  await ok(stacks[0]!.preview());
  assert.equal(statSync(file, { throwIfNoEntry: false }), undefined);

  const results = await Promise.all(stacks.map((stack) => ok(stack.up())));
  const notices = results.flatMap(({ diagnostics }) => diagnostics);
  assert.deepEqual(
    notices.map(({ code }) => code),
    ["key-created"],
  );
  assert.match(notices[0]!.detail!, /Back it up/);
  assert.equal(statSync(file).mode & 0o777, 0o600);

  const env = { HOME: project.dir, SETTLE_AGE_KEY: readFileSync(file, "utf8").replaceAll("\n", "\r\n") };
  for (const name of ["a", "b"]) assert.deepEqual(await (await open(undefined, { name, env })).outputs(), { name });
});

test("a key that is not one is refused without being repeated", async () => {
  const { open } = newProject({}, { SETTLE_AGE_KEY: "canary" });
  await refused((await open(() => ({ a: 1 }))).up(), "invalid-identity", /^(?!.*canary)/s);
});

test("a new stack is encrypted for the project's recipients, of whom its maker must be one", async () => {
  const [ann, bob, eve] = await Promise.all([newIdentity(), newIdentity(), newIdentity()]);
  const files = { "settle.yaml": `recipients: [${ann.recipient}, ${bob.recipient}]` };
  const { opens } = await stackWithSecret(ann.env, files);
  assert.deepEqual([await opens(bob.env), await opens(eve.env)], [BOTH, NEITHER]);
  await assert.rejects(stackWithSecret(eve.env, files), problem("would-lock-out"));
});

test("recipients are added and removed, for state and config alike", async () => {
  const ann = await newIdentity();
  const hybrid = await generateHybridIdentity();
  const bob = { env: { SETTLE_AGE_KEY: hybrid }, recipient: await identityToRecipient(hybrid) };
  const { project, target, opens } = await stackWithSecret(ann.env);
  assert.deepEqual(await listKeys(target(bob)), { recipients: [ann.recipient], own: [bob.recipient] });
  await assert.rejects(addKey(target(bob), bob.recipient), problem("wrong-key"));
  await assert.rejects(addKey(target(), ann.identity), problem("invalid-recipient", /^That is a private key[^-]*$/));
  await addKey(target(), bob.recipient);
  assert.deepEqual(await opens(bob.env), BOTH);

  await assert.rejects(removeKey(target(), ann.recipient), problem("would-lock-out"));
  const keyId = () => /id: (.*)/.exec(project.read(FILE))![1];
  const before = keyId();
  assert.deepEqual((await removeKey(target(bob), ann.recipient)).recipients, [bob.recipient]);
  assert.notEqual(keyId(), before);
  assert.deepEqual([await opens(ann.env), await opens(bob.env)], [NEITHER, BOTH]);
});

test("a removal that stops between state and config loses nothing, and running it again ends it", async () => {
  const [ann, bob] = await Promise.all([newIdentity(), newIdentity()]);
  const { project, target, opens } = await stackWithSecret(ann.env);
  await addKey(target(), bob.recipient);
  const before = project.read(FILE);
  await removeKey(target(), bob.recipient);
  project.write({ [FILE]: before });
  assert.deepEqual([await opens(ann.env), await opens(bob.env)], [BOTH, { state: false, config: true }]);

  await removeKey(target(), bob.recipient);
  assert.deepEqual([await opens(ann.env), await opens(bob.env)], [BOTH, NEITHER]);
  project.write({ [FILE]: before });
  assert.deepEqual((await rotateKey(target())).recipients, [ann.recipient]);
});

test("a passphrase opens a stack, and changes only on purpose", async () => {
  const ann = await newIdentity();
  const [old, next] = [{ SETTLE_PASSPHRASE: "clé" }, { SETTLE_PASSPHRASE: "another" }];
  const { target, opens } = await stackWithSecret({ ...NO_KEY, ...old });
  assert.deepEqual([await opens({ SETTLE_PASSPHRASE: "clé".normalize("NFD") }), await opens(next)], [BOTH, NEITHER]);
  await addKey(target(), ann.recipient);
  await assert.rejects(rotateKey(target({ env: { ...ann.env, ...next } })), problem("no-passphrase"));

  await rotateKey(target({ env: { SETTLE_NEW_PASSPHRASE: "another" } }));
  assert.deepEqual([await opens(old), await opens(next), await opens(ann.env)], [NEITHER, BOTH, BOTH]);
});

test("a first secret is readable by everyone who can open the state", async () => {
  const bob = await newIdentity();
  const { target, open } = newProject();
  await ok((await open(() => ({ a: 1 }))).up());
  await addKey(target(), bob.recipient);
  await setConfig(target(), [{ key: "token", value: "canary", secret: true }]);
  assert.equal((await getConfig(target(bob), "token", { showSecrets: true })).value, "canary");
  assert.deepEqual(await listState(target(bob)), []);
});

test("a recipient written into the file by hand is not given the next key", async () => {
  const eve = await newIdentity();
  const { project, target } = newProject();
  await setConfig(target(), [{ key: "token", value: "canary", secret: true }]);
  project.write({ [FILE]: project.read(FILE).replace("recipients:\n", `recipients:\n    ${eve.recipient}: x\n`) });
  await assert.rejects(rotateKey(target()), problem("altered-keyring"));
});
