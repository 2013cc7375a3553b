import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { needs, openTofu, Project } from "../support/index.ts";
import { moveIn, settlePlans } from "./moving.ts";

const FILES = {
  "main.tf": `
    variable "stage" {}
    resource "random_pet" "one" { prefix = "shop" }
    resource "local_file" "first" {
      filename = "shop-production"
      content  = "shop-production"
    }
    locals { pets = { main = random_pet.one.id } }
    resource "null_resource" "literal" {
      triggers   = { filename = "shop-production", table = "shop-production-orders" }
      depends_on = [local_file.first]
    }
    resource "null_resource" "mixed" {
      triggers = {
        typed    = "shop-production"
        referred = local_file.first.filename
        staged   = "\${var.stage}/\${local.pets["main"]}"
        shouted  = upper(random_pet.one.id)
        document = jsonencode({ typed = "shop-production", referred = local_file.first.content })
      }
    }
    module "copy" {
      source   = "./copy"
      for_each = local.pets
      text     = each.value
    }
    resource "null_resource" "last" { triggers = { id = module.copy["main"].id } }
    output "typed" { value = "shop-production" }`,
  "copy/main.tf": `terraform {
      required_providers {
        random = { source = "registry.terraform.io/hashicorp/random" }
        null   = { source = "registry.terraform.io/hashicorp/null" }
      }
    }
    variable "text" {}
    resource "random_id" "this" {
      byte_length = 8
      keepers     = { text = "<\${var.text}>" }
    }
    resource "null_resource" "remote" {
      count = 0
      provisioner "remote-exec" { inline = ["true"] }
    }
    output "id" { value = random_id.this.hex }`,
};

describe(
  "the references of an imported program",
  needs("tofu", "hashicorp/random", "hashicorp/local", "hashicorp/null"),
  () => {
    let tofu;
    before(async () => {
      tofu = await openTofu(["hashicorp/random", "hashicorp/local", "hashicorp/null"], FILES);
      await tofu.apply("-var=stage=test");
    });
    const declarationIn = (project: Project, name: string) =>
      project
        .read("infra.ts")
        .split("\n\n")
        .find((text) => text.includes(`("${name}", `))!
        .replace(/\s+/g, " ");

    test("are those of the HCL, whatever else has the same value", async () => {
      const project = new Project({ "shop-production": "shop-production" });
      const { notes } = await moveIn(project, tofu);
      assert.match(
        declarationIn(project, "literal"),
        /filename: "shop-production", table: "shop-production-orders".*dependsOn: \[firstFile\]/,
      );
      const mixed = declarationIn(project, "mixed");
      assert.match(
        mixed,
        /referred: firstFile\.filename, shouted: "SHOP-[A-Z-]+", staged: interpolate`test\/\$\{onePet\.id\}`, typed: "shop-production"/,
      );
      assert.match(mixed, /all\(\{ referred: firstFile\.content, typed: "shop-production",? \}\)/);
      assert.match(declarationIn(project, "this"), /text: interpolate`<\$\{onePet\.id\}>`/);
      assert.match(declarationIn(project, "last"), /id: \w+\.hex/);
      assert.match(project.read("infra.ts"), /export const typed = "shop-production";/);
      assert.doesNotMatch(notes.join("\n"), /guessed|could not be read/);
      assert.deepEqual(await settlePlans(project), []);
    });

    test("with no HCL are made only where one source is possible, and each guess is listed", async () => {
      const state = tofu.state();
      const twin = structuredClone(state.resources.find(({ type }) => type === "random_id"));
      state.resources.push({ ...twin, module: undefined, name: "twin" });
      state.resources.find(({ name }) => name === "last").instances[0].dependencies.push("random_id.twin");
      const project = new Project({ "alone/state.json": JSON.stringify(state) });
      const notes = (await moveIn(project, "alone/state.json")).notes.join("\n");
      assert.match(declarationIn(project, "last"), /id: "[\da-f]{16}"/);
      assert.match(
        notes,
        /stay fixed values.*\n {2}triggers\.id of null_resource:last could come from hex of \S+ or hex of \S+/,
      );
      assert.match(
        notes,
        /guessed from equal values.*keepers\.text of copy-main\/random_id:this refers to id of random_pet:one/s,
      );
      assert.doesNotMatch(declarationIn(project, "literal"), /firstFile\./);
    });
  },
);
