import { captureSite, misuse, runningFrame } from "../runtime/frame.ts";

/** The stack that the program is being run for. */
export function currentStack(): { readonly name: string; readonly project: string } {
  const site = captureSite(currentStack);
  const { stack, projectName } = runningFrame("currentStack() was called", site).run.settings;
  return {
    name: stack,
    get project(): string {
      if (projectName !== undefined) return projectName;
      // The folder's name is no fallback: a checkout in another folder would rename every resource named after it.
      throw misuse(site, {
        code: "unnamed-project",
        summary: "This project has no name",
        next: { text: "Give it one, as name in settle.yaml or in package.json." },
      });
    },
  };
}
