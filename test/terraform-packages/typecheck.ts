import { join } from "node:path";
import { type Project, repoRoot, run } from "../support/index.ts";

/** The compiler's complaints about a project's own files, one a line. */
export async function typeErrors(project: Project, ...files: string[]): Promise<string[]> {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    noUnusedLocals: true,
    target: "es2023",
    module: "nodenext",
    customConditions: ["settle-source"],
    allowImportingTsExtensions: true,
    skipLibCheck: true,
    types: ["node"],
    typeRoots: [join(repoRoot, "node_modules/@types")],
  };
  project.write({ "tsconfig.json": JSON.stringify({ compilerOptions, files }) });
  const { stdout, stderr } = await run(join(repoRoot, "node_modules/.bin/tsc"), ["-p", "."], {
    cwd: project.dir,
    env: project.env,
  });
  // Lines about Settle's own source start with a path that leaves the project.
  return (stdout + stderr).split("\n").filter((line) => /^[^\s.]/.test(line));
}
