import assert from "node:assert/strict";
import { requireLab, startPostgres, startS3 } from "../../test/support/index.ts";
import { interleaved, settle } from "../contenders.ts";
import { measure } from "../measure.ts";
import type { Results } from "../results.ts";
import { slowLink } from "../slow-link.ts";
import { flatProgram } from "./random.ts";

const SIZE = 1000;
export const DELAYS = [0, 50];

/** What a slow state store costs: 1,000 creates, with and without a delay on every write. */
export async function stores(results: Results, runs: number): Promise<void> {
  requireLab("postgres", "s3", "hashicorp/random");
  const ours = await settle(flatProgram(SIZE), { provider: "hashicorp/random" });
  let stacks = 0;
  const compare = async (store: string, port: number, envFor: (port: number, place: string) => object) => {
    for (const delay of interleaved(DELAYS, runs)) {
      Object.assign(ours.project.env, envFor(await slowLink(port, delay), `run_${stacks++}`));
      results.add(store, String(delay), (await measure(ours.command("create"))).cost);
      assert.equal(await ours.count(), SIZE);
    }
  };

  const postgres = await startPostgres();
  await compare("PostgreSQL", postgres.port, (port, place) => ({
    SETTLE_STATE: `${postgres.url.replace(`:${postgres.port}/`, `:${port}/`)}?schema=${place}`,
  }));
  await postgres.stop();
  const s3 = await startS3();
  await compare("S3", s3.port, (port, place) => ({
    ...s3.env,
    SETTLE_STATE: `s3://${s3.bucket}/${place}?endpoint=http://127.0.0.1:${port}`,
  }));
  await s3.stop();
}
