import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { terraform } from "../../src/providers/terraform/index.ts";
import { needs, Project, startMoto } from "../support/index.ts";
import { connect } from "./rigs/direct.ts";
import { processesIn } from "./rigs/processes.ts";
import { each, pathsOf, TestStack } from "./rigs/stack.ts";

const https = { from_port: 443, to_port: 443, protocol: "tcp", cidr_blocks: ["10.0.0.0/8"] };
/** The provider watches a deleted queue for two minutes, and by default gives up after three. */
const timeouts = { delete: "20m" };
const policy = (Statement, indent = 0) =>
  JSON.stringify({ Version: "2012-10-17", Statement: [Statement] }, null, indent);

/* The provider sleeps for up to a minute over each change to a queue, zone or record, so those run side by side. */
describe("aws, on moto", { ...needs("moto", "hashicorp/aws"), concurrency: true }, () => {
  let moto;
  let project;
  before(async () => {
    moto = await startMoto();
    project = new Project();
    await stackOf("warm-up", {}, (aws) => void aws("vpc", "vpc", { cidr_block: "10.0.0.0/16" })).run("preview");
  });

  function stackOf(name, settings, body) {
    const program = (now) => {
      const provider = terraform("hashicorp/aws", { ...moto.awsConfig, ...now.provider });
      return body((type, label, inputs, options) => provider.resource(`aws_${type}`, label, inputs, options), now);
    };
    return new TestStack<any>(settings, program, { project, name });
  }
  const query = (service, parameters) => moto.request(service, `/?${new URLSearchParams(parameters)}`);
  const json = (service, target, body) =>
    moto.request(service, "/", {
      method: "POST",
      headers: { "X-Amz-Target": target, "Content-Type": "application/x-amz-json-1.0" },
      body: JSON.stringify(body),
    });

  /** Returns its import id, which must look like a real queue's URL. Requests still go to moto. */
  async function queueMadeOutside(QueueName) {
    await json("sqs", "AmazonSQS.CreateQueue", { QueueName });
    return `https://sqs.us-east-1.amazonaws.com/123456789012/${QueueName}`;
  }

  test("a network, a bucket, a role, a table and a parameter go through their whole life", async () => {
    const first = { tags: undefined, ingress: [https], generation: 1, reversed: false, secret: 1, provider: {} };
    const stack = stackOf("main", first, (aws, { tags, ingress, generation, reversed, secret }) => {
      const vpc_id = aws("vpc", "vpc", { cidr_block: `10.${generation}.0.0/16`, tags }).id;
      const subnets = [1, 2].map((n) =>
        aws("subnet", `subnet${n}`, { vpc_id, cidr_block: `10.${generation}.${n}.0/24`, tags }),
      );
      const gateway_id = aws("internet_gateway", "gateway", { vpc_id }).id;
      const route_table_id = aws("route_table", "routes", { vpc_id }).id;
      aws("route", "route", { route_table_id, gateway_id, destination_cidr_block: "0.0.0.0/0" });
      aws("route_table_association", "association", { route_table_id, subnet_id: subnets[0].id });
      const group = aws("security_group", "group", { vpc_id, name: "web", ingress, tags });
      const bucket = aws("s3_bucket", "bucket", { bucket: `bucket-${generation}`, force_destroy: secret > 1 });
      const trust = { Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } };
      aws("iam_role", "role", {
        name: `role-${generation}`,
        assume_role_policy: policy(trust, reversed ? 2 : 0),
        tags,
      });
      const attribute = [
        { name: "a", type: "S" },
        { name: "b", type: "N" },
      ];
      const keys = { hash_key: "a", range_key: "b", attribute: reversed ? attribute.toReversed() : attribute };
      aws("dynamodb_table", "table", {
        name: `table-${generation}`,
        billing_mode: "PAY_PER_REQUEST",
        ...keys,
        tags,
      });
      const parameter = aws("ssm_parameter", "parameter", {
        name: "/secret",
        type: "SecureString",
        value_wo: `canary-${secret}`,
        value_wo_version: secret,
      });
      return { vpc_id, subnet: subnets[1].id, ingress: group.ingress, bucket, parameter };
    });
    const tagged = "vpc subnet1 subnet2 group bucket role table";
    const created = await stack.converge();
    assert.equal(created.counts.create, 12);
    assert.deepEqual(
      created.next.plan.steps.filter(({ drift }) => drift?.length),
      [],
    );
    assert.deepEqual((await stack.edit({ tags: {}, ingress: undefined, reversed: true }).run("preview")).actions, {});

    const updated = await stack.edit({ tags: { team: "a" }, ingress: [], secret: 2 }).converge();
    assert.deepEqual(updated.actions, each("update", `${tagged} parameter`));
    const { vpc_id, subnet, ingress } = await stack.outputs();
    assert.deepEqual(ingress, []);
    assert.match(await json("ssm", "AmazonSSM.GetParameter", { Name: "/secret", WithDecryption: true }), /canary-2/);
    assert.doesNotMatch(JSON.stringify([stack.events, await stack.outputs()]), /canary-/);

    await query("ec2", { Action: "CreateTags", "ResourceId.1": vpc_id, "Tag.1.Key": "team", "Tag.1.Value": "b" });
    await query("ec2", { Action: "DeleteSubnet", SubnetId: subnet });
    await query("iam", { Action: "UpdateRole", RoleName: "role-1", Description: "by hand", Version: "2010-05-08" });
    await moto.request("s3", "/bucket-1", { method: "DELETE" });
    await json("dynamodb", "DynamoDB_20120810.DeleteTable", { TableName: "table-1" });
    const repaired = await stack.converge();
    assert.deepEqual(repaired.actions, { ...each("update", "vpc role"), ...each("create", "subnet2 table bucket") });
    assert.deepEqual(repaired.step("vpc").drift, [{ path: ["tags", "team"], before: "a", after: "b" }]);

    const replaced = await stack.edit({ generation: 2 }).converge();
    assert.deepEqual(replaced.actions, { ...each("replace", `${tagged} routes route association`), gateway: "update" });

    const moved = await stack.edit({ provider: { region: "eu-west-1" } }).attempt("destroy");
    assert.match(JSON.stringify(moved.errors), /account 123456789012|region us-east-1/);
    const { order } = await stack.edit({ provider: {} }).run("destroy");
    assert.ok(order.indexOf("delete group") < order.indexOf("delete gateway"), order.join());
    assert.doesNotMatch(await query("ec2", { Action: "DescribeVpcs" }), /10\.[12]\.0\.0/);
    assert.doesNotMatch(await moto.request("s3", "/"), /bucket-\d/);
  });

  test("a store that speaks S3 may have a region that AWS has not", async () => {
    const provider = { region: "gra", skip_requesting_account_id: true };
    const stack = stackOf("gra", { provider }, (aws) => void aws("s3_bucket", "bucket", { bucket: "elsewhere" }));
    assert.deepEqual((await stack.run("preview")).actions, { bucket: "create" });
  });

  test("a bucket imports alike by id and by identity, each through a process of its own", async () => {
    await moto.request("s3", "/adopted", { method: "PUT" });
    const own = new Project({}, { env: { HOME: project.env.HOME } });
    const program = () => {
      const adopt = (name, id, max_retries) =>
        terraform("hashicorp/aws", { ...moto.awsConfig, max_retries }, { name }).resource(
          "aws_s3_bucket",
          name,
          { bucket: "adopted" },
          { import: id, rule: { extends: false } },
        );
      return { byId: adopt("id", "adopted", 2), byIdentity: adopt("identity", '{ "bucket": "adopted" }', 3) };
    };
    let providers: any[] = [];
    const onEvent = ({ type }) => {
      if (type === "plan") providers = processesIn(own.dir).filter(({ command }) => !command.startsWith("/bin/sh"));
    };
    const { outputs } = await new TestStack({}, program, { project: own }).run("preview", { onEvent });
    assert.equal(outputs.byId.arn, "arn:aws:s3:::adopted");
    assert.deepEqual(outputs.byIdentity, outputs.byId);
    assert.equal(providers.length, 2);
  });

  test("a queue ignores reformatted JSON and an ignored tag, and repairs the rest", async () => {
    const stack = stackOf("queue", { indent: 0, team: "a" }, (aws, { indent, team }) => {
      const statement = { Effect: "Allow", Principal: "*", Action: "sqs:SendMessage", Resource: "*" };
      const inputs = {
        name: "ours",
        timeouts,
        policy: policy(statement, indent),
        tags: { team, owner: "us", tier: "1" },
      };
      const { url, tags } = aws("sqs_queue", "queue", inputs, { ignoreChanges: ["tags.owner"] });
      return { url, tags };
    });
    const { outputs } = await stack.converge();
    assert.deepEqual((await stack.edit({ indent: 4 }).run("preview")).actions, {});
    await json("sqs", "AmazonSQS.TagQueue", { QueueUrl: outputs.url, Tags: { owner: "them", tier: "2" } });
    const updated = await stack.edit({ team: "b" }).converge();
    assert.deepEqual(pathsOf(updated.step("queue").drift), ["tags.owner", "tags.tier"]);
    assert.deepEqual(updated.next.outputs.tags, { team: "b", owner: "them", tier: "1" });
    await stack.run("destroy");
    assert.doesNotMatch(await json("sqs", "AmazonSQS.ListQueues", {}), /ours/);
  });

  test("a queue is adopted, and replaced for a new name", async () => {
    const stack = stackOf(
      "renamed-queue",
      { name: "former", id: await queueMadeOutside("former") },
      (aws, { name, id }) => {
        aws("sqs_queue", "queue", { name, timeouts }, { import: id });
      },
    );
    await stack.run("up");
    assert.deepEqual((await stack.edit({ name: "latter", id: undefined }).converge()).actions, { queue: "replace" });
    assert.deepEqual((await json("sqs", "AmazonSQS.ListQueues", {})).match(/former|latter/g), ["latter"]);
  });

  test("identity survives a refresh and is made anew by a replacement; a delete gets the timeout from state", async (t) => {
    const aws = await connect(t, "hashicorp/aws", project.env, moto.awsConfig, project.dir);
    const [bucket, queue] = [await aws.type("aws_s3_bucket"), await aws.type("aws_sqs_queue")];
    const identity = (name) => ({ account_id: "123456789012", bucket: name, region: "us-east-1" });
    const { object } = await bucket.observe(await bucket.create({ bucket: "named" }));
    assert.deepEqual(object.private.identity.value, identity("named"));
    const replacing = await bucket.plan({ bucket: "renamed" }, object);
    assert.deepEqual(
      (await bucket.create({ bucket: "renamed" }, {}, { replacing })).private.identity.value,
      identity("renamed"),
    );

    const imported = await queue.import(await queueMadeOutside("hasty"));
    const hasty = await queue.update(imported, { name: "hasty", timeouts: { delete: "1s" } });
    // The second may end during the delete call or in the watch after it. With the default timeout, neither would fail.
    await assert.rejects(queue.delete(hasty), /timeout: 1s|deadline exceeded/);
  });

  const route53 = (path, element, content) =>
    moto.request("route53", `/2013-04-01/hostedzone${path}`, {
      method: "POST",
      body: `<${element} xmlns="https://route53.amazonaws.com/doc/2013-04-01/">${content}</${element}>`,
    });

  test("a bucket keeps its versioning when both are renamed without aliases", async () => {
    const stack = stackOf("moved", { name: "old" }, (aws, { name }) => {
      const { id } = aws("s3_bucket", name, { bucket: "moved-settings" });
      aws("s3_bucket_versioning", name, { bucket: id, versioning_configuration: { status: "Enabled" } });
    });
    await stack.run("up");
    await stack.edit({ name: "new" }).converge();
    assert.match(await moto.request("s3", "/moved-settings?versioning"), /Enabled/);
  });

  test("of two permissions with one id, the one that is removed is revoked", async () => {
    const role = await query("iam", { Action: "CreateRole", RoleName: "lambda", AssumeRolePolicyDocument: "{}" });
    const Role = /<Arn>(.*)<\/Arn>/.exec(role)![1];
    const emptyZip = Buffer.from(`PK\x05\x06${"\0".repeat(18)}`).toString("base64");
    for (const FunctionName of ["kept", "removed"]) {
      const body = JSON.stringify({
        FunctionName,
        Role,
        Runtime: "python3.12",
        Handler: "i.h",
        Code: { ZipFile: emptyZip },
      });
      await moto.request("lambda", "/2015-03-31/functions", { method: "POST", body });
    }
    const grant = { statement_id: "AllowInvoke", action: "lambda:InvokeFunction", principal: "sns.amazonaws.com" };
    const stack = stackOf("permissions", { names: ["kept", "removed"] }, (aws, { names }) => {
      for (const name of names) aws("lambda_permission", name, { ...grant, function_name: name });
    });
    await stack.run("up");
    assert.deepEqual((await stack.edit({ names: ["kept"] }).run("up")).order, ["delete removed"]);
    const policyOf = (name) => moto.request("lambda", `/2015-03-31/functions/${name}/policy`).catch(String);
    assert.match(await policyOf("kept"), /AllowInvoke/);
    assert.doesNotMatch(await policyOf("removed"), /AllowInvoke/);
  });

  test("a zone is created, repaired and destroyed", async () => {
    const stack = stackOf("zone", {}, (aws) => ({
      id: aws("route53_zone", "zone", { name: "ours.test", comment: "a" }).id,
    }));
    const { id } = (await stack.run("up")).outputs;
    await route53(`/${id}`, "UpdateHostedZoneCommentRequest", "<Comment>by hand</Comment>");
    const repaired = await stack.converge();
    assert.deepEqual([repaired.actions, pathsOf(repaired.step("zone").drift)], [{ zone: "update" }, ["comment"]]);
    await stack.run("destroy");
    assert.doesNotMatch(await moto.request("route53", "/2013-04-01/hostedzone"), /ours\.test/);
  });

  test("records are created, updated, replaced and destroyed", async () => {
    const made = await route53(
      "",
      "CreateHostedZoneRequest",
      "<Name>theirs.test</Name><CallerReference>1</CallerReference>",
    );
    const zone_id = /hostedzone\/(\w+)/.exec(made)![1];
    const stack = stackOf("records", { ttl: 60, name: "www" }, (aws, { ttl, name }) => {
      aws("route53_record", "edited", { zone_id, name: "api", type: "A", ttl, records: ["192.0.2.2", "192.0.2.1"] });
      aws("route53_record", "renamed", { zone_id, name, type: "TXT", ttl: 60, records: ["text"] });
    });
    await stack.converge();
    assert.deepEqual((await stack.edit({ ttl: 300, name: "web" }).converge()).actions, {
      edited: "update",
      renamed: "replace",
    });
    await stack.run("destroy");
    assert.doesNotMatch(await moto.request("route53", `/2013-04-01/hostedzone/${zone_id}/rrset`), /api|www|web/);
  });
});
