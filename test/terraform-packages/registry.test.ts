import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { revokeKey } from "openpgp";
import { installProvider } from "../../src/providers/terraform/install/install.ts";
import { PLATFORM } from "../../src/providers/terraform/install/machine.ts";
import { parseSource } from "../../src/providers/terraform/install/source.ts";
import { newKey, OTHER_PLATFORM, type Publication, sha256, startRegistry, zip } from "./registry-server.ts";
import { refused, workplace } from "./workplace.ts";

const registry = await startRegistry();
const stranger = await newKey();
const revoked = await revokeKey({ key: stranger.privateKey, format: "object" });
const impostor = zip([{ name: "terraform-provider-x", content: "something else" }]);
const changing = (wanted: string, change: (body: any) => any): Publication => ({
  tamper: (kind, body) => (kind === wanted ? change(body) : body),
});

describe("installing from a registry", { concurrency: true }, () => {
  test("takes the newest version allowed, checks its signature, and locks every platform", async () => {
    const source = registry.publish("plain", { versions: ["1.2.0", "1.10.0", "2.0.0", "1.11.0-rc1"] });
    const place = workplace();
    const added = await place.add(source, { constraint: "~> 1.2" });

    assert.deepEqual([added.version, added.from, added.signedBy], ["1.10.0", "registry", registry.keyId]);
    assert.equal(readFileSync(added.executable, "utf8"), `1.10.0 for ${PLATFORM}`);
    assert.ok(statSync(added.executable).mode & 0o100);
    const { hashes, constraint } = place.lock().get(source)!;
    assert.equal(constraint, "~> 1.2");
    assert.deepEqual(
      hashes[PLATFORM]!.map((hash) => hash.slice(0, 3)),
      ["h1:", "zh:"],
    );
    assert.match(hashes[OTHER_PLATFORM]!.join(), /^zh:\w{64}$/);
    const phases = [...new Set(place.progress.map(({ phase }) => phase))];
    assert.deepEqual(phases, ["resolving", "verifying", "downloading", "unpacking"]);
    const last = place.progress.findLast(({ phase }) => phase === "downloading");
    assert.equal(last.done, last.total);
  });

  test("accepts a signature in text mode, whichever line ends the checksums are served with", async () => {
    for (const [name, end] of Object.entries({ lf: "\n", crlf: "\r\n" })) {
      const tamper = (kind, body) => (kind === "sums" ? Buffer.from(body.toString().replaceAll("\n", end)) : body);
      const added = await workplace().add(registry.publish(`text-${name}`, { textMode: true, tamper }));
      assert.equal(added.signedBy, registry.keyId);
    }
  });

  test("keeps the locked version, offline, until it is upgraded or no longer allowed", async () => {
    const source = registry.publish("steady");
    const place = workplace();
    await place.add(source);
    registry.publish("steady", { versions: ["1.0.0", "1.1.0", "2.0.0"] });
    const asked = registry.asked("steady");

    assert.equal((await place.add(source)).from, "cache");
    assert.equal((await place.locate(source)).version, "1.0.0");
    assert.equal(registry.asked("steady"), asked);
    const upgraded = await place.add(source, { constraint: "< 2", upgrade: true });
    assert.deepEqual([upgraded.previousVersion, upgraded.version], ["1.0.0", "1.1.0"]);
    assert.equal((await place.add(source, { upgrade: true })).version, "1.1.0");
    assert.equal((await place.add(source, { constraint: "2.0.0" })).version, "2.0.0");
  });

  test("a fresh checkout installs what is locked, even if it was locked on another platform", async () => {
    const source = registry.publish("fresh");
    const first = workplace();
    await first.add(source);
    const file = join(first.projectDir, "settle.lock");
    const lock = JSON.parse(readFileSync(file, "utf8"));
    lock.providers[source].hashes[PLATFORM].shift();
    writeFileSync(file, JSON.stringify(lock));
    registry.publish("fresh", { versions: ["1.0.0", "1.1.0"] });

    const { executable } = await workplace({}, first.projectDir).locate(source);
    assert.equal(readFileSync(executable, "utf8"), `1.0.0 for ${PLATFORM}`);
    assert.equal(readFileSync(file, "utf8"), JSON.stringify(lock));
  });

  test("a release that was published again, however well signed, is not what was locked", async () => {
    const source = registry.publish("swapped");
    const { projectDir, add } = workplace();
    await add(source);
    registry.publish("swapped", { entries: () => [{ name: "terraform-provider-swapped", content: "other" }] });

    await refused(workplace({}, projectDir).locate(source), "provider-hash-mismatch");
    await refused(workplace({}, projectDir).add(source, { upgrade: true }), "provider-hash-mismatch");
  });

  test("a cached package that was altered is installed again", async () => {
    const source = registry.publish("altered");
    const place = workplace();
    const before = await place.add(source);
    writeFileSync(before.executable, `9.9.9 for ${PLATFORM}`);

    const after = await place.locate(source);
    assert.equal(readFileSync(after.executable, "utf8"), `1.0.0 for ${PLATFORM}`);
    assert.notEqual(after.fingerprint, before.fingerprint);
  });

  test("installs side by side share one package, and lose no lock entry", async () => {
    const sources = ["side-a", "side-b"].map((type) => registry.publish(type));
    const place = workplace();
    const added = await Promise.all([...sources, ...sources, ...sources].map((source) => place.add(source)));

    assert.equal(new Set(added.map(({ executable }) => executable)).size, 2);
    assert.equal(new Set(added.map(({ fingerprint }) => fingerprint)).size, 2);
    assert.deepEqual([...place.lock().keys()], sources);
    assert.deepEqual(readdirSync(join(place.env.SETTLE_CACHE_DIR, "partial")), []);
  });

  const forgeries: Record<string, [Publication, RegExp]> = {
    "a zip with the wrong hash": [changing("zip", () => impostor), /published checksum/],
    "a checksum that was not signed": [
      changing("download", (body) => ({ ...body, shasum: sha256(impostor) })),
      /not in the publisher's list/,
    ],
    "altered checksums": [changing("sums", (body) => Buffer.concat([body, Buffer.from("\n")])), /signature/],
    "altered checksums that were signed as text": [
      { ...changing("sums", (body) => Buffer.concat([body, Buffer.from("\n")])), textMode: true },
      /digest did not match/,
    ],
    "a signature by another key": [
      changing("download", (body) => ({
        ...body,
        signing_keys: { gpg_public_keys: [{ ascii_armor: stranger.publicKey.armor() }] },
      })),
      /signature/,
    ],
    "a revoked key": [{ key: { ...stranger, publicKey: revoked.publicKey } }, /revoked/],
    "rubbish for a signature": [changing("signature", () => Buffer.from("rubbish")), /signature/],
    "an empty signature": [changing("signature", () => Buffer.alloc(0)), /signature/],
    "no key": [changing("download", (body) => ({ ...body, signing_keys: {} })), /no signing key/],
  };
  for (const [index, [name, [publication, message]]] of Object.entries(forgeries).entries()) {
    test(`refuses ${name}, and keeps nothing`, async () => {
      const place = workplace();
      await refused(place.add(registry.publish(`forged${index}`, publication)), "provider-not-authentic", message);
      assert.equal(place.lock().size, 0);
      assert.ok(!existsSync(join(place.env.SETTLE_CACHE_DIR, "providers")));
    });
  }

  test("refuses an older signed release that is passed off as a newer one", async () => {
    let old: any;
    const source = registry.publish("rollback", {
      versions: ["1.0.0", "2.0.0"],
      tamper(kind, body) {
        if (kind !== "download") return body;
        old ??= { ...body, shasums_url: body.shasums_signature_url.replace("signature", "sums") };
        return old;
      },
    });
    await workplace().add(source, { constraint: "1.0.0" });
    await refused(workplace().add(source), "provider-not-authentic", /not in the publisher's list/);
  });

  test("a key that expired after it signed is a warning", async () => {
    const date = new Date("2020-01-01");
    const key = await newKey({ date, keyExpirationTime: 3600 });
    const place = workplace();
    await place.add(registry.publish("aged", { key, signedAt: new Date(date.getTime() + 60_000) }));
    assert.deepEqual(
      place.warnings.map(({ code }) => code),
      ["provider-key-expired"],
    );
  });

  const badZips = {
    "a path that leads out": [{ name: "../../escaped", content: "x" }],
    "an absolute path": [{ name: "/escaped", content: "x" }],
    "a path with backslashes that leads out": [{ name: "..\\escaped", content: "x" }],
    "a symbolic link": [{ name: "link", content: "..", mode: 0o120777 }],
    "one name twice": [1, 2].map((n) => ({ name: "twice", content: `${n}` })),
    "more than it declares": [{ name: "big", content: "x".repeat(100_000), size: 10 }],
    "more than the limit": [1, 2, 3].map((n) => ({ name: `big${n}`, content: "x", size: 4e9 })),
  };
  for (const [index, [name, entries]] of Object.entries(badZips).entries()) {
    test(`refuses a zip with ${name}`, async () => {
      const place = workplace();
      const source = registry.publish(`zip${index}`, { entries: () => entries });
      await refused(place.add(source), "invalid-provider-package", /cannot be unpacked/);
      assert.deepEqual(readdirSync(place.env.SETTLE_CACHE_DIR, { recursive: true }), ["partial"]);
    });
  }

  test("rides out a 503 and a download that is cut", async () => {
    const faults = new Set(["versions", "zip"]);
    const source = registry.publish("flaky", {
      intercept(kind, response) {
        if (!faults.delete(kind)) return false;
        if (kind === "versions") response.writeHead(503).end();
        else response.writeHead(200, { "content-length": 500 }).write("PK", () => response.destroy());
        return true;
      },
    });
    assert.equal((await workplace().add(source)).version, "1.0.0");
    assert.equal(registry.asked("flaky", "zip"), 2);
  });

  test("an interrupted download leaves nothing behind", async () => {
    const source = registry.publish("stalled", {
      intercept: (kind, response) => kind === "zip" && (response.writeHead(200).write("PK") || true),
    });
    const place = workplace();
    const stop = new AbortController();
    const onProgress = ({ phase }: any) => phase === "downloading" && stop.abort();
    const adding = installProvider({ source: parseSource(source) }, { ...place, signal: stop.signal, onProgress });
    await assert.rejects(adding, { name: "AbortError" });
    assert.deepEqual(readdirSync(place.env.SETTLE_CACHE_DIR, { recursive: true }), ["partial"]);
  });

  test("sends a private registry its token, and names the variable when there is none", async () => {
    const source = registry.publish("private", {
      intercept: (_, response, headers) => headers.authorization !== "Bearer open" && !!response.writeHead(401).end(),
    });
    await refused(workplace().add(source), "provider-download-failed", /TF_TOKEN_127_0_0_1/);
    assert.equal((await workplace({ TF_TOKEN_127_0_0_1: "open" }).add(source)).version, "1.0.0");
  });

  test("says what is missing", async () => {
    const source = registry.publish("scarce", { versions: ["1.0.0", "1.1.0"] });
    const place = workplace();
    await refused(place.add(`${registry.host}/acme/nothing`), "provider-not-found");
    await refused(place.add(source, { constraint: ">= 2" }), "no-matching-version", /newest are 1.1.0, 1.0.0/);
    const notAdded = await refused(place.locate(source), "provider-not-installed");
    assert.deepEqual(notAdded.next.commands, [`settle add ${source}`]);

    const unbuilt = registry.publish("unbuilt", {
      intercept: (kind, response) => kind === "download" && !!response.writeHead(404).end(),
    });
    await refused(place.add(unbuilt), "provider-platform-missing", new RegExp(PLATFORM));
    const portal = registry.publish(
      "portal",
      changing("versions", () => Buffer.from("<html>")),
    );
    await refused(place.add(portal), "provider-download-failed", /not a JSON object/);
    const empty = registry.publish("hollow", { entries: () => [{ name: "README", content: "" }] });
    await refused(place.add(empty), "invalid-provider-package", /holds no provider/);
    assert.equal(place.lock().size, 0);
  });
});
