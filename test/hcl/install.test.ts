// Installing modules: from a registry and archives on loopback, and from git repositories on disk.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { Header } from "tar";
import { parseModuleSource } from "../../src/providers/terraform/install/modules/source.ts";
import { type Files, hermeticEnv, needs, Project, program, runOk, tempDir, writeFiles } from "../support/index.ts";
import { zip } from "../terraform-packages/registry-server.ts";
import { Folder } from "./folder.ts";

const moduleSaying = (text: string) =>
  `resource "terraform_data" "this" { input = path.module }\noutput "text" { value = "${text}" }\n`;
const using = (source: string) => ({
  "infra.ts": `import { terraformModule } from "settle-iac/terraform";\nexport const { text } = terraformModule(${JSON.stringify(source)}, "m").outputs;`,
});
const said = async (project: Project) => (await project.ok(["preview", "--json"])).summary.outputs.text;
const lockOf = (project: Project) => JSON.parse(project.read("settle.lock")).modules;

function tarball(entries: { path: string; content?: string; linkpath?: string; type?: string }[]): Buffer {
  const blocks = entries.flatMap(({ content = "", type = "File", ...rest }) => {
    const header = new Header({ ...rest, type, size: content.length, mode: 0o644, mtime: new Date(0) } as any);
    header.encode();
    return [header.block!, Buffer.from(content.padEnd(Math.ceil(content.length / 512) * 512, "\0"))];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}

async function repository(files: Files) {
  const [dir, env] = [tempDir("repository"), hermeticEnv()];
  const git = (...args: string[]) =>
    runOk(program("git"), ["-c", "user.name=test", "-c", "user.email=test@localhost", ...args], { cwd: dir, env });
  const commit = async (more: Files, tag: string) => {
    writeFiles(dir, more);
    for (const args of [
      ["add", "."],
      ["commit", "-m", tag],
      ["tag", "-f", tag],
    ])
      await git(...args);
    return (await git("rev-parse", "HEAD")).trim();
  };
  await git("init");
  return { url: `git::file://${dir}`, commit, first: await commit(files, "v1") };
}

describe("installing a module", { ...needs("git", "tofu"), concurrency: 2 }, () => {
  /** By path. A string is where a version lies, as the module registry protocol gives it. */
  const served = new Map<string, Buffer | object | string>([
    ["/.well-known/terraform.json", { "modules.v1": "/modules/" }],
  ]);
  let host: string;
  before(async () => {
    const server = createServer((request, response) => {
      const found = served.get(request.url!);
      if (typeof found === "string") response.writeHead(204, { "x-terraform-get": found }).end();
      else response.writeHead(found ? 200 : 404).end(Buffer.isBuffer(found) ? found : JSON.stringify(found));
    });
    await once(server.listen(0, "127.0.0.1").unref(), "listening");
    host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  });

  function publish(name: string, versions: Record<string, Record<string, string>>): string {
    served.set(`/modules/acme/${name}/any/versions`, {
      modules: [{ versions: Object.keys(versions).map((version) => ({ version })) }],
    });
    for (const [version, files] of Object.entries(versions)) {
      served.set(`/modules/acme/${name}/any/${version}/download`, `/files/${name}-${version}//*?archive=tar.gz`);
      served.set(
        `/files/${name}-${version}`,
        tarball(Object.entries(files).map(([path, content]) => ({ path: `top/${path}`, content }))),
      );
    }
    return `${host}/acme/${name}/any`;
  }

  test("from a registry locks it and what it calls, and a fresh clone gets the same", async () => {
    const inner = publish("inner", { "1.0.0": { "sub/main.tf": moduleSaying("inner 1") } });
    const calling = (text: string) => ({
      "main.tf": `module "in" {\nsource = "${inner}//sub"\nversion = "~> 1.0"\n}\noutput "text" { value = "${text}, \${module.in.text}" }`,
    });
    const outer = publish("outer", { "1.0.0": calling("outer 1"), "2.0.0": calling("outer 2") });
    const project = new Project(using(outer));
    assert.match((await project.run(["preview"])).output, /has not been added.*settle add/s);
    await project.ok(["add", `${outer}@~> 1.0`]);
    assert.deepEqual(
      Object.entries<any>(lockOf(project)).map(([key, { version, hash }]) => [key, version, hash.length]),
      [
        ["outer", "1.0.0", 47],
        ["outer.in", "1.0.0", 47],
      ],
    );

    publish("outer", {
      "1.0.0": calling("outer 1"),
      "1.1.0": { "main.tf": moduleSaying("outer 1.1") },
      "2.0.0": calling("outer 2"),
    });
    const clone = new Project({ ...using(outer), "settle.lock": project.read("settle.lock") });
    assert.equal(await said(clone), "outer 1, inner 1");
    assert.equal(clone.read("settle.lock"), project.read("settle.lock"));
    assert.match((await project.ok(["add", "--upgrade"])).stdout, /1\.1\.0 \(was 1\.0\.0\)/);
    assert.deepEqual([await said(project), Object.keys(lockOf(project))], ["outer 1.1", ["outer"]]);

    await project.ok(["add", `${outer}@2.0.0`, "--name", "next"]);
    assert.match(project.read("modules/next.mjs"), /class Next .*@2\.0\.0"/s);
    assert.match((await project.run(["preview"])).output, /several versions/);
  });

  test("refuses files that are not the locked ones, on disk or from their source", async () => {
    const source = publish("moved", { "1.0.0": { "main.tf": moduleSaying("honest") } });
    const project = new Project(using(source));
    await project.ok(["add", source]);
    project.write({ ".settle/modules/moved/top/build/made.zip": "by the module itself" });
    assert.equal(await said(project), "honest");
    for (const file of ["main.tf", "more.tf"]) {
      project.write({ [`.settle/modules/moved/top/${file}`]: "# edited" });
      assert.equal((await project.run(["preview", "--json"])).diagnostics[0].code, "module-hash-mismatch");
      await project.ok(["add"]);
    }
    publish("moved", { "1.0.0": { "main.tf": moduleSaying("swapped") } });
    project.remove(".settle");
    assert.equal((await project.run(["preview", "--json"])).diagnostics[0].code, "module-hash-mismatch");
    assert.equal(project.exists(".settle/modules/moved"), false);
  });

  test("from git takes a tag, a commit or a folder, and keeps the commit though the tag moves", async () => {
    const { url, commit, first } = await repository({
      "main.tf": moduleSaying("first"),
      "net/main.tf": moduleSaying("net"),
    });
    const project = new Project(using(`${url}?ref=v1`));
    await project.ok(["add", `${url}?ref=v1`, "--name", "top"]);
    await commit({ "main.tf": moduleSaying("second") }, "v1");
    project.remove(".settle");
    assert.deepEqual([await said(project), lockOf(project).top.commit], ["first", first]);
    await project.ok(["add", "--upgrade"]);
    assert.equal(await said(project), "second");

    const source = `${url}//net?ref=${first.slice(0, 8)}`;
    project.write(using(source));
    assert.match((await project.ok(["add", source])).stdout, /modules\/net\.mjs/);
    assert.equal(await said(project), "net");
    assert.match(
      (await project.run(["add", `${url}?ref=nowhere`, "--name", "no"])).output,
      /Could not fetch.*nowhere/s,
    );
  });

  test("from git has the same hash where git's own line ending is CRLF, as on Windows", async () => {
    const { url } = await repository({ "main.tf": moduleSaying("first"), ".gitattributes": "* text=auto\n" });
    const project = new Project(using(url));
    await project.ok(["add", url, "--name", "top"]);
    project.remove(".settle");
    writeFiles(project.env.HOME!, { ".gitconfig": "[core]\neol = crlf\n" });
    assert.equal(await said(project), "first");
  });

  test("in a Terraform folder puts it where OpenTofu does, and uses what OpenTofu has installed", async () => {
    const { url } = await repository({ "net/main.tf": moduleSaying("net") });
    const files = {
      "main.tf": `module "a" { source = "${url}//net?ref=v1" }\nmodule "b" { source = "${url}//net?ref=v1" }`,
    };
    const [theirs, ours] = [new Folder(files), new Folder(files)];
    await theirs.tofuApply();
    await theirs.ok(["adopt"]);
    assert.deepEqual([await theirs.agreedPlan(), theirs.exists("settle.lock")], [[], false]);
    theirs.write({ "main.tf": files["main.tf"].replace("v1", "v2") });
    assert.equal((await theirs.refusal()).code, "module-not-installed");

    ours.write({ "terraform.tfstate": theirs.read("terraform.tfstate") });
    await ours.ok(["adopt"]);
    assert.deepEqual([await ours.agreedPlan(), Object.keys(lockOf(ours))], [[], ["a", "b"]]);
    ours.remove(".terraform");
    assert.equal((await ours.settlePlan()).pending, false);
  });

  const outside = tempDir("outside");
  for (const [name, archive] of Object.entries({
    "parent.zip": zip([{ name: "../../../../escaped.tf", content: "x" }]),
    "link.zip": zip([{ name: "out", content: outside, mode: 0o120777 }]),
    "huge.zip": zip([{ name: "main.tf", content: "x", size: 2 ** 31 }]),
    "parent.tgz": tarball([{ path: "../../../../escaped.tf", content: "x" }]),
    "absolute.tgz": tarball([{ path: join(outside, "escaped.tf"), content: "x" }]),
    "through.tgz": tarball([
      { path: "out", type: "SymbolicLink", linkpath: outside },
      { path: "out/escaped.tf", content: "x" },
    ]),
    "link.tgz": tarball([{ path: "main.tf", type: "SymbolicLink", linkpath: "../../../../infra.ts" }]),
    "hard.tgz": tarball([{ path: "main.tf", type: "Link", linkpath: "../../../../infra.ts" }]),
  })) {
    test(`refuses the archive ${name}, and writes nothing outside its folder`, async () => {
      served.set(`/${name}`, archive);
      const project = new Project(using("./none"));
      assert.match((await project.run(["add", `http://${host}/${name}`])).output, /package of .* cannot be used/);
      assert.deepEqual(
        [readdirSync(outside), readdirSync(project.path(".settle/modules")), existsSync(project.path("escaped.tf"))],
        [[], [], false],
      );
    });
  }
});

test("each spelling of a source has one address, which holds no credentials", () => {
  for (const [text, address] of Object.entries({
    "registry.terraform.io/acme/vpc/aws//modules/x/": "acme/vpc/aws//modules/x",
    "github.com/acme/vpc/sub?ref=v1": "git::https://github.com/acme/vpc.git//sub?ref=v1",
    "git@example.com:acme/vpc.git//sub?depth=1&ref=v1": "git::ssh://git@example.com/acme/vpc.git//sub?ref=v1",
    "git::https://user:hunter2@example.com/vpc.git?sshkey=hunter2": "git::https://example.com/vpc.git",
  })) {
    assert.deepEqual(
      [text, address].map((each) => parseModuleSource(each).address),
      [address, address],
    );
  }
  assert.doesNotMatch(parseModuleSource("https://example.com/a.zip?signature=hunter2").address, /hunter2/);
  assert.throws(() => parseModuleSource("acme/vpc/aws//../../x"), /leads out/);
  assert.throws(() => parseModuleSource("modules/vpc"), /starts with \.\//);
});
