import assert from "node:assert/strict";
import { test } from "node:test";
import { terraform } from "../../src/providers/terraform/index.ts";
import { freePort, needs, program, startDaemon } from "../support/index.ts";
import { codesOf } from "./rigs/scripted.ts";
import { TestStack } from "./rigs/stack.ts";

const policy = 'path "secret/*" { capabilities = ["read"] }';

async function startVault(port: number) {
  const address = `http://127.0.0.1:${port}`;
  const call = (path: string, init = {}) =>
    fetch(`${address}/v1/${path}`, { headers: { "x-vault-token": "root" }, ...init });
  const args = [
    "server",
    "-dev",
    "-dev-no-store-token",
    "-dev-root-token-id=root",
    `-dev-listen-address=127.0.0.1:${port}`,
  ];
  const daemon = await startDaemon(program("vault"), args, { ready: async () => (await call("sys/mounts/secret")).ok });
  return { ...daemon, address, call };
}

test(
  "vault: another server at the same address is refused, and so is its policy",
  needs("vault", "hashicorp/vault"),
  async () => {
    const port = await freePort();
    const first = await startVault(port);
    const declare = () =>
      void terraform("hashicorp/vault", { address: first.address, token: "root" }).resource("vault_policy", "app", {
        name: "app",
        policy,
      });
    const stack = new TestStack({}, declare);
    // The provider reads a policy that does not exist as an empty one.
    await stack.converge();
    assert.deepEqual((await stack.run("destroy")).diagnostics, []);
    await stack.run("up");
    await first.stop();

    const second = await startVault(port);
    await second.call("sys/policies/acl/app", { method: "PUT", body: JSON.stringify({ policy }) });
    assert.deepEqual(codesOf((await stack.attempt("destroy")).errors), ["provider-identity-changed"]);
    assert.deepEqual(codesOf((await new TestStack({}, declare).attempt("up")).errors), ["name-taken"]);
    assert.ok((await second.call("sys/policies/acl/app")).ok);
  },
);
