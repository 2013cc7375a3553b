import { SettleError } from "../../model/diagnostic.ts";
import { HttpClient } from "../../support/http.ts";
import type { Env } from "../../support/network.ts";
import { type CredentialProvider, keysInEnv, keysInProfile, sdkCredentials } from "./credentials.ts";
import { readProfile } from "./profile.ts";

/** How to reach a bucket, from its URL, the run's environment and the AWS profile. */
export interface Access {
  /** The bucket's address, with no slash at its end. */
  readonly base: string;
  readonly region: string;
  readonly credentials: CredentialProvider;
  readonly http: HttpClient;
}

const ENCRYPTIONS = ["AES256", "aws:kms", "aws:kms:dsse"];
const SIGN_IN_SETTING = /^(aws_access_key_id|credential_process|role_arn|sso_|login_session)/;

export async function accessTo(url: URL, runEnv: Env): Promise<Access> {
  const option = (name: string): string | undefined => url.searchParams.get(name) || undefined;
  const named = option("profile") ?? (runEnv.AWS_PROFILE || undefined);
  const profile = await readProfile(named ?? "default", runEnv);
  const env: Env = { ...runEnv, SSL_CERT_FILE: runEnv.AWS_CA_BUNDLE || profile.ca_bundle || runEnv.SSL_CERT_FILE };
  const region = option("region") || env.AWS_REGION || env.AWS_DEFAULT_REGION || profile.region || "us-east-1";
  const endpoint = option("endpoint") || env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || profile.endpoint_url;
  const aws = `s3.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}`;
  // A dot in a bucket's name would break AWS's wildcard certificate.
  const base =
    endpoint || url.host.includes(".")
      ? `${(endpoint || `https://${aws}`).replace(/\/$/, "")}/${url.host}`
      : `https://${url.host}.${aws}`;
  if (!/^https?:\/\//.test(base) || !URL.canParse(base)) {
    throw new SettleError({ code: "invalid-state-url", summary: "The S3 endpoint must be an http or https URL" });
  }

  // The URL's profile is for the state alone. Keys in the environment are for providers, and neither outrank it nor
  // reach its `credential_process`.
  const keys = (option("profile") ? undefined : keysInEnv(env)) ?? keysInProfile(profile);
  const withheld = profile.credential_process ? { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined } : {};
  const signsIn = Object.keys(profile).some((setting) => SIGN_IN_SETTING.test(setting));
  const sources = { env: { ...env, ...withheld }, region, profile: named ?? (signsIn ? "default" : undefined) };
  return { base, region, credentials: keys ? async () => keys : sdkCredentials(sources), http: new HttpClient(env) };
}

/** The headers that ask for the server-side encryption that the URL names. */
export function encryptionHeaders({ searchParams }: URL): Record<string, string> {
  const key = searchParams.get("kms_key_id");
  const kind = searchParams.get("sse") ?? (key === null ? undefined : "aws:kms");
  if (kind === undefined) return {};
  if (!ENCRYPTIONS.includes(kind)) throw invalidUrl(`sse must be one of ${ENCRYPTIONS.join(", ")}.`);
  if (key === "") throw invalidUrl("kms_key_id is empty. Give a key's id or ARN, or leave it out.");
  if (key && kind === "AES256") throw invalidUrl("kms_key_id goes with sse=aws:kms, and not with AES256.");
  return { "x-amz-server-side-encryption": kind, ...(key && { "x-amz-server-side-encryption-aws-kms-key-id": key }) };
}

export function invalidUrl(detail: string): SettleError {
  return new SettleError({ code: "invalid-state-url", summary: "The s3:// state URL is not valid", detail });
}
