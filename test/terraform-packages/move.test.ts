import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { importObject, listConfig, listState, moveInState, setConfig, showState } from "../../src/stack/operations.ts";
import { exportToTerraform } from "../../src/stack/state/terraform-export.ts";
import { needs, openTofu, Project, type Tofu } from "../support/index.ts";
import { moveIn, moveOut, settlePlans, targetOf } from "./moving.ts";
import { typeErrors } from "./typecheck.ts";
import { refused } from "./workplace.ts";

const CANARY = "canary-8Hq2-in-a-keeper";
const PROVIDERS = ["hashicorp/random", "hashicorp/null", "hashicorp/tls", "hashicorp/time"];

const MAIN = `
variable "token" {
  default   = "${CANARY}"
  sensitive = true
}
provider "random" {
  alias = "second"
}
resource "random_pet" "name" {
  provider  = random.second
  separator = ""
  prefix    = "app"
}
resource "random_id" "keyed" {
  for_each    = toset(["a b", "a/b", "é"])
  byte_length = 8
  keepers     = { token = var.token, url = "https://\${random_pet.name.id}.example.test", __proto__ = "x" }
}
resource "random_integer" "big" {
  min = 9007199254740993
  max = 9007199254740993
}
resource "random_integer" "size" {
  min = 10
  max = 20
}
resource "random_string" "sized" {
  length  = random_integer.size.result
  special = false
  lifecycle {
    prevent_destroy = true
    ignore_changes  = [keepers]
  }
}
resource "time_static" "at" {
  depends_on = [random_string.sized]
  triggers   = { unmarked = "postgres://app:${CANARY.toUpperCase()}@db", text = "two\\n\`lines\` $\${x} \\\\ \\r\\n\\u202e\\n" }
}
resource "null_resource" "login" {
  triggers = { json = jsonencode({ password = var.token, user = random_pet.name.id }) }
}
resource "terraform_data" "note" {
  input = "kept"
}
module "outer" {
  source = "./outer"
  count  = 2
}
output "token" {
  value     = var.token
  sensitive = true
}
output "ids" {
  value = tolist([for id in random_id.keyed : id.hex])
}
output "class" {
  value = random_integer.big.result
}`;

const FILES = {
  "main.tf": MAIN,
  "outer/main.tf": 'module "inner" {\n  source = "../inner"\n}',
  "inner/main.tf": `
    terraform {
      required_providers {
        tls = { source = "registry.terraform.io/hashicorp/tls" }
      }
    }
    resource "tls_private_key" "this" {
      algorithm = "ED25519"
    }
    resource "tls_cert_request" "this" {
      private_key_pem = tls_private_key.this.private_key_pem
    }`,
};

