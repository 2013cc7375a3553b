// What blocks do in a run, beyond what a plan shows.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { needs, Project, startKube, startMoto, startMotoProxy, startPostgres } from "../support/index.ts";
import { Folder } from "./folder.ts";

const actionsIn = ({ steps }) =>
  Object.fromEntries(steps.filter(({ action }) => action !== "read").map(({ address, action }) => [address, action]));
const codesIn = ({ diagnostics }) => diagnostics.map(({ code }) => code);
const run = (folder: Project, ...args: string[]) => folder.run([...args, "--yes", "--json"]);

describe("blocks", {
  ...needs("tofu", "hashicorp/random", "hashicorp/local", "hashicorp/time"),
  concurrency: 2,
}, () => {
  const UNKNOWN_COUNT = `variable "round" { default = 1 }
    resource "random_integer" "size" {
      min = 2
      max = 2 + var.round
      keepers = { round = var.round }
    }
    module "node" {
      source = "./node"
      count  = random_integer.size.result
      name   = count.index
    }
    resource "local_file" "copy" {
      for_each = toset(module.node[*].file)
      filename = "\${each.key}.copy"
      content  = each.key
    }`;
  const NODE =
    'variable "name" {}\nresource "local_file" "this" {\nfilename = "node${var.name}"\ncontent = "n"\n}\noutput "file" { value = local_file.this.filename }';

  test("an unknown count or for_each defers, keeps what it held, and finishes in one run, where OpenTofu refuses", async () => {
    const folder = new Folder({ "main.tf": UNKNOWN_COUNT, "node/main.tf": NODE });
    await folder.tofu("init");
    assert.match((await folder.tryTofu("plan")).output, /Invalid count argument/);
    const first = await run(folder, "up");
    assert.deepEqual(actionsIn(first), {
      "random_integer:size": "create",
      "each:module.node": "deferred",
      "each:local_file.copy": "deferred",
    });
    assert.deepEqual([first.code, folder.read("node1.copy")], [0, "node1"]);
    assert.deepEqual(await folder.handBack(), []);

    const second = await folder.settlePlan("--var", "round=2");
    assert.equal(actionsIn(second)["node.0/local_file:this"], "deferred");
    assert.equal(second.complete, false);
    assert.ok(!Object.values(actionsIn(second)).includes("delete"));
  });

  test("a precondition holds back its resource, a postcondition its dependents, and a check only warns", async () => {
    const file = (name: string, content: string, more = "") =>
      `resource "local_file" "${name}" {\nfilename = "${name}"\ncontent = ${content}\n${more}\n}\n`;
    const condition = (kind: string, test: string) =>
      `lifecycle {\n${kind} {\ncondition = ${test}\nerror_message = "The ${kind} fails."\n}\n}`;
    const folder = new Folder({
      "main.tf": [
        file("first", '"a"', condition("postcondition", 'self.id == ""')),
        file("after", "local_file.first.id"),
        file("free", '"b"'),
        file("gated", '"c"', condition("precondition", 'local_file.free.id == ""')),
        'check "c" {\nassert {\ncondition = local_file.free.id == ""\nerror_message = "The check fails."\n}\n}',
      ].join(""),
    });
    const result = await run(folder, "up");
    assert.deepEqual(result.diagnostics.map(({ severity, summary }) => `${severity} ${summary}`).sort(), [
      "error The postcondition fails.",
      "error The precondition fails.",
      "warning The check fails.",
    ]);
    assert.deepEqual(
      ["first", "after", "free", "gated"].map((name) => folder.exists(name)),
      [true, false, true, false],
    );
  });

  test("a command that fails, or is cut off, leaves its resource to be replaced", async () => {
    const folder = new Folder({
      "main.tf":
        'variable "then" {}\nresource "terraform_data" "job" {\nprovisioner "local-exec" {\ncommand = "echo $ID >> runs; ${var.then}"\nenvironment = { ID = self.id }\n}\n}',
    });
    assert.deepEqual(codesIn(await run(folder, "up", "--var", "then=exit 3")), ["provisioner-failed"]);
    await run(folder, "up", "--var", "then=kill -9 $PPID");
    assert.equal(actionsIn(await folder.settlePlan("--var", "then=true"))["terraform_data:job"], "replace");
    for (const _ of [1, 2]) assert.equal((await run(folder, "up", "--var", "then=true")).code, 0);
    assert.equal(new Set(folder.read("runs").trim().split("\n")).size, 3);
  });

  test("a destroy-time command runs when count falls, and nothing is deleted without it", async () => {
    const main =
      'variable "n" { default = 2 }\nresource "terraform_data" "job" {\ncount = var.n\nprovisioner "local-exec" {\nwhen = destroy\ncommand = "echo ${count.index} >> gone"\n}\n}';
    const folder = new Folder({ "main.tf": main });
    await folder.ok(["up", "--yes"]);
    await folder.ok(["up", "--yes", "--var", "n=1"]);
    folder.write({ "broken.tf": "{" });
    assert.equal((await folder.refusal(["destroy", "--yes"])).code, "tear-down-needs-program");
    assert.equal(folder.read("gone"), "1\n");
  });

  test("flags, why and the state commands take Terraform's addresses", async () => {
    const folder = new Folder({
      "main.tf": 'module "node" {\nsource = "./node"\nfor_each = { "a b" = 1, c = 2, d = 3 }\nname = each.value\n}',
      "node/main.tf": NODE,
    });
    await folder.ok(["up", "--yes", "--target", 'module.node["a b"]']);
    assert.deepEqual(
      [1, 2, 3].map((n) => folder.exists(`node${n}`)),
      [true, false, false],
    );
    await folder.ok(["up", "--yes", "--target", "module.node", "--exclude", 'module.node["d"].local_file.this']);
    assert.deepEqual(
      [1, 2, 3].map((n) => folder.exists(`node${n}`)),
      [true, true, false],
    );
    assert.match(
      (await folder.ok(["why", 'module.node["d"].local_file.this'])).stdout,
      /node@d\/local_file:this.*node\/main\.tf:2/s,
    );
    assert.match((await folder.ok(["why", "module.node"])).stdout, /Of the 3 things.*node@d\/local_file:this/s);
    assert.equal(
      actionsIn(await folder.settlePlan("--replace", 'module.node["c"].local_file.this'))["node@c/local_file:this"],
      "replace",
    );
    await folder.ok(["state", "mv", 'module.node["c"].local_file.this', 'module.node["e"].local_file.this']);
    assert.equal((await folder.ok(["state", "list"])).stdout, "node@a%20b/local_file:this\nnode@e/local_file:this\n");
    await folder.ok(["state", "rm", 'module.node["a b"]']);
    assert.equal((await folder.ok(["state", "list"])).stdout, "node@e/local_file:this\n");
  });

  test("a trigger that names one instance replaces only the instance that follows it", async () => {
    const folder = new Folder({
      "main.tf": `variable "second" { default = "b" }
        resource "terraform_data" "lead" {
          count = 3
          input = count.index == 1 ? var.second : "a"
        }
        resource "terraform_data" "follow" {
          count = 3
          lifecycle { replace_triggered_by = [terraform_data.lead[count.index]] }
        }`,
    });
    await folder.ok(["up", "--yes"]);
    const changes = Object.entries(actionsIn(await folder.settlePlan("--var", "second=c")));
    assert.deepEqual(changes.filter(([, action]) => action !== "same").sort(), [
      ["terraform_data:follow.1", "replace"],
      ["terraform_data:lead.1", "update"],
    ]);
  });

  test("two blocks of 200 have 200 edges between them, and not 40,000", async () => {
    const folder = new Folder({
      "main.tf":
        'resource "terraform_data" "a" { count = 200 }\nresource "terraform_data" "b" {\ncount = 200\ninput = terraform_data.a[count.index].id\n}',
    });
    const { steps } = await folder.settlePlan();
    assert.deepEqual(steps.find(({ address }) => address === "terraform_data:b.7").dependencies.sort(), [
      "each:terraform_data.a",
      "terraform_data:a.7",
    ]);
  });

  test("a provider's functions answer as they do in OpenTofu, from HCL and from a program", async () => {
    const folder = new Folder({
      "main.tf": `terraform {\nrequired_providers {\ntime = { source = "hashicorp/time" }\n}\n}
        resource "time_static" "at" { rfc3339 = "2024-02-29T12:00:00Z" }
        resource "terraform_data" "day" { input = provider::time::rfc3339_parse("2024-02-29T12:00:00Z") }
        output "later" { value = provider::time::rfc3339_parse(time_static.at.id).weekday_name }`,
    });
    await folder.tofu("init");
    await folder.agreedPlan();
    assert.deepEqual((await run(folder, "up")).summary.outputs, { later: "Thursday" });

    const program = (call: string) => ({
      "infra.ts": `import { terraform } from "settle-iac/terraform";
        const time = terraform("hashicorp/time");
        const at = time.resource("time_static", "at", { rfc3339: "2024-02-29T12:00:00Z" });
        export const later = time.call(${call}).weekday_name;`,
    });
    const project = new Project(program('"rfc3339_parse", at.id'));
    assert.deepEqual((await run(project, "up")).summary.outputs, { later: "Thursday" });
    for (const [call, said] of [
      ['"rfc3339_pars", at.id', /no function.*rfc3339_parse/s],
      ['"rfc3339_parse"', /takes 1 argument/],
      ['"rfc3339_parse", "noon"', /noon/],
    ] as const) {
      project.write(program(call));
      const { output } = await project.run(["preview"]);
      assert.match(output, said);
      assert.match(output, /infra\.ts:4/);
    }
  });
});

