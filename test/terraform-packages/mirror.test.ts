import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, test } from "node:test";
import fc from "fast-check";
import { PLATFORM } from "../../src/providers/terraform/install/machine.ts";
import { packageNameOf, parseSource, sourceOfPackage } from "../../src/providers/terraform/install/source.ts";
import { parseConstraint } from "../../src/providers/terraform/install/versions.ts";
import { needs, openTofu, providerMirror, repoRoot, tempDir, writeFiles } from "../support/index.ts";
import { OTHER_PLATFORM, sha256, zip } from "./registry-server.ts";
import { refused, workplace } from "./workplace.ts";

const PROGRAM = "terraform-provider-widgets";
const unpacked = (version: string, host = "registry.terraform.io") => ({
  [`${host}/acme/widgets/${version}/${PLATFORM}/${PROGRAM}_v${version}`]: `widgets ${version}`,
});
const archive = (version: string) => zip([{ name: `${PROGRAM}_v${version}`, content: `widgets ${version}` }]);
const packed = (version: string, platform = PLATFORM) => ({
  [`registry.opentofu.org/acme/widgets/${PROGRAM}_${version}_${platform}.zip`]: archive(version),
});

function mirror(files: Record<string, string | Buffer>) {
  const folder = tempDir();
  writeFiles(folder, files);
  return { SETTLE_PROVIDER_MIRROR: folder };
}

