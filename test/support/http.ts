import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo } from "node:net";

export interface HttpRequest {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
}

/** Text and bytes are sent as they are; any other body as JSON. */
export interface HttpReply {
  status?: number;
  headers?: IncomingHttpHeaders;
  body?: any;
}

/** An error as an API reports it. */
export interface ApiError {
  status?: number;
  code: string;
  message?: string;
}

export interface Identity {
  key: string;
  cert: string;
}

/** Serves on a free loopback port until this process ends, and does not keep it alive. CONNECT is refused. */
export async function listen(listener: (request: IncomingMessage, response: ServerResponse) => void, tls?: Identity) {
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  /** The hosts that a client tried to reach with this server as its proxy. */
  const tunnels: string[] = [];
  server.keepAliveTimeout = 0;
  server.on("connection", (socket) => socket.unref());
  server.on("connect", (request, socket) => {
    tunnels.push(request.url!);
    socket.on("error", () => {}).end("HTTP/1.1 403 Tests stay on loopback\r\n\r\n");
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { url: `${tls ? "https" : "http"}://127.0.0.1:${(server.address() as AddressInfo).port}`, tunnels };
}

export function requestOf(incoming: IncomingMessage, body: Buffer): HttpRequest {
  const { method = "GET", url = "/", headers } = incoming;
  // A client that takes this server for its proxy sends the whole URL.
  const whole = url.startsWith("/") ? `http://${headers.host}${url}` : url;
  // S3 Control puts an account before the host. Before an address, that makes no valid URL.
  return { method, url: new URL(whole.replace(/\/\/\d{12}\./, "//")), headers, body: body.toString() };
}

export function sendReply(response: ServerResponse, { status = 200, headers = {}, body = "" }: HttpReply): void {
  const isJson = typeof body !== "string" && !Buffer.isBuffer(body);
  const bytes = Buffer.from(isJson ? JSON.stringify(body) : body);
  const { "transfer-encoding": _, connection: __, ...kept } = headers;
  response.writeHead(status, {
    ...(isJson && { "content-type": "application/json; charset=utf-8" }),
    ...kept,
    // The reply to HEAD gives the length of a body that it does not carry.
    ...(response.req.method !== "HEAD" && { "content-length": bytes.length }),
  });
  response.end(bytes);
}
