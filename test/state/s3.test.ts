import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { before, describe, test } from "node:test";
import { Bucket } from "../../src/state/s3/bucket.ts";
import { newCloud, newProject, refused } from "../stack/helpers.ts";
import { eventually, hermeticEnv, needs, startS3, tempDir } from "../support/index.ts";
import { conformance } from "./conformance.ts";
import { backendAt, contents, memo, openStore, problem, save, startLink } from "./helpers.ts";

describe("the S3 store", { ...needs("s3"), concurrency: 4 }, () => {
  let server;
  let prefixes = 0;
  before(async () => {
    server = await startS3();
  });

  const newPlace = async () => ({
    url: `s3://${server.bucket}/équipe a+b/p${++prefixes}?lease=600`,
    projectDir: tempDir(),
    env: hermeticEnv(server.env),
  });
  async function objectsAt(place) {
    const bucket = new Bucket(new URL(place.url), place.env);
    const folder = `${decodeURIComponent(new URL(place.url).pathname.slice(1))}/dev/`;
    const listings = await Promise.all(["", "journal/", "history/"].map((part) => bucket.list(folder + part)));
    return { bucket, keys: listings.flatMap(({ objects }) => objects.map(({ key }) => key)) };
  }

  conformance({
    place: newPlace,
    async dump(place) {
      const { bucket, keys } = await objectsAt(place);
      return (await Promise.all(keys.map(async (key) => `${key} ${(await bucket.get(key))?.body}`))).join("\n");
    },
    async destroy(place) {
      const { bucket, keys } = await objectsAt(place);
      const key = keys.findLast((each) => /journal|snapshot/.test(each))!;
      assert.ok(await bucket.put(key, Buffer.from("junk"), (await bucket.get(key))!.etag));
    },
    // A lease short enough to wait out could also lapse under a live holder on a slow machine.
    async shortenLease(place) {
      const { bucket, keys } = await objectsAt(place);
      const key = keys.find((each) => each.endsWith("/lock"))!;
      const { body, etag } = (await bucket.get(key))!;
      assert.ok(await bucket.put(key, Buffer.from(JSON.stringify({ ...JSON.parse(String(body)), seconds: 1 })), etag));
    },
    remote: {
      readOnly: async (place) => ({ ...place, env: { ...place.env, ...server.readOnlyEnv } }),
      async linked(place) {
        const link = await startLink(server.port);
        const url = `${place.url}&endpoint=http://127.0.0.1:${link.port}`;
        return { place: { ...place, url }, link, commitMark: '{"sequence"' };
      },
    },
  });

  test("a long journal is compacted, and a gap in one is noticed", async () => {
    const place = await newPlace();
    const store = await openStore(place, "me");
    for (let n = 0; n < 20; n++) await store.write({ put: [memo(`r${n % 2}`, n)] });
    await store.close();
    await save(place, [memo("a")]);
    await save(place, [memo("b")]);
    const { bucket, keys } = await objectsAt(place);
    const names = keys.map((key) => key.split("/dev/")[1]);
    assert.deepEqual(names, ["lock", "snapshot", "journal/000000000021", "journal/000000000022"]);
    assert.deepEqual(await contents(place), { r0: 18, r1: 19, a: "a", b: "b" });

    await bucket.delete([keys[2]!]);
    await assert.rejects(openStore(place), problem("corrupt-state", /journal is missing/));
  });

  test("a holder renews its lease", async () => {
    const place = await newPlace();
    const store = await openStore({ ...place, url: place.url.replace("lease=600", "lease=4") }, "me");
    const { bucket, keys } = await objectsAt(place);
    const version = async () => (await bucket.get(keys.find((key) => key.endsWith("/lock"))!))!.etag;
    const first = await version();
    await eventually("a renewal", async () => (await version()) !== first);
    await store.close();
  });

  test("a run whose lock was broken starts no new create, though no other run has taken it", async () => {
    const place = await newPlace();
    const cloud = newCloud({ create: async () => (await backendAt(place)).unlock("dev") });
    const { open } = newProject({}, { ...server.env, SETTLE_STATE: place.url });
    const stack = await open(cloud.program((thing) => void thing("b", { of: thing("a").id })));
    await refused(stack.up(), "lock-lost");
    assert.deepEqual(cloud.calls, ["create a"]);
    assert.equal((await openStore(place)).records.filter(({ kind }) => kind === "resource").length, 1);
  });

  test("a bucket that is not there is an error, never an empty stack", async () => {
    const place = { ...(await newPlace()), url: "s3://no-such-bucket/app" };
    await assert.rejects(openStore(place), problem("state-refused", /NoSuchBucket/));
  });

  test("a server that ignores conditional writes is refused", async () => {
    const careless = createServer((request, response) => {
      if (request.method === "PUT") response.writeHead(200, { etag: '"1"' }).end();
      else response.writeHead(404).end("<Error><Code>NoSuchKey</Code></Error>");
    });
    await once(careless.listen(0, "127.0.0.1").unref(), "listening");
    const url = `s3://bucket?endpoint=http://127.0.0.1:${(careless.address() as any).port}`;
    await assert.rejects(openStore({ ...(await newPlace()), url }, "me"), problem("no-conditional-writes"));
  });

  test("a slip in the URL is explained", async () => {
    const place = await newPlace();
    await assert.rejects(openStore({ ...place, url: "s3://b/p?regoin=x" }), problem("invalid-state-url", /"region"/));
    await assert.rejects(openStore({ ...place, url: "gs://bucket" }), problem("invalid-state-url"));
  });
});
