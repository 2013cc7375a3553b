import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { needs, Project } from "../support/index.ts";
import { typeErrors } from "./typecheck.ts";

describe("generated classes", needs("hashicorp/aws", "hashicorp/random"), () => {
  test("know what was set, still catch slips, and keep their old names", async () => {
    const project = new Project({
      "infra.ts": `import { type Input, interpolate, type Output } from "settle-iac";
import * as aws from "./providers/aws.mjs";

declare const maybe: string | undefined;
const text = (_: Input<string>) => {};
const vpc = new aws.Vpc("a", { cidr_block: "10.0.0.0/16" });
const topic = new aws.SnsTopic("t", { display_name: interpolate\`\${vpc.id}\`, kms_master_key_id: maybe, delivery_policy: null });
text(topic.display_name);
new aws.SnsTopic("u", { display_name: topic.display_name }).display_name.apply((name) => name.length);
// @ts-expect-error: it may not have been set
text(topic.kms_master_key_id);
// @ts-expect-error: it was set to null
text(topic.delivery_policy);
// @ts-expect-error: it was not set
text(new aws.SnsTopic("v").display_name);
// @ts-expect-error: a misspelt argument
new aws.Vpc("b", { cidr_block: "10.0.0.0/16", instance_tenency: "default" });
// @ts-expect-error: a misspelt argument of a block
new aws.S3BucketVersioning("c", { bucket: "b", versioning_configuration: { status: "Enabled", mfa: "x" } });
// @ts-expect-error: a missing argument
new aws.Subnet("d", {});

new aws.SecurityGroup("lone", { ingress: { protocol: "tcp", from_port: 1, to_port: 1 } });
const plain: aws.SnsTopic = topic;
export const id: Output<string> = plain.id;
export class Mine extends aws.Vpc {}

const args: aws.S3BucketVersioning.Args = { bucket: "b", versioning_configuration: { status: "Enabled" } };
const old: aws.S3BucketVersioningArgs_2 = args;
export const block: aws.S3BucketVersioningArgs = { enabled: true };
new aws.S3BucketVersioning("e", old);

const query: aws.getVpc.Args = { id: "vpc-1" };
aws.getVpc(query).apply((found) => found.id);
// @ts-expect-error: it may not be found
aws.getVpc(query, { optional: true }).apply((found) => found.id);
`,
    });
    await project.ok(["add", "hashicorp/aws"]);
    assert.deepEqual(await typeErrors(project, "infra.ts"), []);
    assert.match(
      project.read("providers/aws.d.mts"),
      /hashicorp\/aws\/latest\/docs\/resources\/s3_bucket_versioning\n/,
    );
  });

  test("need not be committed: a run writes those that are missing, or are another version's", async () => {
    const project = new Project({
      "pets/main.tf": 'resource "random_pet" "it" {}\noutput "name" { value = random_pet.it.id }',
      "package.json": "{}",
      "infra.ts": `import * as random from "./providers/random.mjs"; import { Pets } from "./modules/pets.mjs";
new random.Id("a", { byte_length: 1 }); new Pets("pets", {});`,
    });
    await project.ok(["add", "hashicorp/random", "./pets"]);
    const files = [
      "settle.lock",
      "providers/random.mjs",
      "providers/random.d.mts",
      "modules/pets.mjs",
      "modules/pets.d.mts",
    ];
    const written = files.map((file) => project.read(file));
    const expectRestored = async () => {
      assert.equal((await project.ok(["preview", "--json"])).summary.counts.create, 2);
      assert.deepEqual(
        files.map((file) => project.read(file)),
        written,
      );
    };

    for (const file of files.slice(1)) project.remove(file);
    await expectRestored();
    project.write({
      [files[1]]: written[1].replace(/Version \S+/, "Version 0.1.0.").replace(/export const Id .*/, ""),
    });
    await expectRestored();
  });
});
