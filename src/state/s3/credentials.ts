import { exec } from "node:child_process";
import { promisify } from "node:util";
import { messageOf, SettleError } from "../../model/diagnostic.ts";
import { UnreachableError } from "../../model/errors.ts";
import type { ConnectContext } from "../../model/provider.ts";
import { parseJson } from "../../secrets/envelope.ts";
import { readTextFile } from "../../support/text-file.ts";
import type { Profile } from "./profile.ts";
import { textOf } from "./xml.ts";

export interface Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expires?: number;
}

export interface CredentialSources {
  readonly env: ConnectContext["env"];
  readonly region: string;
  readonly profile: Profile;
  /** Set when a profile was asked for by name, so that nothing else may stand in for it. */
  readonly profileName?: string;
}

const RENEW_EARLY = 5 * 60_000;

/** Finds credentials when first asked, and again before they expire. */
export function credentialProvider(sources: CredentialSources): () => Promise<Credentials> {
  let current: Promise<Credentials> | undefined;
  let renewAt = 0;
  const renew = async (): Promise<Credentials> => {
    const first = current === undefined;
    renewAt = Number.POSITIVE_INFINITY;
    try {
      const found = await findCredentials(sources);
      if (found.expires) renewAt = Math.max(found.expires - RENEW_EARLY, Date.now() + 10_000);
      return found;
    } catch (error) {
      renewAt = 0;
      // A source that worked at the start of a run is taken to be down for now.
      throw first ? error : new UnreachableError(messageOf(error));
    }
  };
  return () => {
    if (!current || Date.now() >= renewAt) current = renew();
    return current;
  };
}

/** In the order of the AWS SDKs. */
async function findCredentials(sources: CredentialSources): Promise<Credentials> {
  const { env } = sources;
  const found =
    keys(env.AWS_ACCESS_KEY_ID, env.AWS_SECRET_ACCESS_KEY, env.AWS_SESSION_TOKEN) ??
    (await fromProfile(sources)) ??
    (await fromWebIdentity(sources)) ??
    (await fromContainer(env)) ??
    (await fromInstance(env));
  if (found) return found;
  throw unusable(
    "None were found in the environment, a profile, a web identity token, or a container's or instance's role.",
    "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE.",
  );
}

async function fromProfile({ profile, profileName, env }: CredentialSources): Promise<Credentials | undefined> {
  const name = profileName ?? "default";
  const command = profile.get("credential_process");
  if (["role_arn", "sso_session", "sso_start_url"].some((setting) => profile.has(setting))) {
    throw unusable(
      `The profile "${name}" signs in through SSO or a role, which takes the AWS CLI.`,
      `Use a profile with: credential_process = aws configure export-credentials --profile ${name}`,
    );
  }
  const found = keys(
    profile.get("aws_access_key_id"),
    profile.get("aws_secret_access_key"),
    profile.get("aws_session_token"),
  );
  if (found) return found;
  if (command) {
    const { stdout } = await promisify(exec)(command, { env, timeout: 120_000 }).catch((error) => {
      throw unusable(`The credential_process of profile "${name}" failed. ${error.stderr}`.trim());
    });
    return fromJson(stdout, `The credential_process of profile "${name}"`);
  }
  if (profileName) throw unusable(`The profile "${name}" does not exist, or has no credentials.`);
  return undefined;
}

async function fromWebIdentity({ env, region }: CredentialSources): Promise<Credentials | undefined> {
  if (!env.AWS_WEB_IDENTITY_TOKEN_FILE || !env.AWS_ROLE_ARN) return undefined;
  const endpoint = env.AWS_ENDPOINT_URL_STS || env.AWS_ENDPOINT_URL || awsEndpoint("sts", region);
  const body = new URLSearchParams({
    Action: "AssumeRoleWithWebIdentity",
    Version: "2011-06-15",
    RoleArn: env.AWS_ROLE_ARN,
    RoleSessionName: env.AWS_ROLE_SESSION_NAME || "settle",
    WebIdentityToken: readTextFile(env.AWS_WEB_IDENTITY_TOKEN_FILE).trim(),
  });
  const reply = await ask(endpoint, { method: "POST", body });
  return fromFields((name) => textOf(reply, name), "STS");
}

async function fromContainer(env: ConnectContext["env"]): Promise<Credentials | undefined> {
  const path = env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI;
  const url = path ? `http://169.254.170.2${path}` : env.AWS_CONTAINER_CREDENTIALS_FULL_URI;
  if (!url) return undefined;
  const tokenFile = env.AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE;
  const token = tokenFile ? readTextFile(tokenFile).trim() : env.AWS_CONTAINER_AUTHORIZATION_TOKEN;
  return fromJson(await ask(url, { headers: token ? { authorization: token } : {} }), "The container's endpoint");
}

async function fromInstance(env: ConnectContext["env"]): Promise<Credentials | undefined> {
  if (env.AWS_EC2_METADATA_DISABLED?.toLowerCase() === "true") return undefined;
  const base = (env.AWS_EC2_METADATA_SERVICE_ENDPOINT || "http://169.254.169.254").replace(/\/$/, "");
  const token = await ask(`${base}/latest/api/token`, {
    method: "PUT",
    headers: { "x-aws-ec2-metadata-token-ttl-seconds": "60" },
    signal: AbortSignal.timeout(2000),
  }).catch(() => undefined);
  if (token === undefined) return undefined;
  const [roles, headers] = [
    `${base}/latest/meta-data/iam/security-credentials/`,
    { "x-aws-ec2-metadata-token": token },
  ];
  const role = (await ask(roles, { headers })).trim();
  return fromJson(await ask(roles + role, { headers }), "The instance's metadata service");
}

export function awsEndpoint(service: string, region: string): string {
  return `https://${service}.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}`;
}

async function ask(url: string, request: RequestInit): Promise<string> {
  const response = await fetch(url, { signal: AbortSignal.timeout(15_000), ...request }).catch((error) => {
    throw unusable(messageOf(error));
  });
  const text = await response.text();
  if (response.ok) return text;
  throw unusable(`${new URL(url).host} answered ${response.status}. ${textOf(text, "Message") ?? ""}`.trim());
}

function fromJson(text: string, source: string): Credentials {
  const fields = (parseJson(text) ?? {}) as Record<string, string | undefined>;
  return fromFields((name) => fields[name], source);
}

function fromFields(field: (name: string) => string | undefined, source: string): Credentials {
  const found = keys(field("AccessKeyId"), field("SecretAccessKey"), field("SessionToken") ?? field("Token"));
  if (!found) throw unusable(`${source} gave no AccessKeyId and SecretAccessKey.`);
  return { ...found, expires: Date.parse(field("Expiration") ?? "") || undefined };
}

function keys(accessKeyId?: string, secretAccessKey?: string, sessionToken?: string): Credentials | undefined {
  return accessKeyId && secretAccessKey
    ? { accessKeyId, secretAccessKey, sessionToken: sessionToken || undefined }
    : undefined;
}

function unusable(detail: string, next?: string): SettleError {
  return new SettleError({
    code: "no-aws-credentials",
    summary: "Cannot get AWS credentials for the state bucket",
    detail,
    next: next ? { text: next } : undefined,
  });
}
