import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { Bucket } from "../../src/state/s3/bucket.ts";
import { hermeticEnv, tempDir, writeFiles } from "../support/index.ts";
import { problem } from "./helpers.ts";

const json = (id: string, extra = {}) => JSON.stringify({ AccessKeyId: id, SecretAccessKey: "secret", ...extra });
let issued = 0;

/** Stands in for STS, a container's endpoint, an instance's metadata, and a bucket that says who signed. */
const server = createServer(async (request, response) => {
  const { url = "", headers } = request;
  const form = new URLSearchParams(await text(request));
  const vouched = headers["x-aws-ec2-metadata-token"] === "session";
  const signer = /Credential=([^/]+)\/\d+\/([^/]+)/.exec(headers.authorization ?? "")?.slice(1) ?? [];
  const expiration = new Date(Date.now() + 3_600_000).toISOString();
  const reply = {
    "/bucket/key": [...signer, headers["x-amz-security-token"]].join(" ").trim(),
    "/sts":
      form.get("WebIdentityToken") === "jwt" &&
      "<AccessKeyId>WEB</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>",
    "/container": headers.authorization === "jwt" && json("CONTAINER", { Token: "t" }),
    "/expiring": url === "/expiring" && json(`KEY${++issued}`, { Expiration: expiration }),
    "/latest/api/token": request.method === "PUT" && "session",
    "/latest/meta-data/iam/security-credentials/": vouched && "role",
    "/latest/meta-data/iam/security-credentials/role": vouched && json("INSTANCE", { Token: "t" }),
  }[url];
  response.writeHead(reply ? 200 : 403).end(reply || "");
});
await once(server.listen(0, "127.0.0.1").unref(), "listening");
const endpoint = `http://127.0.0.1:${(server.address() as any).port}`;

const HOME = tempDir();
writeFiles(HOME, {
  token: "jwt\n",
  "process.json": json("PROCESS", { Version: 1 }),
  ".aws/credentials": "\uFEFF[team]\r\naws_access_key_id = PROFILE\r\naws_secret_access_key=s\r\n",
  ".aws/config": `[profile team]\nregion = eu-west-3\n[profile tool]\ncredential_process = cat "$HOME/process.json"\n[profile sso]\nsso_session = x\n`,
});
const KEYS = { AWS_ACCESS_KEY_ID: "ENV", AWS_SECRET_ACCESS_KEY: "s" };

function bucketWith(variables: object, query = "") {
  const loopback = { AWS_ENDPOINT_URL_S3: endpoint, AWS_ENDPOINT_URL_STS: `${endpoint}/sts` };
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
  await assert.rejects(bucketWith({})(), problem("no-aws-credentials", /None were found/));
  await assert.rejects(bucketWith({ ...instance, AWS_PROFILE: "taem" })(), problem("no-aws-credentials", /"taem"/));
  await assert.rejects(bucketWith({ ...instance, AWS_PROFILE: "sso" })(), problem("no-aws-credentials", /SSO/));
});

test("credentials are renewed before they expire", async (t) => {
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() });
  const signer = bucketWith({ AWS_CONTAINER_CREDENTIALS_FULL_URI: `${endpoint}/expiring` });
  assert.deepEqual([await signer(), await signer()], ["KEY1 us-east-1", "KEY1 us-east-1"]);
  t.mock.timers.tick(56 * 60_000);
  assert.equal(await signer(), "KEY2 us-east-1");
});
