import { join } from "node:path";
import { SettleError } from "../../model/diagnostic.ts";
import type { ConnectContext } from "../../model/provider.ts";
import { didYouMean } from "../../model/suggest.ts";
import { type IniSections, readIniFiles } from "../../support/ini-file.ts";
import { endpointUrl } from "../../support/network.ts";

export interface ProviderConfig {
  /** `ovh-eu` (the default), `ovh-ca`, `ovh-us`, or the URL of the API, ending in `/1.0`. */
  endpoint?: string;
  applicationKey?: string;
  applicationSecret?: string;
  consumerKey?: string;
  /** With `clientSecret`: an OAuth2 service account. */
  clientId?: string;
  clientSecret?: string;
  /** An OAuth2 access token obtained elsewhere. It is not renewed. */
  accessToken?: string;
}

export type Credentials =
  | { readonly applicationKey: string; readonly applicationSecret: string; readonly consumerKey: string }
  | { readonly clientId: string; readonly clientSecret: string }
  | { readonly accessToken: string };

export interface Settings {
  /** With no slash at its end. */
  readonly api: string;
  readonly tokenUrl: string;
  readonly credentials: Credentials;
}

const ENDPOINTS = new Map([
  ["ovh-eu", { api: "https://eu.api.ovh.com/1.0", tokenUrl: "https://www.ovh.com/auth/oauth2/token" }],
  ["ovh-ca", { api: "https://ca.api.ovh.com/1.0", tokenUrl: "https://ca.ovh.com/auth/oauth2/token" }],
  ["ovh-us", { api: "https://api.us.ovhcloud.com/1.0", tokenUrl: "https://us.ovhcloud.com/auth/oauth2/token" }],
]);

type Key = keyof ProviderConfig;

const WAYS_TO_SIGN_IN: readonly (readonly Key[])[] = [
  ["applicationKey", "applicationSecret", "consumerKey"],
  ["clientId", "clientSecret"],
  ["accessToken"],
];

interface Source {
  readonly name: string;
  spell(key: Key): string;
  read(key: Key): string | undefined;
}

/** Credentials come whole from the first source that has any, so that two accounts' keys are never mixed. */
export function resolveSettings(config: ProviderConfig, context: Pick<ConnectContext, "env" | "projectDir">): Settings {
  const { env, projectDir } = context;
  const home = env.HOME ?? env.USERPROFILE;
  const paths = ["/etc/ovh.conf", ...(home ? [join(home, ".ovh.conf")] : []), join(projectDir, "ovh.conf")];
  let files: IniSections | undefined;
  const inFiles = (section: string, key: string): string | undefined => {
    files ??= readIniFiles(paths);
    return files.get(section)?.get(key);
  };
  const endpoint = config.endpoint || env.OVH_ENDPOINT || inFiles("default", "endpoint") || "ovh-eu";
  const urls = urlsOf(endpoint);
  const variable = (key: Key): string => `OVH_${snakeCase(key).toUpperCase()}`;
  const sources: Source[] = [
    { name: "the provider's config", spell: (key) => key, read: (key) => config[key] },
    { name: "the environment", spell: variable, read: (key) => env[variable(key)] },
    { name: `[${endpoint}] of ovh.conf`, spell: snakeCase, read: (key) => inFiles(endpoint, snakeCase(key)) },
  ];
  for (const source of sources) {
    const credentials = credentialsIn(source);
    if (credentials) return { ...urls, credentials };
  }
  throw new SettleError({
    code: "no-credentials",
    summary: `No OVHcloud credentials were found for ${endpoint}`,
    detail: `Looked in the provider's config, the OVH_* variables, and section [${endpoint}] of ${paths.join(", ")}.`,
    next: {
      text: "Give an OAuth2 client, or an application key with its secret and consumer key:",
      commands: ["settle config set ovh:clientId", "settle config set --secret ovh:clientSecret"],
    },
  });
}

function credentialsIn(source: Source): Credentials | undefined {
  const [keys, other] = WAYS_TO_SIGN_IN.filter((way) => way.some((key) => source.read(key)));
  if (!keys) return undefined;
  const spelt = (some: readonly Key[]): string => some.map(source.spell).join(", ");
  const absent = keys.filter((key) => !source.read(key));
  if (!other && absent.length === 0) {
    return Object.fromEntries(keys.map((key) => [key, source.read(key)?.trim()])) as Credentials;
  }
  throw new SettleError({
    code: "bad-credentials",
    summary: other
      ? `The OVHcloud credentials in ${source.name} mix two ways to sign in`
      : `The OVHcloud credentials in ${source.name} lack ${spelt(absent)}`,
    next: { text: other ? `Keep either ${spelt(keys)} or ${spelt(other)}.` : `Give all of ${spelt(keys)} there.` },
  });
}

function urlsOf(endpoint: string): Omit<Settings, "credentials"> {
  if (endpoint.includes("/")) {
    const url = endpointUrl(endpoint, "The OVHcloud endpoint");
    const api = url.origin + url.pathname.replace(/\/$/, "");
    const known = [...ENDPOINTS.values()].find((urls) => urls.api === api);
    return known ?? { api, tokenUrl: `${url.origin}/auth/oauth2/token` };
  }
  const known = ENDPOINTS.get(endpoint);
  if (known) return known;
  throw new SettleError({
    code: "bad-endpoint",
    summary: `${JSON.stringify(endpoint)} is not an OVHcloud endpoint`,
    detail: didYouMean(endpoint, ENDPOINTS.keys()),
    next: { text: `Use ${[...ENDPOINTS.keys()].join(", ")} or the URL of the API.` },
  });
}

function snakeCase(key: string): string {
  return key.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
}
