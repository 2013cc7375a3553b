// Modules from TypeScript.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { cidrHost, cidrSubnet, cidrSubnets } from "../../src/providers/terraform/index.ts";
import { needs, Project } from "../support/index.ts";
import { typeErrors } from "../terraform-packages/typecheck.ts";
import { changesIn } from "./folder.ts";

const SITE = {
  "site/README.md": "# Site\n\n[![badge](x)](y)\n\nWrites the pages of a site. */ No more.\n\nMore.",
  "site/main.tf": `terraform {
      required_providers {
        local = { source = "hashicorp/local", version = ">= 2.0" }
      }
    }
    variable "name" {
      description = "What the site is called."
      type        = string
    }
    variable "pages" {
      type    = list(object({ title = string, size = optional(number, 1) }))
      default = [{ title = "home" }]
    }
    resource "random_id" "build" { byte_length = 2 }
    resource "local_file" "page" {
      count    = length(var.pages)
      filename = "out/\${var.name}/\${count.index}"
      content  = "\${var.pages[count.index].title} \${var.pages[count.index].size}"
    }
    output "build" { value = try(random_id.build.hex, null) }
    output "ids" { value = local_file.page[*].id }
    output "by_title" { value = { for index, page in var.pages : page.title => local_file.page[index].filename } }`,
};

const program = (text: string) => ({
  "infra.ts": `import { Component, secret } from "settle-iac";\nimport { terraform, terraformModule } from "settle-iac/terraform";\n${text}`,
});
const preview = (project: Project, ...args: string[]) => project.run(["preview", "--json", ...args]);

