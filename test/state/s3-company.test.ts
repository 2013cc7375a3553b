// Buckets and networks as companies run them.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { before, describe, test } from "node:test";
import { newCloud, newProject, ok } from "../stack/helpers.ts";
import { hermeticEnv, needs, startS3, tempDir } from "../support/index.ts";
import { contents, memo, openStore, problem, save } from "./helpers.ts";

describe("a hardened bucket", needs("s3"), () => {
  let server;
  before(async () => {
    server = await startS3();
  });
  const placeAt = (url: string) => ({ url, projectDir: tempDir(), env: hermeticEnv(server.env) });
  async function put(path: string, init = {}) {
    const reply = await server.request(path, { method: "PUT", ...init });
    assert.ok(reply.ok, await reply.text());
  }

  /** An endpoint in front of the server. A request for which `intercept` returns true goes no further. */
  async function inFront(t, intercept): Promise<string> {
    const front = createServer((request, response) => {
      if (intercept(request, response)) return;
      const { method, url: path, headers } = request;
      const upstream = forward({ host: "127.0.0.1", port: server.port, method, path, headers }, (reply) => {
        reply.pipe(response.writeHead(reply.statusCode!, reply.headers));
      });
      request.pipe(upstream);
    });
    await once(front.listen(0, "127.0.0.1"), "listening");
    t.after(() => front.close().closeAllConnections());
    return `endpoint=http://127.0.0.1:${(front.address() as any).port}`;
  }

  test("a policy that denies unencrypted writes is explained, and met by sse", async () => {
    await put("/strict");
    const Condition = { Null: { "s3:x-amz-server-side-encryption": "true" } };
    const deny = {
      Effect: "Deny",
      Principal: "*",
      Action: "s3:PutObject",
      Resource: "arn:aws:s3:::strict/*",
      Condition,
    };
    await put("/strict?policy", { body: JSON.stringify({ Version: "2012-10-17", Statement: [deny] }) });

    const refusal = await save(placeAt("s3://strict/app"), [memo("a")]).catch((error) => error);
    assert.match(refusal.diagnostics[0].next.text, /sse=AES256/);
    const place = placeAt("s3://strict/app?sse=AES256");
    await save(place, [memo("a")]);
    assert.deepEqual(await contents(place), { a: "a" });
  });

  test("kms_key_id goes with every write, and with nothing else", async (t) => {
    const key = "arn:aws:kms:us-east-1:123456789012:key/1234";
    const sent = new Set<string>();
    const endpoint = await inFront(t, ({ method, headers }, response) => {
      const kind = "x-amz-server-side-encryption";
      sent.add([method, headers[kind], headers[`${kind}-aws-kms-key-id`]].join(" ").trim());
      return method === "PUT" && response.writeHead(400).end("<Error><Code>KMS.NotFoundException</Code></Error>");
    });
    const refusal = await openStore(placeAt(`s3://settle/kms?${endpoint}&kms_key_id=${key}`), "me").catch((e) => e);
    assert.deepEqual([...sent], ["GET", `PUT aws:kms ${key}`]);
    assert.match(refusal.diagnostics[0].next.text, /kms:GenerateDataKey/);
    for (const query of ["sse=kms", "sse=AES256&kms_key_id=k", "kms_key_id="]) {
      await assert.rejects(openStore(placeAt(`s3://settle/kms?${query}`)), problem("invalid-state-url"));
    }
  });

  test("under Object Lock, every write has a checksum, and the journal is still compacted", async (t) => {
    await put("/locked", { headers: { "x-amz-bucket-object-lock-enabled": "true" } });
    const rule = "<Rule><DefaultRetention><Mode>COMPLIANCE</Mode><Days>1</Days></DefaultRetention></Rule>";
    const body = `<ObjectLockConfiguration><ObjectLockEnabled>Enabled</ObjectLockEnabled>${rule}</ObjectLockConfiguration>`;
    await put("/locked?object-lock", { body });
    const checksums: unknown[] = [];
    const endpoint = await inFront(t, ({ method, headers }) => {
      if (method !== "GET") checksums.push(headers["content-md5"]);
    });
    const place = placeAt(`s3://locked/app?${endpoint}`);
    const store = await openStore(place, "me");
    for (let n = 0; n < 20; n++) await store.write({ put: [memo("a", n)] });
    await store.close();
    await save(place, [memo("b")]);
    assert.deepEqual(await contents(place), { a: 19, b: "b" });
    assert.ok(checksums.length > 20 && checksums.every(Boolean));
    assert.equal((await server.request("/locked/app/dev/snapshot")).status, 200);
  });

  test("SlowDown at the start is waited out", async (t) => {
    let throttled = 0;
    const endpoint = await inFront(t, (_, response) => {
      return throttled++ < 6 && response.writeHead(503).end("<Error><Code>SlowDown</Code></Error>");
    });
    const place = placeAt(`s3://settle/slow?${endpoint}`);
    await save(place, [memo("a")]);
    assert.deepEqual(await contents(place), { a: "a" });
  });

  test("the caller's signal ends a read that is never answered", async (t) => {
    for (const command of ["preview", "up"]) {
      const abort = new AbortController();
      let asked = 0;
      const endpoint = await inFront(t, () => {
        abort.abort();
        return ++asked;
      });
      const stack = await newProject({}, { ...server.env, SETTLE_STATE: `s3://settle/mute?${endpoint}` }).open(
        () => {},
      );
      const { outcome, diagnostics } = await stack[command]({ signal: abort.signal });
      assert.deepEqual([outcome, asked], ["interrupted", 1]);
      assert.match(diagnostics[0].detail, /aborted/);
    }
  });

  test("after the signal, a create in flight is still saved and the lock released", async () => {
    const abort = new AbortController();
    const cloud = newCloud({ create: () => abort.abort() });
    const { open } = newProject({}, { ...server.env, SETTLE_STATE: "s3://settle/stopped" });
    const stack = await open(cloud.program((thing) => void thing("b", { of: thing("a").id })));
    assert.equal((await stack.up({ signal: abort.signal })).outcome, "interrupted");
    await ok(stack.up());
    assert.deepEqual(cloud.calls, ["create a", "create b"]);
  });
});
