import assert from "node:assert/strict";
import { test } from "node:test";
import { needs, openTofu, Project, startMoto } from "../support/index.ts";
import { query } from "./catalog.ts";

test(
  "a mark shows in no plan, and the export says how OpenTofu ignores it",
  needs("moto", "hashicorp/aws", "tofu"),
  async () => {
    const moto = await startMoto();
    const program = (team: string) => `import { terraform } from "settle-iac/terraform";
    const aws = terraform("hashicorp/aws", ${JSON.stringify(moto.awsConfig)});
    export const tags = aws.resource("aws_vpc", "main", { cidr_block: "10.0.0.0/16", tags: { team: "${team}" } }).tags_all;`;
    const project = new Project({ "settle.yaml": "markCreates: true\n", "infra.ts": program("one") });
    const first = await project.ok(["up", "--yes"]);
    project.write({ "infra.ts": program("two") });
    const second = await project.ok(["up", "--yes"]);
    await project.ok(["preview", "--refresh", "--detailed-exitcode"]);
    assert.doesNotMatch(first.output + second.output, /settle-token/);
    assert.deepEqual((await query("ec2", "DescribeTags", "key")(moto)).sort(), ["settle-token", "team"]);

    const { stdout, stderr } = await project.ok(["state", "export", "--format", "terraform", "--show-secrets"]);
    const [advice] = /ignore_tags \{.*?\}/.exec(stderr) ?? assert.fail(stderr);
    const resource = 'resource "aws_vpc" "main" {\n cidr_block = "10.0.0.0/16"\n tags = { team = "two" }\n}\n';
    const tofu = await openTofu(["hashicorp/aws"], {
      "main.tf": moto.awsHcl.replace("{\n", `{\n${advice}\n`) + resource,
      "terraform.tfstate": stdout.replaceAll("registry.opentofu.org", "registry.terraform.io"),
    });
    assert.deepEqual(
      (await tofu.plan()).resource_changes.map(({ change }) => change.actions),
      [["no-op"]],
    );
  },
);
