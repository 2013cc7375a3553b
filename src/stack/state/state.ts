import { matchAddress } from "../../model/address-match.ts";
import { SettleError } from "../../model/diagnostic.ts";
import { forget, forgetIdleProviders, isOpenCreate } from "../../model/records.ts";
import type { StateRecord } from "../../model/state.ts";
import { type Target, Workspace } from "../project/workspace.ts";
import type { OutputsOptions } from "../types.ts";
import { openRecords, providersIn, type ResourceSummary, resourcesIn, select } from "./records.ts";
import { type ResourceDetail, Viewer } from "./viewer.ts";

export async function listState(target: Target): Promise<ResourceSummary[]> {
  const { records } = await (await Workspace.open(target)).withState("read", (store) => store);
  return resourcesIn(records).map(new Viewer(records).summary);
}

/** More than one for a component or scope, and while a deposed object shares the address. */
export async function showState(
  target: Target,
  address: string,
  options: OutputsOptions = {},
): Promise<ResourceDetail[]> {
  const { records } = await (await Workspace.open(target)).withState("read", (store) => store);
  return select(address, resourcesIn(records)).records.map(new Viewer(records, options).detail);
}

/** Forgets resources, or all of one provider's. Nothing outside is touched. */
export async function removeFromState(
  target: Target,
  options: { addresses?: readonly string[]; provider?: string; dryRun?: boolean },
): Promise<{ removed: ResourceSummary[] }> {
  const { addresses = [], provider, dryRun } = options;
  if (addresses.length === 0 && provider === undefined) {
    throw new SettleError({ code: "invalid-option", summary: "Name the resources to forget, or their provider" });
  }
  const workspace = await Workspace.open(target);
  return workspace.withState(
    dryRun ? "read" : "write",
    async (store) => {
      const { records, write } = openRecords(store.records, (problem) => workspace.warn(problem));
      const resources = resourcesIn(records);
      const named = addresses.flatMap((text) => select(text, resources).records);
      // Where an address has an in-doubt create, only that is forgotten. Deposed objects there still need deleting.
      const inDoubt = new Set(named.filter(isOpenCreate).map(({ address }) => address));
      const providers = new Set(provider === undefined ? [] : providerUids(provider, records));
      const chosen = new Set(named.filter((record) => isOpenCreate(record) || !inDoubt.has(record.address)));
      const leaving = resources.filter((record) => chosen.has(record) || providers.has(record.provider));
      if (!dryRun) await store.write(write((state) => forget(state, leaving, "removed"), forgetIdleProviders));
      return { removed: leaving.map(new Viewer(records).summary) };
    },
    "state rm",
  );
}

function providerUids(text: string, records: readonly StateRecord[]): string[] {
  const providers = providersIn(records);
  const address = matchAddress(
    text,
    providers.map((provider) => provider.address),
  );
  return providers.filter((provider) => provider.address === address).map(({ uid }) => uid);
}