describe("moving in and out", { concurrency: true, ...needs("tofu", ...PROVIDERS) }, () => {
  let tofu: Tofu;
  let tfstate: string;
  before(async () => {
    tofu = await openTofu(PROVIDERS, FILES);
    await tofu.apply();
    tfstate = readFileSync(join(tofu.dir, "terraform.tfstate"), "utf8");
  });

  test("with the Terraform files: nothing to do, before and after, on either side", async () => {
    const project = new Project();
    const imported = await moveIn(project, tofu);
    const program = project.read("infra.ts");

    assert.deepEqual((await listState(targetOf(project))).map(({ address }) => address).sort(), [
      "null_resource:login",
      "outer-0/inner/tls_cert_request:this",
      "outer-0/inner/tls_private_key:this",
      "outer-1/inner/tls_cert_request:this",
      "outer-1/inner/tls_private_key:this",
      "random_id:keyed-%C3%A9",
      "random_id:keyed-a-b",
      "random_id:keyed-a-b-2",
      "random_integer:big",
      "random_integer:size",
      "random_pet:name",
      "random_string:sized",
      "time_static:at",
    ]);
    assert.match(program, /url: interpolate`https:\/\/\$\{namePet\.id\}\.example\.test`/);
    assert.match(program, /length: sizeInteger\.result/);
    assert.match(program, /json: all\(\{\s+password: config\.requireSecret\(.*\),\s+user: namePet\.id/);
    assert.match(program, /\{ protect: true, ignoreChanges: \["keepers"\] \}/);
    assert.match(program, /\{ dependsOn: \[sizedString\] \}/);
    assert.match(program, /\{ provider: randomSecond \}/);
    assert.equal(imported.secrets.length, 2);
    assert.match(imported.notes.join("\n"), /terraform_data\.note/);
    assert.deepEqual(
      [CANARY, CANARY.toUpperCase(), "PRIVATE KEY-----"].flatMap((secret) => project.filesHolding(secret)),
      [],
    );
    assert.match(project.read("settle.lock"), /"hashicorp\/random"/);
    assert.deepEqual(await typeErrors(project, "infra.ts"), []);
    assert.deepEqual(await settlePlans(project), []);

    const [before] = await showState(targetOf(project), "time_static:at");
    assert.deepEqual(before!.dependencies, ["random_string:sized"]);
    assert.ok((await (await project.open()).up()).ok);
    await moveInState(targetOf(project), { from: "time_static:at", to: "renamed" });
    assert.deepEqual(await moveOut(project, tofu), []);
    const addresses = ({ resources }: any) =>
      resources.flatMap((r: any) =>
        r.instances.map((i: any) => [r.module, r.type, r.name, i.index_key, r.provider].join()),
      );
    assert.deepEqual(addresses(tofu.state()).sort(), addresses(JSON.parse(tfstate)).sort());
  });

  test("from the state alone, however it was saved and wherever the program goes", async () => {
    const saved = Buffer.from(`\uFEFF${tfstate.replaceAll("\n", "\r\n")}`, "utf16le");
    const project = new Project({ "old état/prod.tfstate": saved });
    const { notes } = await moveIn(project, "old état/prod.tfstate", "src/main.ts");

    assert.match(notes.join("\n"), /settle\.yaml now names src\/main\.ts/);
    assert.match(project.read("src/main.ts"), /new random\.Pet\("name", \{\s+prefix: "app",\s+separator: "",\s+\}/);
    assert.doesNotMatch(project.read("src/main.ts"), /rsa_bits|min_lower|numeric|upper|\u202e/);
    assert.deepEqual(project.filesHolding(CANARY), []);
    assert.deepEqual(await settlePlans(project), []);
  });

  test("never overwrites a program or a stack, and leaves nothing of an import that fails", async () => {
    const project = new Project({ "infra.ts": "// mine", "in.tfstate": tfstate });
    await refused(moveIn(project, "in.tfstate"), "file-exists");
    const { notes } = await moveIn(project, "in.tfstate", "other.ts");
    assert.match(notes[0]!, /This project runs infra\.ts/);
    await refused(moveIn(project, "in.tfstate", "third.ts"), "stack-not-empty");
    assert.deepEqual([project.read("infra.ts"), project.exists("third.ts")], ["// mine", false]);

    const failing = new Project({
      "in.tfstate": tfstate.replace('"random_pet"', '"random_pet_rock"'),
    });
    await refused(moveIn(failing, "in.tfstate"), "unknown-type", /random_pet_rock\.name cannot be imported/);
    assert.deepEqual([failing.exists("infra.ts"), await listState(targetOf(failing)).catch(() => [])], [false, []]);
  });

  test("tainted and deposed instances plan their replacement and their delete, in both tools", async () => {
    const resource = (generation: number) => ({
      "main.tf": `resource "null_resource" "shaky" {
        triggers = { generation = ${generation} }
        lifecycle { create_before_destroy = true }
        provisioner "local-exec" { command = "exit ${generation}" }
      }`,
    });
    const shaky = await openTofu(["hashicorp/null"], resource(0));
    await shaky.apply();
    shaky.write(resource(1));
    await assert.rejects(shaky.apply());
    const project = new Project();
    const { notes } = await moveIn(project, shaky);

    assert.match(notes.join("\n"), /Tainted.*Left over.*provisioner of null_resource\.shaky/s);
    assert.deepEqual(await settlePlans(project), ["delete null_resource:shaky", "replace null_resource:shaky"]);
    assert.deepEqual(await moveOut(project, shaky), ["delete null_resource.shaky", "replace null_resource.shaky"]);
    assert.ok((await (await project.open()).up()).ok);
    assert.deepEqual(await settlePlans(project), []);
    const [{ name, instances }, ...others] = JSON.parse(await exportToTerraform(targetOf(project))).resources;
    assert.deepEqual([name, instances.length, instances[0].status, others], ["shaky", 1, undefined, []]);
  });

  test("a provider setting that cannot be worked out is asked for, never left out", async () => {
    const project = new Project({
      "terraform.tfstate": tfstate,
      "terraform.tfvars": 'user = "from-tfvars"',
      "providers.tf": `variable "user" { default = "overridden" }
        variable "proxy" {}
        provider "tls" {
          proxy {
            url      = format("http://%s:1", var.proxy)
            username = "the-\${var.user}"
            password = "${CANARY}-proxy"
          }
        }`,
    });
    const { notes } = await moveIn(project, "terraform.tfstate");
    assert.match(project.read("infra.ts"), /url: config\.require\("tls\.proxy\.url"\),\s+username: "the-from-tfvars"/);
    assert.doesNotMatch(project.read("infra.ts"), /canary/);
    assert.match(notes.join("\n"), /settle config set tls\.proxy\.url VALUE.*var\.user/s);
    await setConfig(targetOf(project), [{ key: "tls.proxy.url", value: "http://127.0.0.1:1", secret: false }]);
    assert.deepEqual(await settlePlans(project), []);
  });

  test("what was made in Settle goes to OpenTofu too, and what cannot is named", async () => {
    const project = new Project({
      "infra.ts": `import { defineResource, secret } from "settle-iac";
        import { terraform } from "settle-iac/terraform";
        const random = terraform("registry.terraform.io/hashicorp/random");
        const pet = random.resource("random_pet", "1 pet", {});
        export const { result } = random.resource("random_bytes", "key", { length: 4, keepers: { pet: pet.id, word: secret("hush") } }).apply((key) => ({ result: key.hex }));
        const Own = defineResource({ type: "my.Own", create: async () => ({ id: "x" }), observe: async () => ({ status: "ready" }), delete: async () => {} });
        new Own("own", {});`,
    });
    assert.deepEqual((await (await project.open()).up()).diagnostics, []);
    const warnings: any[] = [];
    const text = await exportToTerraform({ ...targetOf(project), onWarning: (warning) => warnings.push(warning) });
    assert.deepEqual(
      warnings.map(({ detail }) => detail),
      ["my.Own:own"],
    );
    assert.deepEqual(JSON.parse(text).resources[0].instances[0].dependencies, ["random_pet._1_pet"]);

    const fresh = await openTofu(["hashicorp/random"], {
      "main.tf": `resource "random_pet" "_1_pet" {}
        resource "random_bytes" "key" {
          length  = 4
          keepers = { pet = random_pet._1_pet.id, word = sensitive("hush") }
        }
        output "result" {
          value     = random_bytes.key.hex
          sensitive = true
        }`,
    });
    assert.deepEqual(await moveOut(project, fresh), []);
  });

  test("one object adopted by id gets a declaration that plans nothing", async () => {
    const start =
      'import { terraform } from "settle-iac/terraform";\nterraform("hashicorp/random").resource("random_pet", "a", {});\n';
    const project = new Project({ "infra.ts": start });
    await (await project.open()).up();
    const { declaration, diagnostics } = await importObject(targetOf(project), {
      type: "random_string",
      name: "old",
      id: "abcdef",
    });

    assert.equal(
      declaration,
      'terraform("hashicorp/random").resource("random_string", "old", { length: 6 });',
      JSON.stringify(diagnostics),
    );
    project.write({ "infra.ts": start + declaration });
    assert.deepEqual(await settlePlans(project), []);
    assert.deepEqual(await listConfig(targetOf(project)), []);
  });
});
