import { createHash, createHmac, randomUUID } from "node:crypto";
import { Refusal, type Reply, type Request } from "../server.ts";

export const TENCENT_KEYS = { secretId: "AKIDsimulated", secretKey: "simulated-secret-key" };

/** Tencent's errors travel as HTTP 200. */
export function tencentError(Code: string, Message = Code): Reply {
  return { body: { Response: { Error: { Code, Message }, RequestId: randomUUID() } } };
}

export function refuse(code: string, message: string): never {
  throw new Refusal(tencentError(code, message));
}

const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");
const hmac = (key: string | Buffer, text: string) => createHmac("sha256", key).update(text).digest();

/** TC3-HMAC-SHA256. The SDK signs the host without its port. */
export function checkSignature({ method, url, headers, body }: Request): void {
  const form = /^TC3-HMAC-SHA256 Credential=([^/]+)\/([^,]+), SignedHeaders=([^,]+), Signature=(\w+)$/;
  const [, id, scope = "", signed = "", signature] = form.exec(headers.authorization ?? "") ?? [];
  if (!id) refuse("AuthFailure.InvalidAuthorization", "The Authorization header is malformed.");
  if (id !== TENCENT_KEYS.secretId) refuse("AuthFailure.SecretIdNotFound", "The SecretId is not found.");
  const timestamp = Number(headers["x-tc-timestamp"]);
  if (!(Math.abs(timestamp - Date.now() / 1000) <= 300)) refuse("AuthFailure.SignatureExpire", "Signature expired.");

  const lines = signed.split(";").map((name) => `${name}:${name === "host" ? url.hostname : headers[name]}\n`);
  const canonical = [method, url.pathname, url.search.slice(1), lines.join(""), signed, sha256(body)].join("\n");
  const key = scope.split("/").reduce<string | Buffer>(hmac, `TC3${TENCENT_KEYS.secretKey}`);
  const expected = hmac(key, ["TC3-HMAC-SHA256", timestamp, scope, sha256(canonical)].join("\n")).toString("hex");
  if (signature !== expected)
    refuse("AuthFailure.SignatureFailure", "The provided credentials could not be validated.");
}
