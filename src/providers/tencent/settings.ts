import { join } from "node:path";
import { SettleError } from "../../model/diagnostic.ts";
import type { ConnectContext } from "../../model/provider.ts";
import { readIniFiles } from "../../support/ini-file.ts";

export interface ProviderConfig {
  /** Such as `ap-guangzhou`. */
  region?: string;
  secretId?: string;
  secretKey?: string;
  /** For temporary keys. */
  token?: string;
  /** Where each API is, with `{service}` for its name. The default is `https://{service}.tencentcloudapi.com`. */
  endpoint?: string;
}

export interface Settings {
  readonly region: string;
  readonly endpoint: string;
  readonly credential: { readonly secretId: string; readonly secretKey: string; readonly token?: string };
}

type Context = Pick<ConnectContext, "env">;

export function resolveSettings(config: ProviderConfig, context: Context): Settings {
  const region = config.region || context.env.TENCENTCLOUD_REGION;
  if (!region) {
    throw new SettleError({
      code: "no-region",
      summary: "No Tencent Cloud region is set",
      next: { text: "Set TENCENTCLOUD_REGION, or:", commands: ["settle config set tencent:region ap-guangzhou"] },
    });
  }
  const endpoint = config.endpoint || "https://{service}.tencentcloudapi.com";
  return { region, endpoint, credential: credentialOf(config, context) };
}

/** The SDK's own chain is not used: it ends by asking the instance metadata service. */
function credentialOf(config: ProviderConfig, { env }: Context): Settings["credential"] {
  const home = env.HOME ?? env.USERPROFILE;
  const path = join(home ?? "~", ".tencentcloud", "credentials");
  const inFile = (key: string) => (home ? readIniFiles([path]).get("default")?.get(key) : undefined);
  const variables = ["TENCENTCLOUD_SECRET_ID", "TENCENTCLOUD_SECRET_KEY", "TENCENTCLOUD_SESSION_TOKEN"];
  // Tencent's Terraform provider has another name for the token. By itself it does not make the environment a source.
  const sessionToken =
    env.TENCENTCLOUD_SESSION_TOKEN || (env.TENCENTCLOUD_SECRET_ID && env.TENCENTCLOUD_SECURITY_TOKEN);
  const inEnv: Context["env"] = { ...env, TENCENTCLOUD_SESSION_TOKEN: sessionToken };
  const sources = [
    {
      name: "the provider's config",
      keys: ["secretId", "secretKey", "token"],
      read: (key: string) => config[key as keyof ProviderConfig],
    },
    { name: "the environment", keys: variables, read: (key: string) => inEnv[key] },
    { name: `[default] of ${path}`, keys: ["secret_id", "secret_key", "token"], read: inFile },
  ];
  for (const { name, keys, read } of sources) {
    const [secretId, secretKey, token] = keys.map((key) => read(key)?.trim() || undefined);
    if (secretId && secretKey) return { secretId, secretKey, token };
    if (secretId || secretKey || token) {
      throw new SettleError({
        code: "bad-credentials",
        summary: `The Tencent Cloud credentials in ${name} lack ${keys[secretId ? 1 : 0]}`,
        next: { text: `Give both ${keys[0]} and ${keys[1]} there.` },
      });
    }
  }
  throw new SettleError({
    code: "no-credentials",
    summary: "No Tencent Cloud credentials were found",
    detail: `Looked in the provider's config, the TENCENTCLOUD_* variables, and ${path}.`,
    next: {
      text: "Give an API key:",
      commands: ["settle config set tencent:secretId", "settle config set --secret tencent:secretKey"],
    },
  });
}
