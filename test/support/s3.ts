import { rmSync } from "node:fs";
import { join } from "node:path";
import { AwsClient } from "aws4fetch";
import { atExit, tempDir } from "./cleanup.ts";
import { program } from "./lab.ts";
import { freePort, startDaemon } from "./process.ts";
import { writeFiles } from "./project.ts";

export type S3 = Awaited<ReturnType<typeof startS3>>;

const REGION = "us-east-1";
const WRITER = { accessKey: "lab-writer", secretKey: "lab-writer-secret" };
const READER = { accessKey: "lab-reader", secretKey: "lab-reader-secret" };

/** SeaweedFS: a real S3 server that checks signatures and honours conditional writes. */
export async function startS3() {
  const dir = tempDir("s3");
  const identities = [
    { name: "writer", credentials: [WRITER], actions: ["Admin", "Read", "List", "Write"] },
    { name: "reader", credentials: [READER], actions: ["Read", "List"] },
  ];
  writeFiles(dir, { "s3.json": JSON.stringify({ identities }) });
  const port = await freePort();
  const endpoint = `http://127.0.0.1:${port}`;
  const args = ["server", "-s3", `-dir=${dir}`, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"];
  args.push("-master.peers=none", "-master.volumeSizeLimitMB=16", "-volume.max=2000", "-volume.minFreeSpace=0");
  args.push(`-s3.config=${join(dir, "s3.json")}`, `-s3.port=${port}`, "-s3.port.iceberg=0");
  args.push(`-s3.localSocket=${dir}/s3.sock`, `-filer.localSocket=${dir}/filer.sock`);
  for (const part of ["master", "volume", "filer", "s3"]) {
    const grpcPort = await freePort();
    if (part !== "s3") args.push(`-${part}.port=${await freePort()}`);
    args.push(`-${part}.port.grpc=${grpcPort}`);
    atExit(() => rmSync(`/tmp/seaweedfs-${part}-grpc-${grpcPort}.sock`, { force: true }));
  }

  const { accessKey: accessKeyId, secretKey: secretAccessKey } = WRITER;
  const client = new AwsClient({ accessKeyId, secretAccessKey, region: REGION, service: "s3", retries: 0 });
  const request = (path: string, init?: RequestInit) => client.fetch(endpoint + path, init);
  const put = async (path: string, body?: string) => (await request(path, { method: "PUT", body })).ok;
  const envOf = (keys: typeof WRITER) => ({
    AWS_ENDPOINT_URL_S3: endpoint,
    AWS_REGION: REGION,
    AWS_ACCESS_KEY_ID: keys.accessKey,
    AWS_SECRET_ACCESS_KEY: keys.secretKey,
  });
  const bucket = "settle";
  const daemon = await startDaemon(program("weed"), args, {
    cwd: dir,
    // It answers well before it can store anything.
    async ready() {
      await put(`/${bucket}`);
      return (await put(`/${bucket}/.ready`, "ready")) && (await request(`/${bucket}/.ready`, { method: "DELETE" })).ok;
    },
  });
  return { ...daemon, endpoint, port, region: REGION, bucket, env: envOf(WRITER), readOnlyEnv: envOf(READER), request };
}
