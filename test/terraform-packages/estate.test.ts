import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { type Moto, needs, openTofu, Project, repoRoot, startMoto, type Tofu } from "../support/index.ts";
import { moveIn, moveOut, settlePlans } from "./moving.ts";
import { typeErrors } from "./typecheck.ts";

const PROVIDERS = ["hashicorp/aws", "hashicorp/tls", "hashicorp/random"];
const DEFAULT_TAGS = { tags: { team: "platform" } };
const FILES = ["main.tf", "modules/network/main.tf", "modules/certificate/main.tf"];

describe("300 resources that OpenTofu made", needs("tofu", "moto", ...PROVIDERS), () => {
  let moto: Moto;
  let tofu: Tofu;
  let written: any;
  let secrets: string[];

  before(async () => {
    moto = await startMoto();
    const files = FILES.map((name) => [name, readFileSync(join(repoRoot, "test/fixtures/terraform-estate", name))]);
    const aws = moto.awsHcl.replace(/}\n$/, 'default_tags {\ntags = { team = "platform" }\n}\n}\n');
    const quiet = { TF_LOG_SDK: "off", TF_LOG_SDK_PROTO: "off", TF_LOG_SDK_FRAMEWORK: "off" };
    tofu = await openTofu(PROVIDERS, { "aws.tf": aws, ...Object.fromEntries(files) }, quiet);
    await tofu.apply("-parallelism=30");
    written = tofu.state();
    const attributesOf = (type: string) =>
      written.resources
        .filter((r: any) => r.type === type)
        .flatMap((r: any) => r.instances.map((i: any) => i.attributes));
    secrets = [
      "canary-Zx81-db-password",
      ...attributesOf("random_password").map(({ result }: any) => result),
      attributesOf("tls_private_key")[0].private_key_pem.split("\n")[1],
    ];
  });

  /** No pasted id, no computed attribute, and no secret. */
  function assertReadable(project: Project): void {
    const program = project.read("infra.ts");
    assert.doesNotMatch(program, /"(?:vpc|subnet|igw|rtb|sg)-[0-9a-f]{8}|arn:aws/);
    assert.doesNotMatch(
      program,
      /\b(?:id|arn|tags_all|owner_id|availability_zone_id|ipv6_netmask_length): ["{0]|: (?:null|""|\[\])/,
    );
    assert.match(program, /gateway_id: networkBlueInternetGateway\.id/);
    assert.match(program, /Resource: alertsSnsTopic\.arn/);
    assert.match(program, /value: tokenPassword0\.result/);
    assert.match(program, /value: config\.requireSecret\("aws_ssm_parameter\.db_password\.value"\)/);
    assert.deepEqual(
      secrets.flatMap((secret) => project.filesHolding(secret)),
      [],
    );
  }

  test("move in without a call to AWS, plan nothing, and move out to their old addresses", async () => {
    const project = new Project();
    const heard = moto.log().length;
    const { resources } = await moveIn(project, tofu);

    assert.ok(resources >= 300);
    assert.equal(moto.log().slice(heard), "");
    assertReadable(project);
    assert.deepEqual(await typeErrors(project, "infra.ts"), []);
    // An up also stores what it reads, so that the export is Settle's own and no copy of the import.
    const { ok, plan } = await (await project.open()).up({ approve: () => false });
    assert.deepEqual([ok, plan!.pending, plan!.counts.same], [true, false, resources]);
    assert.notEqual(moto.log().slice(heard), "");
    assert.deepEqual(await moveOut(project, tofu), []);
  });

  test("move in from the state alone, and plan nothing once the provider has its settings", async () => {
    const project = new Project({ "terraform.tfstate": JSON.stringify(written) });
    await moveIn(project, "terraform.tfstate");
    project.remove("terraform.tfstate");
    assertReadable(project);

    const guessed =
      /new aws\.Provider\("default", \{\s*region: "us-east-1",\s*default_tags: \{ tags: \{ team: "platform" \} \},?\s*\}\)/;
    assert.match(project.read("infra.ts"), guessed);
    const settings = JSON.stringify({ ...moto.awsConfig, default_tags: DEFAULT_TAGS });
    project.write({
      "infra.ts": project.read("infra.ts").replace(guessed, `new aws.Provider("default", ${settings})`),
    });
    assert.deepEqual(await settlePlans(project), []);
  });
});
