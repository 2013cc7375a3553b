import { SettleError } from "../model/diagnostic.ts";
import type { ConnectContext } from "../model/provider.ts";

export function isLoopback(url: URL): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(url.hostname);
}

/** The proxy through which the environment says to reach a URL, if any. */
export function proxyFor(url: URL, env: ConnectContext["env"]): string | undefined {
  const proxy = url.protocol === "https:" ? env.https_proxy || env.HTTPS_PROXY : env.http_proxy || env.HTTP_PROXY;
  const hostAndPort = `${url.hostname}:${url.port || (url.protocol === "https:" ? 443 : 80)}`;
  const exempt = (env.no_proxy || env.NO_PROXY || "")
    .toLowerCase()
    .split(/[\s,]+/)
    .map((entry) => entry.replace(/^\*?\./, ""))
    .some((entry) => entry === "*" || [url.hostname, hostAndPort].some((name) => `.${name}`.endsWith(`.${entry}`)));
  if (!proxy || exempt) return undefined;
  const uri = proxy.includes("://") ? proxy : `http://${proxy}`;
  if (URL.canParse(uri)) return uri;
  throw new SettleError({ code: "bad-proxy", summary: "The proxy named in the environment is not a URL" });
}

/** An API's address as a user gave it. Credentials travel to it, so plain HTTP is for this machine only. */
export function endpointUrl(text: string, setting: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && (url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url)))) return url;
  throw new SettleError({
    code: "bad-endpoint",
    summary: `${setting} must be an https:// URL, not ${JSON.stringify(text)}`,
    detail: "Plain http:// is accepted only for loopback addresses.",
  });
}

/** Whether a request failed before any of it could have reached the server. */
export function neverSent(message: string): boolean {
  return /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|Connect Timeout|certificate/.test(message);
}
