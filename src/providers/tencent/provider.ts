import { defineProvider } from "../kit/index.ts";
import { TencentClient } from "./client.ts";
import { type ProviderConfig, resolveSettings } from "./settings.ts";

export const tencent = defineProvider<ProviderConfig, TencentClient>({
  name: "tencent",
  config: { region: "string?", secretId: "string?", secretKey: "string?", token: "string?", endpoint: "string?" },
  locatedBy: ["region", "endpoint"],
  connect(config, context) {
    const settings = resolveSettings(config, context);
    const { secretKey, token } = settings.credential;
    context.addSecret(secretKey);
    if (token) context.addSecret(token);
    return new TencentClient(settings, context.env);
  },
  async identity(client) {
    const { AccountId } = await client.call<{ AccountId: string }>("sts", "GetCallerIdentity", {});
    return `account ${AccountId} in ${client.settings.region}`;
  },
  close: (client) => client.close(),
});
