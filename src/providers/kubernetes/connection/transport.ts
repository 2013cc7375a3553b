import type { TLSSocket } from "node:tls";
import { messageOf, SettleError } from "../../../model/diagnostic.ts";
import { Dialer } from "../../../support/dialer.ts";
import type { Env } from "../../../support/network.ts";
import type { Credential } from "./credentials.ts";
import type { Exchange, Response } from "./exchange.ts";
import { Http1Pool } from "./http1.ts";
import { Http2Connection } from "./http2.ts";
import type { Target } from "./target.ts";

/**
 * The way to one server under one client certificate. Requests share an HTTP/2 connection where the server offers
 * that. Watches never do: a server limits the streams on a connection, and they could take them all.
 */
export class Transport {
  private readonly dialer: Dialer;
  private readonly pool: Http1Pool;
  private readonly connections: Http2Connection[] = [];
  private connecting: Promise<Http2Connection | undefined> | undefined;
  private offersHttp2: boolean;
  private closed = false;

  constructor(
    target: Target,
    readonly credential: Credential,
    env: Env,
  ) {
    this.dialer = dialerFor(target, credential, env);
    this.pool = new Http1Pool(this.dialer);
    // kubectl has the same switch, for front ends that get HTTP/2 wrong.
    this.offersHttp2 = this.dialer.url.protocol === "https:" && !env.DISABLE_HTTP2;
  }

  async exchange(given: Exchange): Promise<Response> {
    const exchange = { ...given, path: this.dialer.url.pathname.replace(/\/$/, "") + given.path };
    const shared = exchange.lasting || !this.offersHttp2 ? undefined : await this.sharedConnection();
    // A server may retire a connection with requests on their way. Every call made here is safe to repeat.
    const response = await shared?.exchange(exchange);
    if (!response && this.closed) throw new Error("the run has ended");
    return response ?? this.pool.exchange(exchange);
  }

  close(): void {
    this.closed = true;
    this.pool.destroy();
    for (const connection of this.connections) connection.close();
  }

  private async sharedConnection(): Promise<Http2Connection | undefined> {
    const latest = this.connections.at(-1);
    if (latest?.isOpen || this.closed) return latest;
    this.connecting ??= this.connect().finally(() => {
      this.connecting = undefined;
    });
    return this.connecting;
  }

  private async connect(): Promise<Http2Connection | undefined> {
    const socket = await this.dialer.dial(["h2", "http/1.1"]);
    this.offersHttp2 = (socket as TLSSocket).alpnProtocol === "h2";
    if (!this.offersHttp2 || this.closed) return void socket.destroy();
    const connection = new Http2Connection(this.dialer.url, socket);
    this.connections.push(connection);
    return connection;
  }
}

function dialerFor(target: Target, credential: Credential, env: Env): Dialer {
  const url = new URL(target.server);
  try {
    return new Dialer(url, env, {
      proxy: target.proxyUrl,
      serverName: target.tlsServerName,
      insecure: target.insecureSkipTlsVerify,
      ca: target.certificateAuthority,
      cert: credential.clientCertificate,
      key: credential.clientKey,
    });
  } catch (error) {
    if (error instanceof SettleError) throw error;
    throw new SettleError({
      code: "invalid-provider-config",
      summary: "The client certificate or key for the Kubernetes cluster cannot be used",
      detail: messageOf(error),
    });
  }
}
