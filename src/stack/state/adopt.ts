import { resolve } from "node:path";
import type { Tree } from "../../hcl/config/tree.ts";
import { adoptedRecords } from "../../migrate/terraform/adoption.ts";
import { backendOf, readBackend } from "../../migrate/terraform/backend.ts";
import { addressOfProvider } from "../../migrate/terraform/providers.ts";
import { readTerraformState, type TerraformState } from "../../migrate/terraform/read.ts";
import { SettleError } from "../../model/diagnostic.ts";
import type { StateStore } from "../../model/state.ts";
import { BUILT_IN, sourceFor } from "../../providers/terraform/install/source.ts";
import { schemasOf } from "../../providers/terraform/schema/installed.ts";
import { installContext, type Observing } from "../project/install-context.ts";
import { installLacking } from "../project/install-folder.ts";
import { openFolder } from "../project/open-folder.ts";
import { hasTerraformFiles } from "../project/terraform-folder.ts";
import { type Target, Workspace } from "../project/workspace.ts";
import { resourcesIn } from "./records.ts";

export interface AdoptOptions extends Observing {
  /** A state file, relative to `cwd`. Default: the state that the folder's backend holds for this workspace. */
  readonly file?: string;
  /** Take over nothing, and let the stack start from nothing beside Terraform's state. */
  readonly empty?: boolean;
}

export interface Adoption {
  /** Absent with `empty`. */
  readonly from?: string;
  readonly resources: number;
}

const NOTHING: TerraformState = { serial: 0, instances: [], outputs: [], dataSources: [], checkResults: null };

/** Takes over the state of a Terraform folder. It changes none of the folder's files, and no object. */
export async function adoptFolder(target: Target, options: AdoptOptions): Promise<Adoption> {
  const workspace = await Workspace.open(target);
  if (!workspace.runsAsFolder) throw notAFolder(workspace);
  const context = installContext(workspace, options);
  const work = async (store: StateStore): Promise<Adoption> => {
    if (resourcesIn(store.records).length > 0) {
      const next = {
        text: "To adopt afresh, first forget them:",
        commands: [`settle stack rm ${workspace.stack} --force`],
      };
      throw new SettleError({
        code: "stack-not-empty",
        summary: `Stack "${workspace.stack}" already holds resources`,
        next,
      });
    }
    const { tree } = (await openFolder(workspace, { ...options, fetch: "missing" })).folder;
    const { where, state } = options.empty
      ? { where: undefined, state: NOTHING }
      : await stateOf(workspace, tree, options.file);
    const sources = [
      ...new Set(state.instances.map((instance) => sourceFor(addressOfProvider(instance).source).address)),
    ];
    await installLacking(
      tree,
      sources.filter((source) => source !== BUILT_IN),
      context,
    );
    const put = adoptedRecords(state, tree, await schemasOf(sources, context));
    options.signal?.throwIfAborted();
    const kept = new Set(put.map(({ uid }) => uid));
    await store.write({ put, remove: store.records.map(({ uid }) => uid).filter((uid) => !kept.has(uid)) });
    return { from: where, resources: state.instances.length };
  };
  return workspace.withState("write", work, "adopt");
}

async function stateOf(
  { dir, env, stack }: Workspace,
  tree: Tree,
  file: string | undefined,
): Promise<{ where: string; state: TerraformState }> {
  if (file !== undefined) return { where: file, state: readTerraformState(resolve(dir, file), file) };
  const { where, state } = await readBackend({ ...backendOf(tree, dir), workspace: stack }, { projectDir: dir, env });
  if (state) return { where, state };
  throw new SettleError({
    code: "nothing-to-adopt",
    summary: `There is no state in ${where}`,
    detail: `That is where Terraform would keep the workspace "${stack}".`,
    next: {
      text: "Name another workspace with --stack, or a file that holds the state. If nothing was ever applied:",
      commands: ["settle adopt --empty"],
    },
  });
}

function notAFolder({ dir, project }: Workspace): SettleError {
  if (!hasTerraformFiles(dir))
    return new SettleError({ code: "no-project", summary: "There are no .tf files in this folder" });
  return new SettleError({
    code: "not-a-terraform-folder",
    summary: `This project runs ${project.program}, and not its Terraform files`,
    next: {
      text: 'To run those, put program: "." in settle.yaml. To carry a state over to TypeScript:',
      commands: ["settle import --from terraform terraform.tfstate"],
    },
  });
}
