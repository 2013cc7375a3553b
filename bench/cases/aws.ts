import assert from "node:assert/strict";
import { UNKNOWN } from "../../src/model/value.ts";
import { requireLab, startMoto } from "../../test/support/index.ts";
import { type Contender, interleaved, settle, tofu } from "../contenders.ts";
import { measure } from "../measure.ts";
import type { Results } from "../results.ts";
import { terraformFloor } from "../terraform-job.ts";

const SOURCE = "hashicorp/aws";
const REFERENCE = /^\$\{(\w+)\.(\w+)\.id\}$/;
const TRUST = JSON.stringify({
  Version: "2012-10-17",
  Statement: [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }],
});

type Resource = [type: string, name: string, config: Record<string, string>];

/** A small network and what an application keeps beside it. Both tools' copies exist at once, hence the prefix. */
function estate(prefix: string): Resource[] {
  const vpc_id = "${aws_vpc.main.id}";
  return [
    ["aws_vpc", "main", { cidr_block: "10.0.0.0/16" }],
    ["aws_internet_gateway", "gateway", { vpc_id }],
    ["aws_route_table", "routes", { vpc_id }],
    ...[0, 1, 2].flatMap((n): Resource[] => [
      ["aws_subnet", `subnet${n}`, { vpc_id, cidr_block: `10.0.${n}.0/24` }],
      [
        "aws_route_table_association",
        `link${n}`,
        { subnet_id: `\${aws_subnet.subnet${n}.id}`, route_table_id: "${aws_route_table.routes.id}" },
      ],
      ["aws_security_group", `group${n}`, { vpc_id, name: `${prefix}-${n}` }],
    ]),
    ...[0, 1].flatMap((n): Resource[] => [
      ["aws_s3_bucket", `bucket${n}`, { bucket: `${prefix}-bucket-${n}` }],
      ["aws_iam_role", `role${n}`, { name: `${prefix}-${n}`, assume_role_policy: TRUST }],
      ["aws_sns_topic", `topic${n}`, { name: `${prefix}-${n}` }],
      ["aws_cloudwatch_log_group", `logs${n}`, { name: `${prefix}-${n}` }],
    ]),
  ];
}

export async function aws(results: Results, runs: number): Promise<void> {
  requireLab("tofu", "moto", SOURCE);
  const moto = await startMoto();
  const declarations = estate("settle").map(([type, name, config]) => {
    const inputs = JSON.stringify(config).replace(/"\$\{\w+\.(\w+\.id)\}"/g, "$1");
    return `const ${name} = aws.resource("${type}", "${name}", ${inputs});`;
  });
  const ours = await settle(`import { terraform } from "settle-iac/terraform";
const aws = terraform("${SOURCE}", ${JSON.stringify(moto.awsConfig)});
${declarations.join("\n")}`);
  const resources = estate("tofu");
  const resource = resources.map(([type, name, config]) => ({ [type]: { [name]: config } }));
  const theirs = await tofu(SOURCE, { "provider.tf": moto.awsHcl, "main.tf.json": JSON.stringify({ resource }) });

  /** The floor plans OpenTofu's objects. */
  const floorOver = (stored: any[]) => {
    const instanceOf = (name: string) => stored.find((entry) => entry.name === name)?.instances[0];
    const resolve = (text: string) => {
      const name = REFERENCE.exec(text)?.[2];
      return name ? (instanceOf(name)?.attributes.id ?? UNKNOWN) : text;
    };
    const declared = resources.map(([type, name, config]) => ({
      type,
      config: Object.fromEntries(Object.entries(config).map(([key, text]) => [key, resolve(text)])),
      instance: instanceOf(name),
    }));
    return terraformFloor(SOURCE, moto.awsConfig, declared);
  };
  const plan = async (row: string, floor: Contender, exitCode: number) => {
    for (const contender of interleaved([ours, ...theirs.variants, floor], runs)) {
      results.add(
        `20 aws resources: ${row}`,
        contender.name,
        (await measure(contender.command("plan"), exitCode)).cost,
      );
    }
  };

  await plan("plan to create", await floorOver([]), 2);
  await Promise.all([ours.project.ok(["up", "--yes"]), theirs.folder.apply()]);
  for (const contender of [ours, ...theirs.variants]) assert.equal(await contender.count(), resources.length);
  await plan("no-change plan", await floorOver(theirs.folder.state().resources), 0);
  await moto.stop();
}
