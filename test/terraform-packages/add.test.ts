import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { describe, test } from "node:test";
import { generateBindings } from "../../src/providers/terraform/codegen/generate.ts";
import { exportNames } from "../../src/providers/terraform/codegen/names.ts";
import { locateProvider } from "../../src/providers/terraform/install/locate.ts";
import { addProviders } from "../../src/stack/project/add-provider.ts";
import { needs, Project, tempDir } from "../support/index.ts";
import { startRegistry } from "./registry-server.ts";
import { typeErrors } from "./typecheck.ts";
import { refused } from "./workplace.ts";

const add = (project: Project, ...sources: string[]) =>
  addProviders({ cwd: project.dir, env: project.env }, { sources });

describe("settle add", { concurrency: true, ...needs("hashicorp/random", "hashicorp/null", "hashicorp/tls") }, () => {
  test("installs a real provider from a registry, and a fresh checkout runs its classes", async () => {
    const registry = await startRegistry();
    const project = new Project({}, { name: "my prójet" });
    const { executable } = await locateProvider("hashicorp/random", { projectDir: project.dir, env: project.env });
    const entries = [{ name: "terraform-provider-random_v1.0.0", content: readFileSync(executable) }];
    const source = registry.publish("random", { entries: () => entries });
    const env = () => ({ ...project.env, SETTLE_PROVIDER_MIRROR: undefined, SETTLE_CACHE_DIR: tempDir() });

    const [added] = await addProviders({ cwd: project.dir, env: env() }, { sources: [`${source}@~> 1.0`] });
    assert.deepEqual([added!.from, added!.signedBy, added!.resources], ["registry", registry.keyId, 10]);
    project.write({
      "infra.ts": `${added!.importLine}\nexport const { hex } = new random.Id("a", { byte_length: 4 });`,
    });
    const stack = await project.open({ env: env() });
    const result = await stack.up();

    assert.deepEqual(result.diagnostics, []);
    assert.match(String((await stack.outputs()).hex), /^[0-9a-f]{8}$/);
    assert.equal(registry.asked("random", "zip"), 2);
  });

  test("with no source, adds what is locked or listed, and rewrites nothing that is right", async () => {
    const project = new Project({ "settle.yaml": '# Ours.\nproviders:\n  hashicorp/null: "~> 3.0"\n' });
    await add(project, "random");
    const written = statSync(project.path("providers/random.d.mts")).ino;

    const added = await add(project);
    assert.deepEqual(
      added.map(({ importLine }) => importLine),
      ['import * as nullProvider from "./providers/null.mjs";', 'import * as random from "./providers/random.mjs";'],
    );
    assert.equal(statSync(project.path("providers/random.d.mts")).ino, written);
    await add(project, "hashicorp/null@>= 3.1");
    assert.equal(project.read("settle.yaml"), '# Ours.\nproviders:\n  hashicorp/null: ">= 3.1"\n');
  });

  test("leaves the user's own files alone", async () => {
    const project = new Project({ "providers/random.mjs": "// mine" });
    const [added] = await add(project, "hashicorp/random");
    assert.equal(added!.importLine, 'import * as hashicorpRandom from "./providers/hashicorp-random.mjs";');
    assert.equal(project.read("providers/random.mjs"), "// mine");
  });

  test("checks every argument before it does anything", async () => {
    const project = new Project();
    assert.deepEqual(await add(project), []);
    await refused(add(project, "random", "a/b/c/d"), "invalid-provider-source");
    await refused(add(project, "random", "null@^3"), "invalid-version-constraint");
    assert.ok(!project.exists("settle.lock"));
  });

  test("providers and data sources work, and a mistake is reported at the program's line", async () => {
    const project = new Project({
      "infra.ts": `import * as tls from "./providers/tls.mjs";
        const provider = new tls.Provider("second");
        const key = new tls.PrivateKey("key", { algorithm: "ED25519" }, { provider });
        export const found = tls.getPublicKey({ private_key_pem: key.private_key_pem }).algorithm;`,
    });
    await add(project, "hashicorp/tls");
    const stack = await project.open();
    assert.deepEqual((await stack.up()).diagnostics, []);
    assert.equal((await stack.outputs({ showSecrets: true })).found, "ED25519");

    project.write({
      "infra.ts": `import * as tls from "./providers/tls.mjs";
        new tls.PrivateKey("key", { algorithmm: "RSA" });
        export const found = tls.getPublicKey({ private_key: "x" });`,
    });
    const positions = (await stack.preview()).diagnostics.map(({ position }) => `${position?.file}:${position?.line}`);
    assert.deepEqual(positions.sort(), ["infra.ts:2", "infra.ts:3"]);
  });
});

