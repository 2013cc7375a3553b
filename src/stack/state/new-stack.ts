import { existsSync } from "node:fs";
import { join } from "node:path";
import { LOCAL_FOLDER } from "../../state/local-files.ts";
import { PROJECT_FILE } from "../project/project-file.ts";
import type { Workspace } from "../project/workspace.ts";
import { readHistory } from "./open-state.ts";

/**
 * Before planning for a stack that has no state: says so if there are signs that it has one elsewhere. These only warn,
 * since each is also how a new stack may begin: with `config set`, after `stack rm`, or on a new store.
 */
export async function warnIfStateIsMissing(workspace: Workspace): Promise<void> {
  const { dir, stack, stateUrl } = workspace;
  const where = (await workspace.backend()).describe(stack);
  const warn = (sign: string, text: string, ...commands: string[]): void =>
    workspace.warn({
      code: "state-missing",
      summary: `Stack "${stack}" has no state in ${where}, so it starts as a new stack`,
      detail: `${sign} If it was brought up before, this would create everything again.`,
      next: { text, ...(commands.length > 0 && { commands }) },
    });

  const [newest] = await (await readHistory(workspace)).versions();
  const config = (await workspace.configFile()).name;
  const local = join(LOCAL_FOLDER, `${stack}.db`);
  if (newest) {
    warn("It has a history there.", "To bring its state back:", `settle state restore ${newest.version}`);
  } else if (stateUrl !== undefined && existsSync(join(dir, local))) {
    warn(
      `It has one in ${local}.`,
      "To move that one, run `state export` without the state URL, then `state import` with it.",
    );
  } else if (stateUrl === undefined && existsSync(join(dir, config))) {
    const text = `If it is not new, name its store in SETTLE_STATE or ${PROJECT_FILE}, or copy ${local} from where it ran.`;
    warn(`It has a config file, ${config}.`, text);
  }
}
