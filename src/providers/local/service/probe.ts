import { once } from "node:events";
import { connect } from "node:net";
import { messageOf } from "../../../model/diagnostic.ts";
import { isAttributes, type Value } from "../../../model/value.ts";
import { invalidInput } from "../launch.ts";

/** Give `http` or `tcp`. */
export interface Probe {
  /** A URL that answers 2xx or 3xx once the service is ready. */
  http?: string;
  /** A port on `localhost` that accepts connections once the service is ready. */
  tcp?: number;
  /** Another process holds the port on the service's behalf, as with `docker run --publish`. */
  proxied?: boolean;
}

const PATIENCE_MS = 3000;

export function checkProbe(probe: Value | undefined): void {
  if (!isAttributes(probe)) return;
  const { http = null, tcp = null } = probe;
  if ((http === null) === (tcp === null)) throw invalidInput("probe", "either { http: URL } or { tcp: PORT }");
  if (typeof http === "string" && !(URL.canParse(http) && /^https?:\/\//i.test(http))) {
    throw invalidInput("probe.http", "a URL such as http://127.0.0.1:8080/health");
  }
  if (typeof tcp === "number" && (tcp < 1 || tcp > 65_535)) throw invalidInput("probe.tcp", "a port from 1 to 65535");
}

/** The port that the service itself must hold, if the probe names one. */
export function ownPortOf({ http, tcp, proxied }: Probe): number | undefined {
  if (proxied) return undefined;
  if (!http) return tcp;
  const { hostname, port, protocol } = new URL(http);
  const isLoopback = /^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])$/.test(hostname);
  return isLoopback ? Number(port || (protocol === "https:" ? 443 : 80)) : undefined;
}

/** Why the probe fails, or undefined if it passes. */
export function tryProbe({ http, tcp = 0 }: Probe): Promise<string | undefined> {
  return http ? tryHttp(new URL(http)) : tryTcp(tcp);
}

async function tryTcp(port: number): Promise<string | undefined> {
  const attempt = (host: string) => {
    const socket = connect({ host, port, signal: AbortSignal.timeout(PATIENCE_MS) });
    return once(socket, "connect").finally(() => socket.destroy());
  };
  return Promise.any(["127.0.0.1", "::1"].map(attempt)).then(
    () => undefined,
    () => `port ${port} accepts no connection`,
  );
}

async function tryHttp(url: URL): Promise<string | undefined> {
  const { get } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  // As in Kubernetes, a probe asks whether it answers, not who it is: a local certificate is seldom signed.
  const request = get(url, { agent: false, rejectUnauthorized: false, signal: AbortSignal.timeout(PATIENCE_MS) });
  const shown = url.origin + url.pathname;
  try {
    const [{ statusCode }] = await once(request, "response");
    return statusCode < 400 ? undefined : `${shown} answers HTTP ${statusCode}`;
  } catch (error) {
    const { code, name } = error as NodeJS.ErrnoException;
    if (code === "ECONNREFUSED") return `nothing listens at ${url.host}`;
    return `${shown} does not answer${name === "AbortError" ? "" : `: ${messageOf(error)}`}`;
  } finally {
    request.on("error", () => {}).destroy();
  }
}
