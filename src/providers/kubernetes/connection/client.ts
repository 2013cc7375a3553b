import type { OutgoingHttpHeaders } from "node:http";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, SettleError } from "../../../model/diagnostic.ts";
import { UnreachableError } from "../../../model/errors.ts";
import { Decimal } from "../../../model/value.ts";
import { type Credential, Credentials, type Surroundings } from "./credentials.ts";
import type { Response } from "./exchange.ts";
import { Reply } from "./reply.ts";
import type { Target } from "./target.ts";
import { Transport } from "./transport.ts";

/** The API server gives up on a request after 60 s, and says why. */
const PATIENCE = 65_000;
const THROTTLED_ATTEMPTS = 5;
const LONGEST_PAUSE_SECONDS = 30;

export interface Request {
  readonly method?: "GET" | "POST" | "PATCH" | "DELETE";
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly body?: unknown;
  readonly contentType?: string;
  readonly accept?: string;
  readonly signal?: AbortSignal;
}

/** Signs requests in, renews credentials and obeys throttling. A network failure is an `UnreachableError`. */
export class Client {
  readonly credentials: Credentials;
  private readonly transports: Transport[] = [];

  constructor(
    readonly target: Target,
    private readonly context: Surroundings,
  ) {
    this.credentials = new Credentials(target, context);
  }

  async send(request: Request): Promise<Reply> {
    const { status, text } = await this.persist(request, false);
    return new Reply(status, text, this.target.server);
  }

  /** For a reply that stays open. Undefined if the server refused. */
  async stream(request: Request): Promise<Readable | undefined> {
    return (await this.persist(request, true)).stream;
  }

  close(): void {
    for (const transport of this.transports) transport.close();
  }

  private async persist(request: Request, lasting: boolean): Promise<Response> {
    let renewed = false;
    for (let attempt = 1; ; attempt++) {
      const credential = await this.credentials.current();
      const response = await this.exchange(request, credential, lasting);
      if (response.status === 401 && !renewed && this.credentials.refused(credential)) {
        renewed = true;
      } else if (asksForPatience(response) && attempt < THROTTLED_ATTEMPTS) {
        const asked = Number(response.headers["retry-after"]);
        const seconds = Math.min(asked >= 0 ? asked : 1, LONGEST_PAUSE_SECONDS);
        await sleep(seconds * 1000 + Math.random() * 250, undefined, { signal: request.signal });
      } else {
        return response;
      }
    }
  }

  private async exchange(request: Request, credential: Credential, lasting: boolean): Promise<Response> {
    const { method = "GET", path, query = {}, body, contentType = "application/json", accept, signal } = request;
    const pairs = Object.entries(query).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}=${encodeURIComponent(value)}`,
    );
    try {
      const text = body === undefined ? undefined : toJson(body);
      const headers = headersFor(this.target, credential);
      if (accept) headers.accept = accept;
      if (text) Object.assign(headers, { "content-type": contentType, "content-length": Buffer.byteLength(text) });
      return await this.transportFor(credential).exchange({
        method,
        path: pairs.length > 0 ? `${path}?${pairs.join("&")}` : path,
        headers,
        body: text,
        patience: PATIENCE,
        signal,
        lasting,
      });
    } catch (error) {
      throw error instanceof SettleError
        ? error
        : new UnreachableError(`cannot reach ${this.target.server}: ${messageOf(error)}`);
    }
  }

  /** A renewed client certificate needs new connections; requests in flight keep the old ones. */
  private transportFor(credential: Credential): Transport {
    const last = this.transports.at(-1);
    if (last && last.credential.clientCertificate === credential.clientCertificate) return last;
    const transport = new Transport(this.target, credential, this.context.env);
    this.transports.push(transport);
    return transport;
  }
}

/** Whether to wait and send the request again, by kubectl's rule. */
function asksForPatience({ status, headers }: Response): boolean {
  return status === 429 || (status >= 500 && headers["retry-after"] !== undefined);
}

function headersFor({ username, password, impersonate }: Target, { token }: Credential): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = { accept: "application/json, */*", "user-agent": "settle" };
  if (token) headers.authorization = `Bearer ${token.trim()}`;
  else if (username) headers.authorization = `Basic ${Buffer.from(`${username}:${password ?? ""}`).toString("base64")}`;
  if (impersonate?.user) headers["impersonate-user"] = impersonate.user;
  if (impersonate?.uid) headers["impersonate-uid"] = impersonate.uid;
  if (impersonate?.groups?.length) headers["impersonate-group"] = [...impersonate.groups];
  for (const [name, values] of Object.entries(impersonate?.extra ?? {})) {
    headers[`impersonate-extra-${encodeURIComponent(name)}`] = [...values];
  }
  return headers;
}

function isPlainJson(value: unknown): boolean {
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value !== "object" || value === null) return typeof value !== "bigint";
  return !(value instanceof Decimal) && Object.values(value).every(isPlainJson);
}

/** `JSON.stringify`, with big integers and long decimals as exact numbers. */
function toJson(value: unknown): string {
  if (isPlainJson(value)) return JSON.stringify(value);
  if (typeof value === "bigint" || value instanceof Decimal) return String(value);
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw new SettleError({ code: "invalid-object", summary: `A Kubernetes object cannot hold the number ${value}` });
  }
  if (Array.isArray(value)) return `[${value.map(toJson).join(",")}]`;
  const entries = Object.entries(value as object).filter(([, item]) => item !== undefined);
  return `{${entries.map(([name, item]) => `${JSON.stringify(name)}:${toJson(item)}`).join(",")}}`;
}
