import assert from "node:assert/strict";
import { createServer } from "node:net";
import { before, describe, test } from "node:test";
import { interpolate } from "../../src/index.ts";
import { terraform } from "../../src/providers/terraform/index.ts";
import { TestStack } from "../../src/testing/index.ts";
import { CATALOG, declareBase, TRUST } from "../aws/catalog.ts";
import { freePort, hermeticEnv, needs, tempDir } from "../support/index.ts";

function platform({ cidr = "10.0.0.0/16", size = "db.t4g.micro", team = "a" } = {}) {
  const aws = terraform("hashicorp/aws", { region: "eu-west-1", default_tags: { tags: { team } } });
  const zones = aws.data("aws_availability_zones", {});
  const vpc = aws.resource("aws_vpc", "main", { cidr_block: cidr });
  const subnet_ids = [0, 1].map(
    (n) =>
      aws.resource("aws_subnet", `s${n}`, {
        vpc_id: vpc.id,
        cidr_block: `10.0.${n}.0/24`,
        availability_zone: zones.names[n],
      }).id,
  );
  const ingress = { protocol: "tcp", from_port: 443, to_port: 443, cidr_blocks: [vpc.cidr_block] };
  const group = aws.resource("aws_security_group", "web", { vpc_id: vpc.id, ingress });
  const key = aws.resource("aws_kms_key", "key", {});
  const password = terraform("hashicorp/random").resource("random_password", "db", { length: 20 });
  const subnets = aws.resource("aws_db_subnet_group", "db", { subnet_ids });
  const db = aws.resource("aws_db_instance", "db", {
    ...{ engine: "postgres", instance_class: size, allocated_storage: 20, username: "app", password: password.result },
    ...{ db_subnet_group_name: subnets.name, kms_key_id: key.arn, storage_encrypted: true },
  });
  const role = aws.resource("aws_iam_role", "eks", { assume_role_policy: TRUST });
  const bucket = aws.resource("aws_s3_bucket", "logs", {});
  const document = aws.data("aws_iam_policy_document", {
    statement: { actions: ["s3:GetObject"], resources: [interpolate`${bucket.arn}/*`] },
  });
  const policy = aws.resource("aws_iam_role_policy", "read", { role: role.id, policy: document.json });
  const cluster = aws.resource("aws_eks_cluster", "main", {
    name: "main",
    role_arn: role.arn,
    vpc_config: { subnet_ids },
  });
  const template = aws.resource("aws_launch_template", "nodes", { instance_type: "t3.small" });
  aws.resource("aws_eks_node_group", "nodes", {
    ...{ cluster_name: cluster.name, node_role_arn: role.arn, subnet_ids },
    scaling_config: { min_size: 1, max_size: 2, desired_size: 1 },
    launch_template: { id: template.id, version: template.latest_version },
  });
  const balancer = aws.resource("aws_lb", "front", { subnets: subnet_ids, security_groups: [group.id] });
  const certificate = aws.resource("aws_acm_certificate", "front", {
    domain_name: "shop.test",
    validation_method: "DNS",
  });
  const targets = aws.resource("aws_lb_target_group", "web", { vpc_id: vpc.id, port: 80, protocol: "HTTP" });
  aws.resource("aws_lb_listener", "https", {
    ...{ load_balancer_arn: balancer.arn, port: 443, protocol: "HTTPS", certificate_arn: certificate.arn },
    default_action: { type: "forward", target_group_arn: targets.arn },
  });
  const access = aws.resource("aws_iam_access_key", "ci", { user: "ci" });
  return {
    address: db.address,
    authority: cluster.certificate_authority[0].data,
    policy: policy.policy,
    secret: access.secret,
    zone: zones.names[1],
  };
}

const changed = ({ actions }) =>
  Object.entries(actions).flatMap(([address, action]) => (/same|read/.test(action) ? [] : `${action} ${address}`));

