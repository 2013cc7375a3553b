import { cachedPackage, type Package } from "./cache.ts";
import { archiveHash, contentHash } from "./hashes.ts";
import { explainingFileErrors, type LocatedProvider, located, notInMirror, openMirrored } from "./locate.ts";
import {
  compareWithLock,
  differsFromLock,
  type Hashes,
  type LockedProvider,
  lockProvider,
  mergeHashes,
  readLock,
} from "./lock.ts";
import { PLATFORM } from "./machine.ts";
import { mirroredPackages, mirrorFolders } from "./mirror.ts";
import type { InstallContext } from "./progress.ts";
import type { ProviderSource } from "./source.ts";
import { newestFirst, noMatchingVersion, parseConstraint } from "./versions.ts";

export interface InstallRequest {
  readonly source: ProviderSource;
  /** Left out: the one in the lock file, if any. */
  readonly constraint?: string;
  /** What modules ask of its version. The lock file does not keep these. */
  readonly required?: readonly string[];
  /** Take the newest version allowed, even if the locked one still is. */
  readonly upgrade?: boolean;
}

export interface InstalledProvider extends LocatedProvider {
  readonly previousVersion?: string;
  readonly from: "cache" | "mirror" | "registry";
  /** The id of the OpenPGP key, when the signature was checked just now. */
  readonly signedBy?: string;
  /** Those for which the lock file has a hash. */
  readonly platforms: readonly string[];
}

interface Wanted {
  readonly source: ProviderSource;
  readonly constraint?: string;
  allows(version: string): boolean;
  /** The lock's entry, if its version is to stay. */
  readonly kept?: LockedProvider;
}

interface Obtained extends Pick<InstalledProvider, "version" | "from" | "signedBy"> {
  readonly folder: string;
  readonly origin: string;
  readonly hashes: Hashes;
}

/** Chooses a version, makes it ready to run, and records it in the lock file. */
export function installProvider(request: InstallRequest, context: InstallContext): Promise<InstalledProvider> {
  return explainingFileErrors(async () => {
    const { source } = request;
    const locked = readLock(context.projectDir).get(source.address);
    const constraint = (request.constraint ?? locked?.constraint)?.trim() || undefined;
    const all = [...new Set([constraint, ...(request.required ?? [])])].filter(Boolean).join(", ") || undefined;
    const allows = parseConstraint(all);
    const kept = locked && !request.upgrade && (!all || allows(locked.version)) ? locked : undefined;
    const wanted = { source, constraint: all, allows, kept };

    context.onProgress?.({ source: source.address, phase: "resolving" });
    const obtain = mirrorFolders(context).length > 0 ? fromMirror : fromRegistry;
    const { version, folder, origin, from, signedBy, ...obtained } = await obtain(wanted, context);
    const provider = await located({ source, version }, folder);

    const same = locked?.version === version ? locked : undefined;
    for (const [platform, found] of Object.entries(obtained.hashes)) {
      if (same && compareWithLock(same, found, platform) === "differs") throw differsFromLock(source, same, origin);
    }
    const hashes = mergeHashes(same?.hashes ?? {}, obtained.hashes);
    lockProvider(context.projectDir, source, { version, constraint, hashes });
    const previousVersion = same ? undefined : locked?.version;
    return { ...provider, previousVersion, from, signedBy, platforms: Object.keys(hashes).sort() };
  });
}

async function fromMirror({ source, constraint, allows, kept }: Wanted, context: InstallContext): Promise<Obtained> {
  const packages = await mirroredPackages(source, context);
  const usable = packages.filter(({ platform }) => platform === PLATFORM);
  const versions = newestFirst(usable.map(({ version }) => version));
  const chosen = kept?.version ?? versions.find(allows);
  const own = usable.find(({ version }) => version === chosen);
  if (!own) throw notInMirror(source, kept?.version ?? constraint, versions, context);

  const { version } = own;
  context.onProgress?.({ source: source.address, version, phase: "verifying" });
  const opened = await openMirrored({ source, version }, own, context);
  const hashes: Record<string, readonly string[]> = { [PLATFORM]: opened.hashes };
  for (const { platform, path, packed } of packages.filter((other) => other.version === version)) {
    hashes[platform] ??= [await (packed ? archiveHash : contentHash)(path, context)];
  }
  return { version, folder: opened.folder, origin: own.path, from: "mirror", hashes };
}

async function fromRegistry({ source, constraint, allows, kept }: Wanted, context: InstallContext): Promise<Obtained> {
  const own = ({ folder, hashes }: Package): Pick<Obtained, "folder" | "origin" | "hashes"> => ({
    folder,
    origin: source.host,
    hashes: { [PLATFORM]: hashes },
  });
  // A lock that knows only this platform came from a mirror, and the registry can complete it.
  if (kept && Object.keys(kept.hashes).length > 1) {
    const matches = (hashes: readonly string[]): boolean => compareWithLock(kept, hashes) === "matches";
    const cached = await cachedPackage({ source, version: kept.version }, matches, context);
    if (cached) return { ...own(cached), version: kept.version, from: "cache" };
  }

  const { Registry } = await import("./registry.ts");
  const registry = await Registry.discover(source, context);
  const versions = kept ? [] : newestFirst(await registry.versions());
  const version = kept?.version ?? versions.find(allows);
  if (!version) {
    const detail =
      versions.length > 0
        ? `The newest are ${versions.slice(0, 5).join(", ")}. A prerelease must be named exactly.`
        : "The registry has none that speaks plugin protocol 5 or 6.";
    throw noMatchingVersion(source.address, constraint, detail);
  }
  const offer = await registry.offer(version);
  if (kept && compareWithLock(kept, [offer.zh]) === "differs") throw differsFromLock(source, kept, source.host);
  const downloaded = own(await registry.download(offer));
  const hashes = mergeHashes(offer.hashes, downloaded.hashes);
  return { ...downloaded, hashes, version, from: "registry", signedBy: offer.signedBy };
}
