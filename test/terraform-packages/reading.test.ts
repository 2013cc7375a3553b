import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import fc from "fast-check";
import { textOf } from "../../src/hcl/syntax/source.ts";
import { print } from "../../src/migrate/program/code.ts";
import { parseModule, parseProviderAddress } from "../../src/migrate/terraform/address.ts";
import { Configuration } from "../../src/migrate/terraform/configuration.ts";
import { BlockGraph } from "../../src/migrate/terraform/order.ts";
import { namesSetBy } from "../../src/providers/terraform/module/arguments.ts";
import { Project, tempDir, writeFiles } from "../support/index.ts";
import { moveIn } from "./moving.ts";
import { refused } from "./workplace.ts";

const SEEDED = { seed: 1, numRuns: 500 };
const provider = 'provider["registry.terraform.io/hashicorp/random"]';
const instance = { schema_version: 0, attributes: { id: "hunter2" } };
const state = (resource: object = {}, top: object = {}) =>
  JSON.stringify(
    {
      version: 4,
      resources: [{ mode: "managed", type: "random_pet", name: "a", provider, instances: [instance], ...resource }],
      ...top,
    },
    null,
    2,
  );

describe("a state that cannot be imported", { concurrency: true }, () => {
  const cases: Record<string, [text: string, code: string, message: RegExp]> = {
    "is encrypted": ['{"encrypted_data": "AAAA", "encryption_version": "v0"}', "tfstate-encrypted", /encrypted/],
    "is of format 3": ['{"version": 3, "modules": []}', "tfstate-too-old", /format 3/],
    "names its provider as 0.12 did": [state({ provider: "provider.random" }), "tfstate-too-old", /random_pet\.a/],
    "has flat attributes": [state({ instances: [{ attributes_flat: {} }] }), "tfstate-too-old", /random_pet\.a/],
    "is of format 5": [state({}, { version: 5 }), "tfstate-too-new", /format 5/],
    "is empty": ["", "invalid-tfstate", /remote backend/],
    "is cut short": [state().slice(0, -30), "invalid-tfstate", /cut short/],
    "is not JSON": [state().replace('"hunter2"', "hunter2"), "invalid-tfstate", /not valid JSON/],
    "nests without end": ["[".repeat(100_000), "invalid-tfstate", /limit of 100/],
    "only names a backend": ['{"version": 3, "backend": {"type": "s3"}}', "invalid-tfstate", /backend/],
    "came from show -json": ['{"format_version": "1.0", "values": {}}', "invalid-tfstate", /show -json/],
    "is Pulumi's": ['{"version": 3, "deployment": {}}', "invalid-tfstate", /--from pulumi/],
    "has one address twice": [state({ instances: [instance, instance] }), "invalid-tfstate", /appears twice/],
    "has an instance without attributes": [state({ instances: [{}] }), "invalid-tfstate", /no attributes/],
    "has a module that is none": [state({ module: "../x" }), "invalid-tfstate", /module/],
    "holds only data sources": [state({ mode: "data" }), "nothing-to-import", /no resources/],
  };
  for (const [name, [text, code, message]] of Object.entries(cases)) {
    test(`because it ${name} is explained, without quoting it`, async () => {
      const project = new Project({ "in.tfstate": text });
      const diagnostic = await refused(moveIn(project, "in.tfstate"), code, message);
      assert.doesNotMatch(JSON.stringify(diagnostic), /hunter2/);
      assert.deepEqual(
        ["infra.ts", "settle.lock", ".settle"].filter((file) => project.exists(file)),
        [],
      );
    });
  }
});

describe("Terraform's addresses", () => {
  test("are read with their keys and aliases", () => {
    assert.deepEqual(parseModule('module.a["x.module.y\\"]"].module.b[2]'), [
      { name: "a", key: 'x.module.y"]' },
      { name: "b", key: 2 },
    ]);
    assert.deepEqual(parseProviderAddress('module.a.provider["h/n/t"].by_region["eu"]'), {
      module: "module.a",
      source: "h/n/t",
      alias: "by_region",
      key: "eu",
    });
  });

  test("are ordered even when stale edges close a cycle, however long the chain", () => {
    const edges = new Map(Array.from({ length: 50_000 }, (_, n) => [`r${n}`, new Set([`r${(n + 1) % 50_000}`])]));
    const graph = new BlockGraph(edges);
    assert.deepEqual([graph.remaining("r0", ["r1"], []), graph.remaining("r49999", ["r0"], [])], [["r1"], []]);
  });
});

describe("the files beside a state", () => {
  test("reads override files, the JSON syntax, installed modules and the lock file, however they were saved", () => {
    const folder = tempDir();
    writeFiles(folder, {
      "a_override.tf": '\uFEFFprovider "amazon" {\r\n  region = "overridden"\r\n}\r\n',
      "main.tf": `terraform {\n required_providers {\n amazon = { source = "hashicorp/aws" }\n }\n }
        provider "amazon" {\n region = "first"\n profile = "kept"\n }
        module "far" { source = "example/far/aws" }`,
      ".terraform/modules/modules.json":
        '{"Modules": [{"Key": "far", "Source": "example/far/aws", "Dir": ".terraform/modules/far"}]}',
      ".terraform/modules/far/cdk.tf.json": '{"resource": {"t": {"n": {"//": {}, "size": 1}}}}',
      ".terraform.lock.hcl": Buffer.from(
        '\uFEFFprovider "registry.terraform.io/hashicorp/aws" {\n  version = "6.1.0"\n}',
        "utf16le",
      ),
    });
    const configuration = new Configuration(join(folder), {});
    const written = (block) => [...namesSetBy(block).values()].map(({ value }: any) => textOf(value));
    const provider = configuration.provider({ module: "", source: "registry.terraform.io/hashicorp/aws" });
    assert.deepEqual(written(provider), ['"overridden"', '"kept"']);
    assert.deepEqual(written(configuration.resource({ module: "module.far[0]", type: "t", name: "n" })), ["1"]);
    assert.deepEqual(configuration.faults, []);
    assert.equal(configuration.lockedVersion("registry.terraform.io/hashicorp/aws"), "6.1.0");
  });
});

test("any value is printed as code that comes to that value, and to nothing else", () => {
  const text = fc
    .array(fc.constantFrom(..."`$\\{}\"'\n\r\t\0\u2028\u202e\ud800é😀", "__proto__", "*/"))
    .map((parts) => parts.join(""));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { depthSize: "small" },
      text,
      fc.integer(),
      fc.bigInt(),
      fc.constantFrom(null, true),
      fc.array(tie("value")),
      fc.array(fc.tuple(text, tie("value"))).map((entries) => Object.fromEntries(entries)),
    ),
  }));
  fc.assert(
    fc.property(value, (given: any) => assert.deepEqual(new Function(`return (${print(given)})`)(), given)),
    SEEDED,
  );
});
