// The provider has no call that lists a pool's nodes, and takes a 403 for "not found", so the rules ask Rancher itself.
import { json } from "node:stream/consumers";
import { messageOf } from "../../../model/diagnostic.ts";
import { RetryableError, UnreachableError } from "../../../model/errors.ts";
import type { RuleContext, Untyped } from "./rule.ts";
import { parsesAsTrue } from "./values.ts";

/** A 403. A limited user gets it both for what they may not see, and for a cluster that no longer exists. */
export class ForbiddenError extends UnreachableError {}

/** A setting of the provider's, from its config or the variable that it falls back on. */
function setting({ config, env }: RuleContext, name: string, variable = `RANCHER_${name.toUpperCase()}`): string {
  return String(config[name] ?? env[variable] ?? "");
}

/** Undefined for a provider in bootstrap mode, which has no token yet. */
export function tokenOf(context: RuleContext): string | undefined {
  const pair = [setting(context, "access_key"), setting(context, "secret_key")];
  return setting(context, "token_key") || (pair.every(Boolean) ? pair.join(":") : undefined);
}

/** Undefined for Rancher's own 404. */
export async function get(path: string, context: RuleContext): Promise<Untyped | undefined> {
  const { HttpClient } = await import("../../../support/http.ts");
  const url = new URL(new URL(setting(context, "api_url", "RANCHER_URL")).origin + path);
  const http = new HttpClient(context.env, {
    ca: setting(context, "ca_certs") || undefined,
    insecure: parsesAsTrue(setting(context, "insecure")),
  });
  let status: number;
  let body: Untyped | undefined;
  try {
    const reply = await http.stream(url, {
      signal: context.signal,
      headers: { authorization: `Bearer ${tokenOf(context)}`, accept: "application/json" },
    });
    status = reply.status;
    body = (await json(reply.body).catch(() => undefined)) as Untyped | undefined;
  } catch (error) {
    throw new UnreachableError(`Rancher did not answer GET ${path}: ${messageOf(error)}`);
  } finally {
    http.close();
  }
  if (status === 200 && body) return body;
  if (status === 404 && body?.type === "error") return undefined;
  const message = `Rancher answered GET ${path} with HTTP ${status}${body?.message ? `: ${body.message}` : ""}`;
  if (status === 403) throw new ForbiddenError(`${message}. That does not tell whether it exists.`);
  throw status === 429 || status === 503 ? new RetryableError(message) : new UnreachableError(message);
}

/** Every page of a `/v3` collection. */
export async function list(
  collection: string,
  filter: Record<string, string>,
  context: RuleContext,
): Promise<Untyped[]> {
  const items: Untyped[] = [];
  let query: string | undefined = `?${new URLSearchParams(filter)}`;
  while (query) {
    const page = await get(`/v3/${collection}${query}`, context);
    if (!Array.isArray(page?.data)) throw new UnreachableError(`Rancher has no list of ${collection}`);
    items.push(...page.data);
    // Only the link's query is taken, so that the token goes to no other address than the configured one.
    query = page.pagination?.next ? new URL(page.pagination.next).search : undefined;
  }
  return items;
}
