import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { terraform } from "../../src/providers/terraform/index.ts";
import { exportToTerraform } from "../../src/stack/state/terraform-export.ts";
import { needs, openTofu, startMoto, startPostgres } from "../support/index.ts";
import { TestStack } from "./rigs/stack.ts";

/*
 * The same resources and edits go through OpenTofu and through Settle. After each step both must have taken the same
 * actions, and hold the same attributes, schema versions and private bytes. The lab's OpenTofu keeps no identities.
 */

interface Step {
  /** By `type.name`. A string `${type.name.attribute}` is a reference, and `lifecycle` is as in Terraform. */
  resources: Record<string, any>;
  /** Changes the world first. It is given the folder that the providers run in. */
  meddle?(dir: string): unknown;
}

interface Scenario {
  providers: Record<string, object>;
  steps: Step[];
  /** Attributes that chance decides, of which only the type is compared. */
  volatile?: RegExp;
  /** Parts of any text that chance decides. */
  noise?: RegExp;
  /** Empties the world after OpenTofu's turn, unless the last step has. */
  reset?(): unknown;
}

/** Trace logging is most of what OpenTofu's turn would otherwise cost. */
const QUIET = { TF_LOG_SDK: "off", TF_LOG_SDK_PROTO: "off", TF_LOG_SDK_FRAMEWORK: "off", TF_LOG_SDK_MUX: "off" };

const shortName = (source) => source.split("/")[1];

function stored({ resources }, { volatile, noise }: Scenario) {
  const entries = resources.map(({ type, name, instances: [instance] }) => {
    const { schema_version, attributes, private: data } = instance;
    const settled = Object.entries(attributes).map(([key, value]) => [
      key,
      volatile?.test(`${type}.${key}`) ? typeof value : value,
    ]);
    const kept = { schema_version, private: data && atob(data), attributes: Object.fromEntries(settled) };
    return [`${type}.${name}`, kept];
  });
  return JSON.parse(JSON.stringify(Object.fromEntries(entries)).replace(noise ?? /^$/g, "?"));
}

async function throughOpenTofu(scenario: Scenario) {
  const tofu = await openTofu(Object.keys(scenario.providers), {}, QUIET);
  const provider = Object.fromEntries(
    Object.entries(scenario.providers).map(([source, config]) => [shortName(source), config]),
  );
  const results: object[] = [];
  for (const { resources, meddle } of scenario.steps) {
    const resource = Object.entries(resources).map(([address, config]) => ({
      [address.split(".")[0]]: { [address.split(".")[1]]: config },
    }));
    tofu.write({ "main.tf.json": JSON.stringify({ provider, resource: resource.length > 0 ? resource : undefined }) });
    await meddle?.(tofu.dir);
    const lines = (await tofu.apply("-json")).trim().split("\n");
    const changes = lines.map((line) => JSON.parse(line)).filter(({ type }) => type === "planned_change");
    const actions = Object.fromEntries(changes.map(({ change }) => [change.resource.resource_name, change.action]));
    results.push({ actions, state: stored(tofu.state(), scenario) });
  }
  await scenario.reset?.();
  return results;
}

function declare(providers: Scenario["providers"], resources: Step["resources"]) {
  const instances = Object.entries(providers).map(([source, config]) => [shortName(source), terraform(source, config)]);
  const declared = {};
  const withReferences = (value) => {
    const [, address, attribute] = /^\$\{(\w+\.\w+)\.(\w+)\}$/.exec(typeof value === "string" ? value : "") ?? [];
    if (address) return declared[address][attribute];
    if (typeof value !== "object" || value === null) return value;
    return Array.isArray(value)
      ? value.map(withReferences)
      : Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withReferences(item)]));
  };
  for (const [address, { lifecycle = {}, ...config }] of Object.entries(resources)) {
    const [type, name] = address.split(".");
    const options = { ignoreChanges: lifecycle.ignore_changes, createBeforeDelete: lifecycle.create_before_destroy };
    declared[address] = Object.fromEntries(instances)[type.split("_")[0]].resource(
      type,
      name,
      withReferences(config),
      options,
    );
  }
}

async function assertAgreement(scenario: Scenario) {
  const expected = await throughOpenTofu(scenario);
  const stack = new TestStack({ resources: {} }, ({ resources }) => declare(scenario.providers, resources));
  const { dir, env } = stack.project;
  for (const [index, { resources, meddle }] of scenario.steps.entries()) {
    await meddle?.(dir);
    const { actions } = await stack.edit({ resources }).run("up");
    const state = stored(JSON.parse(await exportToTerraform({ cwd: dir, name: "dev", env })), scenario);
    assert.deepEqual({ index, actions, state }, { index, ...expected[index] });
  }
}

