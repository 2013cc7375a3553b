import { GATE } from "../../../model/formula.ts";
import type { ResourceRecord } from "../../../model/state.ts";

/** Stored under a record's `GATE` input. It says that HCL made the record, so its address maps to one of Terraform's. */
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
