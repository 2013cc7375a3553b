import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { Bucket } from "../../src/state/s3/bucket.ts";
import { hermeticEnv, tempDir, writeFiles } from "../support/index.ts";
import { problem } from "./helpers.ts";

const json = (id: string, extra = {}) => JSON.stringify({ AccessKeyId: id, SecretAccessKey: "secret", ...extra });
const ROLE = "arn:aws:iam::123456789012:role/state";
const stsReply = (action: string, id: string, expiration: string) =>
  `<${action}Response><${action}Result><Credentials><AccessKeyId>${id}</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
  <SessionToken>t</SessionToken><Expiration>${expiration}</Expiration></Credentials></${action}Result></${action}Response>`;
let issued = 0;

/** Stands in for STS, SSO, a container's endpoint, an instance's metadata, and a bucket that says who signed. */
const server = createServer(async (request, response) => {
  const { url = "", headers } = request;
  const form = new URLSearchParams(await text(request));
  const vouched = headers["x-aws-ec2-metadata-token"] === "session";
  const signer = /Credential=([^/]+)\/\d+\/([^/]+)/.exec(headers.authorization ?? "")?.slice(1) ?? [];
  const expiration = new Date(Date.now() + 3_600_000).toISOString();
  const reply = {
    "/bucket/key": [...signer, headers["x-amz-security-token"]].join(" ").trim(),
    "/sts":
      form.get("WebIdentityToken") === "jwt"
        ? stsReply("AssumeRoleWithWebIdentity", "WEB", expiration)
        : form.get("RoleArn") === ROLE && stsReply("AssumeRole", `ROLE-FROM-${signer[0]}`, expiration),
    "/federation/credentials":
      headers["x-amz-sso_bearer_token"] === "signed-in" &&
      url.includes("role_name=Deploy") &&
      JSON.stringify({
        roleCredentials: {
          accessKeyId: "SSO",
          secretAccessKey: "s",
          sessionToken: "t",
          expiration: Date.parse(expiration),
        },
      }),
    "/container": headers.authorization === "jwt" && json("CONTAINER", { Token: "t", Expiration: expiration }),
    "/expiring": url === "/expiring" && json(`KEY${++issued}`, { Token: "t", Expiration: expiration }),
    "/latest/api/token": request.method === "PUT" && "session",
    "/latest/meta-data/iam/security-credentials/": vouched && "role",
    "/latest/meta-data/iam/security-credentials/role":
      vouched && json("INSTANCE", { Token: "t", Expiration: expiration }),
  }[url.replace(/\?.*|(?<=sts)\/$/, "")];
  response.writeHead(reply ? 200 : 403).end(reply || "");
});
await once(server.listen(0, "127.0.0.1").unref(), "listening");
const endpoint = `http://127.0.0.1:${(server.address() as any).port}`;

const ssoProfile = (name: string, session: string) => `
[profile ${name}]
sso_session = ${session}
sso_account_id = 123456789012
sso_role_name = Deploy
[sso-session ${session}]
sso_region = eu-west-1
sso_start_url = ${endpoint}/${session}`;

const HOME = tempDir();
writeFiles(HOME, {
  token: "jwt",
  "process.json": json("PROCESS", { Version: 1 }),
  ".aws/credentials":
    "\uFEFF[team]\r\naws_access_key_id = PROFILE\r\naws_secret_access_key=s\r\n[pasted]\nAWS_ACCESS_KEY_ID=LOUD\nAWS_SECRET_ACCESS_KEY=s\n",
  [`.aws/sso/cache/${createHash("sha1").update("corp").digest("hex")}.json`]: JSON.stringify({
    accessToken: "signed-in",
    expiresAt: "2999-01-01T00:00:00Z",
  }),
  ".aws/config": `
[profile team]
region = eu-west-3 # Paris
s3 =
  region = nested
[profile tool]
credential_process = cat "$HOME/process.json"
[profile broken]
credential_process = echo the vault is sealed >&2 && false
[profile role]
role_arn = ${ROLE}
source_profile = team
[profile role-from-env]
role_arn = ${ROLE}
credential_source = Environment
[profile role-from-sso]
role_arn = ${ROLE}
source_profile = sso
${ssoProfile("sso", "corp")}
${ssoProfile("signed-out", "other")}`,
});
const KEYS = { AWS_ACCESS_KEY_ID: "ENV", AWS_SECRET_ACCESS_KEY: "s" };

