import { besides, inputsOf, learnSecrets, secretPathsOf } from "../../engine/runtime/secrecy.ts";
import type { Address } from "../../model/address.ts";
import { matchAddress } from "../../model/address-match.ts";
import { SettleError } from "../../model/diagnostic.ts";
import type { Shown } from "../../model/plan.ts";
import { forget, forgetIdleProviders, isOpenCreate } from "../../model/records.ts";
import { MASK } from "../../model/secrets.ts";
import { show } from "../../model/show.ts";
import { isUid, type ResourceRecord, type StateRecord, type StoredOptions } from "../../model/state.ts";
import { Masker } from "../../secrets/masker.ts";
import { type Target, Workspace } from "../project/workspace.ts";
import type { OutputsOptions } from "../types.ts";
import { IN_THE_CLEAR } from "./outputs.ts";
import { openRecords, providersIn, type ResourceSummary, resourcesIn, select } from "./records.ts";

export interface ResourceDetail extends ResourceSummary {
  readonly inputs: Shown;
  readonly outputs: Shown;
  readonly dependencies: readonly Address[];
  readonly options: StoredOptions;
}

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
      // Discarding a create that is in doubt spares the real objects that are waiting at its address to be deleted.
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

/** Shows records with their secrets masked, and the echoes of any other record's. */
class Viewer {
  readonly #addresses = new Map<string, Address>();
  readonly #secrets: Masker | undefined;

  constructor(records: readonly StateRecord[], { showSecrets }: OutputsOptions = {}) {
    for (const record of records) if ("address" in record) this.#addresses.set(record.uid, record.address);
    this.#secrets = showSecrets ? undefined : secretsIn(records);
  }

  readonly summary = (record: ResourceRecord): ResourceSummary => {
    const { address, type, status, deposed = false, object } = record;
    const id = this.#show(record, { id: object.id }) as { id: Shown };
    const provider = this.#addresses.get(record.provider) ?? "";
    return { address, type, id: typeof id.id === "string" ? id.id : MASK, status, deposed, provider };
  };

  readonly detail = (record: ResourceRecord): ResourceDetail => ({
    ...this.summary(record),
    inputs: this.#show(record, record.object.inputs),
    outputs: this.#show(record, record.object.outputs),
    dependencies: record.dependencies
      .flatMap((edge) => (isUid(edge) ? (this.#addresses.get(edge) ?? []) : edge))
      .sort(),
    options: record.options,
  });

  #show(record: ResourceRecord, part: ResourceRecord["object"]["inputs"]): Shown {
    return this.#secrets
      ? show(part, secretPathsOf(record), besides(this.#secrets, inputsOf(record)))
      : show(part, [], IN_THE_CLEAR);
  }
}

function secretsIn(records: readonly StateRecord[]): Masker {
  const secrets = new Masker();
  for (const record of records) {
    if (record.kind === "provider") learnSecrets(secrets, record.config, record.secretPaths);
    if (record.kind === "outputs") learnSecrets(secrets, record.values, record.secretPaths);
    if (record.kind !== "resource") continue;
    for (const part of [record.object.inputs, record.object.outputs])
      learnSecrets(secrets, part, secretPathsOf(record));
  }
  return secrets;
}
