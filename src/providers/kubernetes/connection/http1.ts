import { type IncomingMessage, request } from "node:http";
import { DialingAgent } from "../../../support/http.ts";
import { endpointOf } from "../../../support/proxy.ts";
import { type Exchange, type Response, silence } from "./exchange.ts";

/** Kept-alive HTTP/1.1 connections, one for each request in flight. Every front end speaks that. */
export class Http1Pool extends DialingAgent {
  exchange(exchange: Exchange): Promise<Response> {
    const { method, path, headers, body, patience, signal, lasting } = exchange;
    const { url } = this.dialer;
    return new Promise((resolve, reject) => {
      let response: IncomingMessage | undefined;
      const outgoing = request({
        agent: this,
        protocol: url.protocol,
        ...endpointOf(url),
        method,
        path,
        headers: { host: url.host, ...headers },
        timeout: patience,
        signal,
      });
      outgoing.on("timeout", () => (response ?? outgoing).destroy(silence(exchange)));
      outgoing.on("response", (incoming) => {
        response = incoming;
        const { statusCode: status = 0, headers } = incoming;
        if (lasting && status === 200) return resolve({ status, headers, text: "", stream: incoming });
        const chunks: Buffer[] = [];
        incoming.on("data", (chunk) => chunks.push(chunk)).on("error", reject);
        incoming.on("end", () => resolve({ status, headers, text: Buffer.concat(chunks).toString() }));
      });
      outgoing.on("error", (error: NodeJS.ErrnoException) => {
        // A server may close an idle connection just as it is used again. Every call made here is safe to repeat.
        const stale = !response && outgoing.reusedSocket && (error.code === "ECONNRESET" || error.code === "EPIPE");
        if (stale) resolve(this.exchange(exchange));
        else reject(error);
      });
      outgoing.end(body);
    });
  }
}
