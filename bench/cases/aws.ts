import assert from "node:assert/strict";
import { type Moto, requireLab, startMoto } from "../../test/support/index.ts";
import { interleaved, STEP_NAMES, settle, tofu } from "../contenders.ts";
import { measure } from "../measure.ts";
import type { Results } from "../results.ts";
import { slowLink } from "../slow-link.ts";
import { terraformFloor } from "../terraform-job.ts";

const SOURCE = "hashicorp/aws";
const REFERENCE = /^\$\{\w+\.(\w+)\.id\}$/;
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

function bothTools(moto: Pick<Moto, "awsConfig" | "awsHcl">, resourcesOf: (prefix: string) => Resource[]) {
  const declarations = resourcesOf("settle").map(([type, name, config]) => {
    const inputs = JSON.stringify(config).replace(/"\$\{\w+\.(\w+\.id)\}"/g, "$1");
    return `const ${name} = aws.resource("${type}", "${name}", ${inputs});`;
  });
  const program = `import { terraform } from "settle-iac/terraform";
const aws = terraform("${SOURCE}", ${JSON.stringify(moto.awsConfig)});
${declarations.join("\n")}`;
  const resource = resourcesOf("tofu").map(([type, name, config]) => ({ [type]: { [name]: config } }));
  return Promise.all([
    settle(program, { provider: SOURCE }),
    tofu(SOURCE, { "provider.tf": moto.awsHcl, "main.tf.json": JSON.stringify({ resource }) }),
  ]);
}

export async function aws(results: Results, runs: number): Promise<void> {
  requireLab("tofu", "moto", SOURCE);
  const moto = await startMoto();
  const [ours, theirs] = await bothTools(moto, estate);
  const resources = estate("tofu");

  await Promise.all([ours.project.ok(["up", "--yes"]), theirs.folder.apply()]);
  for (const contender of [ours, ...theirs.variants]) assert.equal(await contender.count(), resources.length);

  // The floor plans OpenTofu's objects.
  const stored = theirs.folder.state().resources;
  const instanceOf = (name: string) => stored.find((entry: any) => entry.name === name).instances[0];
  const resolve = (text: string) => text.replace(REFERENCE, (_, name) => instanceOf(name).attributes.id);
  const declared = resources.map(([type, name, config]) => ({
    type,
    config: Object.fromEntries(Object.entries(config).map(([key, text]) => [key, resolve(text)])),
    instance: instanceOf(name),
  }));
  const floor = await terraformFloor(SOURCE, moto.awsConfig, declared);

  for (const contender of interleaved([ours, ...theirs.variants, floor], runs)) {
    results.add("20 aws resources: no-change plan", contender.name, (await measure(contender.command("plan"))).cost);
  }
  await moto.stop();
}

const COPIES = 15;
const LATENCY = 100;

/** Fifteen of the small estate, with a delay on every call. */
export async function slow(results: Results, runs: number): Promise<void> {
  requireLab("tofu", "moto", SOURCE);
  const moto = await startMoto();
  let calls = 0;
  const port = await slowLink(Number(new URL(moto.url).port), LATENCY, (chunk) => {
    calls += Number(/^[A-Z]+ \S+ HTTP\/1\.1\r\n/.test(chunk.toString("latin1", 0, 2000)));
  });
  const distant = JSON.parse(
    JSON.stringify([moto.awsConfig, moto.awsHcl]).replaceAll(moto.url, `http://127.0.0.1:${port}`),
  );
  const copies = (prefix: string) =>
    Array.from({ length: COPIES }, (_, copy) =>
      estate(`${prefix}-${copy}`).map(([type, name, config]): Resource => {
        const own = JSON.stringify(config).replace(/(\$\{\w+\.\w+)(?=\.id)/g, `$1_${copy}`);
        return [type, `${name}_${copy}`, JSON.parse(own)];
      }),
    ).flat();
  const [ours, theirs] = await bothTools({ awsConfig: distant[0], awsHcl: distant[1] }, copies);
  for (const contender of interleaved([ours, ...theirs.variants], runs)) {
    await moto.reset();
    for (const step of ["create", "plan"] as const) {
      calls = 0;
      const { cost } = await measure(contender.command(step));
      results.add(`300 aws resources, ${LATENCY} ms away: ${STEP_NAMES[step]}`, contender.name, { ...cost, calls });
    }
    assert.equal(await contender.count(), 300);
    contender.forget();
  }
  await moto.stop();
}
