// The API requests that the work needs and nothing else: no program, discovery, dry run, journal or encryption.
import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { createSecureContext } from "node:tls";
import { pooled, readJob, readMade, step, writeMade } from "./job.ts";

export interface KubernetesJob {
  /** The URL of the collection that holds the objects. */
  url: string;
  tls: { ca?: string; cert?: string; key?: string };
  token?: string;
  objects: { kind: string; metadata: { name: string } }[];
}

const WIDTH = 16;
const { url, tls, token, objects } = readJob<KubernetesJob>();
const agent = new Agent({ keepAlive: true, secureContext: createSecureContext(tls) });
const headers = { "content-type": "application/apply-patch+yaml", ...(token && { authorization: `Bearer ${token}` }) };

function send(method: string, path: string, body?: object): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const answered = (reply: IncomingMessage) =>
      reply.statusCode! < 300 ? resolve(reply) : reject(new Error(`${method} ${path}: ${reply.statusCode}`));
    request(url + path, { method, agent, headers }, answered)
      .on("error", reject)
      .end(body && JSON.stringify(body));
  });
}

if (step === "create") {
  const apply = async (object: KubernetesJob["objects"][number]) =>
    json(await send("PATCH", `/${object.metadata.name}?fieldValidation=Ignore&fieldManager=floor`, object));
  writeMade(await pooled(objects, WIDTH, apply));
  if (objects[0]?.kind === "Deployment") {
    for await (const line of createInterface(await send("GET", "?watch=1"))) {
      if (JSON.parse(line).object.status.availableReplicas) break;
    }
  }
} else {
  const { items }: any = await json(await send("GET", ""));
  if (items.length < readMade().length) process.exitCode = 2;
  if (step === "destroy") {
    await pooled(objects, WIDTH, async ({ metadata }) => json(await send("DELETE", `/${metadata.name}`)));
    writeMade([]);
  }
}
process.exit();
