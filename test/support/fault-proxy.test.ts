import assert from "node:assert/strict";
import { before, beforeEach, describe, test } from "node:test";
import { AwsClient } from "aws4fetch";
import { terraform } from "../../src/providers/terraform/index.ts";
import { InlineProject, needs, startMoto, startMotoProxy } from "./index.ts";

describe("the fault proxy, in front of moto", needs("moto", "hashicorp/aws"), () => {
  let moto;
  let proxy;
  before(async () => {
    moto = await startMoto();
    proxy = await startMotoProxy(moto);
  });
  beforeEach(() => proxy.clear());

  const call = (service, path, init?) => {
    const keys = { accessKeyId: "key", secretAccessKey: "key" };
    return new AwsClient({ ...keys, region: "us-east-1", service, retries: 0 }).fetch(proxy.url + path, init);
  };
  const createTopic = (name, init?) => call("sns", `/?Action=CreateTopic&Name=${name}`, init);
  const exists = async (name) => (await moto.request("sns", "/?Action=ListTopics")).includes(`:${name}<`);

  test("a call held before the server has no effect until it is released, even if its client has gone", async () => {
    const held = proxy.hold("sns:CreateTopic", { when: "before", skip: 1 });
    await createTopic("skipped");
    const client = new AbortController();
    const pending = createTopic("late", { signal: client.signal });
    await held.reached();
    client.abort();
    await assert.rejects(pending);
    assert.deepEqual([await exists("skipped"), await exists("late")], [true, false]);

    const answered = proxy.hold("sns:CreateTopic", { when: "after" });
    held.release();
    assert.match((await answered.reached()).reply.body, /:late</);
    assert.ok(await exists("late"));
  });

  test("a dropped request has no effect, and a dropped reply has", async () => {
    proxy.drop(/CreateTopic/, { when: "before" });
    await assert.rejects(createTopic("unheard"));
    proxy.drop(/CreateTopic/);
    await assert.rejects(createTopic("unanswered"));
    assert.deepEqual([await exists("unheard"), await exists("unanswered")], [false, true]);
  });

  test("an error is given as many times as asked, and a reply is rewritten until the fault ends", async () => {
    proxy.fail("sns:CreateTopic", { status: 403, code: "AuthorizationError" }, { times: 2 });
    const statuses = [];
    for (let n = 0; n < 3; n++) statuses.push((await createTopic("third")).status);
    assert.deepEqual(statuses, [403, 403, 200]);

    const lag = proxy.rewrite("sns:ListTopics", (body) => body.replace(":third<", ":other<"), { times: Infinity });
    const listed = async () => (await (await call("sns", "/?Action=ListTopics")).text()).includes(":third<");
    assert.deepEqual([await listed(), await listed()], [false, false]);
    lag.end();
    assert.ok(await listed());
  });

  test("REST calls are told apart by method, path, query and headers", async () => {
    await call("s3", "/named", { method: "PUT" });
    await call("s3", "/named?versioning");
    await call("s3", "/named?list-type=2");
    await call("s3", "/named/a/b", { method: "PUT", body: "text" });
    await call("s3", "/named/c", { method: "PUT", headers: { "x-amz-copy-source": "named/a/b" } });
    assert.equal((await call("s3", "/named/c", { method: "HEAD" })).headers.get("content-length"), "4");
    await call("lambda", "/2015-03-31/functions/f/policy");
    assert.deepEqual(
      proxy.calls.map(({ name }) => name).join(" "),
      "s3:CreateBucket s3:GetBucketVersioning s3:ListObjectsV2 s3:PutObject s3:CopyObject s3:HeadObject lambda:GetPolicy",
    );
  });

  test("the real provider's calls are named, and it reads the errors, in every protocol", async () => {
    const creates = {
      "ec2:CreateVpc": ["aws_vpc", { cidr_block: "10.0.0.0/16" }],
      "iam:CreateUser": ["aws_iam_user", { name: "user" }],
      "logs:CreateLogGroup": ["aws_cloudwatch_log_group", { name: "group" }],
      "s3:CreateBucket": ["aws_s3_bucket", { bucket: "bucket" }],
      "route53:CreateHostedZone": ["aws_route53_zone", { name: "zone.test" }],
      "iot:CreateThing": ["aws_iot_thing", { name: "thing" }],
      "monitoring:PutDashboard": ["aws_cloudwatch_dashboard", { dashboard_name: "board", dashboard_body: "{}" }],
    };
    for (const name of Object.keys(creates)) proxy.fail(name, { code: "Canned", message: `<${name}> & no more` });
    const endpoints = [{ ...proxy.awsConfig.endpoints[0], cloudwatch: proxy.url }];
    const { errors } = await new InlineProject().attempt("up", () => {
      const aws = terraform("hashicorp/aws", { ...proxy.awsConfig, endpoints });
      for (const [type, inputs] of Object.values(creates)) aws.resource(type, "it", inputs);
    });
    for (const name of Object.keys(creates)) assert.ok(errors.includes(`Canned: <${name}> & no more`), errors);
  });
});
