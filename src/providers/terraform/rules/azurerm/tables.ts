import { rulesFrom } from "../readiness/signal.ts";
import type { RuleContext } from "../rule.ts";
import type { Tables } from "../tables.ts";
import { settingOf } from "../values.ts";
import IMPORT_IDS from "./import-ids.json" with { type: "json" };
import { ADOPTING, ONCE_ONLY, SETTINGS, STAYING } from "./lifecycle.ts";
import { NOT_PROPAGATED, SIGNALS } from "./signals.ts";
import { tagging } from "./tagging.ts";

const importIds: Readonly<Record<string, string>> = IMPORT_IDS;

/** What a leading `~` stands for in `import-ids.json`. */
const IN_GROUP = "/subscriptions/{subscription_id}/resourceGroups/{resource_group_name}/providers";

export const azurermTables: Tables = {
  ruleFor: rulesFrom(SIGNALS, NOT_PROPAGATED),
  importId: (type) => importIds[type]?.replace(/^~/, IN_GROUP),
  defaults: async (context) => ({ subscription_id: await subscriptionOf(context) }),
  isSetting: (type) => SETTINGS.has(type),
  adopts: (type) => ADOPTING.has(type),
  outlivesDelete: (type) => STAYING.has(type),
  onceOnly: (type) => ONCE_ONLY[type],
  tagging,
};

/** Where nothing sets it, the provider took it from the Azure CLI, and says so without a call. */
export async function subscriptionOf(context: RuleContext): Promise<string | undefined> {
  const given = settingOf(context, "subscription_id", "ARM_SUBSCRIPTION_ID");
  return given ?? (await context.data("azurerm_client_config").catch(() => undefined))?.subscription_id;
}
