import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { constants, createSecureServer } from "node:http2";
import { createServer } from "node:https";
import { join } from "node:path";
import { test } from "node:test";
import { Credentials } from "../../src/providers/kubernetes/connection/credentials.ts";
import { Transport } from "../../src/providers/kubernetes/connection/transport.ts";
import { selfSignedCertificate } from "../../src/providers/terraform/plugin/certificate.ts";
import { needs, program, runOk, tempDir } from "../support/index.ts";
import { listen } from "./support.ts";

const keys = selfSignedCertificate();

/** A server that answers with the HTTP version that it was asked in, unless `fault` answers first. */
async function serve(t, { http2 = true, env = {}, fault = (_request: any, _response: any): unknown => false } = {}) {
  const handle = (request, response) => fault(request, response) || response.end(request.httpVersion);
  const server = http2 ? createSecureServer({ ...keys, allowHTTP1: true }, handle) : createServer(keys, handle);
  const sockets: any[] = [];
  server.on("secureConnection", (socket) => sockets.push(socket));
  const address = `https://127.0.0.1:${await listen(server)}`;
  const target = { server: address, certificateAuthority: keys.cert, tlsServerName: "localhost" };
  const transport = new Transport(target, {}, env);
  t.after(() => transport.close());
  const send = (path = "/", more = {}) =>
    transport.exchange({ method: "GET", path, headers: {}, patience: 30_000, ...more });
  return { send, sockets, version: async (path?: string) => (await send(path)).text };
}

test("requests in flight share one HTTP/2 connection, and a watch has its own", async (t) => {
  const { send, sockets, version } = await serve(t);
  assert.deepEqual(await Promise.all(Array.from({ length: 40 }, () => version())), Array(40).fill("2.0"));
  assert.equal(sockets.length, 1);
  const { stream } = await send("/", { lasting: true });
  assert.equal(String(await stream!.toArray()), "1.1");
});

test("HTTP/1.1 is used where the server offers nothing else, or DISABLE_HTTP2 is set", async (t) => {
  assert.equal(await (await serve(t, { http2: false })).version(), "1.1");
  assert.equal(await (await serve(t, { env: { DISABLE_HTTP2: "1" } })).version(), "1.1");
});

test("a request that HTTP/2 refuses or cuts short is repeated, and half a reply is never believed", async (t) => {
  const halfway = (then) => (stream) => {
    stream.respond({ ":status": 200 });
    stream.write("half", () => then(stream));
  };
  const faults = {
    "/refused": (stream) => stream.close(constants.NGHTTP2_REFUSED_STREAM),
    "/reset": halfway((stream) => stream.destroy(new Error("reset"))),
    "/dropped": halfway(() => sockets.at(-1).destroy()),
    "/retired": (stream) => stream.session.destroy(),
  };
  const fault = ({ url, stream }) => stream && faults[url] && [faults[url](stream)];
  const { version, sockets } = await serve(t, { fault });
  for (const path of ["/dropped", "/refused", "/reset", "/retired"]) {
    assert.equal(await version(path), "1.1", path);
    assert.equal(await version(), "2.0", `after ${path}`);
  }
});

test("silence fails the request and retires its connection; an abort does neither to others", async (t) => {
  const abort = new AbortController();
  const fault = ({ url }) => {
    if (url === "/aborted") abort.abort();
    return url !== "/";
  };
  const { send, sockets, version } = await serve(t, { fault });
  await assert.rejects(send("/aborted", { signal: abort.signal }), { name: "AbortError" });
  assert.equal(await version(), "2.0");
  assert.equal(sockets.length, 1);
  await assert.rejects(send("/silent", { patience: 50 }), /no answer in 0.05s/);
  assert.equal(await version(), "2.0");
  assert.equal(sockets.length, 2);
});

test("an authority that is an intermediate is trusted, and its sibling is not", needs("openssl"), async (t) => {
  const cwd = tempDir();
  const issue = async (name: string, by?: string, extension = "basicConstraints=critical,CA:TRUE") => {
    const signer = by ? ["-CA", `${by}.crt`, "-CAkey", `${by}.key`] : [];
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
    await runOk(
      program("openssl"),
      ["req", "-x509", ...key, ...signer, "-subj", `/CN=${name}`, "-addext", extension, "-out", `${name}.crt`],
      { cwd },
    );
    return {
      cert: readFileSync(join(cwd, `${name}.crt`), "utf8"),
      key: readFileSync(join(cwd, `${name}.key`), "utf8"),
    };
  };
  await issue("root");
  const [own, sibling] = [await issue("own", "root"), await issue("sibling", "root")];
  const port = await listen(
    createServer(await issue("server", "own", "subjectAltName=IP:127.0.0.1"), (_, reply) => reply.end("ok")),
  );
  const ask = ({ cert }) => {
    const transport = new Transport({ server: `https://127.0.0.1:${port}`, certificateAuthority: cert }, {}, {});
    t.after(() => transport.close());
    return transport.exchange({ method: "GET", path: "/", headers: {}, patience: 30_000 });
  };
  assert.equal((await ask(own)).text, "ok");
  await assert.rejects(ask(sibling), /unable to verify|issuer/);
});

test("what a credential plugin says while it waits for the user is passed on", async () => {
  const projectDir = tempDir();
  const script = `echo "enter the code ABCD" >&2; until [ -f seen ]; do sleep 0.1; done; echo '{"status":{"token":"t"}}'`;
  const warn = ({ detail }) => writeFileSync(join(projectDir, "seen"), detail);
  const target = { server: "", exec: { command: "sh", args: ["-c", script] } };
  assert.equal(
    (await new Credentials(target, { projectDir, env: process.env, addSecret() {}, warn }).current()).token,
    "t",
  );
  assert.equal(readFileSync(join(projectDir, "seen"), "utf8"), "enter the code ABCD");
});
