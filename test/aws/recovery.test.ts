// The real aws provider on moto, killed while it creates.
import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { needs } from "../support/index.ts";
import { type Account, accountWithLookAlikes, assertOneOfEach, killWhenHeld } from "./account.ts";
import { CATALOG } from "./catalog.ts";
import { killAtRandom } from "./random-kills.ts";

const types = Object.keys(CATALOG);

describe("aws, killed with kill -9 beside another team's look-alikes", needs("moto", "hashicorp/aws"), () => {
  let account: Account;
  before(async () => {
    account = await accountWithLookAlikes(types);
  });

  test(`${types.length} types whose creates were never answered are adopted, finished and destroyed`, async () => {
    const { proxy, moto } = account;
    const project = account.project(types);
    const holds = types.map((type) => proxy.hold(CATALOG[type].call, { when: "after" }));
    assert.ok(await killWhenHeld(project, holds), `never held: ${types.filter((_, n) => holds[n].calls.length === 0)}`);
    const made = await account.added();
    assertOneOfEach(made, types);

    const { events } = await project.ok(["up", "--yes", "--json", "--parallel", "50"], { timeout: 60000 });
    const adopted = events.filter(({ message }) => message?.startsWith("Adopted")).map(({ address }) => address);
    assert.deepEqual(adopted.sort(), types.map((type) => `${type}:ours`).sort());
    assert.deepEqual(await account.added(), made);
    // Each of these is set by a second call, which the killed run never sent.
    const dns = `/?Action=DescribeVpcAttribute&Attribute=enableDnsSupport&VpcId=${made.aws_vpc[0]}`;
    assert.match(await moto.request("ec2", dns), /<value>false</i);
    assert.equal(proxy.callsTo("logs:PutRetentionPolicy").length, 1);

    const { summary } = await project.ok(["preview", "--json", "--detailed-exitcode"]);
    assert.equal(summary.counts.same, types.length);
    await project.ok(["preview", "--refresh", "--detailed-exitcode"]);
    await project.ok(["destroy", "--yes", "--parallel", "50"]);
    assert.deepEqual(await account.added(), {});
  });

  test("kills at random calls leave no duplicate, and adopt nothing of theirs", async () => {
    let kills = 0;
    for (let seed = 1; kills < 4; seed++) kills += (await killAtRandom(account, seed)).kills;
  });
});
