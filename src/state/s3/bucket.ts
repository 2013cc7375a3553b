import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { AwsV4Signer } from "aws4fetch";
import { messageOf, SettleError } from "../../model/diagnostic.ts";
import { UnreachableError } from "../../model/errors.ts";
import type { ConnectContext } from "../../model/provider.ts";
import { awsEndpoint, type Credentials, credentialProvider } from "./credentials.ts";
import { readProfile } from "./profile.ts";
import { elements, escapeXml, textOf } from "./xml.ts";

export interface StoredObject {
  readonly body: Buffer;
  readonly etag: string;
  /** Milliseconds since it was written, by the server's clock alone, to the second. */
  readonly age: number;
}

interface Request {
  readonly key?: string;
  readonly query?: Record<string, string>;
  readonly headers?: Record<string, string>;
  readonly body?: Buffer;
}

interface Reply {
  readonly status: number;
  readonly headers: Headers;
  readonly body: Buffer;
}

const ATTEMPTS = 3;
const PASSING_STATUS = [408, 409, 429];
const PASSING_CODES = ["RequestTimeout", "ExpiredToken"];

/** The few S3 calls that state needs. */
export class Bucket {
  readonly #base: string;
  readonly #region: string;
  readonly #credentials: () => Promise<Credentials>;
  readonly #signingKeys = new Map<string, ArrayBuffer>();

  constructor(url: URL, env: ConnectContext["env"]) {
    const option = (name: string): string | undefined => url.searchParams.get(name) || undefined;
    const profileName = option("profile") ?? (env.AWS_PROFILE || undefined);
    const profile = readProfile(profileName ?? "default", env);
    const region = option("region") || env.AWS_REGION || env.AWS_DEFAULT_REGION || profile.get("region") || "us-east-1";
    const endpoint =
      option("endpoint") || env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || profile.get("endpoint_url");
    // A dot in a bucket's name would break AWS's wildcard certificate.
    this.#base =
      endpoint || url.host.includes(".")
        ? `${(endpoint ?? awsEndpoint("s3", region)).replace(/\/$/, "")}/${url.host}`
        : awsEndpoint(`${url.host}.s3`, region);
    if (!/^https?:\/\//.test(this.#base) || !URL.canParse(this.#base)) {
      throw new SettleError({ code: "invalid-state-url", summary: "The S3 endpoint must be an http or https URL" });
    }
    this.#region = region;
    // The URL's profile is for the state alone, so keys in the environment, meant for providers, do not outrank it.
    const ambient = option("profile")
      ? { ...env, AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined }
      : env;
    this.#credentials = credentialProvider({ env: ambient, region, profile, profileName });
  }

  async get(key: string): Promise<StoredObject | undefined> {
    const { status, headers, body } = await this.#send("GET", { key });
    if (status === 404) return undefined;
    const age = Date.parse(headers.get("date") ?? "") - Date.parse(headers.get("last-modified") ?? "");
    return { body, etag: headers.get("etag") ?? "", age: age || 0 };
  }

  /** Writes only over the version with this ETag, or with undefined only where there is none. Returns the new ETag. */
  async put(key: string, body: Buffer, over: string | undefined): Promise<string | undefined> {
    const condition: Request["headers"] = over === undefined ? { "if-none-match": "*" } : { "if-match": over };
    const { status, headers } = await this.#send("PUT", { key, body, headers: condition });
    return status < 300 ? (headers.get("etag") ?? "") : undefined;
  }

