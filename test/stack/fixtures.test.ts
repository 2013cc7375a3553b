// Files as the first release wrote them. Never write them again: add a folder for each new format.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  importState,
  listConfig,
  listHistory,
  listState,
  removeFromState,
  restoreState,
} from "../../src/stack/operations.ts";
import { needs, repoRoot, startPostgres, startS3 } from "../support/index.ts";
import { newProject, ok } from "./helpers.ts";

const fixture = (name: string, folder = "format-1") => readFileSync(join(repoRoot, "test/fixtures", folder, name));
const FILES = { "infra.ts": fixture("infra.ts"), "settle.dev.yaml": fixture("settle.dev.yaml") };
const WITH_STATE = { ...FILES, ".settle/dev.db": fixture("dev.db") };
const IDENTITY = { SETTLE_AGE_KEY: String(fixture("identity.txt")) };
const ADDRESSES = ["local.File:token%20%C3%A9", "random_id:id", "site/local.File:page"];
const OUTPUTS = { big: 2n ** 70n, path: "page.txt", secretToken: "fixture-token" };

test("a config and a state of format 1 open, by identity and by passphrase", async () => {
  for (const env of [IDENTITY, { SETTLE_AGE_KEY: undefined, SETTLE_PASSPHRASE: "fixture" }]) {
    const { target, open } = newProject(WITH_STATE, env);
    const config = await listConfig(target(), { showSecrets: true });
    assert.deepEqual(
      config.map(({ value }) => value),
      ["fixture-token", "1.10"],
    );
    assert.deepEqual(
      (await listState(target())).map(({ address }) => address),
      ADDRESSES,
    );
    assert.deepEqual(await (await open()).outputs({ showSecrets: true }), OUTPUTS);
  }
});

test("an export of format 1 is imported", async () => {
  const { target, open } = newProject(FILES, IDENTITY);
  await importState(target(), { text: String(fixture("export.json")) });
  assert.deepEqual(await (await open()).outputs({ showSecrets: true }), OUTPUTS);
});

test("the program that wrote format 1 still plans nothing against it", needs("hashicorp/random"), async () => {
  const { open } = newProject({ ...WITH_STATE, "page.txt": "1.10", "token.txt": "fixture-token" }, IDENTITY);
  const { counts, plan, diagnostics } = await ok((await open()).up());
  assert.deepEqual([counts.same, plan!.pending, diagnostics], [3, false, []]);
});

test("an edge that the first release left dangling after a refresh is reported, and repaired once", async () => {
  const [program, state] = ["infra.ts", "dev.db"].map((name) => fixture(name, "format-1-dangling-edge"));
  const files = { "infra.ts": program, ".settle/dev.db": state, "cluster.txt": "cluster", "app.txt": "kubeconfig.txt" };
  const stack = await newProject(files, IDENTITY).open();
  const { counts, diagnostics } = await ok(stack.refresh());
  assert.deepEqual([counts.same, diagnostics.map(({ code }) => code)], [2, ["state-repaired"]]);
  assert.match(diagnostics[0].detail, /local.File:app depended on a record that is not there/);
  assert.deepEqual((await ok(stack.refresh())).diagnostics, []);
});

/** The program of `format-1`, as the first release brought it up on each shared store. Each returns the way there. */
const SHARED_STORES = {
  async postgres() {
    const server = await startPostgres();
    await server.query(String(fixture("dump.sql", "format-1-postgres")));
    return { SETTLE_STATE: server.url };
  },
  async s3() {
    const server = await startS3();
    const folder = join(repoRoot, "test/fixtures/format-1-s3");
    for (const key of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
      if (!statSync(join(folder, key)).isFile()) continue;
      const body = fixture(key, "format-1-s3");
      assert.ok((await server.request(`/${server.bucket}/fixture/${key}`, { method: "PUT", body })).ok);
    }
    return { ...server.env, SETTLE_STATE: `s3://${server.bucket}/fixture` };
  },
};

for (const [store, load] of Object.entries(SHARED_STORES)) {
  test(
    `a state of format 1 on ${store} opens whole, and a change to it can be undone`,
    needs(store, "hashicorp/random"),
    async () => {
      const files = { ...FILES, "page.txt": "1.10", "token.txt": "fixture-token" };
      const { open, target } = newProject(files, { ...IDENTITY, ...(await load()) });
      const stack = await open();
      const assertWhole = async () => {
        const { counts, plan, diagnostics } = await ok(stack.up());
        assert.deepEqual([counts.same, plan!.pending, diagnostics], [3, false, []]);
        assert.deepEqual(await stack.outputs({ showSecrets: true }), OUTPUTS);
      };
      await assertWhole();
      await removeFromState(target(), { addresses: ADDRESSES });
      const versions = await listHistory(target());
      assert.deepEqual([versions[0].counts.delete, versions.at(-1)!.counts.create], [3, 3]);
      await restoreState(target(), 1);
      await assertWhole();
    },
  );
}
