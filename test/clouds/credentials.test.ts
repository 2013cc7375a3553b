// These only resolve settings. Nothing is sent.
import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { resolveSettings as resolveOvh } from "../../src/providers/ovh/settings.ts";
import { resolveSettings as resolveTencent } from "../../src/providers/tencent/settings.ts";
import { tempDir, writeFiles } from "../support/index.ts";

function machine(files = {}, env = {}) {
  const root = tempDir();
  writeFiles(root, files);
  return { projectDir: join(root, "my project"), env: { HOME: join(root, "home"), ...env } };
}

const CONF = `; Généré par OVHcloud
[default]
endpoint=ovh-ca ; Canada

[ovh-eu]
access_token = elsewhere

[ovh-ca]
client_id = from-file
# rotated in March
Client_Secret: "a=b#c"
`;
const FROM_FILE = { clientId: "from-file", clientSecret: "a=b#c" };

describe("OVHcloud settings", () => {
  test("config comes before the environment, and that before ovh.conf", () => {
    const files = { "home/.ovh.conf": CONF };
    const env = { OVH_APPLICATION_KEY: "k", OVH_APPLICATION_SECRET: "s", OVH_CONSUMER_KEY: "c" };
    assert.deepEqual(resolveOvh({}, machine(files)), {
      api: "https://ca.api.ovh.com/1.0",
      tokenUrl: "https://ca.ovh.com/auth/oauth2/token",
      credentials: FROM_FILE,
    });
    const fromEnv = { applicationKey: "k", applicationSecret: "s", consumerKey: "c" };
    assert.deepEqual(resolveOvh({}, machine(files, env)).credentials, fromEnv);
    assert.deepEqual(resolveOvh({ accessToken: "t" }, machine(files, env)).credentials, { accessToken: "t" });
    assert.equal(resolveOvh({ accessToken: "t" }, machine()).api, "https://eu.api.ovh.com/1.0");
  });

  test("the project's ovh.conf is laid over the user's, and a section may be named after a URL", () => {
    const endpoint = "http://127.0.0.1:1/1.0";
    const files = {
      "home/.ovh.conf": `[${endpoint}]\nclient_id=id\nclient_secret=old`,
      "my project/ovh.conf": `[default]\nendpoint=${endpoint}\n[${endpoint}]\nclient_secret=new`,
    };
    const { api, credentials } = resolveOvh({}, machine(files));
    assert.deepEqual([api, credentials], [endpoint, { clientId: "id", clientSecret: "new" }]);
  });

  test("ovh.conf reads the same however it was saved", () => {
    const windows = `\uFEFF${CONF.replaceAll("\n", "\r\n")}`;
    for (const saved of [windows, Buffer.from(windows, "utf16le")]) {
      assert.deepEqual(resolveOvh({}, machine({ "my project/ovh.conf": saved })).credentials, FROM_FILE);
    }
  });

  test("a bad line is pointed at, and not quoted", () => {
    assert.throws(
      () => resolveOvh({}, machine({ "my project/ovh.conf": "[ovh-eu]\nhunter2\n" })),
      ({ diagnostics }) => diagnostics[0].position.line === 2 && !JSON.stringify(diagnostics).includes("hunter2"),
    );
  });

  test("half a set of credentials is never completed from elsewhere", () => {
    const context = machine({}, { OVH_CLIENT_ID: "other", OVH_CLIENT_SECRET: "other" });
    assert.throws(() => resolveOvh({ clientId: "id" }, context), /provider's config lack clientSecret/);
    assert.throws(() => resolveOvh({}, machine({}, { OVH_CONSUMER_KEY: "c" })), /lack OVH_APPLICATION_KEY, OVH_APP/);
    assert.throws(() => resolveOvh({ clientId: "id", accessToken: "t" }, context), /mix two ways/);
    assert.throws(() => resolveOvh({}, machine()), /No OVHcloud credentials/);
  });

  test("an endpoint must be a known one, or a URL that keeps credentials private", () => {
    assert.throws(() => resolveOvh({ endpoint: "ovh-ue" }, machine()), /Did you mean .*"ovh-/);
    assert.throws(() => resolveOvh({ endpoint: "http://api.invalid/1.0" }, machine()), /must be an https:/);
  });
});

describe("Tencent Cloud settings", () => {
  test("config comes before the environment, and that before the credentials file", () => {
    const files = { "home/.tencentcloud/credentials": "[default]\r\nsecret_id = file\r\nsecret_key = key\r\n" };
    const env = { TENCENTCLOUD_SECRET_ID: "env", TENCENTCLOUD_SECRET_KEY: "key", TENCENTCLOUD_SESSION_TOKEN: "token" };
    const keysOf = (config, context) => Object.values(resolveTencent({ region: "r", ...config }, context).credential);
    assert.deepEqual(keysOf({}, machine(files)), ["file", "key", undefined]);
    assert.deepEqual(keysOf({}, machine(files, env)), ["env", "key", "token"]);
    assert.deepEqual(keysOf({ secretId: "config", secretKey: "key" }, machine(files, env)), [
      "config",
      "key",
      undefined,
    ]);
    assert.throws(() => keysOf({ secretId: "config" }, machine(files, env)), /lack secretKey/);
    assert.throws(() => keysOf({}, machine()), /No Tencent Cloud credentials/);
    assert.throws(() => resolveTencent({}, machine(files)), /No Tencent Cloud region/);
  });

  test("a token is also read under the name that Tencent's Terraform provider gives it", () => {
    const files = { "home/.tencentcloud/credentials": "[default]\nsecret_id = file\nsecret_key = key\n" };
    const keys = { TENCENTCLOUD_SECRET_ID: "env", TENCENTCLOUD_SECRET_KEY: "key" };
    const tokenWith = (env) =>
      resolveTencent({ region: "r" }, machine(files, { TENCENTCLOUD_SECURITY_TOKEN: "security", ...env })).credential
        .token;
    assert.equal(tokenWith(keys), "security");
    assert.equal(tokenWith({ ...keys, TENCENTCLOUD_SESSION_TOKEN: "session" }), "session");
    assert.equal(tokenWith({}), undefined);
  });
});
