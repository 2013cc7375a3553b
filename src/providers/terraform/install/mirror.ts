import { readdir, stat } from "node:fs/promises";
import { delimiter, join, resolve } from "node:path";
import { isPlatform, type Project } from "./machine.ts";
import { DEFAULT_REGISTRY, type ProviderSource, PUBLIC_REGISTRIES } from "./source.ts";
import { isVersion } from "./versions.ts";

export interface MirroredPackage {
  readonly version: string;
  readonly platform: string;
  /** A zip file if `packed`, else a folder. */
  readonly path: string;
  readonly packed: boolean;
}

export function mirrorFolders({ projectDir, env }: Project): string[] {
  const listed = (env.SETTLE_PROVIDER_MIRROR ?? "").split(delimiter).filter(Boolean);
  return listed.map((folder) => resolve(projectDir, folder));
}

/** Every package of a provider in the mirrors, those of the first mirror first. */
export async function mirroredPackages(source: ProviderSource, project: Project): Promise<MirroredPackage[]> {
  const hosts = source.host === DEFAULT_REGISTRY ? PUBLIC_REGISTRIES : [source.host];
  const folders = mirrorFolders(project).flatMap((mirror) =>
    hosts.map((host) => join(mirror, host, source.namespace, source.type)),
  );
  return (await Promise.all(folders.map((folder) => packagesIn(folder, source)))).flat();
}

async function packagesIn(folder: string, source: ProviderSource): Promise<MirroredPackage[]> {
  const found: MirroredPackage[] = [];
  for (const name of await namesIn(folder)) {
    const path = join(folder, name);
    const zip = parseArchiveName(name, source);
    if (zip) found.push({ ...zip, path, packed: true });
    if (!isVersion(name)) continue;
    for (const platform of (await namesIn(path)).filter(isPlatform)) {
      found.push({ version: name, platform, path: join(path, platform), packed: false });
    }
  }
  return found;
}

export function parseArchiveName(
  name: string,
  source: ProviderSource,
): { version: string; platform: string } | undefined {
  const [, type, version, platform] = /^terraform-provider-(.+)_v?([^_]+)_([^_]+_[^_]+)\.zip$/i.exec(name) ?? [];
  const fits = type?.toLowerCase() === source.type && isVersion(version) && platform && isPlatform(platform);
  return fits ? { version, platform } : undefined;
}

/** The program in an unpacked package, by Terraform's rule. */
export async function executableIn(folder: string, source: ProviderSource): Promise<string | undefined> {
  const stem = `terraform-provider-${source.type}`;
  for (const name of await namesIn(folder)) {
    if (!name.startsWith(stem) || !/^(?:$|[_.])/.test(name.slice(stem.length))) continue;
    const path = join(folder, name);
    if ((await stat(path).catch(() => undefined))?.isFile()) return path;
  }
  return undefined;
}

/** Sorted; empty if there is no such folder. */
export async function namesIn(folder: string): Promise<string[]> {
  try {
    return (await readdir(folder)).sort();
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return [];
    throw error;
  }
}
