import { createHash } from "node:crypto";
import { AwsV4Signer } from "aws4fetch";
import { messageOf, SettleError } from "../../model/diagnostic.ts";
import { UnreachableError } from "../../model/errors.ts";
import type { HttpReply } from "../../support/http.ts";
import { type Env, retrying } from "../../support/network.ts";
import { type Access, accessTo, encryptionHeaders } from "./access.ts";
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

/** 25 seconds in all, for a server that answers that it is busy. */
const PAUSES_MS = [100, 200, 400, 800, 1600, 3200, 6400, 12_800];
/** 3 seconds, for one that does not answer: that is as likely a wrong address, and the store repeats commits itself. */
const TRIES_WITHOUT_ANSWER = 6;
const SILENCE_MS = 20_000;
const TRANSIENT_STATUS = [408, 409, 429];

/** The server answered, and asked to be tried again. */
class BusyError extends UnreachableError {}

/** The few S3 calls that state needs. */
export class Bucket {
  readonly #encryption: Record<string, string>;
  readonly #signingKeys = new Map<string, ArrayBuffer>();
  #access: Promise<Access> | undefined;

  constructor(
    private readonly url: URL,
    private readonly env: Env,
    /** Cuts short the reads in flight, and ends retries. Later requests are still made: results must be saved. */
    private readonly signal?: AbortSignal,
  ) {
    this.#encryption = encryptionHeaders(url);
  }

  async get(key: string): Promise<StoredObject | undefined> {
    const { status, headers, body } = await this.#send("GET", { key });
    if (status === 404) return undefined;
    const age = Date.parse(headers.date ?? "") - Date.parse(headers["last-modified"] ?? "");
    return { body, etag: headers.etag ?? "", age: age || 0 };
  }

  /** Writes only over the version with this ETag, or with undefined only where there is none. Returns the new ETag. */
  async put(key: string, body: Buffer, over: string | undefined): Promise<string | undefined> {
    const condition: Request["headers"] = over === undefined ? { "if-none-match": "*" } : { "if-match": over };
    const { status, headers } = await this.#send("PUT", { key, body, headers: { ...condition, ...this.#encryption } });
    return status < 300 ? (headers.etag ?? "") : undefined;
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
      const reply = (await this.#send("POST", { query: { delete: "" }, body })).body.toString();
      if (reply.includes("<Error>")) throw refused(`Deleting: ${textOf(reply, "Message") ?? textOf(reply, "Code")}`);
    }
  }

  /** Resolves on success, a failed condition or a missing key. */
  #send(method: string, request: Request): Promise<HttpReply> {
    const isTransient = (error: unknown, tries: number): boolean =>
      error instanceof BusyError || (error instanceof UnreachableError && tries < TRIES_WITHOUT_ANSWER);
    // A signal of its own, since Node warns of more than ten listeners on one.
    const signal = this.signal && AbortSignal.any([this.signal]);
    const cutShort = method === "GET" && !signal?.aborted ? signal : undefined;
    const attempt = async (): Promise<HttpReply> => checked(await this.#sendOnce(method, request, cutShort), request);
    return retrying(attempt, { pauses: PAUSES_MS, isTransient, signal });
  }

  async #sendOnce(method: string, request: Request, signal: AbortSignal | undefined): Promise<HttpReply> {
    const { key = "", query, headers, body } = request;
    this.#access ??= accessTo(this.url, this.env);
    const { base, region, credentials, http } = await this.#access;
    const { accessKeyId, secretAccessKey, sessionToken } = await credentials(signal);
    const path = key.split("/").map(encodeURIComponent).join("/");
    const search = query ? `?${new URLSearchParams(query).toString().replaceAll("+", "%20")}` : "";
    const digest = (algorithm: string, encoding: "hex" | "base64"): string =>
      createHash(algorithm)
        .update(body ?? "")
        .digest(encoding);
    const signed = await new AwsV4Signer({
      accessKeyId,
      secretAccessKey,
      sessionToken,
      method,
      url: `${base}/${path}${search}`,
      headers: {
        ...headers,
        "x-amz-content-sha256": digest("sha256", "hex"),
        // Deletes need a checksum, and so does every write under Object Lock. MD5 is the one that all servers know.
        ...(body && { "content-md5": digest("md5", "base64") }),
      },
      service: "s3",
      region,
      cache: this.#signingKeys,
    }).sign();
    // A server that compresses a reply weakens its ETag.
    const sent = { ...Object.fromEntries(signed.headers), "accept-encoding": "identity" };
    // The kernel buffers a body faster than a slow link sends it, so the socket looks idle during a long upload.
    const silence = SILENCE_MS + Math.ceil((body?.length ?? 0) / 100);
    return http.send(signed.url, { method, headers: sent, body, signal, silence }).catch((error: unknown) => {
      throw error instanceof SettleError ? error : new UnreachableError(messageOf(error));
    });
  }
}

function checked(reply: HttpReply, request: Request): HttpReply {
  const { status, headers, body } = reply;
  if (status < 300 || status === 412) return reply;
  const code = textOf(body.toString(), "Code");
  if (status === 404 && request.key && code === "NoSuchKey") return reply;
  const said = [`HTTP ${status}`, code, textOf(body.toString(), "Message")].filter(Boolean).join(": ");
  if ((status >= 500 && status !== 501) || TRANSIENT_STATUS.includes(status)) throw new BusyError(said);
  if (code === "RequestTimeout" || code === "ExpiredToken") throw new UnreachableError(said);
  const region = status !== 403 && headers["x-amz-bucket-region"];
  if (region) throw refused(`${said}\nThe bucket is in ${region}: add ?region=${region} to the state URL.`);
  if (/kms/i.test(said)) throw refused(said, "Check kms_key_id, and the rights kms:GenerateDataKey and kms:Decrypt.");
  throw refused(said, code === "AccessDenied" && request.key && request.body ? WRITE_DENIED : undefined);
}

const WRITE_DENIED =
  "If the bucket's policy demands encryption, add sse=AES256, sse=aws:kms or kms_key_id=KEY to the state URL. " +
  "Otherwise check that the credentials have s3:PutObject: only a preview works with read access.";

function refused(detail: string, next = "Check the bucket, the endpoint and the credentials."): SettleError {
  const summary = "S3 refused a request for the state";
  return new SettleError({ code: "state-refused", summary, detail, next: { text: next } });
}
