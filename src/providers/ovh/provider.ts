import { defineProvider } from "../kit/index.ts";
import { OvhClient } from "./client.ts";
import { type ProviderConfig, resolveSettings } from "./settings.ts";

export const ovh = defineProvider<ProviderConfig, OvhClient>({
  name: "ovh",
  config: {
    endpoint: "string?",
    applicationKey: "string?",
    applicationSecret: "string?",
    consumerKey: "string?",
    clientId: "string?",
    clientSecret: "string?",
    accessToken: "string?",
  },
  locatedBy: ["endpoint"],
  connect(config, context) {
    const settings = resolveSettings(config, context);
    const { applicationKey, clientId, ...secrets }: ProviderConfig = settings.credentials;
    for (const secret of Object.values(secrets)) context.addSecret(secret);
    return new OvhClient(settings, context);
  },
  async identity(client) {
    const { account } = await client.get<{ account: string }>("/auth/details");
    return `account ${account} at ${new URL(client.settings.api).host}`;
  },
  close: (client) => client.close(),
});
