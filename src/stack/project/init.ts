import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { checkYmlTwin } from "./misnamed.ts";
import { PROJECT_FILE, readProjectFile } from "./project-file.ts";
import type { Target } from "./workspace.ts";
import { writeWhole } from "./write-file.ts";

const PROGRAM = `import { config } from "settle-iac";
import * as local from "settle-iac/local";

const name = config.get("name") ?? "world";
const greeting = new local.File("greeting", { path: "hello.txt", content: \`Hello, \${name}!\\n\` });

export const path = greeting.path;
`;

const settings = (name: string): string => `name: ${JSON.stringify(name)}
program: infra.ts

# Tags each new cloud object with settle-token, so that it is found again if a run is cut off while creating it.
markCreates: true

# State is kept in .settle/ unless this, or SETTLE_STATE, names a shared store.
# state: postgres://user@host/database
# state: s3://bucket/prefix
`;

const IGNORED = `node_modules/
.settle/

# Written from settle.lock by \`settle add\`, and by any run that misses them.
/providers/*.mjs
/providers/*.d.mts
/modules/*.mjs
/modules/*.d.mts
`;

const COMPILER_OPTIONS = {
  target: "es2023",
  // As Settle compiles it: top-level await works whether or not package.json says "type": "module".
  module: "preserve",
  strict: true,
  noEmit: true,
  allowImportingTsExtensions: true,
  skipLibCheck: true,
};

/** Writes a starter project; files that exist are kept. Paths are relative. */
export async function initProject(target: Target): Promise<{ created: string[]; kept: string[] }> {
  const dir = resolve(target.cwd ?? "");
  const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
  checkYmlTwin(dir, PROJECT_FILE);
  const project = await readProjectFile(dir);
  const files = {
    [project.program]: PROGRAM,
    [PROJECT_FILE]: settings(project.name ?? basename(dir)),
    "package.json": json({ private: true, type: "module" }),
    "tsconfig.json": json({ compilerOptions: COMPILER_OPTIONS }),
    ".gitignore": IGNORED,
  };
  const kept = Object.keys(files).filter((name) => existsSync(join(dir, name)));
  const created = Object.entries(files).filter(([name]) => !kept.includes(name));
  for (const [name, text] of created) writeWhole(join(dir, name), text);
  return { created: created.map(([name]) => name), kept };
}
