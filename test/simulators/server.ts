// What the simulated clouds have in common: a loopback server, a record of calls, and faults of the network.
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

export interface Request {
  method: string;
  url: URL;
  headers: IncomingMessage["headers"];
  body: string;
}

/** A string body is sent as it is; anything else as JSON. */
export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  body?: unknown;
}

/** Thrown by a handler to answer with an error. */
export class Refusal extends Error {
  constructor(readonly reply: Reply) {
    super(JSON.stringify(reply.body));
  }
}

/**
 * - `lose-request`: the connection is cut and the call has no effect.
 * - `lose-reply`, `cut-body`: the call takes effect, and none or half of the reply is sent.
 * - `html`: a gateway answers 503 in the API's place.
 * - a reply: sent in the API's place.
 */
export type Mishap = "lose-request" | "lose-reply" | "cut-body" | "html" | Reply;

export interface Api {
  /** The name under which a call is recorded and can be interfered with. */
  nameOf(request: Request): string;
  handle(request: Request): Reply;
}

const GATEWAY_PAGE = {
  status: 503,
  headers: { "content-type": "text/html" },
  body: "<html><body><h1>503 Service Unavailable</h1></body></html>",
};

export async function serve(api: Api) {
  const calls: string[] = [];
  const mishaps: { pattern: RegExp; mishap: Mishap; times: number }[] = [];

  function answer(request: Request): Reply {
    try {
      return api.handle(request);
    } catch (error) {
      if (error instanceof Refusal) return error.reply;
      throw error;
    }
  }

  async function listener(incoming: IncomingMessage, response: ServerResponse) {
    const chunks: Buffer[] = [];
    try {
      for await (const chunk of incoming) chunks.push(chunk);
    } catch {
      return; // The client went away in mid-request.
    }
    const origin = `${"encrypted" in incoming.socket ? "https" : "http"}://${incoming.headers.host}`;
    const request = {
      method: incoming.method ?? "GET",
      url: new URL(origin + incoming.url),
      headers: incoming.headers,
      body: Buffer.concat(chunks).toString(),
    };
    const name = api.nameOf(request);
    calls.push(name);
    const due = mishaps.find(({ pattern, times }) => times > 0 && pattern.test(name));
    if (due) due.times--;
    const mishap = due?.mishap === "html" ? GATEWAY_PAGE : due?.mishap;
    if (mishap === "lose-request") return void response.destroy();
    const reply = typeof mishap === "object" ? mishap : answer(request);
    if (mishap === "lose-reply") return void response.destroy();

    const body = Buffer.from(typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body ?? null));
    response.writeHead(reply.status ?? 200, {
      "content-type": "application/json",
      "content-length": body.length,
      ...reply.headers,
    });
    if (mishap === "cut-body") response.write(body.subarray(0, body.length >> 1), () => response.destroy());
    else response.end(body);
  }

  const server = createServer({ keepAliveTimeout: 0 }, listener);
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** For serving the same API over TLS. */
    listener,
    calls,
    count: (pattern: RegExp) => calls.filter((call) => pattern.test(call)).length,
    /** Makes the next calls whose name matches go wrong. Returns a function that ends the trouble. */
    interfere(pattern: RegExp, mishap: Mishap, times = 1) {
      const entry = { pattern, mishap, times };
      mishaps.push(entry);
      return () => {
        entry.times = 0;
      };
    },
    close() {
      server.closeAllConnections();
      return new Promise<void>((resolve) => server.close(() => resolve()));
    },
  };
}
