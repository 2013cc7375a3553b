// OpenTofu applies, Settle adopts and plans nothing, both plan the same edit, Settle applies it and exports, and
// OpenTofu plans nothing.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { needs, startMoto } from "../support/index.ts";
import { Folder } from "./folder.ts";

const CONFIGURATIONS = join(import.meta.dirname, "configurations");

const REFRESHED = ["serial", "attributes", "identity", "identity_schema_version"];

/** What a state says, less the `omitted` fields wherever they are. */
const without = (state: string, ...omitted: string[]) =>
  JSON.parse(state, (name, value) => (omitted.includes(name) ? undefined : value));

/** A configuration is `before/`, and `edit/` holds the files that then change. */
async function roundTrip(name: string, changes: string[], files = {}, env = {}): Promise<Folder> {
  const folder = new Folder(files, { from: join(CONFIGURATIONS, name, "before"), env });
  await folder.tofuApply();
  const [state, names] = [folder.read("terraform.tfstate"), readdirSync(folder.dir)];

  await folder.ok(["adopt"]);
  assert.deepEqual(without(await folder.exported(), "serial"), without(state, "serial"));
  const first = await folder.settlePlan();
  assert.equal(
    first.pending,
    false,
    JSON.stringify(first.steps.filter(({ action }) => action !== "same" && action !== "read")),
  );
  await folder.ok(["up", "--yes"]);
  // A run reads the objects afresh, as an apply does.
  assert.deepEqual(without(await folder.exported(), ...REFRESHED), without(state, ...REFRESHED));
  assert.deepEqual(readdirSync(folder.dir).sort(), [...names, ".settle"].sort());

  const edit = join(CONFIGURATIONS, name, "edit");
  for (const file of readdirSync(edit)) folder.write({ [file]: readFileSync(join(edit, file)) });
  await folder.tofu("get");
  assert.deepEqual(await folder.agreedPlan(), changes);
  await folder.ok(["up", "--yes"]);
  assert.equal(folder.read("terraform.tfstate"), state);
  assert.equal((await folder.settlePlan()).pending, false);
  assert.deepEqual(await folder.handBack(), []);
  return folder;
}

describe("the round trip", {
  ...needs("tofu", "hashicorp/random", "hashicorp/local", "hashicorp/tls"),
  concurrency: 2,
}, () => {
  test("of count, for_each and nested modules", async () => {
    await roundTrip("modules", [
      'create module.site["green"].module.page[0].local_file.page',
      'create module.site["green"].random_id.build',
      'delete module.site["a b/$${c}"].module.page[0].local_file.page',
      'delete module.site["a b/$${c}"].random_id.build',
      'delete module.site["blue"].module.page[1].local_file.page',
      "delete,create local_file.index",
    ]);
  });

  test("of moved, removed and import blocks", async () => {
    const folder = await roundTrip(
      "refactoring",
      [
        "forget local_file.kept",
        'no-op module.named["one"].random_id.this from module.plain.random_id.this',
        'no-op random_id.keyed["a"] from random_id.counted[0]',
        "no-op random_id.last from random_id.first",
        "no-op random_id.single[0] from random_id.single",
        "no-op random_integer.imported",
        "delete random_id.counted[1]",
      ].sort(),
    );
    assert.equal(folder.read("kept.txt"), "kept");
  });

  test("of lifecycle settings, terraform_data and its types", async () => {
    await roundTrip("lifecycle", [
      "create,delete random_id.rolling",
      "delete random_id.optional",
      "delete,create random_id.follower",
      "update terraform_data.settings",
    ]);
  });

  test("of sensitive values, variables, overrides and the JSON syntax", async () => {
    const folder = await roundTrip(
      "secrets",
      ["create terraform_data.more", "delete,create local_sensitive_file.key", "update terraform_data.login"],
      {},
      { TF_VAR_token: "token-from-the-environment" },
    );
    folder.remove("terraform.tfstate");
    assert.deepEqual(folder.filesHolding("token-from-the-environment"), []);
  });

  test(
    "of a network on AWS, with aliases, dynamic blocks and data sources",
    needs("moto", "hashicorp/aws"),
    async () => {
      const moto = await startMoto();
      const west = moto.awsHcl.replace("{", '{\nalias = "west"').replace("us-east-1", "us-west-2");
      const folder = await roundTrip(
        "aws",
        [
          "create module.net.aws_subnet.this[2]",
          "update aws_iam_policy.logs",
          "update module.net.aws_security_group.this",
        ],
        { "providers.tf": moto.awsHcl + west },
      );
      const subnets = async () =>
        (await moto.request("ec2", "/?Action=DescribeSubnets&Version=2016-11-15")).match(/<cidrBlock>10\.20\./g)
          ?.length ?? 0;
      assert.equal(await subnets(), 3);
      await folder.ok(["destroy", "--yes"]);
      assert.equal(await subnets(), 0);
    },
  );
});
