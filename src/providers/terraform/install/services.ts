import { buffer } from "node:stream/consumers";
import { SettleError } from "../../../model/diagnostic.ts";
import { type Attributes, isAttributes } from "../../../model/value.ts";
import { isLoopback } from "../../../support/network.ts";
import { parseJson } from "../../../support/parse-json.ts";
import { atMost, displayUrl, failed, get } from "./http.ts";
import type { InstallContext } from "./progress.ts";

const MAX_DOCUMENT_BYTES = 32 * 2 ** 20;

/** Where a registry serves providers or modules, by Terraform's service discovery. */
export async function serviceOf(host: string, kind: "providers" | "modules", context: InstallContext): Promise<URL> {
  const url = new URL(`https://${host}/.well-known/terraform.json`);
  const services = await getJson(url, context).catch((error: unknown) => {
    // A registry on this machine may do without TLS.
    if (!isLoopback(url) || !/wrong version number|packet length too long/i.test(String(error))) throw error;
    url.protocol = "http:";
    return getJson(url, context);
  });
  const path = services?.[`${kind}.v1`];
  if (typeof path === "string" && URL.canParse(path, url.href)) return new URL(path.replace(/\/?$/, "/"), url);
  const noun = kind.slice(0, -1);
  throw new SettleError({
    code: `not-a-${noun}-registry`,
    summary: `${host} is not a ${noun} registry`,
    detail: `${displayUrl(url)} does not offer "${kind}.v1".`,
  });
}

export async function getFile(url: URL, context: InstallContext): Promise<Buffer> {
  const bytes = await get(url, context, (body) => buffer(atMost(MAX_DOCUMENT_BYTES, body, url)));
  if (!bytes) throw failed(url, "The server answered 404.");
  return bytes;
}

/** If the reply has `header`, the result is `{ [header]: value }` and the body is not read. */
export function getJson(url: URL, context: InstallContext, header = ""): Promise<Attributes | undefined> {
  return get(url, context, async (body, _size, headers) => {
    const given = headers[header];
    if (typeof given === "string") return { [header]: given };
    const parsed = parseJson((await buffer(atMost(MAX_DOCUMENT_BYTES, body, url))).toString());
    if (isAttributes(parsed)) return parsed;
    throw failed(url, "The answer is not a JSON object. A proxy or a sign-in page may be in the way.");
  });
}
