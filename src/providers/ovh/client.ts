// OVH's own SDK hangs on a cut reply and drops the details of errors, so requests are signed here.
import { createHash } from "node:crypto";
import { messageOf, SettleError } from "../../model/diagnostic.ts";
import { OutcomeUnknownError, RetryableError, UnreachableError } from "../../model/errors.ts";
import type { ConnectContext } from "../../model/provider.ts";
import { HttpClient, type HttpReply } from "../../support/http.ts";
import { neverSent, retrying } from "../../support/network.ts";
import { parseJson } from "../../support/parse-json.ts";
import type { Settings } from "./settings.ts";

const PAUSES_MS = [100, 400];

type Headers = Record<string, string>;

interface Call {
  readonly method: "GET" | "POST" | "PUT" | "DELETE";
  readonly path: string;
  readonly body?: object;
  readonly headers?: Headers;
  readonly signal?: AbortSignal;
  /** Sending it twice would do it twice. */
  readonly once?: boolean;
}

type Reply = HttpReply<unknown>;

export class NotFoundError extends SettleError {}

/** No answer came from the API itself: the network or a gateway failed, or the API broke down. */
class NoAnswer extends Error {}

export class OvhClient {
  readonly #http: HttpClient;
  /** The access token, or how many seconds the API's clock is ahead. Dropped when the API no longer accepts it. */
  #session: Promise<string | number> | undefined;

  constructor(
    readonly settings: Settings,
    private readonly context: Pick<ConnectContext, "env" | "addSecret">,
  ) {
    this.#http = new HttpClient(context.env);
  }

  async get<T>(path: string, signal?: AbortSignal): Promise<T> {
    return (await this.#call({ method: "GET", path, signal })).body as T;
  }

  async list<T>(path: string, signal?: AbortSignal): Promise<T[]> {
    const items: T[] = [];
    let headers: Headers | undefined = {};
    while (headers) {
      const reply = await this.#call({ method: "GET", path, headers, signal });
      if (!Array.isArray(reply.body)) throw new UnreachableError(`OVHcloud did not answer GET ${path} with a list`);
      items.push(...reply.body);
      const cursor = reply.headers["x-pagination-cursor-next"];
      headers = cursor ? { "x-pagination-cursor": String(cursor) } : undefined;
    }
    return items;
  }

  /** A write that is harmless to repeat. */
  async send<T>(method: Call["method"], path: string, body?: object): Promise<T> {
    return (await this.#call({ method, path, body })).body as T;
  }

  /** A POST that must not be repeated blindly. Throws `OutcomeUnknownError` when its reply is lost. */
  async postOnce<T>(path: string, body: object): Promise<T> {
    return (await this.#call({ method: "POST", path, body, once: true })).body as T;
  }

  async close(): Promise<void> {
    this.#http.close();
  }

  async #call(call: Call): Promise<Reply> {
    const url = this.settings.api + call.path;
    const body = call.body ? JSON.stringify(call.body) : "";
    const attempt = async (): Promise<Reply> => {
      const headers = { "content-type": "application/json", ...call.headers };
      const signed = { ...headers, ...(await this.#authorize(call.method, url, body)) };
      return this.#persist(call, () => this.#exchange(url, { ...call, headers: signed, body }));
    };
    let reply = await attempt();
    if (reply.status === 401 || errorIn(reply).errorCode === "QUERY_TIME_OUT") {
      this.#session = undefined;
      reply = await attempt();
    }
    if (reply.status >= 300) throw refusal(call, reply);
    return reply;
  }

  async #persist(call: Call, exchange: () => Promise<Reply>): Promise<Reply> {
    const mayHaveActed = (error: NoAnswer): boolean => call.once === true && !neverSent(error.message);
    const isTransient = (error: unknown): boolean => error instanceof NoAnswer && !mayHaveActed(error);
    try {
      return await retrying(exchange, { pauses: PAUSES_MS, isTransient, signal: call.signal });
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      const message = `OVHcloud did not answer ${call.method} ${call.path}: ${error.message}`;
      throw mayHaveActed(error) ? new OutcomeUnknownError(message) : new UnreachableError(message);
    }
  }

  async #exchange(address: string, request: Pick<Call, "method" | "headers" | "signal"> & { body?: string }) {
    const { method, body, signal } = request;
    const headers = { accept: "application/json", ...request.headers };
    const response = await this.#http.send(new URL(address), { method, headers, body, signal }).catch((error) => {
      throw error instanceof SettleError ? error : new NoAnswer(messageOf(error));
    });
    const { status } = response;
    const reply: Reply = { ...response, body: parseJson(response.body.toString() || "null") };
    // Only the API's own 404 proves absence; a gateway's is a web page, or empty.
    const foreign = reply.body === undefined || (status === 404 && !errorIn(reply).message);
    if (status !== 429 && (foreign || status >= 500 || status === 408)) throw new NoAnswer(describe(reply));
    return reply;
  }