describe("a module in a program", {
  ...needs("hashicorp/random", "hashicorp/local", "hashicorp/tls"),
  concurrency: 2,
}, () => {
  test("has a class with its types and its own docs", async () => {
    const project = new Project(SITE);
    assert.match((await project.ok(["add", "./site"])).stdout, /import \{ Site \} from "\.\/modules\/site\.mjs";/);
    assert.match(project.read("modules/site.d.mts"), /What the site is called\..*Writes the pages of a site\./s);
    project.write({
      "infra.ts": `import type { Output } from "settle-iac";
        import { Site } from "./modules/site.mjs";
        const first = new Site("first", { name: "first" });
        const { outputs } = new Site("second", { name: "second", pages: [{ title: first.outputs.build, size: 2 }] });
        export const id: Output<string> = outputs.ids[0];
        export const home: Output<string> = first.outputs.by_title.home;`,
      "wrong.ts": `import type { Output } from "settle-iac";
        import { Site } from "./modules/site.mjs";
        new Site("a", {});
        new Site("b", { name: "b", pages: [{ size: 1 }] });
        export const n: Output<number> = new Site("c", { name: "c" }).outputs.build;
        export const m = new Site("d", { name: "d" }).outputs.biuld;`,
    });
    assert.deepEqual(
      (await typeErrors(project, "infra.ts", "wrong.ts")).flatMap((line) => /^\w+\.ts\(\d+/.exec(line) ?? []),
      ["wrong.ts(3", "wrong.ts(4", "wrong.ts(5", "wrong.ts(6"],
    );
    await project.ok(["up", "--yes"]);
    assert.match(project.read("out/second/0"), /^[\da-f]{4} 2$/);
    assert.equal((await project.outputs()).home, "out/first/0");
  });

  test("keeps what is known of a partly unknown value, and depends only on the part that is read", async () => {
    const project = new Project({
      ...SITE,
      ...program(`const pet = terraform("hashicorp/random").resource("random_pet", "pet");
        const site = terraformModule("./site", "site", { name: "site", pages: [{ title: "a" }, { title: pet.id }] });
        terraform("hashicorp/local").resource("local_file", "index", { filename: "index", content: site.outputs.ids[0] });
        export const count = site.outputs.ids.length;`),
    });
    const { steps, summary } = await preview(project);
    assert.deepEqual(summary.outputs, { count: 2 });
    const from = (address: string) =>
      steps.find((step) => step.address === address).changes.find(({ path }) => path[0] === "content").from;
    assert.deepEqual(["site/local_file:page.0", "site/local_file:page.1", "local_file:index"].map(from), [
      undefined,
      ["random_pet:pet"],
      ["site/local_file:page.0"],
    ]);
  });

  test("has resources that are targeted, protected, explained and renamed like any other", async () => {
    const declare = (name: string, pages: number, options: string) =>
      program(
        `terraformModule("./site", "${name}", { name: "site", pages: Array(${pages}).fill({ title: "t" }).map((page, n) => ({ title: page.title + n })) }, ${options});`,
      );
    const project = new Project({
      ...SITE,
      ...declare(
        "site",
        2,
        '{ resources: { "local_file.page[1]": { protect: true }, "local_file.page[5]": { protect: true } } }',
      ),
    });
    const { diagnostics } = await project.ok(["up", "--yes", "--json", "--target", "site/local_file:page.1"]);
    assert.deepEqual([project.exists("out/site/0"), project.exists("out/site/1")], [false, true]);
    assert.match(diagnostics[0].summary, /options for local_file\.page\[5\], and makes no such instance/);
    assert.match((await project.ok(["why", "site/local_file:page.0"])).stdout, /site\/main\.tf:15/);
    await project.ok(["up", "--yes"]);

    project.write(declare("site", 1, "{}"));
    assert.equal((await preview(project)).diagnostics[0].code, "protected");
    project.write(declare("renamed", 2, '{ aliases: ["site"], protect: true }'));
    await project.ok(["up", "--yes"]);
    assert.equal(
      (await project.ok(["state", "list"])).stdout,
      "renamed/local_file:page.0\nrenamed/local_file:page.1\nrenamed/random_id:build\n",
    );
    assert.equal((await project.run(["destroy", "--yes", "--target", "renamed/random_id:build"])).code, 1);
  });

  test("takes providers, prerequisites and secrets", async () => {
    const project = new Project({
      "pair/main.tf": `terraform {\nrequired_providers {\ntls = { source = "hashicorp/tls", configuration_aliases = [tls.peer] }\n}\n}
        variable "word" {}
        resource "tls_private_key" "own" { algorithm = "ED25519" }
        resource "tls_private_key" "peer" {\nprovider = tls.peer\nalgorithm = "ED25519"\n}
        resource "terraform_data" "word" { input = upper(var.word) }
        output "word" { value = terraform_data.word.output }`,
      ...program(`const [east, west] = ["east", "west"].map((name) => terraform("hashicorp/tls", {}, { name }));
        const first = terraform("hashicorp/random").resource("random_pet", "first");
        const parent = new Component("group", "group");
        export const { word } = terraformModule("./pair", "pair", { word: secret("canary-word") }, { parent, dependsOn: [first], providers: { tls: east, "tls.peer": west } }).outputs;`),
    });
    const { steps, output } = await project.ok(["up", "--yes", "--json"]);
    assert.doesNotMatch(output, /canary/i);
    assert.ok(
      steps
        .filter(({ address }) => address.startsWith("group/pair/"))
        .every(({ dependencies }) => dependencies.includes("random_pet:first")),
    );
    const listed = JSON.parse((await project.ok(["state", "list", "--json"])).stdout).filter(
      ({ type }) => type === "tls_private_key",
    );
    assert.deepEqual(
      listed.map(({ provider }) => provider),
      ["terraform.tls.Provider:east", "terraform.tls.Provider:west"],
    );
    assert.deepEqual(await project.outputs(), { word: "CANARY-WORD" });
  });

  for (const [rest, said] of [
    ['{ name: "a", page: [] }', /no input "page".*pages/s],
    ["{}", /requires the input "name"/],
    ['{ name: "a", pages: [{}] }', /"pages" does not fit.*title/s],
    [
      '{ name: "a" }, { resources: { "local_file.pages": { protect: true } } }',
      /no resource local_file\.pages.*local_file\.page/s,
    ],
    ['{ name: "a" }, { resources: { "local_file.page": { protected: true } } }', /no option "protected"/],
    ['{ name: "a" }, { resource: {} }', /no option "resource".*resources/s],
    ['{ name: "a" }).outputs.biuld.apply(() => {}', /no property "biuld".*build/s],
  ] as const) {
    test(`is refused at the program's line: ${said.source}`, async () => {
      const { code, output } = await new Project({
        ...SITE,
        ...program(`terraformModule("./site", "site", ${rest});`),
      }).run(["preview"]);
      assert.equal(code, 1);
      assert.match(output, said);
      assert.match(output, /infra\.ts:3/);
    });
  }

  test("any program's plan can be written in Terraform's JSON, with no secret in it", async () => {
    const text = (length: number, more = "") =>
      program(`const random = terraform("hashicorp/random");
        random.resource("random_password", "db main", { length: ${length}, keepers: { word: secret("canary-word") } });
        ${more}`);
    const project = new Project({ ...SITE, ...text(8, 'terraformModule("./site", "site", { name: "site" });') });
    await project.ok(["up", "--yes"]);
    const { result } = JSON.parse(
      (await project.ok(["state", "show", "random_password:db%20main", "--json", "--show-secrets"])).stdout,
    )[0].outputs;
    project.write({
      "infra.ts": `import * as local from "settle-iac/local";\n${text(9, 'new local.File("note", { path: "note", content: "hi" });')["infra.ts"]}`,
    });
    await project.ok(["preview", "--report", "plan.json"]);
    const plan = JSON.parse(project.read("plan.json"));
    assert.deepEqual(changesIn(plan), [
      "create local_File.note",
      "delete module.site.local_file.page[0]",
      "delete module.site.random_id.build",
      'delete,create random_password._["db main"]',
    ]);
    const { change, provider_name } = plan.resource_changes.find(({ type }) => type === "random_password");
    assert.deepEqual(
      [
        provider_name,
        change.before.length,
        change.after.length,
        change.after_unknown.result,
        change.before_sensitive.result,
        change.replace_paths,
      ],
      ["registry.terraform.io/hashicorp/random", 8, 9, true, true, [["length"]]],
    );
    assert.equal(plan.planned_values.root_module.resources.length, 2);
    assert.equal(plan.prior_state.values.root_module.child_modules[0].address, "module.site");
    for (const hidden of ["canary", JSON.stringify(result)]) assert.ok(!project.read("plan.json").includes(hidden));
  });
});

test("the network functions are HCL's", () => {
  assert.equal(cidrSubnet("10.0.0.0/16", 8, 2), "10.0.2.0/24");
  assert.deepEqual(cidrSubnets("10.1.0.0/16", 4, 4, 8), ["10.1.0.0/20", "10.1.16.0/20", "10.1.32.0/24"]);
  assert.equal(cidrHost("fd00::/64", -1), "fd00::ffff:ffff:ffff:ffff");
  assert.throws(() => cidrSubnet("10.0.0.0/16", 2, 4), /In cidrSubnet: 2 more bits make no subnet 4/);
  assert.throws(() => cidrHost("10.0.0.0/16", 0.5), /whole numbers/);
});
