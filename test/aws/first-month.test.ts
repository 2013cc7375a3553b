// What a team uses in its first month, with the real providers.
import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { needs, Project, startMoto, startMotoProxy } from "../support/index.ts";

describe("on moto", needs("moto", "hashicorp/aws", "hashicorp/time"), () => {
  let moto;
  let proxy;
  before(async () => {
    moto = await startMoto();
    proxy = await startMotoProxy(moto);
  });
  const infra = (body, settings = {}) => ({
    "infra.ts": `import { secret } from "settle-iac"; import { terraform } from "settle-iac/terraform";
const aws = terraform("hashicorp/aws", ${JSON.stringify({ ...proxy.awsConfig, ...settings })});\n${body}`,
  });

  test("a key is rotated when its timer runs out", async () => {
    const program = (end) =>
      infra(`const timer = terraform("hashicorp/time").resource("time_rotating", "timer", { rotation_rfc3339: "${end}" });
const user = aws.resource("aws_iam_user", "ci", { name: "ci" });
aws.resource("aws_iam_access_key", "key", { user: user.name }, { replaceWith: [timer], createBeforeDelete: true });`);
    const keys = async () =>
      (await moto.request("iam", "/?Action=ListAccessKeys&UserName=ci&Version=2010-05-08")).match(
        /(?<=<AccessKeyId>)\w+/g,
      );
    const project = new Project(program("2001-01-01T00:00:00Z"));
    await project.ok(["up", "--yes"]);
    const [first] = await keys();
    await project.ok(["up", "--yes"]);
    const now = await keys();
    assert.equal(now.length, 1);
    assert.notEqual(now[0], first);
  });

  for (const guard of ["retainOnDelete", "protect"]) {
    test(`a bucket is not deleted or replaced with an object in it that has ${guard}`, async () => {
      const bucket = `keeps-${guard.toLowerCase()}`;
      const project = new Project(
        infra(`const bucket = aws.resource("aws_s3_bucket", "bucket", { bucket: "${bucket}", force_destroy: true });
aws.resource("aws_s3_bucket", "other", { bucket: "${bucket}-other" });
aws.resource("aws_s3_object", "kept", { bucket: "${bucket}", key: "kept", content: "precious" }, { ${guard}: true, dependsOn: [bucket] });`),
      );
      await project.ok(["up", "--yes"]);
      for (const command of [["destroy"], ["up", "--replace", "bucket"]]) {
        const { code, stdout, stderr } = await project.run([...command, "--yes"]);
        assert.equal(code, 1);
        assert.match(stdout + stderr, /Deleting aws_s3_bucket:bucket would also delete.*aws_s3_object:kept/s);
        assert.equal(await moto.request("s3", `/${bucket}/kept`), "precious");
      }
      await project.ok(["destroy", "--yes", "--target", "other"]);
    });
  }

  test("an optional lookup is undefined if there is nothing, and never if it could not ask", async () => {
    await moto.request("sns", "/?Action=CreateTopic&Name=there");
    const lookups = {
      vpc: '"aws_vpc", { cidr_block: "10.99.0.0/16" }',
      role: '"aws_iam_role", { name: "none" }',
      bucket: '"aws_s3_bucket", { bucket: "none-such" }',
      parameter: '"aws_ssm_parameter", { name: "/none" }',
      zone: '"aws_route53_zone", { name: "none.example" }',
      topic: '"aws_sns_topic", { name: "there" }',
    };
    const lines = Object.entries(lookups).map(
      ([name, args]) =>
        `export const ${name} = aws.data(${args}, { optional: true }).apply((found) => found !== undefined);`,
    );
    const project = new Project(infra(lines.join("\n")));
    await project.ok(["up", "--yes"]);
    const found = Object.entries(await project.outputs()).flatMap(([name, isThere]) => (isThere === false ? [] : name));
    assert.deepEqual(found, ["topic"]);

    for (const fault of [
      { status: 403, code: "AccessDenied", message: "role not found, or not authorized" },
      { status: 503, code: "ServiceUnavailable", message: "backend not found" },
    ]) {
      const failing = proxy.fail("iam:GetRole", fault, { times: 99 });
      const { code, output } = await project.run(["preview"]);
      assert.ok(code !== 0 && failing.calls.length > 0, output);
      failing.end();
    }
  });

  test("a plan shows whole rules, what is secret, and why each attribute changes", async () => {
    const rule = (port) => ({ protocol: "tcp", from_port: port, to_port: port, cidr_blocks: [`10.${port}.0.0/16`] });
    const program = ({ ports, value, label, team }) =>
      infra(
        `const [a, b] = ["10.1.0.0/16", "10.2.0.0/16"].map((cidr_block, n) => aws.resource("aws_vpc", "v" + n, { cidr_block, tags: { n: "${label}" } }));
aws.resource("aws_security_group", "web", { name: "web", ingress: ${JSON.stringify(ports.map(rule))} });
aws.resource("aws_ssm_parameter", "password", { name: "/password", type: "SecureString", value: secret(${JSON.stringify(value)}) });
aws.resource("aws_sns_topic", "links", { name: "links", tags: { a: a.tags.n, b: b.tags.n } });
aws.resource("aws_sqs_queue", "jobs", { name: "jobs", delay_seconds: 5 });`,
        { default_tags: { tags: { team } } },
      );
    const first = { ports: [22, 80, 81], value: "canary-one", label: "one", team: "a" };
    const project = new Project(program(first));
    await project.ok(["up", "--yes"]);
    const preview = async (edit) => {
      project.write(program({ ...first, ...edit }));
      return (await project.ok(["preview"])).stdout;
    };

    const rules = await preview({ ports: [80, 81, 90], value: "canary-two" });
    const lines = (sign) => rules.match(new RegExp(`(?<=^ +\\${sign} +)(from_port|to_port|cidr_blocks).*`, "gm"));
    assert.deepEqual(lines("-"), ['cidr_blocks: ["10.22.0.0/16"]', "from_port: 22", "to_port: 22"]);
    assert.deepEqual(lines("+"), ['cidr_blocks: ["10.90.0.0/16"]', "from_port: 90", "to_port: 90"]);
    assert.match(rules, /value: \[secret\] -> \[secret\] {2}# a secret changed/);
    assert.match(await preview({ value: "canary-one\n" }), /# only whitespace changed, in a secret/);

    const moved = await preview({ label: "two" });
    assert.match(moved, /tags\.a: .* from aws_vpc:v0$/m);
    assert.match(moved, /tags\.b: .* from aws_vpc:v1$/m);
    const retagged = await preview({ team: "b" });
    assert.doesNotMatch(retagged, /outside/);
    assert.match(retagged, /tags_all\.team: "a" -> "b" {2}# the provider's own change/);

    await moto.request("sqs", "/", {
      headers: { "x-amz-target": "AmazonSQS.SetQueueAttributes", "content-type": "application/x-amz-json-1.0" },
      body: JSON.stringify({ QueueUrl: `${moto.url}/123456789012/jobs`, Attributes: { DelaySeconds: "9" } }),
    });
    assert.match(await preview({}), /delay_seconds: 9 -> 5 {2}# undoes a change made outside/);
  });
});
