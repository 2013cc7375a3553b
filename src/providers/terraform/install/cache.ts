import { mkdir, mkdtemp, readFile, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { moveIntoPlace } from "../../../support/atomic-file.ts";
import { contentHash } from "./hashes.ts";
import { cacheDir, PLATFORM, type Project } from "./machine.ts";
import { namesIn } from "./mirror.ts";
import type { InstallContext } from "./progress.ts";
import type { ProviderSource } from "./source.ts";

/*
 * A package lives in `providers/SOURCE/VERSION/PLATFORM/<hash of its zip>/`: the contents in `files`, and their hash
 * at unpacking in `h1`. It is assembled elsewhere and renamed into place, so nobody ever sees half of one.
 */

const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;

export interface Release {
  readonly source: ProviderSource;
  readonly version: string;
}

export interface Package {
  readonly folder: string;
  readonly hashes: readonly string[];
}

function shelfOf({ source, version }: Release, project: Project): string {
  const host = source.host.replace(":", "_");
  return join(cacheDir(project), "providers", host, source.namespace, source.type, version, PLATFORM);
}

/** The first intact package of this release whose hashes are wanted. */
export async function cachedPackage(
  release: Release,
  wanted: (hashes: readonly string[]) => boolean,
  project: Project,
): Promise<Package | undefined> {
  const shelf = shelfOf(release, project);
  for (const name of await namesIn(shelf)) {
    const folder = join(shelf, name, "files");
    const recorded = await readFile(join(shelf, name, "h1"), "utf8").catch(() => undefined);
    if (recorded === undefined || !wanted([recorded, `zh:${name}`])) continue;
    const actual = await contentHash(folder, project).catch(() => undefined);
    if (actual === recorded) return { folder, hashes: [recorded, `zh:${name}`] };
  }
  return undefined;
}

/** The package with this `zh:` hash. If it is not cached, `fetch` must name a zip file that has that hash. */
export async function ensureCached(
  release: Release,
  zh: string,
  fetch: (scratch: string) => Promise<string>,
  context: InstallContext,
): Promise<Package> {
  const lookUp = (): Promise<Package | undefined> => cachedPackage(release, (hashes) => hashes.includes(zh), context);
  const cached = await lookUp();
  if (cached) return cached;

  const scratch = await scratchFolder(context);
  try {
    const draft = join(scratch, "package");
    const { unzip } = await import("./unzip.ts");
    await unzip(await fetch(scratch), join(draft, "files"), context.signal, (done, total) =>
      context.onProgress?.({
        source: release.source.address,
        version: release.version,
        phase: "unpacking",
        done,
        total,
      }),
    );
    const h1 = await contentHash(join(draft, "files"), context);
    await writeFile(join(draft, "h1"), h1);

    const shelf = shelfOf(release, context);
    const place = join(shelf, zh.slice("zh:".length));
    await mkdir(shelf, { recursive: true });
    try {
      moveIntoPlace(draft, place);
    } catch {
      // Either another install got there first, or what is there is damaged.
      const rival = await lookUp();
      if (rival) return rival;
      moveIntoPlace(place, join(scratch, "damaged"));
      moveIntoPlace(draft, place);
    }
    return { folder: join(place, "files"), hashes: [h1, zh] };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function scratchFolder(project: Project): Promise<string> {
  const root = join(cacheDir(project), "partial");
  await mkdir(root, { recursive: true });
  for (const name of await namesIn(root)) {
    const changed = (await stat(join(root, name)).catch(() => undefined))?.mtimeMs ?? Date.now();
    if (Date.now() - changed > ABANDONED_AFTER_MS) await rm(join(root, name), { recursive: true, force: true });
  }
  return mkdtemp(join(root, "install-"));
}
