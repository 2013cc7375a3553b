import { rulesFrom } from "../readiness/signal.ts";
import type { RuleContext } from "../rule.ts";
import type { Tables } from "../tables.ts";
import { settingOf } from "../values.ts";
import IMPORT_IDS from "./import-ids.json" with { type: "json" };
import { adopts, BETA_SETTINGS, ONCE_ONLY, outlivesDelete, SETTINGS } from "./lifecycle.ts";
import { NOT_PROPAGATED, SIGNALS } from "./signals.ts";
import { tagging } from "./tagging.ts";

const importIds: Readonly<Record<string, string | null>> = IMPORT_IDS;

export const googleTables: Tables = {
  ruleFor: rulesFrom(SIGNALS, NOT_PROPAGATED),
  importId: (type) => importIds[type],
  // Some importers wait for the object to be running, and find no state at all if it is not there.
  meansAbsent: (message) => /googleapi: Error 404|has state \\?"\\?"/.test(message),
  defaults: async (context) => defaults(context),
  isSetting: (type) => SETTINGS.has(type) || BETA_SETTINGS.has(type),
  adopts,
  outlivesDelete,
  onceOnly: (type) => ONCE_ONLY[type],
  tagging,
};

export function defaults(context: RuleContext): Record<string, string | undefined> {
  const projectVariables = ["GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"];
  const region = settingOf(context, "region", "GOOGLE_REGION", "GCLOUD_REGION", "CLOUDSDK_COMPUTE_REGION");
  const zone = settingOf(context, "zone", "GOOGLE_ZONE", "GCLOUD_ZONE", "CLOUDSDK_COMPUTE_ZONE");
  return {
    project: settingOf(context, "project", ...projectVariables),
    region: region ?? zone?.replace(/-\w+$/, ""),
    zone,
  };
}
