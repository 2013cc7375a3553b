// What a slow state store costs: 1,000 creates of random_id, with and without 50 ms added to every write.
// Run: node scripts/build.mjs && npx tsx bench/state-latency.ts
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { Project, requireLab, startPostgres, startS3 } from "../test/support/index.ts";

const ROUNDS = 3;
const LATENCY = 50;
const PROGRAM = `
import { terraform } from "settle-iac/terraform";
const random = terraform("hashicorp/random");
for (let n = 0; n < 1000; n++) random.resource("random_id", "id" + n, { byte_length: 8 });
`;

/** Delays all that a client sends, reads included, so it is a little harder than the case it stands for. */
async function slowLink(port: number, delay: number): Promise<number> {
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port, host: "127.0.0.1", noDelay: true });
    const later = (action: () => void) => (delay > 0 ? setTimeout(action, delay) : action());
    client.on("data", (chunk) => later(() => upstream.write(chunk)));
    client.on("close", () => later(() => upstream.destroy()));
    upstream.pipe(client);
    for (const socket of [client, upstream]) socket.on("error", () => {});
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return (server.address() as AddressInfo).port;
}

async function measure(name: string, port: number, envFor: (port: number, run: string) => Record<string, string>) {
  const seconds = new Map<number, number[]>([0, LATENCY].map((delay) => [delay, []]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [delay, times] of seconds) {
      const env = envFor(await slowLink(port, delay), `run_${round}_${delay}`);
      const project = new Project({ "infra.ts": PROGRAM }, { env });
      const start = performance.now();
      await project.ok(["up", "--yes"]);
      times.push((performance.now() - start) / 1000);
    }
  }
  const [fast = 0, slow = 0] = [...seconds.values()].map((times) => times.sort((a, b) => a - b)[ROUNDS >> 1]);
  console.log(
    `${name}: ${fast.toFixed(1)} s, and ${slow.toFixed(1)} s with ${LATENCY} ms (${(slow / fast).toFixed(2)}x)`,
  );
}

requireLab("postgres", "s3", "hashicorp/random");
const postgres = await startPostgres();
await measure("PostgreSQL", postgres.port, (port, run) => ({
  SETTLE_STATE: `${postgres.url.replace(`:${postgres.port}/`, `:${port}/`)}?schema=${run}`,
}));
await postgres.stop();
const s3 = await startS3();
await measure("S3", s3.port, (port, run) => ({
  ...s3.env,
  SETTLE_STATE: `s3://${s3.bucket}/${run}?endpoint=http://127.0.0.1:${port}`,
}));
