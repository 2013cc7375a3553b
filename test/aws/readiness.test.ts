// The real aws provider on moto. What moto never does, a fault proxy in front of it does.
import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { terraform } from "../../src/providers/terraform/index.ts";
import { type Call, needs, startMoto, startMotoProxy } from "../support/index.ts";
import { codesOf, resultsOf } from "../terraform/rigs/scripted.ts";
import { TestStack } from "../terraform/rigs/stack.ts";
import { CATALOG, json } from "./catalog.ts";
import { AMI, network, role, service } from "./readiness-program.ts";

const waits = ({ events }, name: string) =>
  events
    .filter(({ phase, address, detail }) => phase === "waiting" && detail && address.endsWith(`:${name}`))
    .map(({ detail }) => detail);
const onWait = (words: RegExp, act: () => void) => ({
  onEvent: ({ type, detail }) => type === "progress" && words.test(detail ?? "") && act(),
});
const ALWAYS = { times: Number.POSITIVE_INFINITY };

/* The provider sleeps between its own polls, so these run side by side. */
describe("aws, through a fault proxy", { ...needs("moto", "hashicorp/aws"), concurrency: true }, () => {
  let moto;
  before(async () => {
    moto = await startMoto();
  });

  async function scenario(settings, body) {
    const proxy = await startMotoProxy(moto);
    const stack = new TestStack<any>(settings, (now) => {
      const provider = terraform("hashicorp/aws", { ...proxy.awsConfig, max_retries: 1 });
      return body((type, name, inputs, options) => provider.resource(`aws_${type}`, name, inputs, options), now);
    });
    return { proxy, stack };
  }

  test("an ECS service is ready when its own tasks run and the old ones have drained, and a rollback fails", async () => {
    const { proxy, stack } = await scenario({}, service);
    // moto runs no task, and has one deployment.
    let edit = (_service: any, _primary: any): unknown => undefined;
    proxy.rewrite(
      "ecs:DescribeServices",
      (body) => {
        const reply = JSON.parse(body);
        for (const each of reply.services)
          edit(each, Object.assign(each.deployments[0], { taskDefinition: each.taskDefinition }));
        return reply;
      },
      ALWAYS,
    );
    const running = (_, primary) => Object.assign(primary, { runningCount: 2 });
    const draining = (each, primary) => each.deployments.push({ ...running(each, primary), status: "ACTIVE" });
    const next = (words: RegExp, how) =>
      onWait(words, () => {
        edit = how;
      }).onEvent;
    const onEvent = (event) => [next(/^0\/2/, draining), next(/draining/, running)].map((hear) => hear(event));
    const created = await stack.run("up", { onEvent });
    assert.deepEqual(waits(created, "web"), ["0/2 tasks running", "2/2 tasks running; the old ones are draining"]);
    assert.deepEqual(
      [
        resultsOf(created).cluster,
        created.events.findLast(({ address }) => address === "aws_ecs_service:web").evidence,
      ],
      ["verified", "verified"],
    );
    assert.deepEqual(created.diagnostics, []);

    edit = (each, primary) => {
      each.taskDefinition = each.taskDefinition.replace(/\d+$/, "1");
      Object.assign(running(each, primary), { taskDefinition: each.taskDefinition });
    };
    const { errors } = await stack.edit({ image: "two" }).attempt("up");
    assert.match(errors[0].summary, /rolled back to web:1/);
    assert.deepEqual((await stack.run("preview")).actions, { web: "update" });

    edit = () => {};
    await stack.edit({ wait_for_steady_state: false }).run("up");
  });

  test("a database change that waits for the maintenance window says so", async () => {
    const { proxy, stack } = await scenario({ instance_class: "db.t3.micro" }, (aws, inputs) => {
      const fixed = {
        identifier: "db",
        engine: "postgres",
        allocated_storage: 20,
        username: "u",
        password: "hunter2-hunter2",
      };
      aws("db_instance", "db", { ...fixed, ...inputs }, { import: "db" });
    });
    // The provider waits for a minute or more after a create, so the database is imported.
    const made = "Action=CreateDBInstance&DBInstanceIdentifier=db&Engine=postgres&AllocatedStorage=20&MasterUsername=u";
    await moto.request("rds", `/?${made}&DBInstanceClass=db.t3.small&MasterUserPassword=hunter2-hunter2`);
    proxy.rewrite("rds:DescribeDBInstances", (body) => body.replace("db.t3.micro", "db.t3.small"), ALWAYS);
    assert.match(resultsOf(await stack.run("up")).db, /^read back; only scheduled: instance_class will change/);
    assert.equal((await stack.run("preview", { of: "destroy" })).step("db").destroysData, true);
  });

  test("a certificate hands its records on early, and is waited for only if the program takes them", async () => {
    const { proxy, stack } = await scenario({}, (aws) => {
      const request = (name) =>
        aws("acm_certificate", name, { domain_name: `${name}.example`, validation_method: "DNS" });
      request("manual");
      const value = request("validated").domain_validation_options.apply(([record]) => record.resource_record_value);
      aws("ssm_parameter", "record", { name: "record", type: "String", value });
    });
    const isValidated = (call: Call) =>
      call.reply!.body.includes("validated.example") && proxy.callsTo("ssm:PutParameter").length > 0;
    const status = (body, call) =>
      body.replace(/"Status": ?"\w+"/, `"Status":"${isValidated(call) ? "ISSUED" : "PENDING_VALIDATION"}"`);
    proxy.rewrite("acm:DescribeCertificate", status, ALWAYS);
    const { manual, validated } = resultsOf(await stack.run("up"));
    assert.deepEqual(
      [validated, manual],
      ["verified", "read back; it is PENDING_VALIDATION: it cannot be used until its domains are validated"],
    );
  });

  test("machines are waited for, a stopped one holds nothing up, and a target is let drain", async () => {
    const { proxy, stack } = await scenario({ tags: {}, attached: true }, (aws, { tags, attached }) => {
      const { vpc_id, subnets } = network(aws, "10.2");
      const machine = aws("instance", "machine", { ami: AMI, instance_type: "t3.micro", subnet_id: subnets[0], tags });
      const template = aws("launch_template", "template", { image_id: AMI, instance_type: "t3.micro" });
      aws("autoscaling_group", "group", {
        min_size: 2,
        max_size: 2,
        vpc_zone_identifier: subnets,
        launch_template: { id: template.id },
      });
      const targets = aws("lb_target_group", "targets", {
        vpc_id,
        port: 80,
        protocol: "HTTP",
        deregistration_delay: 1,
      });
      if (attached)
        aws("lb_target_group_attachment", "target", { target_group_arn: targets.arn, target_id: machine.id });
      return { id: machine.id };
    });
    const none = "<DescribeInstancesResponse><reservationSet/></DescribeInstancesResponse>";
    proxy.answer(({ name, body }) => name === "ec2:DescribeInstances" && body.includes("groupName"), { body: none });
    const created = await stack.run("up");
    assert.deepEqual(
      [waits(created, "group"), resultsOf(created).group, resultsOf(created).machine],
      [["0/2 instances running"], "verified", "verified"],
    );

    await moto.request("ec2", `/?Action=StopInstances&InstanceId.1=${(await stack.outputs()).id}`);
    const inUse =
      "<LoadBalancerArns><member>arn:aws:elasticloadbalancing:us-east-1:1:loadbalancer/app/a/1</member></LoadBalancerArns>";
    proxy.rewrite(
      "elasticloadbalancing:DescribeTargetGroups",
      (body) => body.replace(/<LoadBalancerArns\/>|<LoadBalancerArns>\s*<\/LoadBalancerArns>/, inUse),
      ALWAYS,
    );
    const changed = await stack.edit({ tags: { a: "b" }, attached: false }).run("up");
    assert.deepEqual([resultsOf(changed).machine, waits(changed, "target")], ["read back", ["it may drain for 1s"]]);
  });

  test("what a peer has yet to accept, or the cloud has only scheduled, is said and not waited for", async () => {
    const { stack } = await scenario({}, (aws) => {
      const [here, there] = ["10.3", "10.4"].map((cidr) => aws("vpc", cidr, { cidr_block: `${cidr}.0.0/16` }).id);
      aws("vpc_peering_connection", "peering", { vpc_id: here, peer_vpc_id: there });
      aws("vpc_endpoint", "endpoint", { vpc_id: here, service_name: "com.amazonaws.us-east-1.s3" });
      const route_table_id = aws("route_table", "table", { vpc_id: here }).id;
      const gateway_id = aws("internet_gateway", "gateway", { vpc_id: here }).id;
      aws("route", "route", { route_table_id, gateway_id, destination_cidr_block: "0.0.0.0/0" });
      aws("ssm_document", "document", CATALOG.aws_ssm_document.inputs("document", 0, {}));
      aws("kms_key", "key", {});
      aws("secretsmanager_secret", "secret", { name: "secret" });
    });
    const { peering, endpoint, route, document, key } = resultsOf(await stack.run("up"));
    assert.match(peering, /^read back; it is pending-acceptance: the other side/);
    assert.deepEqual([endpoint, route, document, key], Array(4).fill("verified"));

    const { errors } = await stack.attempt("up", { replace: ["aws_secretsmanager_secret:secret"] });
    assert.match(errors[0].detail, /holds its name for 30 days/);
    const gone = resultsOf(await stack.run("destroy"));
    assert.match(gone.key, /only scheduled: KMS deletes it/);
    assert.match(gone.secret, /only scheduled: it is kept/);
  });

  test("lagging reads, a lost reply and a role that has not spread yet are all ridden out", async () => {
    const { proxy, stack } = await scenario({}, (aws) => {
      const { arn } = role(aws, "lagging");
      aws("cloudwatch_event_rule", "rule", { name: "spreading", schedule_expression: "rate(1 day)", role_arn: arn });
      aws("glue_catalog_database", "lost", { name: "lost" });
      aws("cloudwatch_log_group", "logs", { name: "lagging" });
    });
    stack.project.write({ "settle.yaml": "markCreates: true\n" });
    const refusal = { status: 400, code: "InvalidParameterException", message: "Unable to assume the role lagging" };
    proxy.fail("events:PutRule", refusal, { times: 2 });
    proxy.drop("glue:CreateDatabase");
    const isRead = ({ name, reply }: Call) => name === "logs:DescribeLogGroups" && reply!.body.includes("lagging");
    proxy.rewrite(isRead, () => ({ logGroups: [] }), { skip: 1, times: 2 });
    const created = await stack.converge();
    assert.deepEqual(waits(created, "logs"), ["not visible yet"]);
    assert.equal(proxy.callsTo("events:PutRule").length, 3);
    assert.deepEqual(await json("glue", "AWSGlue.GetDatabases", "Name")(moto), ["lost"]);

    const stale = proxy.callsTo(isRead).at(-1)!.reply!.body;
    const isAfterDelete = ({ name }: Call) =>
      name === "logs:DescribeLogGroups" && proxy.callsTo("logs:DeleteLogGroup").length > 0;
    proxy.rewrite(isAfterDelete, () => stale, { times: 2 });
    assert.deepEqual(waits(await stack.run("destroy"), "logs"), ["it still reads as present"]);
  });

  test("a topic, a cluster and a rule that somebody else made are refused, and left as they are", async () => {
    await moto.request("sns", "/?Action=CreateTopic&Name=theirs");
    await json("ecs", "AmazonEC2ContainerServiceV20141113.CreateCluster", "", () => ({ clusterName: "theirs" }))(moto);
    await json("events", "AWSEvents.PutRule", "", () => ({ Name: "theirs", ScheduleExpression: "rate(1 day)" }))(moto);
    const { proxy, stack } = await scenario({}, (aws) => {
      for (const type of ["sns_topic", "ecs_cluster"]) aws(type, type, { name: "theirs" });
      aws("cloudwatch_event_rule", "rule", { name: "theirs", schedule_expression: "rate(1 day)" });
    });
    assert.deepEqual(codesOf((await stack.attempt("up")).errors), Array(3).fill("name-taken"));
    assert.deepEqual(proxy.callsTo(/:(?:Create|Put|Tag|Set|Delete)/), []);
  });

  test("rules that fill a security group and a route table are no drift in either", async () => {
    const { stack } = await scenario({}, (aws) => {
      const vpc_id = aws("vpc", "vpc", { cidr_block: "10.5.0.0/16" }).id;
      const security_group_id = aws("security_group", "group", { vpc_id }).id;
      aws("vpc_security_group_ingress_rule", "in", { security_group_id, ip_protocol: "-1", cidr_ipv4: "10.0.0.0/8" });
      const { name } = role(aws, "filled");
      aws("iam_role_policy", "inline", CATALOG.aws_iam_role_policy.inputs("inline", 0, { role: name }));
      const route_table_id = aws("route_table", "table", { vpc_id }).id;
      const gateway_id = aws("internet_gateway", "gateway", { vpc_id }).id;
      aws("route", "route", { route_table_id, gateway_id, destination_cidr_block: "0.0.0.0/0" });
    });
    await stack.run("up");
    const { plan } = await stack.run("preview", { of: "refresh" });
    assert.deepEqual(
      plan.steps.filter(({ drift }) => drift),
      [],
    );
  });

  test("TF_LOG gives the provider's log, with secrets masked", async () => {
    const { stack } = await scenario(
      {},
      (aws) => void aws("ssm_parameter", "a", { name: "logged", type: "SecureString", value: "hunter2-hunter2" }),
    );
    Object.assign(stack.project.env, { TF_LOG: "debug", TF_LOG_PATH: "provider.log" });
    await stack.run("up");
    assert.match(stack.project.read("provider.log"), /\[DEBUG\].*HTTP Request Sent[\s\S]*PutParameter/);
    assert.deepEqual(stack.project.filesHolding("hunter2"), []);
  });
});
