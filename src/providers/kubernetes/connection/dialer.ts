import { connect, isIP, type Socket } from "node:net";
import { checkServerIdentity, connect as connectTls, createSecureContext, type SecureContext } from "node:tls";
import { messageOf, SettleError } from "../../../model/diagnostic.ts";
import type { Credential } from "./credentials.ts";
import { endpointOf, proxyFor, tunnel } from "./proxy.ts";
import type { Env, Target } from "./target.ts";

const CONNECT_TIMEOUT = 10_000;

/** Opens verified connections to one server under one client certificate, through its proxy if it has one. */
export class Dialer {
  readonly url: URL;
  private readonly proxy?: URL;
  private readonly secureContext?: SecureContext;
  /** From a connection that was verified. Resuming it spares the others their signatures, on both sides. */
  private session?: Buffer;

  constructor(
    private readonly target: Target,
    credential: Credential,
    env: Env,
  ) {
    this.url = new URL(target.server);
    this.proxy = proxyFor(target, env);
    if (this.url.protocol === "https:") this.secureContext = secureContextOf(target, credential);
  }

  async dial(protocols?: string[]): Promise<Socket> {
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
      ALPNProtocols: protocols,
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
