import type { InstallContext, InstallProgress } from "../../providers/terraform/install/progress.ts";
import type { Workspace } from "./workspace.ts";

export type AddProgress = InstallProgress;

export interface Observing {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: AddProgress) => void;
}

export function installContext(
  workspace: Workspace,
  { signal = workspace.target.signal, onProgress }: Observing = {},
): InstallContext {
  return {
    projectDir: workspace.dir,
    env: workspace.env,
    signal,
    onProgress,
    warn: (problem) => workspace.warn(problem),
  };
}
