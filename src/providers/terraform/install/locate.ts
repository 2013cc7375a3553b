import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { messageOf, SettleError } from "../../../model/diagnostic.ts";
import { cachedPackage, ensureCached, type Package, type Release } from "./cache.ts";
import { archiveHash, contentHash, fileStamp } from "./hashes.ts";
import { compareWithLock, differsFromLock, LOCK_FILE, type LockedProvider, lockFileOf, lockOf } from "./lock.ts";
import { PLATFORM, type Project } from "./machine.ts";
import { executableIn, type MirroredPackage, mirroredPackages, mirrorFolders } from "./mirror.ts";
import type { InstallContext } from "./progress.ts";
import { type ProviderSource, parseSource } from "./source.ts";
import { isPrerelease, newestFirst } from "./versions.ts";

export interface LocatedProvider {
  /** The canonical source: `hashicorp/aws`. */
  readonly address: string;
  readonly version: string;
  readonly executable: string;
  /** Changes whenever the executable does; safe in a file name. It means nothing on another machine. */
  readonly fingerprint: string;
}

/** The program to run for a provider: the locked version, checked against the lock, and installed if need be. */
export function locateProvider(from: string | ProviderSource, context: InstallContext): Promise<LocatedProvider> {
  return explainingFileErrors(async () => {
    const source = typeof from === "string" ? parseSource(from) : from;
    const locked = await lockOf(source, context.projectDir);
    const initialised = locked && (await installedByTerraform(source, locked, context));
    if (initialised) return initialised;
    if (mirrorFolders(context).length > 0) return locateInMirror(source, locked, context);
    if (!locked) {
      throw new SettleError({
        code: "provider-not-installed",
        summary: `The provider ${source.address} has not been added to this project`,
        next: { text: "Install it and lock its version:", commands: [`settle add ${source.address}`] },
      });
    }
    const release = { source, version: locked.version };
    const cached = await cachedPackage(release, (hashes) => compareWithLock(locked, hashes) === "matches", context);
    return located(release, (cached ?? (await downloadLocked(release, locked, context))).folder);
  });
}

/** What `init` left in the folder, if that is what Terraform's lock file records. */
async function installedByTerraform(
  source: ProviderSource,
  locked: LockedProvider,
  project: Project,
): Promise<LocatedProvider | undefined> {
  const { terraformHost, version } = locked;
  if (!terraformHost) return undefined;
  const folder = join(
    project.projectDir,
    ".terraform/providers",
    terraformHost,
    source.namespace,
    source.type,
    version,
    PLATFORM,
  );
  if (!existsSync(folder) || compareWithLock(locked, [await contentHash(folder, project)]) !== "matches")
    return undefined;
  return located({ source, version }, realpathSync(folder));
}

async function locateInMirror(
  source: ProviderSource,
  locked: LockedProvider | undefined,
  context: InstallContext,
): Promise<LocatedProvider> {
  const usable = (await mirroredPackages(source, context)).filter(({ platform }) => platform === PLATFORM);
  const versions = newestFirst(usable.map(({ version }) => version));
  const version = locked?.version ?? versions.find((version) => !isPrerelease(version)) ?? versions[0];
  const found = usable.find((candidate) => candidate.version === version);
  if (!found) throw notInMirror(source, locked?.version, versions, context);

  const release = { source, version: found.version };
  if (!locked && !found.packed) return located(release, found.path);
  const { folder, hashes } = await openMirrored(release, found, context);
  if (locked) requireMatch(source, locked, hashes, found.path);
  return located(release, folder);
}

/** An unpacked package is used where it lies. */
export async function openMirrored(
  release: Release,
  { path, packed }: MirroredPackage,
  context: InstallContext,
): Promise<Package> {
  if (!packed) return { folder: path, hashes: [await contentHash(path, context)] };
  return ensureCached(release, await archiveHash(path, context), async () => path, context);
}

async function downloadLocked(release: Release, locked: LockedProvider, context: InstallContext): Promise<Package> {
  const { source, version } = release;
  const { Registry } = await import("./registry.ts");
  const registry = await Registry.discover(source, context);
  const offer = await registry.offer(version);
  if (compareWithLock(locked, [offer.zh]) === "differs") throw differsFromLock(source, locked, source.host);
  const downloaded = await registry.download(offer);
  requireMatch(source, locked, downloaded.hashes, source.host);
  return downloaded;
}

function requireMatch(source: ProviderSource, locked: LockedProvider, hashes: readonly string[], origin: string): void {
  const verdict = compareWithLock(locked, hashes);
  if (verdict === "differs") throw differsFromLock(source, locked, origin);
  if (verdict === "matches") return;
  throw new SettleError({
    code: "provider-hash-missing",
    summary: `${lockFileOf(locked)} has no hash for this package of ${source.address} ${locked.version}`,
    detail: `It was locked from a place that did not have the ${PLATFORM} package in this form (${origin}).`,
    next: { text: `Record it, and commit ${LOCK_FILE}:`, commands: [`settle add ${source.address}`] },
  });
}

export async function located({ source, version }: Release, folder: string): Promise<LocatedProvider> {
  const executable = await executableIn(folder, source);
  if (!executable) {
    throw new SettleError({
      code: "invalid-provider-package",
      summary: `The package of ${source.address} ${version} holds no provider`,
      detail: `No file in ${folder} is named terraform-provider-${source.type}.`,
    });
  }
  return { address: source.address, version, executable, fingerprint: await fileStamp(executable) };
}

export function notInMirror(
  source: ProviderSource,
  wanted: string | undefined,
  versions: readonly string[],
  project: Project,
): SettleError {
  const folders = mirrorFolders(project).map((folder) => (existsSync(folder) ? folder : `${folder} (no such folder)`));
  return new SettleError({
    code: "provider-not-installed",
    summary: `The provider ${[source.address, wanted].filter(Boolean).join(" ")} is not in the mirror`,
    detail:
      `SETTLE_PROVIDER_MIRROR is set, so no registry was asked. For ${PLATFORM}, ${folders.join(", ")} ` +
      `has ${versions.length > 0 ? `only ${versions.join(", ")}` : "no version of it"}.`,
    next: {
      text: `Put it in the mirror under ${source.host}/${source.namespace}/${source.type}, or unset the variable and run:`,
      commands: [`settle add ${source.address}`],
    },
  });
}

/** A full disk or a folder that cannot be written is the user's to fix, and no fault of Settle's. */
export async function explainingFileErrors<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new SettleError({
      code: "provider-files-unusable",
      summary: "A provider's or a module's files could not be read or written",
      detail: messageOf(error),
      next: { text: "Check the permissions and the free space there. SETTLE_CACHE_DIR moves the shared cache." },
    });
  }
}
