import { setTimeout as sleep } from "node:timers/promises";
import { Agent, type Dispatcher, ProxyAgent, request } from "undici";
import { messageOf, SettleError } from "../../../model/diagnostic.ts";
import { isLoopback, proxyFor } from "../../../support/network.ts";
import type { InstallContext } from "./progress.ts";

const ATTEMPTS = 3;
const MAX_REDIRECTS = 10;
const SILENCE_MS = 60_000;

export type Body = AsyncIterable<Buffer>;

/** Without credentials or a query, which may be a signed grant. */
export function displayUrl(url: URL): string {
  return `${url.origin}${url.pathname}`;
}

/** GETs a URL and hands its body to `read`, again if the network or the server fails. Undefined for a 404. */
export async function get<T>(
  url: URL,
  context: InstallContext,
  read: (body: Body, size: number | undefined) => Promise<T>,
): Promise<T | undefined> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await follow(url, context, read, 0);
    } catch (error) {
      context.signal?.throwIfAborted();
      if (error instanceof SettleError) throw error;
      if (attempt === ATTEMPTS) throw failed(url, messageOf(error));
      await sleep(250 * attempt, undefined, { signal: context.signal });
    }
  }
}

async function follow<T>(
  url: URL,
  context: InstallContext,
  read: (body: Body, size: number | undefined) => Promise<T>,
  redirects: number,
): Promise<T | undefined> {
  if (url.protocol !== "https:" && !(url.protocol === "http:" && isLoopback(url))) {
    throw failed(url, "Providers are only fetched over HTTPS.");
  }
  const token = context.env[tokenVariable(url)];
  const dispatcher = dispatcherFor(url, context);
  try {
    const { statusCode, headers, body } = await request(url, {
      dispatcher,
      signal: context.signal,
      headers: { "user-agent": "settle", ...(token && { authorization: `Bearer ${token}` }) },
      headersTimeout: SILENCE_MS,
      bodyTimeout: SILENCE_MS,
    });
    if (statusCode === 200) return await read(body, Number(headers["content-length"]) || undefined);
    await body.dump();
    if (statusCode === 404) return undefined;
    if (statusCode >= 300 && statusCode < 400 && typeof headers.location === "string") {
      if (redirects === MAX_REDIRECTS) throw failed(url, "It redirects too many times.");
      return await follow(new URL(headers.location, url), context, read, redirects + 1);
    }
    const answer = `The server answered ${statusCode}.`;
    if (statusCode === 429 || statusCode >= 500) throw new Error(answer);
    const denied = statusCode === 401 || statusCode === 403;
    throw failed(url, denied ? `${answer} If it needs a token, put one in ${tokenVariable(url)}.` : answer);
  } finally {
    await dispatcher.destroy();
  }
}

/** Terraform's convention. A token goes to the host that it is named for, and to no other. */
function tokenVariable(url: URL): string {
  return `TF_TOKEN_${url.hostname.replaceAll("-", "__").replaceAll(".", "_")}`;
}

function dispatcherFor(url: URL, { env }: InstallContext): Dispatcher {
  const uri = proxyFor(url, env);
  return uri ? new ProxyAgent({ uri }) : new Agent();
}

export function failed(url: URL, detail: string): SettleError {
  return new SettleError({
    code: "provider-download-failed",
    summary: `Could not fetch ${displayUrl(url)}`,
    detail,
    next: { text: "Check the network and HTTPS_PROXY, or point SETTLE_PROVIDER_MIRROR at a folder of providers." },
  });
}