function bucketWith(variables: object, query = "") {
  const loopback = { AWS_ENDPOINT_URL: endpoint, AWS_ENDPOINT_URL_STS: `${endpoint}/sts` };
  const env = hermeticEnv({ HOME, ...loopback, AWS_EC2_METADATA_SERVICE_ENDPOINT: endpoint, ...variables });
  const bucket = new Bucket(new URL(`s3://bucket${query}`), env);
  return async () => String((await bucket.get("key"))?.body);
}

test("credentials come from each of the usual places", async () => {
  const token = join(HOME, "token");
  for (const [variables, expected, query] of [
    [{ ...KEYS, AWS_SESSION_TOKEN: "t", AWS_REGION: "eu-north-1" }, "ENV eu-north-1 t"],
    [{ AWS_PROFILE: "team" }, "PROFILE eu-west-3"],
    [KEYS, "PROFILE auto", "?profile=team&region=auto"],
    [{ ...KEYS, AWS_PROFILE: "team" }, "ENV eu-west-3"],
    [{ AWS_PROFILE: "pasted" }, "LOUD us-east-1"],
    [{ AWS_PROFILE: "role" }, "ROLE-FROM-PROFILE us-east-1 t"],
    [KEYS, "ROLE-FROM-ENV us-east-1 t", "?profile=role-from-env"],
    [{ AWS_PROFILE: "sso" }, "SSO us-east-1 t"],
    [{ AWS_PROFILE: "role-from-sso" }, "ROLE-FROM-SSO us-east-1 t"],
    [{ AWS_PROFILE: "tool" }, "PROCESS us-east-1"],
    [{ AWS_WEB_IDENTITY_TOKEN_FILE: token, AWS_ROLE_ARN: "arn" }, "WEB us-east-1 t"],
    [
      { AWS_CONTAINER_CREDENTIALS_FULL_URI: `${endpoint}/container`, AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: token },
      "CONTAINER us-east-1 t",
    ],
    [{ AWS_EC2_METADATA_DISABLED: undefined }, "INSTANCE us-east-1 t"],
  ] as const) {
    assert.equal(await bucketWith(variables, query)(), expected);
  }
});

test("a source that cannot be used is an error, never a reason to try the next", async () => {
  const instance = { AWS_EC2_METADATA_DISABLED: undefined };
  await assert.rejects(bucketWith({})(), problem("no-aws-credentials", /any providers/));
  await assert.rejects(bucketWith({ ...instance, AWS_PROFILE: "taem" })(), problem("no-aws-credentials", /taem/));
  await assert.rejects(
    bucketWith({ ...instance, AWS_PROFILE: "signed-out" })(),
    problem("no-aws-credentials", /aws sso login/),
  );
  await assert.rejects(
    bucketWith({ ...instance, AWS_PROFILE: "broken" })(),
    problem("no-aws-credentials", /vault is sealed/),
  );
});

test("runs in one process each sign in by their own environment, and not the process's", async (t) => {
  Object.assign(process.env, { AWS_PROFILE: "tool", AWS_CONFIG_FILE: "/dev/null" });
  t.after(() => {
    for (const name of ["AWS_PROFILE", "AWS_CONFIG_FILE"]) delete process.env[name];
  });
  const signers = await Promise.all(["team", "sso"].map((AWS_PROFILE) => bucketWith({ AWS_PROFILE })()));
  assert.deepEqual(signers, ["PROFILE eu-west-3", "SSO us-east-1 t"]);
  await assert.rejects(bucketWith({})(), problem("no-aws-credentials"));
});

test("credentials are renewed before they expire", async (t) => {
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() });
  const signer = bucketWith({ AWS_CONTAINER_CREDENTIALS_FULL_URI: `${endpoint}/expiring` });
  assert.deepEqual([await signer(), await signer()], ["KEY1 us-east-1 t", "KEY1 us-east-1 t"]);
  t.mock.timers.tick(56 * 60_000);
  assert.equal(await signer(), "KEY2 us-east-1 t");
});
