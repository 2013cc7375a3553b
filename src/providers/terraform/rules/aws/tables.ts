import { rulesFrom } from "../readiness/signal.ts";
import type { RuleContext, Untyped } from "../rule.ts";
import type { Tables } from "../tables.ts";
import { isOn } from "../values.ts";
import { isAbsent, isNotFound } from "./data.ts";
import IMPORT_IDS from "./import-ids.json" with { type: "json" };
import { adopts, ONCE_ONLY, outlivesDelete, SETTINGS } from "./lifecycle.ts";
import { NOT_PROPAGATED, SIGNALS } from "./signals.ts";
import { tagging } from "./tagging.ts";

const importIds: Readonly<Record<string, string | null>> = IMPORT_IDS;

export const awsTables: Tables = {
  ruleFor: rulesFrom(SIGNALS, NOT_PROPAGATED),
  // From version 6 a resource may name a region other than its provider's. A global type has no such attribute.
  importId: (type) => importIds[type] && `${importIds[type]}[@{region}]`,
  key: (type) => (type === "aws_secretsmanager_secret" ? "{name}[@{region}]" : undefined),
  meansAbsent: isNotFound,
  isAbsent,
  defaults,
  isSetting: (type) => SETTINGS.has(type),
  adopts,
  outlivesDelete,
  onceOnly: (type) => ONCE_ONLY[type],
  tagging,
};

/** Only the account takes a call to AWS. */
async function defaults({ config, data }: RuleContext): Promise<Record<string, string | undefined>> {
  const ask = (type: string): Promise<Untyped> => data(type).catch(() => ({}));
  const [region, { partition, dns_suffix }, caller] = await Promise.all([
    ask("aws_region"),
    ask("aws_partition"),
    isOn(config.skip_requesting_account_id) ? undefined : ask("aws_caller_identity"),
  ]);
  const account = caller?.account_id;
  return {
    region: region.region ?? region.name,
    partition,
    dns_suffix,
    account_id: account,
    aws_account_id: account,
    catalog_id: account,
  };
}