describe("an ephemeral value", needs("postgres", "cyrilgdn/postgresql", "hashicorp/random"), () => {
  const PASSWORD = "ephemeral-canary-7c1e";
  const passwordOf = (postgres, role: string) =>
    postgres.query(`select rolpassword from pg_authid where rolname = '${role}'`);

  /** State is encrypted, so only its decrypted records can show what it holds. */
  async function storedText(project: Project): Promise<string> {
    const { Workspace } = await import("../../src/stack/project/workspace.ts");
    const workspace = await Workspace.open({ cwd: project.dir, env: project.env });
    return workspace.withState("read", ({ records }) => JSON.stringify(records));
  }

  test("from HCL reaches a provider and a write-only argument, and no file, even a saved plan's", async () => {
    const postgres = await startPostgres();
    const settings = Object.entries({ ...postgres.providerConfig, password: undefined }).flatMap(([name, value]) =>
      value === undefined ? [] : `${name} = ${JSON.stringify(value)}`,
    );
    const main = `terraform {\nrequired_providers {\npostgresql = { source = "cyrilgdn/postgresql" }\n}\n}
      variable "admin" { ephemeral = true }
      variable "marker" { ephemeral = true }
      provider "postgresql" {\n${settings.join("\n")}\npassword = var.admin\n}
      ephemeral "random_password" "app" { length = 12 }
      resource "postgresql_role" "app" {
        name                = "app"
        login               = true
        password_wo         = "\${var.marker}\${ephemeral.random_password.app.result}"
        password_wo_version = 1
      }`;
    const admin = postgres.providerConfig.password ?? `${PASSWORD}-admin`;
    const folder = new Folder({ "main.tf": main }, { env: { TF_VAR_admin: admin, TF_VAR_marker: PASSWORD } });
    await folder.ok(["preview", "--out", "plan", "--report", "plan.json"]);
    assert.doesNotMatch((await folder.ok(["up", "--plan", "plan"])).output, /canary/);
    assert.match(JSON.stringify(await passwordOf(postgres, "app")), /SCRAM|md5/);
    assert.equal((await folder.settlePlan()).pending, false);
    assert.doesNotMatch(await storedText(folder), /canary|"password":"[^"]/);
    assert.deepEqual(folder.filesHolding(PASSWORD), []);

    folder.write({ "leak.tf": 'resource "terraform_data" "leak" { input = ephemeral.random_password.app.result }' });
    assert.match((await folder.refusal()).summary, /ephemeral, and would be stored/);
    folder.remove("leak.tf");
    await folder.ok(["destroy", "--yes"]);
    assert.doesNotMatch(JSON.stringify(await passwordOf(postgres, "app")), /SCRAM|md5/);
  });

  test("from a program does too, and is refused anywhere else", async () => {
    const postgres = await startPostgres();
    const program = (rest: string) => ({
      "infra.ts": `import { expand, interpolate } from "settle-iac";
        import { terraform } from "settle-iac/terraform";
        const db = terraform("cyrilgdn/postgresql", ${JSON.stringify(postgres.providerConfig)});
        const password = interpolate\`${PASSWORD}\${terraform("hashicorp/random").ephemeral("random_password", { length: 12 }).result}\`;
        ${rest}`,
    });
    const project = new Project(
      program(
        'db.resource("postgresql_role", "app", { name: "app", login: true, password_wo: password, password_wo_version: "1" });',
      ),
    );
    await project.ok(["up", "--yes"]);
    assert.match(JSON.stringify(await passwordOf(postgres, "app")), /SCRAM|md5/);
    for (const leak of [
      'db.resource("postgresql_role", "app", { name: "app", password });',
      'db.resource("postgresql_role", "app", { name: "app", password: password.apply((text) => text.trim()) });',
      "export const out = password;",
      'expand("scope", password, () => {});',
    ]) {
      project.write(program(leak));
      assert.deepEqual(codesIn(await run(project, "up")), ["ephemeral-value"], leak);
    }
    assert.doesNotMatch(await storedText(project), /canary/);
  });
});