describe("sources and constraints", () => {
  test("every spelling of a source names one package", () => {
    for (const text of ["aws", "hashicorp/aws", " HashiCorp/AWS", "registry.opentofu.org:443/hashicorp/aws"]) {
      assert.equal(packageNameOf(parseSource(text)), "terraform:hashicorp/aws");
    }
    assert.equal(sourceOfPackage("terraform:example.test:8443/a/b")?.host, "example.test:8443");
    assert.equal(sourceOfPackage("kubernetes"), undefined);
  });

  test("a source is refused, or is safe in a path and reads back the same", () => {
    const pieces = fc.array(fc.constantFrom("a", "B1", "/", "/", ".", "..", "-", ":", "443", "\\", "@", " ", "é"));
    const property = fc.property(pieces, (parts) => {
      let source;
      try {
        source = parseSource(parts.join(""));
      } catch (error: any) {
        return assert.equal(error.diagnostics[0].code, "invalid-provider-source");
      }
      assert.deepEqual(parseSource(source.address), source);
      assert.equal(join("/", source.host, source.namespace, source.type).split(/[/\\]/).length, 4);
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });

  test("constraints mean what they mean in Terraform", () => {
    const versions = ["4.9.0", "5.0.0", "5.1.0", "5.1.7", "5.2.0-rc1", "5.2.0", "6.0.0"];
    const allowed = (text: string) => versions.filter(parseConstraint(text)).join(" ");
    assert.equal(allowed("~> 5.1"), "5.1.0 5.1.7 5.2.0");
    assert.equal(allowed("~>5.1.0"), "5.1.0 5.1.7");
    assert.equal(allowed("~> 5"), "5.0.0 5.1.0 5.1.7 5.2.0");
    assert.equal(allowed("> 5.0, <= 5.2, != 5.1.7"), "5.1.0 5.2.0");
    assert.equal(allowed("5.1"), "5.1.0");
    assert.equal(allowed("= 5.2.0-rc1"), "5.2.0-rc1");
    for (const text of ["^5.1", "5.x", "latest", ">= 5 < 6", "5,"]) assert.throws(() => allowed(text), /constraint/);
  });
});

describe("a mirror", { concurrency: true }, () => {
  test("needs no lock file: the newest release in any of its folders is used", async () => {
    const folders = [mirror({ ...unpacked("1.2.0"), ...unpacked("2.0.0-rc1") }), mirror(packed("1.10.0"))];
    const place = workplace({ SETTLE_PROVIDER_MIRROR: folders.map((m) => m.SETTLE_PROVIDER_MIRROR).join(delimiter) });
    const found = await place.locate("acme/widgets");
    assert.equal(readFileSync(found.executable, "utf8"), "widgets 1.10.0");
    assert.deepEqual(await place.locate("acme/widgets"), found);
    assert.equal((await place.locate("registry.terraform.io/acme/widgets")).version, "1.2.0");
    assert.deepEqual(readdirSync(place.projectDir), []);
  });

  test("may be relative to the project, and made of links", async () => {
    const real = mirror(unpacked("1.0.0")).SETTLE_PROVIDER_MIRROR;
    const place = workplace({ SETTLE_PROVIDER_MIRROR: "my mirror" });
    writeFiles(place.projectDir, { "my mirror/registry.opentofu.org/README": "" });
    symlinkSync(join(real, "registry.terraform.io/acme"), join(place.projectDir, "my mirror/registry.opentofu.org/b"));
    assert.equal((await place.add("b/widgets")).from, "mirror");
    assert.equal((await place.locate("b/widgets")).version, "1.0.0");
  });

  test("locks every platform that it holds, and the lock holds for the unpacked form too", async () => {
    const place = workplace(mirror({ ...packed("1.0.0"), ...packed("1.0.0", OTHER_PLATFORM) }));
    await place.add("acme/widgets");
    assert.deepEqual(place.lock().get("acme/widgets")!.hashes[OTHER_PLATFORM], [`zh:${sha256(archive("1.0.0"))}`]);
    const elsewhere = workplace(mirror({ ...unpacked("1.0.0"), ...unpacked("1.1.0") }), place.projectDir);
    assert.equal((await elsewhere.locate("acme/widgets")).version, "1.0.0");
  });

  test("a package is hashed once, and again only when it has changed", async () => {
    const place = workplace(mirror(unpacked("1.0.0")));
    const { executable } = await place.add("acme/widgets");
    const memos = join(place.env.SETTLE_CACHE_DIR, "hashes");
    const [memo, ...others] = readdirSync(memos).map((name) => join(memos, name));
    const written = statSync(memo!).ino;
    await place.locate("acme/widgets");
    assert.deepEqual([statSync(memo!).ino, others], [written, []]);

    const { atime, mtime } = statSync(executable);
    writeFileSync(executable, "widgets 6.6.6");
    utimesSync(executable, atime, mtime);
    await refused(place.locate("acme/widgets"), "provider-hash-mismatch");
    await refused(place.add("acme/widgets"), "provider-hash-mismatch");
  });

  test("says what it has when the locked version is not there", async () => {
    const first = workplace(mirror(unpacked("1.0.0")));
    await first.add("acme/widgets");
    const place = workplace(mirror(unpacked("1.1.0")), first.projectDir);
    await refused(
      place.locate("acme/widgets"),
      "provider-not-installed",
      /1\.0\.0 is not in the mirror.*only 1\.1\.0/s,
    );
    const missing = await refused(place.locate("acme/gadgets"), "provider-not-installed");
    assert.deepEqual(missing.next.commands, ["settle add acme/gadgets"]);
  });

  test("a package that the lock cannot vouch for is not run until it is added", async () => {
    const place = workplace(mirror(unpacked("1.0.0")));
    const providers = { "acme/widgets": { version: "1.0.0", hashes: { [OTHER_PLATFORM]: [`zh:${sha256("")}`] } } };
    writeFiles(place.projectDir, { "settle.lock": JSON.stringify({ format: 1, providers }) });
    await refused(place.locate("acme/widgets"), "provider-hash-missing");
    assert.deepEqual((await place.add("acme/widgets")).platforms, [PLATFORM, OTHER_PLATFORM].sort());
    assert.equal((await place.locate("acme/widgets")).version, "1.0.0");
  });

  test("the content hash is the one that OpenTofu locks", needs("tofu", "hashicorp/null"), async () => {
    const place = workplace({ SETTLE_PROVIDER_MIRROR: providerMirror });
    const [tofu] = await Promise.all([openTofu(["hashicorp/null"]), place.add("hashicorp/null")]);
    const theirs = readFileSync(join(tofu.dir, ".terraform.lock.hcl"), "utf8").match(/h1:[^"]+/g);
    assert.deepEqual(place.lock().get("hashicorp/null")!.hashes[PLATFORM], [...theirs!]);
  });
});

describe("the lock file", () => {
  const fixture = join(repoRoot, "test/fixtures/lock-v1/settle.lock");

  test("of format 1 is honoured, and written back as it was", async () => {
    const place = workplace(mirror({ ...unpacked("1.0.0"), ...unpacked("1.1.0") }));
    cpSync(fixture, join(place.projectDir, "settle.lock"));
    assert.equal((await place.locate("acme/widgets")).version, "1.0.0");
    await place.add("acme/widgets");
    assert.equal(readFileSync(join(place.projectDir, "settle.lock"), "utf8"), readFileSync(fixture, "utf8"));
  });

  test("reads the same however it was saved", () => {
    const text = readFileSync(fixture, "utf8");
    const forms = [text, `\uFEFF${text.replaceAll("\n", "\r\n")}`, Buffer.from(`\uFEFF${text}`, "utf16le")];
    for (const form of forms) {
      const place = workplace();
      writeFiles(place.projectDir, { "settle.lock": form });
      assert.equal(place.lock().get("acme/widgets")?.constraint, "~> 1.0");
    }
  });

  test("that is newer or broken is refused, and left alone", async () => {
    const entry = (fields: object) => JSON.stringify({ format: 1, providers: { "acme/widgets": fields } });
    const cases = [
      ['{"format": 2}', "lock-file-too-new"],
      ["<<<<<<< HEAD", "invalid-lock-file"],
      ["[]", "invalid-lock-file"],
      [entry({ version: "../../1.0.0", hashes: {} }), "invalid-lock-file"],
      [entry({ version: "1.0.0", hashes: { [PLATFORM]: ["md5:0"] } }), "invalid-lock-file"],
    ] as const;
    for (const [text, code] of cases) {
      const place = workplace(mirror(unpacked("1.0.0")));
      writeFiles(place.projectDir, { "settle.lock": text });
      await refused(place.add("acme/widgets"), code);
      assert.equal(readFileSync(join(place.projectDir, "settle.lock"), "utf8"), text);
    }
  });
});
