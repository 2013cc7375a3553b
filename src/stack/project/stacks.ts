import { readdirSync } from "node:fs";
import { SettleError } from "../../model/diagnostic.ts";
import { describeHolder, isDamage } from "../../state/backend.ts";
import { History } from "../../state/history.ts";
import { readHistory } from "../state/open-state.ts";
import { resourcesIn } from "../state/records.ts";
import { removeRescues } from "../state/rescue.ts";
import { STACK_NAME } from "./stack-name.ts";
import { type Target, Workspace } from "./workspace.ts";

export interface StackSummary {
  readonly name: string;
  /** False for a stack that so far has only a config file. */
  readonly hasState: boolean;
}

/** Needs no key. */
export async function listStacks(target: Target): Promise<StackSummary[]> {
  const workspace = await Workspace.open(target);
  const stored = new Set(await workspace.reach((backend) => backend.stacks()));
  const configured = readdirSync(workspace.dir).flatMap((file) => /^settle\.(.+)\.yaml$/.exec(file)?.[1] ?? []);
  return [...new Set([...stored, ...configured])]
    .filter((name) => STACK_NAME.test(name))
    .sort()
    .map((name) => ({ name, hasState: stored.has(name) }));
}

/** Refuses a stack that holds resources, or cannot be read, unless `force`. Its history goes; its config file stays. */
export async function removeStack(target: Target, options: { force?: boolean } = {}): Promise<{ forgotten: number }> {
  const workspace = await Workspace.open(target);
  const { stack, env } = workspace;
  const session = await workspace.reach((backend) => backend.lock(stack, describeHolder("stack rm", env)));
  try {
    const forgotten = await countResources(workspace).catch((error) => {
      const code = error instanceof SettleError && error.diagnostics[0]?.code;
      if (!options.force || !code || !UNREADABLE.includes(code)) throw error;
      workspace.warn({ code: "unread-state", summary: "The state could not be read, so what it held is not known" });
      return 0;
    });
    if (forgotten > 0 && !options.force) {
      throw new SettleError({
        code: "stack-not-empty",
        summary: `Stack "${stack}" still holds ${forgotten} ${forgotten === 1 ? "resource" : "resources"}`,
        next: {
          text: "Destroy them first, or forget them and leave them running:",
          commands: [`settle destroy --stack ${stack}`, `settle stack rm ${stack} --force`],
        },
      });
    }
    await workspace.reach(async () => {
      await History.erase(session.history);
      await session.erase();
    });
    await removeRescues(workspace);
    return { forgotten };
  } finally {
    await session.release();
  }
}

const UNREADABLE = ["corrupt-state", "wrong-key", "altered-keyring"];

function countResources(workspace: Workspace): Promise<number> {
  return workspace.withState("read", async (store) => {
    // A history can outlive its state.
    if (!(await readHistory(workspace)).key) await workspace.requireState(store);
    return resourcesIn(store.records).length;
  });
}

/** `holder` says who held the lock and since when; it is absent if nobody did. */
export async function unlockState(target: Target): Promise<{ holder?: string }> {
  const workspace = await Workspace.open(target);
  // Refuses another project's stack.
  await workspace.stateRing().catch((error) => (isDamage(error) ? undefined : Promise.reject(error)));
  return { holder: await workspace.reach((backend) => backend.unlock(workspace.stack)) };
}
