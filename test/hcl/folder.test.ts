// A Terraform folder as a project: what it reads, and what it refuses.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { needs, Project, startS3 } from "../support/index.ts";
import { Folder } from "./folder.ts";

const DATA = 'resource "terraform_data" "one" { input = "one" }\n';
const lab = { ...needs("tofu", "hashicorp/random"), concurrency: 2 };

describe("taking a folder over", lab, () => {
  test("an empty stack beside a state refuses to run, until that is adopted or declined", async () => {
    const folder = new Folder({ "main.tf": DATA });
    await folder.tofuApply();
    for (const args of [["preview"], ["up", "--yes"], ["up", "--yes", "--stack", "other"]]) {
      assert.equal((await folder.refusal(args)).code, "not-adopted");
    }
    assert.equal((await folder.refusal(["adopt", "--stack", "other"])).code, "nothing-to-adopt");
    await folder.ok(["adopt", "--empty", "--stack", "other"]);
    assert.equal((await folder.ok(["up", "--yes", "--json", "--stack", "other"])).summary.counts.create, 1);
    await folder.ok(["adopt"]);
    assert.equal((await folder.refusal(["adopt"])).code, "stack-not-empty");
    assert.deepEqual(await folder.agreedPlan(), []);
  });

  for (const block of ['backend "http" {}', 'cloud { organization = "x" }']) {
    test(`so does one with ${block}, whose state is adopted from a copy`, async () => {
      const folder = new Folder({ "main.tf": DATA });
      await folder.tofuApply("-state=pulled.json");
      folder.write({ "backend.tf": `terraform {\n${block}\n}` });
      assert.deepEqual((await folder.refusal()).position, { file: "backend.tf", line: 2, column: 1 });
      assert.match((await folder.refusal(["adopt"])).next.commands[0], /state pull/);
      await folder.ok(["adopt", "pulled.json"]);
      assert.equal((await folder.settlePlan()).pending, false);
    });
  }

  test("the selected workspace is the stack, and names what it named", async () => {
    const folder = new Folder({
      "main.tf": 'resource "terraform_data" "name" { input = "app-${terraform.workspace}" }',
    });
    await folder.tofu("workspace", "new", "staging");
    await folder.tofuApply();
    assert.match(
      (await folder.ok(["adopt"])).stdout,
      /terraform\.tfstate\.d\/staging\/terraform\.tfstate into stack staging/,
    );
    assert.deepEqual(await folder.agreedPlan(), []);
    assert.equal((await folder.run(["preview", "--json"], { env: { TF_WORKSPACE: "prod" } })).events[0].stack, "prod");
  });

  test("an S3 backend is read with the settings that init was given, and never written", needs("s3"), async () => {
    const s3 = await startS3();
    const skips = ["credentials_validation", "requesting_account_id", "metadata_api_check", "s3_checksum"].map(
      (name) => `skip_${name} = true`,
    );
    const backend = `terraform {\nbackend "s3" {\nkey = "app/state"\nregion = "us-east-1"\nuse_path_style = true\nendpoints = { s3 = "${s3.endpoint}" }\n${skips.join("\n")}\n}\n}\n`;
    const folder = new Folder(
      { "main.tf": `${backend}${DATA}output "one" { value = toset([terraform_data.one.output]) }` },
      { env: s3.env },
    );
    await folder.tofu("init", `-backend-config=bucket=${s3.bucket}`);
    await folder.tofu("apply", "-auto-approve");
    const stored = await folder.tofu("state", "pull");
    await folder.ok(["adopt"], { env: s3.readOnlyEnv });
    assert.deepEqual(await folder.agreedPlan(), []);
    await folder.ok(["destroy", "--yes"]);
    assert.equal(await folder.tofu("state", "pull"), stored);

    const config = `{ bucket = "${s3.bucket}", key = "app/state", endpoints = { s3 = "${s3.endpoint}" } }`;
    const reader = new Folder(
      {
        "main.tf": `data "terraform_remote_state" "app" {\nbackend = "s3"\nconfig = ${config}\ndefaults = { two = 2 }\n}\noutput "all" { value = data.terraform_remote_state.app.outputs }`,
      },
      { env: s3.env },
    );
    await reader.ok(["up", "--yes"]);
    assert.deepEqual(JSON.parse(await reader.exported()).outputs.all, {
      value: { one: ["one"], two: 2 },
      type: ["object", { one: ["set", "string"], two: "number" }],
    });
  });

  test("the lock file chooses the provider, and what init installed is used with no mirror", async () => {
    const folder = new Folder({ "main.tf": 'resource "random_id" "one" { byte_length = 2 }' });
    await folder.tofuApply();
    const env = { SETTLE_PROVIDER_MIRROR: "", HTTPS_PROXY: "http://127.0.0.1:1" };
    await folder.ok(["adopt"], { env });
    await folder.ok(["preview", "--detailed-exitcode"], { env });
    assert.equal(folder.exists("settle.lock"), false);

    const lock = folder.read(".terraform.lock.hcl");
    folder.write({ ".terraform.lock.hcl": lock.replace(/h1:[^"]+/, `h1:${"A".repeat(43)}=`) });
    assert.match((await folder.refusal()).summary, /not the package that \.terraform\.lock\.hcl records/);
    folder.write({ ".terraform.lock.hcl": lock.replace(/version += "[^"]+"/, 'version = "3.0.0"') });
    assert.match((await folder.refusal()).summary, /hashicorp\/random 3\.0\.0 is not in the mirror/);
  });

  test("a destroy straight after adoption keeps the order and the guards of the configuration", async () => {
    const logged = (name: string, more = "") =>
      `resource "terraform_data" "${name}" {\n${more}\nprovisioner "local-exec" {\nwhen = destroy\ncommand = "echo ${name} >> order"\n}\n}\n`;
    const folder = new Folder({
      "main.tf": `${logged("base", "count = 2")}module "middle" {\nsource = "./m"\nfor_each = { a = 1, b = 2 }\nid = terraform_data.base[0].id\n}\n${logged("top", "input = module.middle")}`,
      "m/main.tf": `variable "id" {}\n${logged("middle", "input = var.id")}output "id" { value = terraform_data.middle.id }`,
      "guard.tf": 'resource "terraform_data" "guarded" {\nlifecycle { prevent_destroy = true }\n}',
    });
    await folder.tofuApply();
    await folder.ok(["adopt"]);
    const refusal = await folder.refusal(["destroy", "--yes"]);
    assert.deepEqual([refusal.code, folder.exists("order")], ["protected", false]);
    assert.match(refusal.next.text, /prevent_destroy/);
    await folder.ok(["destroy", "--yes", "--exclude", "terraform_data.guarded"]);
    assert.equal(folder.read("order"), "top\nmiddle\nmiddle\nbase\nbase\n");
  });

  test("says so when Terraform has gone on writing the state", async () => {
    const folder = new Folder({ "main.tf": DATA });
    await folder.tofuApply();
    await folder.ok(["adopt"]);
    assert.deepEqual((await folder.settlePlan()).diagnostics, []);
    folder.write({ "two.tf": DATA.replaceAll("one", "two") });
    await folder.tofuApply();
    assert.deepEqual(
      (await folder.settlePlan()).diagnostics.map(({ code }) => code),
      ["terraform-ran-since"],
    );
  });

  test("a stack that a program made is never run as the Terraform files beside it", async () => {
    const program =
      'import { terraform } from "settle-iac/terraform";\nterraform("hashicorp/random").resource("random_id", "mine", { byte_length: 2 });';
    const project = new Project({ "infra.ts": program, "main.tf": DATA });
    await project.ok(["up", "--yes"]);
    project.remove("infra.ts");
    const { diagnostics, steps } = await project.run(["up", "--yes", "--json", "--stack", "dev"]);
    assert.deepEqual([diagnostics[0].code, steps], ["missing-program", []]);
  });
});

describe("variables", lab, () => {
  const names = ["default", "config", "env", "tfvars", "auto", "file", "flag"];
  const from = (source: string) =>
    names
      .slice(names.indexOf(source))
      .map((name) => `v_${name} = "${source}"\n`)
      .join("");

  test("come from each source in Terraform's order", async () => {
    const env = Object.fromEntries(names.slice(2).map((name) => [`TF_VAR_v_${name}`, "env"]));
    const declared = names.map(
      (name) => `variable "v_${name}" { default = "default" }\noutput "${name}" { value = var.v_${name} }\n`,
    );
    const files = {
      "main.tf": declared.join(""),
      "terraform.tfvars": from("tfvars"),
      "a.auto.tfvars": from("auto"),
      "given.tfvars": from("file"),
    };
    const folder = new Folder(files, { env });
    for (const name of ["v_config", "v_env"]) await folder.ok(["config", "set", name, "config"]);
    const { summary } = await folder.ok([
      "preview",
      "--json",
      "--var",
      "v_file=early",
      "--var-file",
      "given.tfvars",
      "--var",
      "v_flag=flag",
    ]);
    assert.deepEqual(summary.outputs, Object.fromEntries(names.map((name) => [name, name])));
  });

  test("from flags and the environment go with a saved plan, and an edited file makes it stale", async () => {
    const main =
      'variable "a" { type = set(number) }\nvariable "b" {}\nvariable "c" {}\nresource "terraform_data" "all" { input = [var.a, var.b, var.c, plantimestamp()] }\noutput "all" { value = slice(terraform_data.all.output, 0, 3) }';
    const folder = new Folder({ "main.tf": main, "terraform.tfvars": 'c = "file"' });
    await folder.ok(["preview", "--out", "plan", "--var", "a=[2, 1]"], { env: { TF_VAR_b: "env" } });
    folder.write({ "terraform.tfvars": 'c = "edited"' });
    assert.equal((await folder.refusal(["up", "--plan", "plan"])).code, "stale-plan");
    folder.write({ "terraform.tfvars": 'c = "file"' });
    assert.equal((await folder.refusal(["up", "--plan", "plan", "--var", "b=other"])).code, "stale-plan");
    await folder.ok(["up", "--plan", "plan"]);
    assert.deepEqual(await folder.outputs(), { all: [[1, 2], "env", "file"] });
  });
});

describe("what is wrong", { concurrency: 2, ...needs("hashicorp/random") }, () => {
  const resource = (body: string) => `resource "random_id" "a" {\n  byte_length = 2\n  ${body}\n}`;
  const cases: [text: string, line: number, said: RegExp][] = [
    ['locals {\n  a = "open\n}', 2, /not closed on its line/],
    [`${resource("")}\noutput "o" { value = random_id.aa.hex }`, 5, /no resource "random_id\.aa".*random_id\.a\b/s],
    [`${resource("")}\noutput "o" { value = random_id.a.hx }`, 5, /hx.*hex/s],
    [resource("keeprs = {}"), 3, /keeprs.*keepers/s],
    [resource("count = 0\n  prefix = var.absent"), 4, /no variable "absent"/],
    [resource('prefix = uper("a")'), 3, /no function "uper".*upper/s],
    [resource("prefix = []"), 3, /prefix does not fit/],
    [resource("count = 100001"), 3, /limit of 100000/],
    ['resource "random_idd" "a" {}', 1, /no resource random_idd.*random_id/s],
    [resource('provisioner "remote-exec" {}'), 3, /does not support the remote-exec provisioner/],
    [resource('provisioner "file" {}'), 3, /does not support the file provisioner/],
    [
      `variable "key" { default = "k" }\n${resource('provisioner "local-exec" {\nwhen = destroy\ncommand = var.key\n}')}`,
      6,
      /destroy-time provisioner may refer only to self/,
    ],
    ['action "a" "b" {}', 1, /does not support actions/],
    ["locals {\n  a = local.b\n  b = local.a\n}", 0, /local:a.*local:b|local:b.*local:a/s],
    ['module "self" { source = "./" }', 1, /limit of 64/],
    ['module "far" { source = "acme/net/aws" }', 1, /acme\/net\/aws is not installed.*settle add/s],
    ['variable "a" {}', 1, /"a" has no value.*--var a=VALUE/s],
    [
      'variable "a" {\n  default = 0\n  validation {\n    condition = var.a > 0\n    error_message = "Too small."\n  }\n}',
      4,
      /Too small\./,
    ],
    ['output "o" { value = sensitive("hunter2") }', 1, /holds a sensitive value/],
    [resource('for_each = toset([sensitive("k")])'), 3, /keys of for_each are sensitive/],
  ];
  for (const [text, line, said] of cases) {
    test(`is refused, with its place and before anything is made: ${said.source}`, async () => {
      const folder = new Folder({
        "main.tf": text,
        "other.tf": 'resource "terraform_data" "b" {\nprovisioner "local-exec" { command = "touch made" }\n}',
      });
      const { code, output } = await folder.run(["up", "--yes"]);
      assert.equal(code, 1, output);
      assert.match(output, said);
      assert.match(output, new RegExp(`main\\.tf:${line || ""}`));
      if (line) assert.ok(output.includes(`${line} | ${text.split("\n")[line - 1]}`), output);
      assert.doesNotMatch(output, /\.ts:\d|bundle\.cjs/);
      assert.equal(folder.exists("made"), false);
    });
  }

  test("a fault in a tfvars file names its line and quotes nothing", async () => {
    const folder = new Folder({ "main.tf": 'variable "a" { type = number }', "terraform.tfvars": '\na = "hunter2"' });
    const { output } = await folder.run(["preview"]);
    assert.match(output, /terraform\.tfvars:2/);
    assert.doesNotMatch(output, /hunter2/);
  });

  test("files read the same with a BOM, CRLF or as UTF-16", async () => {
    const saved = (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
    const folder = new Folder({
      "main.tf": saved('variable "a" {}\nvariable "b" {}\noutput "o" {\n  value = "${var.a}${var.b}" # both\n}\n'),
      "terraform.tfvars": Buffer.from(saved('a = "é"\n'), "utf16le"),
      "b.auto.tfvars.json": saved('{\n"b": "!"\n}'),
    });
    assert.deepEqual((await folder.ok(["preview", "--json"])).summary.outputs, { o: "é!" });
  });

  test("a file whose lines end in CR alone is refused, and not taken for one long comment", async () => {
    for (const text of ['# All of it\rresource "terraform_data" "a" {}\r', 'output "a" { value = 1 }\r\r']) {
      const { code, output } = await new Folder({ "main.tf": text }).run(["preview"]);
      assert.equal(code, 1);
      assert.match(output, /carriage return alone/);
    }
  });
});

test("a locked provider that the folder no longer uses need not be installed", needs("hashicorp/random"), async () => {
  const project = new Project({
    "main.tf": 'resource "random_id" "one" { byte_length = 4 }',
    ".terraform.lock.hcl": 'provider "registry.terraform.io/hashicorp/absent" { version = "1.0.0" }',
  });
  await project.ok(["add"]);
  const { summary, stderr } = await project.ok(["up", "--yes", "--json"]);
  assert.deepEqual([summary.counts.create, stderr], [1, ""]);
});
