// Proves the simulator with OVH's own SDK.
import assert from "node:assert/strict";
import { globalAgent } from "node:https";
import { before, describe, test } from "node:test";
import ovhSdk from "@ovhcloud/node-ovh";
import { needs } from "../../support/index.ts";
import { overTls, selfSigned } from "../tls.ts";
import { OVH_CLIENT, OVH_KEYS, OVH_PROJECT, startOvh } from "./index.ts";

const KUBE = `/cloud/project/${OVH_PROJECT}/kube`;
const SIGNING = {
  appKey: OVH_KEYS.applicationKey,
  appSecret: OVH_KEYS.applicationSecret,
  consumerKey: OVH_KEYS.consumerKey,
};

describe("the OVH simulator, called by OVH's SDK", { ...needs("openssl"), concurrency: true }, () => {
  const tls = {};

  // The SDK speaks only HTTPS, through the global agent.
  before(async () => {
    Object.assign(tls, await selfSigned());
    globalAgent.options.ca = tls.cert;
  });

  async function connect(t, credentials, options = {}) {
    const cloud = await startOvh(options);
    t.after(cloud.close);
    const port = await overTls(t, tls, cloud.listener);
    // With `endpoint`, or without `host`, the SDK would call the real API.
    const sdk = ovhSdk({
      host: "127.0.0.1",
      port,
      tokenURL: `${cloud.url}/auth/`,
      ...credentials,
    });
    return (method, path, body?) => sdk.requestPromised(method, path, body);
  }

  test("takes a cluster and a pool through their lives, with a skewed clock", async (t) => {
    const call = await connect(t, SIGNING, { faults: { clockSkewSeconds: 3600 } });
    const statuses = async (path, reads) => {
      const seen = [];
      while (seen.length < reads) seen.push((await call("GET", path)).status);
      return seen;
    };
    const cluster = `${KUBE}/${(await call("POST", KUBE, { name: "démo", region: "GRA11" })).id}`;
    assert.deepEqual(await statuses(cluster, 2), ["INSTALLING", "READY"]);
    assert.match((await call("POST", `${cluster}/kubeconfig`)).content, /kind: Config/);

    const { id } = await call("POST", `${cluster}/nodepool`, { name: "pool", flavorName: "d2-4", desiredNodes: 2 });
    const pool = `${cluster}/nodepool/${id}`;
    assert.deepEqual(await statuses(pool, 3), ["INSTALLING", "INSTALLING", "READY"]);
    assert.equal((await call("GET", `${pool}/nodes`)).length, 2);
    await assert.rejects(call("PUT", pool, { maxNodes: 1 }), { error: 400 });

    await call("DELETE", cluster);
    assert.deepEqual(await statuses(cluster, 1), ["DELETING"]);
    await assert.rejects(call("GET", cluster), { error: 404 });
  });

  test("refuses a wrong secret, a wrong consumer key and a wrong time", async (t) => {
    const list = async (change) => (await connect(t, { ...SIGNING, ...change }))("GET", KUBE);
    await assert.rejects(list({ appSecret: "wrong" }), { error: 400, message: "Invalid signature" });
    await assert.rejects(list({ consumerKey: "wrong" }), { error: 403 });
    await assert.rejects(list({ apiTimeDiff: 3600 }), { error: 400, message: "Query out of time" });
  });

  test("signs an OAuth2 client in, and refuses a wrong one", async (t) => {
    const list = async (clientSecret) =>
      (await connect(t, { clientID: OVH_CLIENT.clientId, clientSecret }))("GET", KUBE);
    assert.deepEqual(await list(OVH_CLIENT.clientSecret), []);
    await assert.rejects(list("wrong"), (refusal) => refusal.error.statusCode === 401);
  });
});
