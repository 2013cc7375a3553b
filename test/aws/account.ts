import assert from "node:assert/strict";
import { terraform } from "../../src/providers/terraform/index.ts";
import { type Hold, Project, startMoto, startMotoProxy } from "../support/index.ts";
import { TestStack } from "../terraform/rigs/stack.ts";
import { CATALOG, declareBase } from "./catalog.ts";

const MARKED = { "settle.yaml": "markCreates: true\n" };

export type Account = Awaited<ReturnType<typeof accountWithLookAlikes>>;

/** moto, in which another team's stack has made one object of each of these types. */
export async function accountWithLookAlikes(types: readonly string[]) {
  const moto = await startMoto();
  const proxy = await startMotoProxy(moto);
  const theirs = new TestStack({ base: undefined as any }, ({ base }) => {
    const aws = terraform("hashicorp/aws", moto.awsConfig);
    if (base) for (const type of types) aws.resource(type, "theirs", CATALOG[type].inputs("app-theirs", 0, base));
    return declareBase(aws);
  });
  theirs.project.write(MARKED);
  await theirs.run("up");
  const base = await theirs.outputs();
  await theirs.edit({ base }).run("up", { parallel: 50 });

  const list = async (): Promise<Record<string, string[]>> =>
    Object.fromEntries(
      await Promise.all(types.map(async (type) => [type, (await CATALOG[type].list(moto, base)).sort()])),
    );
  const before = await list();
  for (const type of types) assert.ok(before[type].length > 0, `the listing of ${type} shows nothing`);

  return {
    moto,
    proxy,
    /** A project whose program declares one object of each of these types. */
    project(ours: readonly string[]): Project {
      const lines = ours.map(
        (type) => `aws.resource("${type}", "ours", ${JSON.stringify(CATALOG[type].inputs("app", 1, base))});`,
      );
      const head = `import { terraform } from "settle-iac/terraform";
        const aws = terraform("hashicorp/aws", ${JSON.stringify(proxy.awsConfig)});`;
      return new Project({ ...MARKED, "infra.ts": [head, ...lines].join("\n") });
    },
    /** By type, what moto lists that was not there at first. It fails if anything of the other team's has gone. */
    async added(): Promise<Record<string, string[]>> {
      const now = await list();
      for (const type of types)
        for (const id of before[type]) assert.ok(now[type].includes(id), `${type} ${id} is gone`);
      const added = types.map((type) => [type, now[type].filter((id) => !before[type].includes(id))] as const);
      return Object.fromEntries(added.filter(([, ids]) => ids.length > 0));
    },
  };
}

export function assertOneOfEach(added: Record<string, string[]>, types: readonly string[]): void {
  const counts = Object.fromEntries(Object.entries(added).map(([type, ids]) => [type, ids.length]));
  assert.deepEqual(counts, Object.fromEntries(types.map((type) => [type, 1])));
}

/** Sends `kill -9` to an `up` once each hold has a call. False if the run ended first. */
export async function killWhenHeld(project: Project, holds: readonly Hold[]): Promise<boolean> {
  const running = project.spawn(["up", "--yes", "--parallel", "50"]);
  const first = await Promise.race([Promise.all(holds.map((hold) => hold.reached())), running.finished]);
  running.child.kill("SIGKILL");
  await running.finished;
  for (const hold of holds) hold.drop();
  return Array.isArray(first);
}