describe("a test with schemas", needs("hashicorp/aws", "hashicorp/random", "cyrilgdn/postgresql"), () => {
  const cwd = tempDir("schemas");
  const stackOf = (program, more = {}) => new TestStack({ cwd, schemas: true, program, ...more });
  before(() => Object.assign(process.env, hermeticEnv()));

  test("over 40 types of aws need no mock, and then plan no change", async () => {
    const stack = stackOf(() => {
      const aws = terraform("hashicorp/aws");
      const base = declareBase(aws);
      for (const [type, { inputs }] of Object.entries(CATALOG)) aws.resource(type, "it", inputs("test", 9, base));
    });
    const { diagnostics, counts } = await stack.up();
    assert.deepEqual(
      diagnostics.filter(({ severity }) => severity === "error"),
      [],
    );
    assert.ok(counts.create > 40);
    assert.deepEqual(changed(await stack.preview()), []);
    assert.equal((await stack.destroy()).counts.delete, counts.create);
  });

  test("computed attributes exist, sensitive ones are secret, and the provider says what a change does", async () => {
    const stack = stackOf(() => platform());
    const { diagnostics, outputs, secretOutputs } = await stack.up();
    assert.deepEqual(diagnostics, []);
    assert.deepEqual(secretOutputs, ["secret"]);
    assert.equal(outputs.zone, "eu-west-1b");
    assert.ok(typeof outputs.address === "string" && typeof outputs.authority === "string");
    assert.equal(JSON.parse(outputs.policy).Statement[0].Resource, `${stack.resources["aws_s3_bucket:logs"].arn}/*`);

    const after = (edit) => Object.assign(stack, { program: () => platform(edit) }).preview();
    assert.deepEqual(changed(await after({})), []);
    assert.deepEqual(changed(await after({ size: "db.t4g.large" })), ["update aws_db_instance:db"]);
    const { actions } = await after({ cidr: "10.0.0.0/17" });
    assert.deepEqual(
      [actions["aws_vpc:main"], actions["aws_subnet:s0"], actions["aws_kms_key:key"]],
      ["replace", "replace", "same"],
    );
    const retagged = changed(await after({ team: "b" }));
    assert.ok(retagged.length > 12 && retagged.every((line) => /^(update|deferred)/.test(line)), retagged.join("\n"));

    stack.changeOutside("aws_db_instance:db", { instance_class: "db.m5.large" });
    assert.deepEqual(changed(await after({})), ["update aws_db_instance:db"]);
  });

  test("inputs are checked, by the schema and by the provider", async () => {
    for (const [type, inputs, message] of [
      ["aws_vpc", { cidr_blok: "10.0.0.0/16" }, /no attribute cidr_blok/],
      ["aws_vpc", { cidr_block: "10.0.0.0/33" }, /cidr_block/],
      ["aws_subnet", {}, /requires vpc_id/],
      ["aws_sqs_queue", { name: "jobs", fifo_queue: true }, /invalid queue name/],
      ["aws_vcp", {}, /no resource aws_vcp/],
    ]) {
      const { diagnostics } = await stackOf(
        () => void terraform("hashicorp/aws").resource(type, "it", inputs),
      ).preview();
      assert.match(JSON.stringify(diagnostics), message);
    }
  });

  test("what the test says is laid over the schema's", async () => {
    const program = () => {
      const aws = terraform("hashicorp/aws");
      const { arn, owner_id } = aws.resource("aws_vpc", "main", {});
      const image = aws.data("aws_ami", { owners: ["self"] });
      const old = aws.data("aws_iam_role", { name: "old" }, { optional: true });
      return { arn, owner_id, image: image.id, named: image.name.apply(Boolean), old: old.apply(Boolean) };
    };
    const lookups = { aws_ami: () => ({ id: "ami-1" }), aws_iam_role: () => undefined };
    const { outputs } = await stackOf(program, { mocks: { aws_vpc: { outputs: { arn: "mine" } } }, lookups }).up();
    assert.deepEqual(outputs, { arn: "mine", owner_id: "123456789012", image: "ami-1", named: true, old: false });
  });

  test("a type that cannot plan offline says so, until its mock says what replaces it", async () => {
    const program = (name) => () => {
      const inputs = { name: "t", billing_mode: "PAY_PER_REQUEST", hash_key: name, attribute: { name, type: "S" } };
      terraform("hashicorp/aws").resource("aws_dynamodb_table", "orders", inputs);
    };
    const stack = stackOf(program("a"));
    await stack.up();
    stack.program = program("b");
    assert.deepEqual(
      (await stack.preview()).diagnostics.map(({ code }) => code),
      ["not-planned-offline"],
    );
    stack.mocks = { aws_dynamodb_table: { replaceOn: ["hash_key"] } };
    const preview = await stack.preview();
    assert.deepEqual([changed(preview), preview.diagnostics], [["replace aws_dynamodb_table:orders"], []]);
  });

  test("no provider is told where its server is", async (t) => {
    let connections = 0;
    const port = await freePort();
    const server = createServer((socket) => socket.destroy(void connections++)).listen(port, "127.0.0.1");
    t.after(() => server.close());
    const program = (template) => () => {
      terraform("cyrilgdn/postgresql", { host: "127.0.0.1", port }).resource("postgresql_database", "db", {
        name: "db",
        template,
      });
      const endpoints = { sts: `http://127.0.0.1:${port}`, ec2: `http://127.0.0.1:${port}` };
      terraform("hashicorp/aws", { region: "us-east-1", endpoints }).resource("aws_vpc", "main", {});
    };
    const stack = stackOf(program("template0"));
    assert.deepEqual((await stack.up()).diagnostics, []);
    stack.program = program("template1");
    assert.deepEqual(changed(await stack.up()), ["replace postgresql_database:db"]);
    assert.equal(connections, 0);
  });
});