describe("generated types", () => {
  test("accept a right aws program and refuse each wrong line", needs("hashicorp/aws"), async () => {
    const start = `import { all, interpolate, type Output } from "settle-iac";
      import * as aws from "./providers/aws.mjs";
      export const provider = new aws.Provider("west", { region: "us-west-2", default_tags: { tags: { a: "b" } } });
      export const vpc: aws.Vpc = new aws.Vpc("main", { cidr_block: "10.0.0.0/16" }, { provider, protect: true });
      const zone: Output<string> = aws.getAvailabilityZones().names[0];
      export const subnet = new aws.Subnet("a", { vpc_id: vpc.id, availability_zone: zone, tags: { Name: interpolate\`\${zone}\` } });
      new aws.SecurityGroup("web", { ingress: [{ from_port: 80, to_port: 80, protocol: "tcp", cidr_blocks: [vpc.cidr_block] }] });
      new aws.DynamodbTable("t", { name: "t", attribute: [{ name: "id", type: "S" }], ttl: { enabled: true } });
      new aws.Wafv2WebAcl("acl", { scope: "REGIONAL", default_action: { allow: {} }, visibility_config: { cloudwatch_metrics_enabled: false, metric_name: "m", sampled_requests_enabled: false } });
      export const length: Output<number> = all([vpc.arn]).apply(([arn]) => arn.length);`;
    const wrong = [
      'new aws.Vpc("x", { cidr_blok: "10.0.0.0/16" });',
      'new aws.Vpc("x", { enable_dns_support: "yes" });',
      'new aws.Vpc("x", { owner_id: "computed only" });',
      'new aws.Subnet("x", { cidr_block: "vpc_id is missing" });',
      'new aws.Subnet("x", { vpc_id: vpc.enable_dns_hostnames });',
      'new aws.DynamodbTable("x", { name: "x", ttl: { enable: true } });',
      "export const typo = vpc.cidr_blok;",
      'aws.getVpc({ idd: "x" });',
      'new aws.Provider("x", { regin: "x" });',
    ];
    const project = new Project({ "infra.ts": [start, ...wrong].join("\n") });
    await add(project, "hashicorp/aws");

    const first = start.split("\n").length + 1;
    const errors = await typeErrors(project, "infra.ts");
    assert.deepEqual(
      errors.map((line) => Number(/^infra\.ts\((\d+)/.exec(line)?.[1])),
      wrong.map((_, index) => first + index),
      errors.join("\n"),
    );
    assert.ok(statSync(project.path("providers/aws.mjs")).size < 300_000);
  });

  test("every type gets a name of its own", () => {
    const { classes, functions } = exportNames(["x_a_b", "x_a__b", "y_a_b", "x_provider", "x_3d", "x"], ["x_a_b"]);
    assert.deepEqual([...classes.values()].sort(), ["AB", "X", "X3d", "XAB", "XProvider", "YAB"]);
    assert.deepEqual([...functions.values()], ["getAB"]);
  });

  test("carry the provider's docs, whatever those hold, and compile under any class name", async () => {
    const field = (name: string, more = {}) => [name, { name, type: "string", optional: true, minItems: 0, ...more }];
    const block = (description: string, ...fields: any[]): any => ({ description, fields: new Map(fields) });
    const record = block(
      "Matches */*.\nSecond line.",
      field("1st", { description: "The first.", deprecated: "Use the second." }),
      field("any", { type: ["map", ["list", ["tuple", ["dynamic", ["object", { "a-b": "number" }]]]]] }),
    );
    const resources = { x_record: { block: record }, x_array: { block: block("") }, x_record_args: { block: record } };
    const { runtime, types } = generateBindings("a/x", "1.0.0", {
      provider: block(""),
      resources,
      dataSources: {},
    } as any);

    assert.match(types, /\* The first\.\n\s+\*\n\s+\* @deprecated Use the second\.\n\s+\*\/\n\s+"1st"\?: string/);
    const project = new Project({
      "x.mjs": runtime,
      "x.ts": types.replace(/\/\/ @ts-nocheck.*/, ""),
      "infra.ts": 'import * as x from "./x.ts";\nnew x.Record("a", { "1st": "" });\nnew x.Array("b", { no: 1 });',
    });
    assert.deepEqual(
      (await typeErrors(project, "infra.ts")).map((line) => line.split(",")[0]),
      ["infra.ts(3"],
    );
  });
});