  async #authorize(method: string, url: string, body: string): Promise<Headers> {
    const { credentials } = this.settings;
    if ("accessToken" in credentials) return { authorization: `Bearer ${credentials.accessToken}` };
    this.#session ??= "clientId" in credentials ? this.#fetchToken(credentials) : this.#measureClock();
    const session = await this.#session.catch((error: unknown) => {
      this.#session = undefined;
      throw error;
    });
    if ("clientId" in credentials) return { authorization: `Bearer ${session}` };

    const timestamp = String(nowInSeconds() + Number(session));
    const signed = [credentials.applicationSecret, credentials.consumerKey, method, url, body, timestamp].join("+");
    return {
      "x-ovh-application": credentials.applicationKey,
      "x-ovh-consumer": credentials.consumerKey,
      "x-ovh-timestamp": timestamp,
      "x-ovh-signature": `$1$${createHash("sha1").update(signed).digest("hex")}`,
    };
  }

  async #measureClock(): Promise<number> {
    const call = { method: "GET", path: "/auth/time" } as const;
    const reply = await this.#persist(call, () => this.#exchange(this.settings.api + call.path, call));
    if (reply.status === 429) throw refusal(call, reply);
    if (typeof reply.body === "number") return reply.body - nowInSeconds();
    throw new UnreachableError(`${this.settings.api} did not tell its time (${describe(reply)})`);
  }

  async #fetchToken({ clientId, clientSecret }: { clientId: string; clientSecret: string }): Promise<string> {
    const call = { method: "POST", path: this.settings.tokenUrl } as const;
    const headers = {
      authorization: `Basic ${btoa(`${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`)}`,
      "content-type": "application/x-www-form-urlencoded",
    };
    const body = "grant_type=client_credentials&scope=all";
    const reply = await this.#persist(call, () => this.#exchange(call.path, { ...call, headers, body }));
    if (reply.status === 429) throw refusal(call, reply);
    const token = (reply.body as { access_token?: string } | null)?.access_token;
    if (!token) throw new UnreachableError(`OVHcloud refused the OAuth2 client: ${describe(reply)}`);
    this.context.addSecret(token);
    return token;
  }
}

/** Undefined where the API answers 404. */
export async function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof NotFoundError) return undefined;
    throw error;
  }
}

interface ErrorBody {
  message?: string;
  error_description?: string;
  errorCode?: string;
  details?: { unauthorizedActionsByIAM?: string };
}

function errorIn({ status, body }: Reply): ErrorBody {
  return status >= 300 && typeof body === "object" && body !== null ? body : {};
}

function describe(reply: Reply): string {
  const { message, error_description, details } = errorIn(reply);
  const lacking = details?.unauthorizedActionsByIAM;
  const query = reply.headers["x-ovh-queryid"];
  const facts = [`HTTP ${reply.status}`, lacking && `not allowed: ${lacking}`, query && `query ${query}`];
  return `${message ?? error_description ?? "an unexpected reply"} (${facts.filter(Boolean).join(", ")})`;
}

function refusal({ method, path, once }: Call, reply: Reply): Error {
  const { status } = reply;
  const summary = `OVHcloud refused ${method} ${path}: ${describe(reply)}`;
  // 409 is a cluster that is busy with something else; 460 is an unpaid service.
  if (status === 409 || status === 429) return new RetryableError(summary);
  const badSignature = errorIn(reply).errorCode === "INVALID_SIGNATURE";
  if (!once && (badSignature || [401, 403, 460].includes(status))) return new UnreachableError(summary);
  return new (status === 404 ? NotFoundError : SettleError)({ code: "ovh-refused", summary });
}

function nowInSeconds(): number {
  return Math.round(Date.now() / 1000);
}
