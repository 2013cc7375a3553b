import { Agent, type ClientRequestArgs, type IncomingMessage, type OutgoingHttpHeaders, request } from "node:http";
import { connect, isIP, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { checkServerIdentity, connect as connectTls, createSecureContext, type SecureContext } from "node:tls";
import { messageOf, SettleError } from "../../../model/diagnostic.ts";
import type { Credential } from "./credentials.ts";
import { endpointOf, proxyFor, tunnel } from "./proxy.ts";
import type { Env, Target } from "./target.ts";

const CONNECT_TIMEOUT = 10_000;

export interface Exchange {
  readonly method: string;
  readonly path: string;
  readonly headers: OutgoingHttpHeaders;
  readonly body?: string;
  /** The longest silence to put up with, in milliseconds. */
  readonly patience: number;
  readonly signal?: AbortSignal;
}

/** Kept-alive HTTP/1.1 connections to one server under one client certificate. Every front end speaks that. */
export class Transport extends Agent {
  private readonly url: URL;
  private readonly proxy?: URL;
  private readonly secureContext?: SecureContext;
  /** From a connection that was verified. Resuming it spares the others their signatures, on both sides. */
  private session?: Buffer;

  constructor(
    private readonly target: Target,
    readonly credential: Credential,
    env: Env,
  ) {
    super({ keepAlive: true, scheduling: "lifo" });
    this.url = new URL(target.server);
    this.proxy = proxyFor(target, env);
    if (this.url.protocol === "https:") this.secureContext = secureContextOf(target, credential);
  }

  /** Resolves once the headers are in. */
  exchange(exchange: Exchange): Promise<IncomingMessage> {
    const { method, path, headers, body, patience, signal } = exchange;
    return new Promise((resolve, reject) => {
      let response: IncomingMessage | undefined;
      const outgoing = request({
        ...endpointOf(this.url),
        agent: this,
        method,
        path: this.url.pathname.replace(/\/$/, "") + path,
        headers: { ...headers, host: this.url.host, ...(body && { "content-length": Buffer.byteLength(body) }) },
        timeout: patience,
        signal,
      });
      outgoing.on("timeout", () => (response ?? outgoing).destroy(new Error(`no answer in ${patience / 1000}s`)));
      outgoing.on("response", (incoming) => {
        response = incoming;
        resolve(incoming);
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

  override createConnection(_: ClientRequestArgs, done: (error: Error | null, socket: Duplex) => void): undefined {
    this.open().then((socket) => done(null, socket), done as (error: Error) => void);
  }

  private async open(): Promise<Socket> {
    const endpoint = endpointOf(this.url);
    const plain = this.proxy
      ? await tunnel(this.proxy, endpoint, CONNECT_TIMEOUT)
      : await established(connect(endpoint), "connect");
    plain.setNoDelay(true);
    if (!this.secureContext) return plain;
    const name = this.target.tlsServerName ?? endpoint.host;
    const secure = connectTls({
      socket: plain,
      secureContext: this.secureContext,
      session: this.session,
      servername: isIP(name) ? undefined : name,
      rejectUnauthorized: !this.target.insecureSkipTlsVerify,
      checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
    });
    secure.on("session", (session: Buffer) => {
      if (secure.authorized) this.session = session;
    });
    return established(secure, "secureConnect");
  }
}

function established(socket: Socket, event: "connect" | "secureConnect"): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => socket.destroy(new Error("the connection timed out")), CONNECT_TIMEOUT).unref();
    socket.on("error", reject).once(event, () => {
      clearTimeout(timer);
      resolve(socket);
    });
  });
}

function secureContextOf(target: Target, credential: Credential): SecureContext {
  try {
    return createSecureContext({
      ca: target.certificateAuthority,
      cert: credential.clientCertificate,
      key: credential.clientKey,
    });
  } catch (error) {
    throw new SettleError({
      code: "invalid-provider-config",
      summary: "The client certificate or key for the Kubernetes cluster cannot be used",
      detail: messageOf(error),
    });
  }
}
