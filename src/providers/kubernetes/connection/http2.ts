import { type ClientHttp2Session, connect, type IncomingHttpHeaders } from "node:http2";
import type { Socket } from "node:net";
import { type Exchange, type Response, silence } from "./exchange.ts";

/** The default of 64 KB would make a long list from a distant cluster take a round trip for each. */
const WINDOW = 2 ** 24;

/** One HTTP/2 connection, which all requests in flight share. */
export class Http2Connection {
  private readonly session: ClientHttp2Session;

  constructor(url: URL, socket: Socket) {
    const settings = { initialWindowSize: WINDOW, enablePush: false };
    const session = connect(url.origin, { createConnection: () => socket, settings, maxSessionMemory: 1024 });
    session.once("connect", () => session.destroyed || session.setLocalWindowSize(WINDOW));
    // A session's error also reaches each of its streams. Their timers keep the process alive, so the session need not.
    session.on("error", () => {}).unref();
    this.session = session;
  }

  get isOpen(): boolean {
    return !this.session.closed && !this.session.destroyed;
  }

  /** Undefined if the server refused or reset the stream, or the connection ended first. */
  exchange(exchange: Exchange): Promise<Response | undefined> {
    const { method, path, headers, body, patience, signal } = exchange;
    return new Promise((resolve, reject) => {
      if (!this.isOpen) return resolve(undefined);
      const options = { signal, endStream: body === undefined };
      const stream = this.session.request({ ":method": method, ":path": path, ...headers }, options);
      const timer = setTimeout(() => {
        reject(silence(exchange));
        stream.destroy();
        // The connection itself may be dead, so nothing new is sent on it.
        this.session.close();
      }, patience);
      const chunks: Buffer[] = [];
      let answer: IncomingHttpHeaders | undefined;
      stream.on("response", (given) => {
        answer = given;
      });
      stream.on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        timer.refresh();
      });
      stream.on("error", (error) => signal?.aborted && reject(error));
      stream.on("close", () => {
        clearTimeout(timer);
        if (!answer || stream.rstCode || !stream.readableEnded) return resolve(undefined);
        resolve({ status: Number(answer[":status"]), headers: answer, text: Buffer.concat(chunks).toString() });
      });
      if (body !== undefined) stream.end(body);
    });
  }

  close(): void {
    this.session.destroy();
  }
}
