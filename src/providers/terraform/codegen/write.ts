import { join } from "node:path";
import { SettleError } from "../../../model/diagnostic.ts";
import { contentOf, writeGenerated } from "../../../support/generated-code.ts";
import type { LocatedProvider } from "../install/locate.ts";
import type { Project } from "../install/machine.ts";
import { parseSource } from "../install/source.ts";
import { fetchProviderSchema } from "../schema/fetch.ts";
import { bannerOf, generateBindings } from "./generate.ts";
import { camelCase, Names } from "./names.ts";

const FOLDER = "providers";
/** The legacy SDK makes a required argument optional while its variable is set, and types must not vary by shell. */
const INHERITED = /^(?:PATH|HOME|TMPDIR|TE?MP|SYSTEMROOT|USERPROFILE|LOCALAPPDATA|XDG_CACHE_HOME|SETTLE_CACHE_DIR)$/i;

export interface WrittenBindings {
  /** Relative to the project. The first is the one to import. */
  readonly files: readonly [runtime: string, types: string];
  /** A good name to import it by. */
  readonly namespace: string;
  readonly resources: number;
  readonly dataSources: number;
}

/** Writes a provider's typed classes into the project, unless they are there as they should be. */
export async function writeBindings(provider: LocatedProvider, project: Project): Promise<WrittenBindings> {
  const { address, version } = provider;
  const { projectDir } = project;
  const { stem } = await stemFor(address, projectDir);
  const env = Object.fromEntries(Object.entries(project.env).filter(([name]) => INHERITED.test(name)));
  const schema = await fetchProviderSchema(provider, { projectDir, env });
  const { runtime, types } = generateBindings(address, version, schema);

  const files = filesFor(stem);
  await writeGenerated(projectDir, [
    [files[0], runtime],
    [files[1], types],
  ]);
  return {
    files,
    namespace: namespaceFor(stem),
    resources: Object.keys(schema.resources).length,
    dataSources: Object.keys(schema.dataSources).length,
  };
}

/** The name to import a provider's classes by, if they have been written. */
export async function boundNamespace(address: string, projectDir: string): Promise<string | undefined> {
  const { stem, written } = await stemFor(address, projectDir);
  return written ? namespaceFor(stem) : undefined;
}

function namespaceFor(stem: string): string {
  return new Names().take(camelCase(stem), `${camelCase(stem)}Provider`);
}

/** `.mjs` is a module whatever the project's package.json says. */
function filesFor(stem: string): [string, string] {
  return [`${FOLDER}/${stem}.mjs`, `${FOLDER}/${stem}.d.mts`];
}

/** The provider's own name, unless files of that name are the user's or another provider's. */
async function stemFor(address: string, projectDir: string): Promise<{ stem: string; written: boolean }> {
  const { type, namespace } = parseSource(address);
  const stems = [type, `${namespace}-${type}`, address.replace(/[/:]/g, "-")];
  const owners = await Promise.all(
    stems.map(async (stem) => {
      const texts = await Promise.all(filesFor(stem).map((file) => contentOf(join(projectDir, file))));
      const present = texts.filter((text) => text !== undefined);
      if (present.length === 0) return "nobody";
      return present.every((text) => text.startsWith(bannerOf(address))) ? "this" : "another";
    }),
  );
  const stem = stems[owners.indexOf("this")] ?? stems[owners.indexOf("nobody")];
  if (stem !== undefined) return { stem, written: owners.includes("this") };
  throw new SettleError({
    code: "file-exists",
    summary: `${filesFor(type)[0]} was not written by \`settle add ${address}\``,
    next: { text: "Move it away, and add the provider again." },
  });
}