describe("a resource in a module", needs("moto", "hashicorp/aws"), () => {
  test("is found again after a run that died while creating it", async () => {
    const moto = await startMoto();
    const proxy = await startMotoProxy(moto);
    const folder = new Folder({
      "main.tf": `${proxy.awsHcl}module "net" {\nsource = "./net"\ncount = 1\n}`,
      "net/main.tf": 'resource "aws_vpc" "this" { cidr_block = "10.77.0.0/16" }',
      "settle.yaml": "markCreates: true\n",
    });
    const held = proxy.hold("ec2:CreateVpc", { when: "after" });
    const running = folder.spawn(["up", "--yes"]);
    await held.reached();
    running.child.kill("SIGKILL");
    held.drop();
    await running.finished;
    await folder.ok(["up", "--yes"]);
    const vpcs = await moto.request("ec2", "/?Action=DescribeVpcs&Version=2016-11-15");
    assert.equal(vpcs.match(/<vpcId>/g)?.length, 2, "the default VPC, and this one");
  });
});

describe("a cluster and its workloads", needs("kube", "tofu", "hashicorp/kubernetes"), () => {
  test("share a run, though the provider's settings are unknown at plan", async () => {
    const kube = await startKube();
    const folder = new Folder({
      "main.tf": `resource "terraform_data" "cluster" { input = ${JSON.stringify(kube.path)} }
        provider "kubernetes" { config_path = terraform_data.cluster.output }
        resource "kubernetes_manifest" "settings" {
          manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "from-hcl", namespace = "default" }, data = { a = "b" } }
        }`,
    });
    await folder.tofu("init");
    assert.equal((await folder.tryTofu("plan")).code, 1);
    await folder.ok(["up", "--yes"]);
    assert.match(await kube.kubectl(["get", "configmap", "from-hcl", "-o", "jsonpath={.data.a}"]), /^b/);
    assert.deepEqual(await folder.handBack(), []);
    await folder.ok(["destroy", "--yes"]);
    assert.doesNotMatch(await kube.kubectl(["get", "configmaps"]), /from-hcl/);
  });
});