const LOGICAL = ["random", "null", "local", "time", "tls"].map((name) => `hashicorp/${name}`);

describe("OpenTofu and Settle agree", { concurrency: true }, () => {
  test("on the logical providers", needs("tofu", ...LOGICAL), async () => {
    const resources = ({ seed = "a", days = 1, algorithm = "ECDSA", note = "x", spare = true }) => ({
      "random_integer.number": { min: 1, max: 1_000_000, seed },
      "random_shuffle.order": { input: ["a", "b", "c", "d"], seed, lifecycle: { create_before_destroy: true } },
      "random_password.password": { length: 12, keepers: { algorithm } },
      "null_resource.watcher": { triggers: { number: "${random_integer.number.result}", ratio: 0.1, on: true } },
      "null_resource.stoic": { triggers: { note, fixed: "1" }, lifecycle: { ignore_changes: ['triggers["note"]'] } },
      "time_offset.offset": { base_rfc3339: "2030-01-01T00:00:00Z", offset_days: days },
      "local_file.date": { filename: "date.txt", content: "${time_offset.offset.rfc3339}" },
      "local_file.text": { filename: "text.txt", content: "cafe\u0301" },
      "tls_private_key.key": { algorithm },
      "tls_cert_request.request": {
        private_key_pem: "${tls_private_key.key.private_key_pem}",
        subject: { common_name: note },
      },
      ...(spare && { "local_sensitive_file.spare": { filename: "spare.txt", content: "${random_integer.number.id}" } }),
    });
    const later = { days: 2, note: "y", seed: "b", algorithm: "ED25519", spare: false };
    await assertAgreement({
      providers: Object.fromEntries(LOGICAL.map((source) => [source, {}])),
      volatile: /^null_resource\.id|^random_password\.(result|bcrypt_hash)|^tls_\w+\.(id|.*_key_.*|cert_request_pem)$/,
      steps: [
        { resources: resources({}) },
        { resources: resources({}) },
        {
          resources: resources({ days: 2, note: "y" }),
          meddle: (dir) => writeFileSync(join(dir, "text.txt"), "edited"),
        },
        { resources: resources(later) },
        { resources: {} },
      ],
    });
  });

  test("on postgresql", needs("tofu", "postgres", "cyrilgdn/postgresql"), async () => {
    const server = await startPostgres();
    const resources = ({ roles = ["one", "two"], encoding = "UTF8", ...more }: any) => ({
      "postgresql_role.one": { name: "one" },
      "postgresql_role.two": { name: "two", login: true, password_wo: "unstored", password_wo_version: "1" },
      "postgresql_role.member": {
        name: "member",
        roles: roles.map((name) => `\${postgresql_role.${name}.name}`),
        ...more,
      },
      "postgresql_database.db": {
        name: "db",
        owner: "${postgresql_role.one.name}",
        encoding,
        lc_collate: "C",
        lc_ctype: "C",
      },
    });
    await assertAgreement({
      providers: { "cyrilgdn/postgresql": server.providerConfig },
      steps: [
        { resources: resources({}) },
        { resources: resources({ roles: ["two", "one"] }), meddle: () => server.query("alter role one createdb") },
        { resources: resources({ roles: ["two"], connection_limit: "3", encoding: "SQL_ASCII" }) },
        { resources: {} },
      ],
    });
  });

  test("on aws", needs("tofu", "moto", "hashicorp/aws"), async () => {
    const moto = await startMoto();
    const resources = {
      "aws_vpc.vpc": { cidr_block: "10.0.0.0/16", tags: { team: "a" } },
      "aws_subnet.subnet": {
        vpc_id: "${aws_vpc.vpc.id}",
        cidr_block: "10.0.1.0/24",
        availability_zone: "us-east-1a",
      },
      "aws_security_group.group": { vpc_id: "${aws_vpc.vpc.id}", name: "web", timeouts: { delete: "1m" } },
      "aws_vpc_security_group_ingress_rule.rule": {
        security_group_id: "${aws_security_group.group.id}",
        cidr_ipv4: "${aws_subnet.subnet.cidr_block}",
        ip_protocol: "tcp",
        from_port: 443,
        to_port: 443,
      },
      "aws_s3_bucket.bucket": { bucket: "same-on-both" },
    };
    await assertAgreement({
      providers: { "hashicorp/aws": moto.awsConfig },
      noise: /(?<=\b(?:vpc|subnet|sg|sgr|acl|rtb|dopt)-)[0-9a-f]{8,}/g,
      // One step only: each costs OpenTofu half a minute with this provider.
      steps: [{ resources }],
      reset: () => moto.reset(),
    });
  });
});