  async list(prefix: string): Promise<{ objects: { key: string; size: number }[]; folders: string[] }> {
    const pages: string[] = [];
    const query: Record<string, string> = { "list-type": "2", prefix, delimiter: "/" };
    for (;;) {
      const page = (await this.#send("GET", { query })).body.toString();
      if (!page.includes("<ListBucketResult")) throw refused("The endpoint's reply to a listing is not S3's.");
      pages.push(page);
      if (textOf(page, "IsTruncated") !== "true") break;
      query["continuation-token"] = textOf(page, "NextContinuationToken") ?? "";
    }
    const all = (name: string): string[] => pages.flatMap((page) => elements(page, name));
    return {
      objects: all("Contents").map((item) => ({ key: textOf(item, "Key") ?? "", size: Number(textOf(item, "Size")) })),
      folders: all("CommonPrefixes").map((item) => textOf(item, "Prefix") ?? ""),
    };
  }

  async delete(keys: readonly string[]): Promise<void> {
    for (let start = 0; start < keys.length; start += 1000) {
      const objects = keys.slice(start, start + 1000).map((key) => `<Object><Key>${escapeXml(key)}</Key></Object>`);
      const body = Buffer.from(`<Delete><Quiet>true</Quiet>${objects.join("")}</Delete>`);
      const headers = { "content-md5": createHash("md5").update(body).digest("base64") };
      const reply = (await this.#send("POST", { query: { delete: "" }, headers, body })).body.toString();
      if (reply.includes("<Error>")) throw refused(`Deleting: ${textOf(reply, "Message") ?? textOf(reply, "Code")}`);
    }
  }

  /** Resolves on success, a failed condition or a missing key. */
  async #send(method: string, request: Request): Promise<Reply> {
    for (let attempt = 1; ; attempt++) {
      try {
        return checked(await this.#sendOnce(method, request), request);
      } catch (error) {
        if (error instanceof SettleError || attempt === ATTEMPTS) throw error;
        await sleep(50 * 2 ** attempt * Math.random());
      }
    }
  }

  async #sendOnce(method: string, { key = "", query, headers, body }: Request): Promise<Reply> {
    const path = key.split("/").map(encodeURIComponent).join("/");
    const search = query ? `?${new URLSearchParams(query).toString().replaceAll("+", "%20")}` : "";
    const digest = createHash("sha256").update(body ?? "");
    const signed = await new AwsV4Signer({
      ...(await this.#credentials()),
      method,
      url: `${this.#base}/${path}${search}`,
      headers: { ...headers, "x-amz-content-sha256": digest.digest("hex") },
      service: "s3",
      region: this.#region,
      cache: this.#signingKeys,
    }).sign();
    // A server that compresses a reply weakens its ETag.
    signed.headers.set("accept-encoding", "identity");
    try {
      // A write is repeated when it stalls. A read has no known size, so it is left to the socket's own timeouts.
      const signal = body && AbortSignal.timeout(20_000 + Math.ceil(body.length / 100));
      const response = await fetch(signed.url, { method, headers: signed.headers, body, signal, redirect: "manual" });
      return { status: response.status, headers: response.headers, body: Buffer.from(await response.arrayBuffer()) };
    } catch (error) {
      throw new UnreachableError(messageOf(error));
    }
  }
}

function checked(reply: Reply, { key }: Request): Reply {
  const { status, headers, body } = reply;
  if (status < 300 || status === 412) return reply;
  const code = textOf(body.toString(), "Code");
  if (status === 404 && key && code === "NoSuchKey") return reply;
  const said = [`HTTP ${status}`, code, textOf(body.toString(), "Message")].filter(Boolean).join(": ");
  const passing =
    (status >= 500 && status !== 501) || PASSING_STATUS.includes(status) || PASSING_CODES.includes(code ?? "");
  if (passing) throw new UnreachableError(said);
  const region = status !== 403 && headers.get("x-amz-bucket-region");
  throw refused(region ? `${said}\nThe bucket is in ${region}: add ?region=${region} to the state URL.` : said);
}

function refused(detail: string): SettleError {
  return new SettleError({
    code: "state-refused",
    summary: "S3 refused a request for the state",
    detail,
    next: { text: "Check the bucket, the endpoint and the credentials. Only a preview works with read access." },
  });
}
