import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { createServer } from "node:http";
import { connect as connectTcp, createServer as createTcpServer } from "node:net";
import { delimiter } from "node:path";
import { before, describe, test } from "node:test";
import { stringify } from "yaml";
import { UnreachableError } from "../../src/model/errors.ts";
import { Cluster } from "../../src/providers/kubernetes/connection/cluster.ts";
import { resolveTarget } from "../../src/providers/kubernetes/connection/config.ts";
import { type Kube, needs, Project, startKube } from "../support/index.ts";
import { api, credentialsOf, listen } from "./support.ts";

const base64 = (text: string) => Buffer.from(text).toString("base64");

describe("kubeconfigs", { ...needs("kube"), concurrency: true }, () => {
  let kube: Kube;
  let lab: ReturnType<typeof credentialsOf>;
  let token: string;
  const ROBOT = "system:serviceaccount:default:default";
  before(async () => {
    kube = await startKube();
    lab = credentialsOf(kube);
    token = (await api(kube, "POST", "/api/v1/namespaces/default/serviceaccounts/default/token", {})).status.token;
  });

  function kubeconfig(user: object, cluster: object = {}) {
    return stringify({
      "current-context": "a",
      contexts: [{ name: "a", context: { cluster: "a", user: "a" } }],
      clusters: [
        { name: "a", cluster: { server: lab.server, "certificate-authority-data": base64(lab.ca), ...cluster } },
      ],
      users: [{ name: "a", user }],
    });
  }

  async function open(config: any, files = {}, env = {}, accountDir?: string) {
    const project = new Project(files, { env, name: "mon café" });
    if (project.exists("conf/plugin")) chmodSync(project.path("conf/plugin"), 0o755);
    const secrets: string[] = [];
    const context = { projectDir: project.dir, env: project.env, addSecret: (text) => secrets.push(text) };
    const cluster = new Cluster(await resolveTarget(config, context, project.path(accountDir ?? "none")), context);
    const whoAmI = async () => {
      const path = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
      const reply = await cluster.client.send({ method: "POST" as never, path, body: {} });
      return reply.body<any>().status.userInfo.username;
    };
    return { cluster, project, secrets, whoAmI };
  }
  const signsInAs = async (...args: Parameters<typeof open>) => (await open(...args)).whoAmI();

  test("text, JSON and paths all work, however the file was saved", async () => {
    const text = `# Zoë's cluster\n${kube.kubeconfig}`;
    assert.equal(await signsInAs({ kubeconfig: text }), "kube-lab");
    assert.equal(
      await signsInAs({ kubeconfig: await kube.kubectl(["config", "view", "--raw", "-o", "json"]) }),
      "kube-lab",
    );
    for (const saved of [`\uFEFF${text.replaceAll("\n", "\r\n")}`, Buffer.from(`\uFEFF${text}`, "utf16le")]) {
      assert.equal(await signsInAs({ kubeconfig: "my conf/kube" }, { "my conf/kube": saved }), "kube-lab");
    }
  });

  test("the home folder's is the default, and ~ leads there", async () => {
    const HOME = new Project({ ".kube/config": kube.kubeconfig }).dir;
    assert.equal(await signsInAs({}, {}, { HOME }), "kube-lab");
    assert.equal(await signsInAs({ kubeconfig: "~/.kube/config" }, {}, { HOME }), "kube-lab");
  });

  test("a KUBECONFIG list is merged, first file first, each with its own relative paths", async () => {
    const files = {
      "one/config": stringify({
        "current-context": "admin",
        contexts: [{ name: "admin", context: { cluster: "a", user: "admin", namespace: "shop" } }],
        users: [{ name: "admin", user: { "client-certificate": "me.crt", "client-key": "keys/me.key" } }],
      }),
      "one/me.crt": lab.cert,
      "one/keys/me.key": lab.key,
      "two/config": kubeconfig(
        { tokenFile: "token" },
        { "certificate-authority-data": null, "certificate-authority": "../ca" },
      ),
      "two/token": `${token}\n`,
      ca: lab.ca,
      empty: "",
    };
    const env = { KUBECONFIG: ["missing", "empty", "one/config", "two/config"].join(delimiter) };
    const { cluster, whoAmI } = await open({}, files, env);
    assert.deepEqual([await whoAmI(), cluster.namespace], ["kube-lab", "shop"]);
    assert.equal(await signsInAs({ context: "a" }, files, env), ROBOT);
    await assert.rejects(open({ context: "admn" }, files, env), /no context "admn".*Did you mean "admin"/s);
  });

  test("a server and credentials need no kubeconfig, and replace a kubeconfig's user", async () => {
    assert.equal(await signsInAs({ server: lab.server, certificateAuthority: base64(lab.ca), token }), ROBOT);
    assert.equal(await signsInAs({ server: lab.server, insecureSkipTlsVerify: true, token }), ROBOT);
    assert.equal(await signsInAs({ kubeconfig: kube.kubeconfig, token }), ROBOT);
    await assert.rejects(signsInAs({ server: lab.server, token }), /certificate/);
  });

  test("a user can be impersonated", async () => {
    const user = { "client-certificate-data": base64(lab.cert), "client-key-data": base64(lab.key), as: "zoe" };
    assert.equal(await signsInAs({ kubeconfig: kubeconfig(user) }), "zoe");
  });

  test("a pod's own account is used last, and a rotated token is read again", async () => {
    const { port } = new URL(lab.server);
    const env = { KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: port };
    const files = { "account/token": "expired", "account/ca.crt": lab.ca, "account/namespace": "ci" };
    const { whoAmI, project, cluster } = await open({}, files, env, "account");
    await assert.rejects(whoAmI(), /401/);
    project.write({ "account/token": token });
    assert.deepEqual([await whoAmI(), cluster.namespace], [ROBOT, "ci"]);
    await assert.rejects(open({}, files, { ...env, KUBECONFIG: "typo" }, "account"), /No Kubernetes cluster/);
  });

  function withPlugin(status: object) {
    const env = [{ name: "ANSWER", value: "answer.json" }];
    const exec = { apiVersion: "client.authentication.k8s.io/v1", command: "./plugin", args: ["get token"], env };
    return open(
      { kubeconfig: "conf/config" },
      {
        "conf/config": kubeconfig({ exec: { ...exec, provideClusterInfo: true } }),
        "conf/plugin": '#!/bin/sh\necho "$1 $KUBERNETES_EXEC_INFO" >>calls\ncat "$ANSWER"\n',
        "answer.json": JSON.stringify({ kind: "ExecCredential", status }),
      },
    );
  }
  const callsIn = (project: Project) => project.read("calls").trim().split("\n");

  test("a credential plugin runs once for many requests, and its token is a secret", async () => {
    const { whoAmI, project, secrets } = await withPlugin({ token, expirationTimestamp: "2999-01-01T00:00:00Z" });
    assert.deepEqual(await Promise.all([whoAmI(), whoAmI(), whoAmI()]), [ROBOT, ROBOT, ROBOT]);
    await whoAmI();
    assert.equal(callsIn(project).length, 1);
    assert.match(callsIn(project)[0]!, /^get token \{.*"interactive":false.*"server":"https:/);
    assert.ok(secrets.includes(token));
  });

  test("a plugin runs again once its credential has expired, and may give a certificate", async () => {
    const { whoAmI, project } = await withPlugin({ token, expirationTimestamp: "2001-01-01T00:00:00Z" });
    assert.equal(await whoAmI(), ROBOT);
    project.write({
      "answer.json": JSON.stringify({ status: { clientCertificateData: lab.cert, clientKeyData: lab.key } }),
    });
    assert.equal(await whoAmI(), "kube-lab");
  });

  test("a plugin that is missing, fails or prints nonsense means could not ask", async () => {
    const failure = (exec) => signsInAs({ kubeconfig: kubeconfig({ exec }) }).catch((error) => error);
    const missing = await failure({ command: "no-such-plugin", installHint: "Install it from the intranet." });
    assert.ok(missing instanceof UnreachableError);
    assert.match(missing.message, /"no-such-plugin" is not installed. Install it from the intranet/);
    assert.match(
      (await failure({ command: "sh", args: ["-c", "echo log in again >&2; exit 3"] })).message,
      /log in again/,
    );
    assert.doesNotMatch((await failure({ command: "echo", args: ["bare-token"] })).message, /bare-token/);
  });

  /** Whatever name a proxy is asked for, it leads to the lab. */
  function joinToLab(socket) {
    const upstream = connectTcp(Number(new URL(lab.server).port), "127.0.0.1").unref();
    socket
      .on("error", () => {})
      .pipe(upstream.on("error", () => {}))
      .pipe(socket);
  }
  const behindProxy = { server: "https://kube.test:6443", "tls-server-name": "127.0.0.1" };

  test("an HTTP proxy is taken from the kubeconfig or the environment, and tls-server-name is checked", async () => {
    const asked: string[] = [];
    const proxy = createServer().on("connect", ({ url, headers }, socket) => {
      asked.push(url!);
      if (headers["proxy-authorization"] !== `Basic ${base64("me:p@ss")}`) return socket.end("HTTP/1.1 407 No\r\n\r\n");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      return joinToLab(socket);
    });
    const url = `http://me:p%40ss@127.0.0.1:${await listen(proxy)}`;
    const through = (cluster, env = {}) => signsInAs({ kubeconfig: kubeconfig({ token }, cluster) }, {}, env);
    assert.equal(await through({ ...behindProxy, "proxy-url": url }), ROBOT);
    assert.equal(await through(behindProxy, { HTTPS_PROXY: url }), ROBOT);
    assert.deepEqual(asked, ["kube.test:6443", "kube.test:6443"]);
    await assert.rejects(through({ server: behindProxy.server, "proxy-url": url }), /kube.test/);
    await assert.rejects(through({ ...behindProxy, "proxy-url": url.replace("me:", "you:") }), /answered 407/);
  });

  test("a SOCKS proxy works", async () => {
    const proxy = createTcpServer((socket) =>
      socket.once("data", () => {
        socket.write(Buffer.from([5, 0]));
        socket.once("data", () => {
          socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
          joinToLab(socket);
        });
      }),
    );
    const cluster = { ...behindProxy, "proxy-url": `socks5://127.0.0.1:${await listen(proxy)}` };
    assert.equal(await signsInAs({ kubeconfig: kubeconfig({ token }, cluster) }), ROBOT);
  });

  test("a bad configuration says what is wrong, and never shows a credential", async () => {
    const cases: [object, RegExp][] = [
      [{ kubeconfig: "" }, /empty `kubeconfig`/],
      [{ kubeconfig: "nowhere" }, /does not exist/],
      [{ kubeconfig: base64(kube.kubeconfig) }, /neither a path nor/],
      [{ kubeconfig: "just\nprose" }, /is not a kubeconfig/],
      [{ kubeconfig: "users: [\n  token: hunter2" }, /as YAML/],
      [{ kubeconfig: "clusters: []\ncontexts: []" }, /No context is selected/],
      [{ kubeconfig: kubeconfig({}, { server: "" }) }, /`server` is missing/],
      [{ kubeconfig: kubeconfig({ "client-key-data": "hunter2" }) }, /does not hold a PEM/],
      [{ kubeconfig: kubeconfig({ "auth-provider": { name: "gcp" } }) }, /exec plugin/],
      [{ kubeConfig: "x" }, /Did you mean "kubeconfig"/],
      [{ token: "hunter2" }, /no `server`/],
      [{ server: "ftp://127.0.0.1" }, /not an http or https URL/],
      [{ server: lab.server, context: "prod" }, /`context`/],
      [{ server: lab.server, clientCertificate: lab.cert, clientKey: "hunter2" }, /cannot be used/],
    ];
    for (const [config, expected] of cases) {
      const error = await signsInAs(config).catch((thrown) => thrown);
      assert.equal(error.name, "SettleError", String(expected));
      assert.match(error.message, expected);
      assert.doesNotMatch(JSON.stringify(error.diagnostics), /hunter2|YXBpVmVyc2lvbj/);
    }
  });
});
