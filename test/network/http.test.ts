import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { describe, test } from "node:test";
import { OvhClient } from "../../src/providers/ovh/client.ts";
import { TencentClient } from "../../src/providers/tencent/client.ts";
import { get as download } from "../../src/providers/terraform/install/http.ts";
import { get as askRancher } from "../../src/providers/terraform/rules/rancher2-api.ts";
import { Bucket } from "../../src/state/s3/bucket.ts";
import { HttpClient } from "../../src/support/http.ts";
import { proxyFor } from "../../src/support/proxy.ts";
import { overTls, selfSigned } from "../simulators/tls.ts";
import { hermeticEnv, needs, tempDir, writeFiles } from "../support/index.ts";

async function listen(t, server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return server.address().port;
}

test("NO_PROXY takes names, domains, ports and ranges, and loopback is never proxied", () => {
  const isProxied = (host, NO_PROXY) => Boolean(proxyFor(new URL(`https://${host}`), { https_proxy: "p:1", NO_PROXY }));
  for (const pattern of ["*", "corp.test", ".corp.test", "*.corp.test", "x, API.corp.test:443", "x corp.test"]) {
    assert.equal(isProxied("api.corp.test", pattern), false, pattern);
  }
  for (const pattern of ["", "orp.test", "api.corp.test:6443", "10.0.0.0/8"]) {
    assert.ok(isProxied("api.corp.test", pattern), pattern);
  }
  assert.equal(isProxied("192.0.2.7:6443", "bad/x,192.0.2.0/24"), false);
  assert.equal(isProxied("[2001:db8::7]", "2001:db8::/32"), false);
  assert.ok(isProxied("192.0.2.7", "192.0.3.0/24,192.0.2.0/,192.0.2.0/33"));
  for (const host of ["[::1]:6443", "localhost", "127.0.0.9"]) assert.equal(isProxied(host, ""), false);
});

test("a proxy that is no URL is named by its variable, and not repeated", () => {
  const env = { HTTPS_PROXY: "ftp://me:canary@proxy.test" };
  assert.throws(() => proxyFor(new URL("https://a.test"), env), /^SettleError: HTTPS_PROXY is not(?!.*canary)/);
});

test("a silent server ends a request, before its reply or within it", async (t) => {
  const server = createServer(({ url }, response) => url === "/body" && response.write("half"));
  const origin = `http://127.0.0.1:${await listen(t, server)}`;
  for (const path of ["/head", "/body"]) {
    await assert.rejects(new HttpClient({}).send(new URL(origin + path), { silence: 50 }), /was silent/);
  }
});

test("a signal ends a request that a proxy has not yet connected", async (t) => {
  const abort = new AbortController();
  const proxy = createServer().on("connect", (_, socket) => {
    t.after(() => socket.destroy());
    abort.abort();
  });
  const http = new HttpClient({ HTTPS_PROXY: `127.0.0.1:${await listen(t, proxy)}` });
  await assert.rejects(http.send(new URL("https://api.test"), { signal: abort.signal }), { name: "AbortError" });
});

const API = "https://api.test";
const KEYS = { AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "secret" };

/** Each makes one call, and gives the `answer` in its reply. */
const CLIENTS = {
  "a registry": (env) => download(new URL(API), { env }, async (body) => JSON.parse(await body.toArray()).answer),
  "S3 state": async (env) => {
    const bucket = new Bucket(new URL(`s3://bucket?endpoint=${API}`), { ...env, ...KEYS });
    return JSON.parse(String((await bucket.get("key"))?.body)).answer;
  },
  OVHcloud: async (env) => {
    const client = new OvhClient({ api: API, credentials: { accessToken: "t" } }, { env });
    return (await client.get("/me")).answer;
  },
  "Tencent Cloud": async (env) => {
    const settings = { endpoint: API, region: "r", credential: { secretId: "id", secretKey: "key" } };
    return (await new TencentClient(settings, env).call("tke", "DescribeClusters", {})).answer;
  },
  Rancher: async (env) => (await askRancher("/v3", { env, config: { api_url: API, token_key: "t" } }))?.answer,
};

/** A server that only a proxy can reach, under an authority of its own. */
async function behindProxy(t, listener) {
  const identity = await selfSigned("DNS:api.test");
  const port = await overTls(t, identity, listener);
  const asked: string[] = [];
  const proxy = createServer().on("connect", ({ url }, client) => {
    asked.push(url!);
    const upstream = connect(port, "127.0.0.1");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(upstream).pipe(client);
    for (const socket of [client, upstream]) socket.on("error", () => socket.destroy());
  });
  const env = hermeticEnv({ HTTPS_PROXY: `127.0.0.1:${await listen(t, proxy)}`, NO_PROXY: "10.0.0.0/8" });
  return { env, asked, certFile: identity.certFile };
}

describe("one set-up", { ...needs("openssl"), concurrency: true }, () => {
  for (const [name, call] of Object.entries(CLIENTS)) {
    test(`${name} is reached through HTTPS_PROXY, and trusted by SSL_CERT_FILE`, async (t) => {
      const { env, asked, certFile } = await behindProxy(t, ({ headers }, response) => {
        response.end(JSON.stringify({ answer: headers.host, Response: { answer: headers.host } }));
      });
      assert.equal(await call({ ...env, SSL_CERT_FILE: certFile }), "api.test");
      assert.deepEqual(asked, ["api.test:443"]);
      await assert.rejects(call(env), /self-signed certificate.*SSL_CERT_FILE/);
    });

    test(`${name} gives up on a proxy that drops CONNECT`, async (t) => {
      let tries = 0;
      const proxy = createServer().on("connect", (_, socket) => {
        tries++;
        socket.destroy();
      });
      const env = hermeticEnv({ HTTPS_PROXY: `127.0.0.1:${await listen(t, proxy)}` });
      await assert.rejects(call(env), /the proxy at 127.0.0.1:\d+ made no connection/);
      assert.ok(tries >= 1 && tries <= 6, `${tries} tries`);
    });
  }

  test("the AWS SDK signs in through the proxy too, and AWS_CA_BUNDLE is trusted", async (t) => {
    const { env, asked, certFile } = await behindProxy(t, ({ method, headers }, response) => {
      const keys = "<AccessKeyId>WEB</AccessKeyId><SecretAccessKey>s</SecretAccessKey>";
      const result = `<AssumeRoleWithWebIdentityResult><Credentials>${keys}</Credentials></AssumeRoleWithWebIdentityResult>`;
      const reply = `<AssumeRoleWithWebIdentityResponse>${result}</AssumeRoleWithWebIdentityResponse>`;
      response.end(method === "POST" ? reply : headers.authorization);
    });
    const dir = tempDir();
    writeFiles(dir, { token: "jwt" });
    const identity = { AWS_WEB_IDENTITY_TOKEN_FILE: `${dir}/token`, AWS_ROLE_ARN: "arn" };
    const variables = { ...env, ...identity, AWS_ENDPOINT_URL: API, AWS_CA_BUNDLE: certFile };
    assert.match(String((await new Bucket(new URL("s3://bucket"), variables).get("key"))?.body), /Credential=WEB\//);
    assert.deepEqual(asked, ["api.test:443", "api.test:443"]);
  });
});
