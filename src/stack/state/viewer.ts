import { besides, inputsOf, learnSecrets, secretPathsOf } from "../../engine/runtime/secrecy.ts";
import type { Address } from "../../model/address.ts";
import type { Shown } from "../../model/plan.ts";
import { MASK } from "../../model/secrets.ts";
import { show } from "../../model/show.ts";
import { isUid, type ResourceRecord, type StateRecord, type StoredOptions } from "../../model/state.ts";
import { Masker } from "../../secrets/masker.ts";
import type { OutputsOptions } from "../types.ts";
import type { ResourceSummary } from "./records.ts";

/** Masks nothing. */
export const IN_THE_CLEAR = { mask: (text: string): string => text };

export interface ResourceDetail extends ResourceSummary {
  readonly inputs: Shown;
  readonly outputs: Shown;
  readonly dependencies: readonly Address[];
  readonly options: StoredOptions;
}

/** Shows records with secrets masked, including any that were copied from another record. */
export class Viewer {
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
