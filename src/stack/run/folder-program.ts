import { problemAt } from "../../hcl/fault.ts";
import { localStates } from "../../migrate/terraform/backend.ts";
import { type Origins, originsIn } from "../../migrate/terraform/origins.ts";
import { SettleError } from "../../model/diagnostic.ts";
import type { ResourceRecord, StateRecord } from "../../model/state.ts";
import type { ForeignProgram } from "../../program/runtime/evaluator.ts";
import { declareFolder, type Folder } from "../../providers/terraform/module/folder.ts";
import { hclMarkOf } from "../../providers/terraform/module/hcl-mark.ts";
import { startLocked } from "../../providers/terraform/warm.ts";
import { openFolder } from "../project/open-folder.ts";
import type { Workspace } from "../project/workspace.ts";
import { resourcesIn } from "../state/records.ts";

/** The project's Terraform files, as the program of a stack that holds these records. */
export function folderProgram(workspace: Workspace, records: readonly StateRecord[]): ForeignProgram {
  return {
    async load(run) {
      const resources = resourcesIn(records);
      if (resources.length > 0 && !resources.some((record) => hclMarkOf(record)?.folder))
        throw madeByProgram(workspace);
      await startLocked(run);
      const { folder } = await openFolder(workspace, { fetch: "locked" });
      const origins = originsIn(records);
      if (resources.length === 0 && !origins) refuseBesideState(workspace, folder);
      if (origins) warnIfTerraformRanSince(workspace, origins, resources);
      return () => declareFolder(folder);
    },
  };
}

function madeByProgram({ stack }: Workspace): SettleError {
  return new SettleError({
    code: "missing-program",
    summary: `Stack "${stack}" was made by a program, and this folder has only Terraform files`,
    detail: "To run those instead would delete all that the program made.",
    next: { text: "Bring the program back, or name it in settle.yaml." },
  });
}

function refuseBesideState({ dir, stack }: Workspace, { tree }: Folder): void {
  const { backend } = tree.module;
  const local = [...localStates(dir, stack)].find(({ holdsResources }) => holdsResources);
  if (!backend && !local) return;
  const sign = backend
    ? `this folder keeps a state in a ${backend.type === "cloud" ? "cloud block" : "backend"}`
    : `${local?.file} holds resources`;
  throw new SettleError({
    ...problemAt(backend, "not-adopted", `Stack "${stack}" is empty, and ${sign}`),
    detail: "To run it now would create everything a second time.",
    next: {
      text: "Take that state over. If this stack is to start from nothing, add --empty.",
      commands: ["settle adopt"],
    },
  });
}

/** Only a local state is looked at: a run should need no access to Terraform's backend. */
function warnIfTerraformRanSince(
  workspace: Workspace,
  { lineage, serial }: Origins,
  resources: readonly ResourceRecord[],
): void {
  const [state] = lineage ? localStates(workspace.dir, workspace.stack) : [];
  if (!state || state.lineage !== lineage || state.serial <= serial) return;
  const known = new Set(resources.map(({ object }) => object.id));
  if (state.ids.every((id) => known.has(id))) return;
  workspace.warn({
    code: "terraform-ran-since",
    summary: `${state.file} was written after this stack took it over, and has objects that the stack lacks`,
    detail: "If Terraform has made them since, Settle would make them again.",
    next: {
      text: "If that state is the stale one, move it away. If this stack is, take it over afresh:",
      commands: [`settle stack rm ${workspace.stack} --force`, "settle adopt"],
    },
  });
}
