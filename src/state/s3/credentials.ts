import { execFile } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import { promisify } from "node:util";
import { messageOf, SettleError } from "../../model/diagnostic.ts";
import { UnreachableError } from "../../model/errors.ts";
import type { Env } from "../../support/network.ts";
import { parseJson } from "../../support/parse-json.ts";
import type { Profile } from "./profile.ts";

export interface Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: string;
}

export interface CredentialSources {
  readonly env: Env;
  readonly region: string;
  /** Set when this profile must supply the credentials, so that nothing else may stand in for it. */
  readonly profile: string | undefined;
}

export type CredentialProvider = (signal?: AbortSignal) => Promise<Credentials>;

const RENEW_EARLY = 5 * 60_000;
const PATIENCE = 120_000;

/** As for the AWS CLI, these outrank `AWS_PROFILE`. The SDK's chain has it the other way round. */
export function keysInEnv(env: Env): Credentials | undefined {
  return keys(env.AWS_ACCESS_KEY_ID, env.AWS_SECRET_ACCESS_KEY, env.AWS_SESSION_TOKEN);
}

/** The AWS CLI also reads their names in capitals, as people paste them. The SDK does not. */
export function keysInProfile(profile: Profile): Credentials | undefined {
  if (profile.role_arn) return undefined;
  return keys(profile.aws_access_key_id, profile.aws_secret_access_key, profile.aws_session_token);
}

function keys(accessKeyId?: string, secretAccessKey?: string, token?: string): Credentials | undefined {
  if (!accessKeyId || !secretAccessKey) return undefined;
  return { accessKeyId, secretAccessKey, sessionToken: token || undefined };
}

/** Asks the AWS SDK when first called, and again before its credentials expire. */
export function sdkCredentials(sources: CredentialSources): CredentialProvider {
  let current: Promise<Credentials> | undefined;
  let renewAt = 0;
  const renew: CredentialProvider = async (signal) => {
    const first = current === undefined;
    renewAt = Number.POSITIVE_INFINITY;
    try {
      const found = await askHelper(sources, signal);
      if (found.expiration) renewAt = Math.max(Date.parse(found.expiration) - RENEW_EARLY, Date.now() + 10_000);
      return found;
    } catch (error) {
      renewAt = 0;
      // A source that worked at the start of a run is taken to be down for now.
      throw first && !signal?.aborted ? error : new UnreachableError(messageOf(error));
    }
  };
  return (signal) => {
    if (!current || Date.now() >= renewAt) current = renew(signal);
    return current;
  };
}

async function askHelper({ env, region, profile }: CredentialSources, signal?: AbortSignal): Promise<Credentials> {
  const helper = join(createRequire(import.meta.url).resolve("settle-iac/package.json"), "../dist/aws-credentials.cjs");
  const { stdout } = await promisify(execFile)(process.execPath, ["--no-warnings", helper, region, profile ?? ""], {
    // Options for Settle's own process, such as a debugger's port, do not suit a second one.
    env: { AWS_ROLE_SESSION_NAME: "settle", ...env, NODE_OPTIONS: undefined, AWS_PROFILE: profile },
    timeout: PATIENCE,
    signal,
  }).catch((error) => {
    throw unusable(error.killed ? "The credential source did not answer." : error.stderr || messageOf(error), profile);
  });
  const found = parseJson(stdout) as Credentials | undefined;
  if (found) return found;
  throw unusable("The AWS SDK gave no answer.", profile);
}

function unusable(detail: string, profile: string | undefined): SettleError {
  return new SettleError({
    code: "no-aws-credentials",
    summary: "Cannot get AWS credentials for the state bucket",
    detail: detail.trim(),
    next: profile
      ? { text: `Check the profile "${profile}":`, commands: [`aws sts get-caller-identity --profile ${profile}`] }
      : { text: "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE." },
  });
}
