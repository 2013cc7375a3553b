import type { Address } from "../../model/address.ts";
import { asUid, type MemoRecord, type StateRecord, type Uid } from "../../model/state.ts";
import type { Attributes, Value } from "../../model/value.ts";
import type { Instance, StateOutput } from "./read.ts";

const UID = asUid("terraform-origins");

/** Where an imported object was in Terraform's state. */
export interface Origin extends Omit<Instance, "object" | "tainted" | "skipDestroy"> {
  /** A record keeps its uid when it moves, and its address when it is replaced. */
  readonly uid: Uid;
  readonly address: Address;
}

/** What the way back to Terraform needs, and Settle itself has no use for. */
export interface Origins {
  readonly lineage?: string;
  readonly serial: number;
  readonly writtenBy?: string;
  readonly objects: readonly Origin[];
  /** By the address of a Settle provider: how Terraform named it. */
  readonly providers: Readonly<Record<Address, string>>;
  readonly outputs: readonly StateOutput[];
  /** Instances of types that are built into Terraform, which are only kept to be given back. */
  readonly builtIn: readonly Instance[];
  /** As written, from a folder that was adopted. They hold for as long as the objects are the same. */
  readonly dataSources?: readonly Attributes[];
  readonly checkResults?: Value;
}

export function originOf({ object, tainted, skipDestroy, ...origin }: Instance, uid: Uid, address: Address): Origin {
  return { ...origin, uid, address };
}

export function originsRecord(origins: Origins): MemoRecord {
  return { kind: "memo", uid: UID, address: "terraform:origins", lasting: true, value: origins as unknown as Value };
}

export function originsIn(records: readonly StateRecord[]): Origins | undefined {
  const record = records.find(({ uid }) => uid === UID);
  return record?.kind === "memo" ? (record.value as unknown as Origins) : undefined;
}
