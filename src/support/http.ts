import {
  Agent,
  type ClientRequestArgs,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  request,
} from "node:http";
import type { Duplex } from "node:stream";
import { formatDuration } from "../model/duration.ts";
import { Dialer, type DialOptions } from "./dialer.ts";
import type { Env } from "./network.ts";
import { endpointOf } from "./proxy.ts";

const SILENCE = 60_000;
/** Under the 5 s after which many servers close an idle connection, perhaps just as it is used again. */
const IDLE = 4000;

export interface HttpRequest {
  readonly method?: string;
  readonly headers?: OutgoingHttpHeaders;
  readonly body?: string | Buffer;
  readonly signal?: AbortSignal;
  /** For how many milliseconds nothing may be sent or received. Left out: a minute. */
  readonly silence?: number;
}

export interface HttpReply<Body = Buffer> {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Body;
}

/** Kept-alive connections to one server. Any library that takes a Node agent can use them. */
export class DialingAgent extends Agent {
  /** Node checks a request's protocol against this. */
  readonly protocol: string;

  constructor(
    protected readonly dialer: Dialer,
    idle?: number,
  ) {
    super({ keepAlive: true, scheduling: "lifo", timeout: idle });
    this.protocol = dialer.url.protocol;
    Object.assign(this, { defaultPort: this.protocol === "https:" ? 443 : 80 });
  }

  override createConnection(_: ClientRequestArgs, done: (error: Error | null, socket: Duplex) => void): undefined {
    this.dialer.dial().then((socket) => done(null, socket), done as (error: Error) => void);
  }
}

/** HTTP as a run's environment sets it up. It follows no redirect and repeats nothing. */
export class HttpClient {
  readonly #agents = new Map<string, DialingAgent>();

  constructor(
    private readonly env: Env,
    private readonly options?: DialOptions,
  ) {}

  agentFor(url: URL): Agent {
    const agent = this.#agents.get(url.origin) ?? new DialingAgent(new Dialer(url, this.env, this.options), IDLE);
    this.#agents.set(url.origin, agent);
    return agent;
  }

  async send(url: URL, options: HttpRequest = {}): Promise<HttpReply> {
    const reply = await this.stream(url, options);
    return { ...reply, body: Buffer.concat(await reply.body.toArray()) };
  }

  /** The caller reads the body to its end, or closes the client. */
  stream(url: URL, options: HttpRequest = {}): Promise<HttpReply<IncomingMessage>> {
    const { method, headers, body, signal, silence = SILENCE } = options;
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      let incoming: IncomingMessage | undefined;
      const outgoing = request({
        agent: this.agentFor(url),
        protocol: url.protocol,
        ...endpointOf(url),
        path: url.pathname + url.search,
        method,
        headers: { "user-agent": "settle", ...(body && { "content-length": Buffer.byteLength(body) }), ...headers },
        timeout: silence,
      });
      // Node's own `signal` option has no effect while the connection is being made.
      const fail = (error: Error): void => {
        (incoming ?? outgoing).destroy(error);
        reject(error);
      };
      const abort = (): void => fail(signal?.reason);
      signal?.addEventListener("abort", abort);
      outgoing.on("close", () => signal?.removeEventListener("abort", abort));
      outgoing.on("timeout", () => fail(new Error(`${url.host} was silent for ${formatDuration(silence)}`)));
      outgoing.on("error", reject).on("response", (response) => {
        incoming = response;
        resolve({ status: response.statusCode ?? 0, headers: response.headers, body: response });
      });
      outgoing.end(body);
    });
  }

  /** Idle connections also close by themselves, and never keep the process alive. */
  close(): void {
    for (const agent of this.#agents.values()) agent.destroy();
  }
}
