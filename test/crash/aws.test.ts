import assert from "node:assert/strict";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { eventually, needs, Project, startMoto } from "../support/index.ts";

const [VPCS, PARALLEL, ANSWERED] = [50, 6, 20];

test(
  "killed while creating 50 unmarked VPCs, the next run names exactly the creates in flight",
  needs("moto", "hashicorp/aws"),
  async (t) => {
    const moto = await startMoto();
    const names = new Map();
    const inFlight = new Map();
    let holding = true;
    // Passes everything on to moto, but after a while keeps the replies to CreateVpc to itself.
    const proxy = createServer(async (request, response) => {
      const body = await text(request);
      const { authorization, "content-type": type } = request.headers;
      const reply = await fetch(moto.url, { method: "POST", body, headers: { authorization, "content-type": type } });
      const answer = await reply.text();
      const form = new URLSearchParams(body);
      if (form.get("Action") === "CreateVpc") {
        const [id, address] = [/<vpcId>([\w-]+)</.exec(answer)[1], `aws_vpc:v${form.get("CidrBlock").split(".")[1]}`];
        names.set(id, address);
        if (holding && names.size > ANSWERED) return void inFlight.set(address, id);
      }
      response.writeHead(reply.status, { "content-type": "text/xml" }).end(answer);
    });
    await new Promise((listening) => proxy.listen(0, "127.0.0.1", listening));
    t.after(() => proxy.close().closeAllConnections());

    const endpoints = [{ ...moto.awsConfig.endpoints[0], ec2: `http://127.0.0.1:${proxy.address().port}` }];
    const project = new Project({
      "infra.ts": `
      import { terraform } from "settle-iac/terraform";
      const aws = terraform("hashicorp/aws", ${JSON.stringify({ ...moto.awsConfig, endpoints })});
      for (let n = 0; n < ${VPCS}; n++) aws.resource("aws_vpc", "v" + n, { cidr_block: "10." + n + ".0.0/16" });`,
    });

    const running = project.spawn(["up", "--yes", "--json", "--parallel", String(PARALLEL)]);
    let printed = "";
    running.child.stdout.on("data", (chunk) => {
      printed += chunk;
    });
    const finished = () => printed.split('"type":"done"').length - 1;
    const allHeld = () => inFlight.size === PARALLEL && finished() === ANSWERED;
    await eventually("every slot to be held", () => allHeld() || running.child.exitCode !== null, 300_000).catch(
      () => {},
    );
    assert.ok(allHeld(), `${inFlight.size} creates are held, after:\n${printed.slice(-2000)}`);
    running.child.kill("SIGKILL");
    await running.finished;
    holding = false;

    const { code, diagnostics, summary } = await project.run(["up", "--yes", "--json"]);
    const doubted = diagnostics.filter((diagnostic) => diagnostic.code === "in-doubt").map(({ address }) => address);
    assert.deepEqual([code, doubted.sort()], [1, [...inFlight.keys()].sort()]);
    assert.deepEqual([summary.counts.same, summary.counts.create], [ANSWERED, VPCS - ANSWERED - PARALLEL]);

    const adopted = JSON.stringify(Object.fromEntries(inFlight));
    project.write({
      "infra.ts": project.read("infra.ts").replace('/16" })', `/16" }, { import: ${adopted}["aws_vpc:v" + n] })`),
    });
    assert.equal((await project.ok(["up", "--yes", "--json"])).summary.counts.same, VPCS);
    assert.equal(names.size, VPCS, "a VPC was made twice");
  },
);
