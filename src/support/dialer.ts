import { existsSync, readFileSync } from "node:fs";
import { connect, isIP, type Socket } from "node:net";
import {
  checkServerIdentity,
  connect as connectTls,
  createSecureContext,
  rootCertificates,
  type SecureContext,
  type SecureContextOptions,
} from "node:tls";
import type { Env } from "./network.ts";
import { endpointOf, proxyFor, tunnel } from "./proxy.ts";

const CONNECT_TIMEOUT = 10_000;
const UNKNOWN_AUTHORITY = /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)/;

/** What a provider's own settings say, which outranks the environment. */
export interface DialOptions extends Pick<SecureContextOptions, "ca" | "cert" | "key"> {
  readonly proxy?: string;
  /** The name that the certificate must bear. Left out: the URL's. */
  readonly serverName?: string;
  readonly insecure?: boolean;
}

/** Node's authorities and those that the environment adds. Undefined when it adds none. */
export function trustedAuthorities(env: Env): string[] | undefined {
  // OpenSSL and Go pass over a file that is not there, so a stale variable goes unnoticed on many machines.
  const files = [env.SSL_CERT_FILE, env.NODE_EXTRA_CA_CERTS].flatMap((file) => (file && existsSync(file) ? file : []));
  return files.length > 0 ? [...rootCertificates, ...files.map((file) => readFileSync(file, "latin1"))] : undefined;
}

/** Opens verified connections to one server, through its proxy if it has one. */
export class Dialer {
  readonly #proxy: URL | undefined;
  readonly #secureContext: SecureContext | undefined;
  /** The TLS session of a verified connection. Later connections resume it, and skip the full handshake. */
  #session: Buffer | undefined;

  constructor(
    readonly url: URL,
    private readonly env: Env,
    private readonly options: DialOptions = {},
  ) {
    const { proxy, ca, cert, key } = options;
    this.#proxy = proxyFor(url, env, proxy);
    if (url.protocol === "https:") {
      // As in Go, an authority that is trusted need not be a root.
      const trust = { ca: ca ?? trustedAuthorities(env), allowPartialTrustChain: true };
      this.#secureContext = createSecureContext({ ...trust, cert, key });
    }
  }

  async dial(protocols?: string[]): Promise<Socket> {
    const endpoint = endpointOf(this.url);
    const proxy = this.#proxy;
    const plain = proxy
      ? await tunnel(proxy, endpoint, {
          timeout: CONNECT_TIMEOUT,
          ca: proxy.protocol === "https:" ? trustedAuthorities(this.env) : undefined,
        })
      : await established(connect(endpoint), "connect");
    plain.setNoDelay(true);
    if (!this.#secureContext) return plain;
    const { serverName = endpoint.host, insecure, ca } = this.options;
    const secure = connectTls({
      socket: plain,
      secureContext: this.#secureContext,
      session: this.#session,
      ALPNProtocols: protocols,
      servername: isIP(serverName) ? undefined : serverName,
      ...(insecure && { rejectUnauthorized: false }),
      checkServerIdentity: (_, certificate) => checkServerIdentity(serverName, certificate),
    });
    secure.on("session", (session: Buffer) => {
      if (secure.authorized) this.#session = session;
    });
    return established(secure, "secureConnect").catch((error: NodeJS.ErrnoException) => {
      if (!ca && UNKNOWN_AUTHORITY.test(error.code ?? "")) error.message += " (name its authority in SSL_CERT_FILE)";
      throw error;
    });
  }
}

function established(socket: Socket, event: "connect" | "secureConnect"): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(
      () => socket.destroy(new Error("timed out, and made no connection")),
      CONNECT_TIMEOUT,
    ).unref();
    socket.on("error", reject).once(event, () => {
      clearTimeout(timer);
      resolve(socket);
    });
  });
}
