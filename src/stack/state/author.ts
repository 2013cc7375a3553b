import { execFile } from "node:child_process";
import { describeUser } from "../../state/backend.ts";
import type { Author } from "../../state/history.ts";
import type { Workspace } from "../project/workspace.ts";

export async function authorOf({ dir, env }: Workspace, command: string): Promise<Author> {
  return { at: new Date().toISOString(), who: describeUser(env), command, commit: await gitCommit(dir, env) };
}

/** Undefined without git, or outside a repository. */
function gitCommit(cwd: string, { PATH, HOME }: Workspace["env"]): Promise<string | undefined> {
  return new Promise((resolve) => {
    execFile("git", ["rev-parse", "--verify", "HEAD"], { cwd, env: { PATH, HOME }, timeout: 5000 }, (error, stdout) =>
      resolve(error ? undefined : stdout.trim()),
    );
  });
}
