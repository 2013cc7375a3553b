// Every name in the tables, against the real providers' schemas.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import fc from "fast-check";
import { toConfig } from "../../src/providers/terraform/change/config.ts";
import { placeholdersIn } from "../../src/providers/terraform/naming/template.ts";
import { ANY_TYPE, CONTAINERS, liesIn } from "../../src/providers/terraform/rules/containers.ts";
import { TypeList } from "../../src/providers/terraform/rules/type-list.ts";
import { needs, repoRoot } from "../support/index.ts";
import { CLOUDS, type Cloud, openCloud } from "./clouds.ts";
import { coverageOf, PAGE, pageOf } from "./coverage.ts";
import { hasScalarAt, strictSample } from "./samples.ts";

const DEFAULTS = "region zone project partition dns_suffix account_id aws_account_id catalog_id subscription_id".split(
  " ",
);
const LEAST_WITH_READINESS = { aws: 25, google: 10, azurerm: 5 };

describe("the tables", needs(...CLOUDS.map((name) => `hashicorp/${name}`)), () => {
  const clouds: Record<string, Cloud> = {};
  before(async () => {
    for (const name of CLOUDS) clouds[name] = await openCloud(name);
  });
  const typeOf = ({ schemas }: Cloud, type: string) => (schemas.resource(type) ?? assert.fail(`no ${type}`)).block.type;

  /** Checks a question as a lookup is checked, and gives the type of its answer. */
  function answerType({ schemas }: Cloud, [source, args]: [string, any]) {
    const { block } = schemas.dataSource(source) ?? assert.fail(`no data source ${source}`);
    toConfig(block, args, source);
    return block.type;
  }

  test("containers and their contents name real attributes", () => {
    for (const [container, [name, contents]] of Object.entries(CONTAINERS)) {
      const cloud = clouds[container.split("_")[0]];
      assert.ok(hasScalarAt(typeOf(cloud, container), name), container);
      for (const [type, attribute] of Object.entries(contents)) {
        const types = type === ANY_TYPE ? cloud.types : [type];
        assert.ok(
          types.some((each) => hasScalarAt(typeOf(cloud, each), attribute)),
          `${type}.${attribute}`,
        );
      }
    }
  });

  test("contents are told by name within one project, and on Azure by their ids too", () => {
    const group = { id: "/subscriptions/s/resourceGroups/Data", name: "Data" };
    const inGroup = (id) => liesIn("azurerm_resource_group", group, "azurerm_mssql_database", { id });
    assert.ok(inGroup("/subscriptions/s/resourcegroups/data/providers/Microsoft.Sql/servers/a/databases/b"));
    assert.ok(!inGroup("/subscriptions/s/resourceGroups/Data2/providers/Microsoft.Sql/servers/a/databases/b"));
    const server = { id: "main", name: "main", project: "a" };
    const inServer = (project) =>
      liesIn("google_sql_database_instance", server, "google_sql_database", { instance: "main", project });
    assert.deepEqual([inServer("a"), inServer("b")], [true, false]);
  });

  for (const name of CLOUDS) {
    test(`${name}: each listed type exists`, async () => {
      const { part, types } = clouds[name];
      const exported = await Promise.all(["index", "lifecycle", "tagging"].map(part));
      const lists = exported.flatMap(Object.entries).filter(([, value]) => value instanceof TypeList);
      assert.ok(lists.length >= 5);
      const entries = lists.flatMap(([list, { entries }]) => (list === "BETA_SETTINGS" ? [] : entries));
      const isStray = (entry: string) => !types.some((type) => new TypeList("", entry).has(type));
      assert.deepEqual(entries.filter((entry) => !types.includes(entry)).filter(isStray), []);
    });

    test(`${name}: import ids, attachments and outputs that come once name real attributes`, async () => {
      const cloud = clouds[name];
      const file = join(repoRoot, `src/providers/terraform/rules/${name}/import-ids.json`);
      const wrong = Object.keys(JSON.parse(readFileSync(file, "utf8"))).filter((type) => !cloud.types.includes(type));
      for (const type of cloud.types) {
        const paths = placeholdersIn(cloud.tables.importId!(type) ?? "").filter((path) => !DEFAULTS.includes(path));
        const names = [...(cloud.shipped.ruleFor(type)?.attachedTo ?? []), ...(cloud.tables.onceOnly!(type) ?? [])];
        const lacking = [...paths, ...names].filter((path) => !hasScalarAt(typeOf(cloud, type), path));
        wrong.push(...lacking.map((path) => `${type}.${path}`));
      }
      assert.deepEqual(wrong, []);
    });

    test(`${name}: each status is where its row says`, async () => {
      const cloud = clouds[name];
      const { STATUSES } = await cloud.part(name === "aws" ? "statuses" : "signals");
      for (const [type, { path, reason = path, source, optOut }] of Object.entries<any>(STATUSES)) {
        const own = typeOf(cloud, type);
        const holder = source ? answerType(cloud, source(strictSample(own, type, () => 1))) : own;
        assert.ok(hasScalarAt(holder, path) && hasScalarAt(holder, reason), `${type}: ${path}, ${reason}`);
        assert.ok(!optOut || hasScalarAt(own, optOut), `${type}.${optOut}`);
      }
    });

    test(`${name}: no other check reads or asks for what the schema lacks`, async () => {
      const cloud = clouds[name];
      const { STATUSES } = await cloud.part(name === "aws" ? "statuses" : "signals");
      const numbers = fc.sample(fc.nat(839), { seed: 1, numRuns: 9973, unbiased: true });
      let turn = 0;
      const choose = (count: number) => numbers[turn++ % numbers.length] % count;
      for (const [type, { ready, gone, refuse }] of Object.entries(cloud.signals)) {
        const sample = () => strictSample(typeOf(cloud, type), type, choose);
        refuse?.({ action: "replace", before: sample(), after: sample() });
        for (const signal of [type in STATUSES ? undefined : ready, gone].filter(Boolean)) {
          const verdicts = new Set();
          for (let round = 0; round < 2000; round++) {
            const wait = { elapsed: choose(2) * 3_600_000, afterChange: choose(2) === 1, isAwaited: () => true };
            const facts = { outputs: sample(), inputs: sample(), ...wait };
            const questions = signal.asks ? signal.asks(facts) : [];
            const answers = questions?.map((asked) => strictSample(answerType(cloud, asked), asked[0], choose));
            const verdict = answers && signal.judge(facts, answers);
            for (const output of verdict?.usable ?? []) assert.notEqual(facts.outputs[output], undefined);
            if (verdict) verdicts.add(verdict.status);
          }
          assert.ok(verdicts.size > 0, `no sample got a verdict on ${type}`);
        }
      }
      assert.ok(Object.values(cloud.signals).filter(({ ready }) => ready).length >= LEAST_WITH_READINESS[name]);
    });
  }

  test("aws: each search by tag, and each quick look, asks a real data source", async () => {
    const { aws } = clouds;
    const { FILTERED, INDEXED } = await aws.part("tagging");
    const { QUICK_LOOKS } = await aws.part("data");
    const data = async (source, args) => strictSample(answerType(aws, [source, args]), source, () => 1);
    for (const type of [...Object.keys(FILTERED), ...Object.keys(INDEXED)]) {
      assert.ok(hasScalarAt(typeOf(aws, type), "id"));
      const search = aws.tables.tagging!.searchFor!(type)!;
      assert.equal((await search({ key: "a", value: "b" }, { data, inputs: {} } as any)).length, 1, type);
    }
    for (const [type, argsOf] of Object.entries<any>(QUICK_LOOKS)) {
      answerType(aws, [type, argsOf(strictSample(typeOf(aws, type), type, () => 1))]);
    }
  });

  test("the manual's figures are today's (npm run tables)", () => {
    const coverage = CLOUDS.map((name) => coverageOf(clouds[name]));
    assert.equal(readFileSync(PAGE, "utf8"), pageOf(coverage));
    const total = (part: "recovery" | "key") => coverage.reduce((sum, cloud) => sum + cloud[part].has.length, 0);
    assert.ok(total("recovery") >= 1900 && total("key") >= 800, `${total("recovery")} routes, ${total("key")} keys`);
    for (const { recovery, key, readiness } of coverage) {
      for (const { has, run } of [recovery, key, readiness])
        assert.deepEqual(
          run.filter((type) => !has.includes(type)),
          [],
        );
    }
  });
});
