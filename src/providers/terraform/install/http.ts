import type { IncomingHttpHeaders } from "node:http";
import { messageOf, SettleError } from "../../../model/diagnostic.ts";
import { HttpClient } from "../../../support/http.ts";
import { isLoopback, retrying } from "../../../support/network.ts";
import type { InstallContext } from "./progress.ts";

const PAUSES_MS = [250, 500];
const MAX_REDIRECTS = 10;

export type Body = AsyncIterable<Buffer>;
type Reader<T> = (body: Body, size: number | undefined, headers: IncomingHttpHeaders) => Promise<T>;

export async function* atMost(limit: number, body: Body, url: URL): Body {
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > limit) throw failed(url, `It is larger than ${formatSize(limit)}.`);
    yield chunk;
  }
}

export function formatSize(bytes: number): string {
  return bytes < 2 ** 30 ? `${bytes / 2 ** 20} MiB` : `${bytes / 2 ** 30} GiB`;
}

/** Without credentials or a query, which may hold a secret signature. */
export function displayUrl(url: URL): string {
  return `${url.origin}${url.pathname}`;
}

/** GETs a URL and hands its body to `read`, again if the network or the server fails. Undefined for a 404. */
export async function get<T>(url: URL, context: InstallContext, read: Reader<T>): Promise<T | undefined> {
  const { signal } = context;
  const isTransient = (error: unknown): boolean => !(error instanceof SettleError);
  try {
    return await retrying(() => follow(url, context, read, 0), { pauses: PAUSES_MS, isTransient, signal });
  } catch (error) {
    signal?.throwIfAborted();
    throw isTransient(error) ? failed(url, messageOf(error)) : error;
  }
}

async function follow<T>(
  url: URL,
  context: InstallContext,
  read: Reader<T>,
  redirects: number,
): Promise<T | undefined> {
  if (url.protocol !== "https:" && !(url.protocol === "http:" && isLoopback(url))) {
    throw failed(url, "Providers and modules are only fetched over HTTPS.");
  }
  const token = context.env[tokenVariable(url)];
  const http = new HttpClient(context.env);
  try {
    const signIn = token ? { authorization: `Bearer ${token}` } : {};
    const { status, headers, body } = await http.stream(url, { signal: context.signal, headers: signIn });
    if (status === 200 || status === 204)
      return await read(body, Number(headers["content-length"]) || undefined, headers);
    body.destroy();
    if (status === 404) return undefined;
    if (status >= 300 && status < 400 && typeof headers.location === "string") {
      if (redirects === MAX_REDIRECTS) throw failed(url, "It redirects too many times.");
      return await follow(new URL(headers.location, url), context, read, redirects + 1);
    }
    const answer = `The server answered ${status}.`;
    if (status === 429 || status >= 500) throw new Error(answer);
    const denied = status === 401 || status === 403;
    throw failed(url, denied ? `${answer} If it needs a token, put one in ${tokenVariable(url)}.` : answer);
  } finally {
    http.close();
  }
}

/** Terraform's convention. A token goes to the host that it is named for, and to no other. */
function tokenVariable(url: URL): string {
  return `TF_TOKEN_${url.hostname.replaceAll("-", "__").replaceAll(".", "_")}`;
}

export function failed(url: URL, detail: string): SettleError {
  return new SettleError({
    code: "provider-download-failed",
    summary: `Could not fetch ${displayUrl(url)}`,
    detail,
    next: { text: "Check the network and HTTPS_PROXY, or point SETTLE_PROVIDER_MIRROR at a folder of providers." },
  });
}
