import { SettleError } from "../../model/diagnostic.ts";
import { describeHolder, isDamage } from "../../state/backend.ts";
import { EncryptedStore } from "../../state/encrypted-store.ts";
import { History } from "../../state/history.ts";
import { requireProject } from "../project/project-name.ts";
import type { Workspace } from "../project/workspace.ts";
import { authorOf } from "./author.ts";
import { Rescue, takeInRescues } from "./rescue.ts";

export interface Access {
  readonly mode: "read" | "write";
  /** What the history says, and what others who find the lock taken are told. */
  readonly command?: string;
  /** A damaged state opens as an empty one. */
  readonly acceptDamage?: boolean;
  readonly ignoreRescues?: boolean;
}

/** Opens a stack's state around `work`, once it is known to be this project's and lacks nothing that was rescued. */
export async function withOpenState<T>(
  workspace: Workspace,
  { mode, command = "state", acceptDamage, ignoreRescues }: Access,
  work: (store: EncryptedStore) => Promise<T> | T,
): Promise<T> {
  const { stack, keychain, env, project } = workspace;
  const where = (await workspace.backend()).describe(stack);
  const { foreign } = workspace.target;
  const checkProject = (recorded?: string): void => requireProject(project, foreign ? undefined : recorded, where);
  let rescue: Rescue | undefined;
  const store = await workspace
    .reach((backend) =>
      EncryptedStore.open({
        backend,
        stack,
        keychain,
        holder: mode === "read" ? undefined : describeHolder(command, env),
        firstKey: () => workspace.firstKey(),
        warn: (problem) => workspace.warn(problem),
        project: project.name,
        checkHead: (head) => checkProject(head.project),
        history: { keep: project.history, author: () => authorOf(workspace, command) },
        acceptDamage,
        onStall: (stalled) => rescue?.update(stalled),
      }),
    )
    .catch(async (error) => {
      throw isDamage(error) ? await withIntactVersions(workspace, error) : error;
    });
  try {
    // Version 0.1.0 drops the project from the head, and a lost state has none. The history still knows.
    if (store.head?.author === undefined) checkProject((await readHistory(workspace)).project);
    if (!ignoreRescues && !foreign) await takeInRescues(workspace, store, where, mode === "write");
    // Any other command that could not save can simply be run again.
    if (command === "up") rescue = new Rescue(workspace, store, where);
    return await work(store);
  } finally {
    await store.close();
    rescue?.flush();
  }
}

export function readHistory(workspace: Workspace): Promise<History> {
  const { stack, keychain } = workspace;
  return workspace.reach((backend) =>
    History.read((name) => backend.readHistory(stack, name), keychain, backend.describe(stack)),
  );
}

async function withIntactVersions(workspace: Workspace, damage: SettleError): Promise<SettleError> {
  const versions = await readHistory(workspace)
    .then((history) => history.intact())
    .catch(() => []);
  const [problem] = damage.diagnostics;
  if (!problem || versions.length === 0) return damage;
  return new SettleError({
    ...problem,
    detail: `${problem.detail}\nVersions that still open: ${ranges(versions)}.`,
    next: {
      text: "Keep a copy of what is there, then bring the newest back:",
      commands: [`settle state restore ${versions[0]}`],
    },
  });
}

/** `[7, 3, 2, 1]` is `1 to 3, 7`. */
function ranges(numbers: readonly number[]): string {
  const runs: number[][] = [];
  for (const number of numbers.toReversed()) {
    if (runs.at(-1)?.at(-1) === number - 1) runs.at(-1)?.push(number);
    else runs.push([number]);
  }
  return runs.map((run) => (run.length > 2 ? `${run[0]} to ${run.at(-1)}` : run.join(", "))).join(", ");
}
