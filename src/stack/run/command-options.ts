import type { RunOptions, RunRequest } from "../../engine/request.ts";
import { SettleError } from "../../model/diagnostic.ts";
import type { Command } from "../../model/events.ts";
import { didYouMean } from "../../model/suggest.ts";
import type { Approval, PreviewOptions, UpOptions } from "../types.ts";

const LISTS = ["targets", "excludes", "rebind", "replace", "keep"] as const;
const COMMON = ["signal", "onEvent", "targets", "excludes", "rebind", "parallel", "positions", "objects"];
const PLANNING = [...COMMON, "refresh", "replace", "keep"];
const ALLOWED: Record<Command, readonly string[]> = {
  preview: [...PLANNING, "of", "out"],
  up: [...PLANNING, "approve", "plan", "allowUnplanned", "approveUnplanned"],
  refresh: [...COMMON, "approve"],
  destroy: [...COMMON, "approve", "refresh"],
};

/** Checked for callers without types: a `destroy({ target })` that ignored the typo would delete everything. */
export function engineOptions(command: Command, options: PreviewOptions & UpOptions): RunOptions {
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined || ALLOWED[command].includes(name)) continue;
    throw invalid(`${command} has no option "${name}"`, didYouMean(name, ALLOWED[command]));
  }
  for (const name of LISTS) {
    const list: unknown = options[name] ?? [];
    if (!Array.isArray(list) || list.some((item) => typeof item !== "string")) {
      throw invalid(`The option "${name}" must be a list of addresses`);
    }
  }
  const { targets, excludes, rebind, replace, keep, parallel, positions, objects, refresh, allowUnplanned } = options;
  if (targets?.length === 0) throw invalid('The option "targets" is an empty list', "Leave it out to mean everything.");
  if (parallel !== undefined && !(Number.isInteger(parallel) && parallel > 0)) {
    throw invalid('The option "parallel" must be a whole number, 1 or more');
  }
  // `approve: false` would otherwise count as left out, which approves.
  if (options.approve !== undefined && options.approve !== null && typeof options.approve !== "function") {
    throw invalid('The option "approve" must be a function', "Leave it out to approve every plan.");
  }
  return { targets, excludes, rebind, replace, keep, parallel, positions, objects, refresh, allowUnplanned };
}

export function approvalOf({ approve }: Approval): RunRequest["approve"] {
  return async (plan) => !plan.pending || !approve || (await approve(plan)) === true;
}

function invalid(summary: string, detail?: string): SettleError {
  return new SettleError({ code: "invalid-option", summary, detail });
}
