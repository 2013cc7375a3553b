import { GATE } from "../../../model/formula.ts";
import type { ResourceRecord } from "../../../model/state.ts";

/** What a record keeps about its `GATE`. It says that HCL made the record, so that its address can be read back. */
export type HclMark = {
  /** By a Terraform folder, and not by a module that a program calls. */
  readonly folder?: true;
  readonly createBeforeDestroy?: true;
};

export function hclMark(folder: boolean, createBeforeDestroy: boolean): HclMark {
  return { ...(folder && { folder }), ...(createBeforeDestroy && { createBeforeDestroy }) };
}

export function hclMarkOf({ about }: ResourceRecord): HclMark | undefined {
  return about?.[GATE] as HclMark | undefined;
}
