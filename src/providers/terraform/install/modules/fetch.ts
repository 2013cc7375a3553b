import { execFile } from "node:child_process";
import { createWriteStream, existsSync, lstatSync, mkdirSync, readlinkSync, realpathSync, rmSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { messageOf, SettleError } from "../../../../model/diagnostic.ts";
import { isAttributes, isList } from "../../../../model/value.ts";
import { isLoopback } from "../../../../support/network.ts";
import { atMost, failed, get } from "../http.ts";
import type { InstallContext } from "../progress.ts";
import { getJson, serviceOf } from "../services.ts";
import { unzip } from "../unzip.ts";
import { isVersion, newestFirst } from "../versions.ts";
import { type ModuleSource, parseModuleSource } from "./source.ts";
import { filesIn } from "./store.ts";

const MAX_BYTES = 512 * 2 ** 20;
const MAX_ENTRIES = 10_000;
const GIT_SETTINGS = [
  "protocol.ext.allow=never",
  "advice.detachedHead=false",
  // The lock holds one hash for all machines, and on Windows git would check text files out with CRLF.
  "core.autocrlf=false",
  "core.eol=lf",
  "core.longpaths=true",
];

type Of<Kind> = Extract<ModuleSource, { kind: Kind }>;

/** Newest first. */
export async function versionsOf(source: Of<"registry">, context: InstallContext): Promise<string[]> {
  const base = await serviceOf(source.host, "modules", context);
  const listing = await getJson(new URL(`${source.path}/versions`, base), context);
  const [entry] = isList(listing?.modules) ? listing.modules : [];
  if (!isAttributes(entry) || !isList(entry.versions)) {
    throw new SettleError({ code: "module-not-found", summary: `${source.host} has no module ${source.path}` });
  }
  return newestFirst(
    entry.versions
      .filter(isAttributes)
      .map(({ version }) => String(version).replace(/^v/, ""))
      .filter(isVersion),
  );
}

/** A registry only says where a version lies. */
export async function locationOf(
  source: Of<"registry">,
  version: string,
  context: InstallContext,
): Promise<ModuleSource> {
  const url = new URL(`${source.path}/${version}/download`, await serviceOf(source.host, "modules", context));
  const answer = await getJson(url, context, "x-terraform-get");
  const given = answer?.location ?? answer?.["x-terraform-get"];
  if (typeof given !== "string") throw failed(url, "The registry does not say where this version lies.");
  const location = parseModuleSource(/^\.{0,2}\//.test(given) ? new URL(given, url).href : given);
  const isLocal = location.kind === "folder" || (location.kind === "git" && /^file:/i.test(location.url));
  if (location.kind === "registry" || (isLocal && !isLoopback(url)))
    throw failed(url, "The registry names no place on the network.");
  return location;
}

/** Puts a package into a folder that does not exist yet. Returns the commit, if it came from git. */
export async function fetchPackage(
  source: ModuleSource,
  folder: string,
  commit: string | undefined,
  context: InstallContext,
): Promise<string | undefined> {
  mkdirSync(folder, { recursive: true });
  if (source.kind !== "git" && (source.kind !== "archive" || !source.format)) {
    throw new SettleError({
      code: "unsupported",
      summary: `Settle cannot fetch ${source.address}`,
      detail: "It fetches from registries, git, and zip or tar archives over HTTPS.",
      next: { text: "In a Terraform folder, install it with `tofu get`. Otherwise copy it into the project." },
    });
  }
  const found =
    source.kind === "git" ? await clone(source, folder, commit, context) : await unpack(source, folder, context);
  for (const file of filesIn(folder))
    if (leadsOut(folder, file)) throw unusable(source, `The link ${file} leads out of it.`);
  return found;
}

function leadsOut(folder: string, file: string): boolean {
  const path = join(folder, file);
  if (!lstatSync(path).isSymbolicLink()) return false;
  const top = realpathSync.native(folder);
  const target = existsSync(path) ? realpathSync.native(path) : resolve(top, dirname(file), readlinkSync(path));
  return !(target + sep).startsWith(top + sep);
}

async function clone(
  source: Of<"git">,
  folder: string,
  commit: string | undefined,
  { env, signal }: InstallContext,
): Promise<string> {
  const git = async (...args: string[]): Promise<string> => {
    const settings = GIT_SETTINGS.flatMap((each) => ["-c", each]);
    // A hook that runs Settle has these set, and they would point git at the user's own repository.
    const own = { GIT_TERMINAL_PROMPT: "0", GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
    return (
      await promisify(execFile)("git", [...settings, ...args], { cwd: folder, env: { ...env, ...own }, signal })
    ).stdout.trim();
  };
  const ref = commit ?? source.ref ?? "HEAD";
  if (ref.startsWith("-")) throw unusable(source, "A ref cannot start with a dash.");
  try {
    await git("init", "--quiet");
    await git("remote", "add", "--", "origin", source.url);
    // Not every server gives out a commit by its id, and none by a shortened one.
    const fetched = await git("fetch", "--quiet", "--depth=1", "origin", ref).then(
      () => "FETCH_HEAD",
      (error) =>
        /^[\da-f]{4,64}$/.test(ref)
          ? git("fetch", "--quiet", "--tags", "origin").then(() => ref)
          : Promise.reject(error),
    );
    await git("checkout", "--quiet", fetched, "--");
    if (existsSync(join(folder, ".gitmodules"))) await git("submodule", "--quiet", "update", "--init", "--recursive");
    const head = await git("rev-parse", "HEAD");
    rmSync(join(folder, ".git"), { recursive: true });
    return head;
  } catch (error) {
    signal?.throwIfAborted();
    const { code, stderr = "" } = error as { code?: string; stderr?: string };
    const detail = code === "ENOENT" ? "git is not installed." : stderr.replace(/\/\/[^/@\s]*@/g, "//").trim();
    throw new SettleError({ code: "module-download-failed", summary: `Could not fetch ${source.address}`, detail });
  }
}

async function unpack(source: Of<"archive">, folder: string, context: InstallContext): Promise<undefined> {
  const { url, format } = source;
  const file = `${folder}.${format === "zip" ? "zip" : "tar"}`;
  const found = await get(url, context, async (body) => {
    await pipeline(atMost(MAX_BYTES, body, url), createWriteStream(file));
    return true;
  });
  if (!found) throw failed(url, "The server answered 404.");
  try {
    await (format === "zip" ? unzip(file, folder, context.signal, () => {}, MAX_BYTES) : untar(file, folder));
  } catch (error) {
    context.signal?.throwIfAborted();
    throw unusable(source, (error instanceof SettleError && error.diagnostics[0]?.detail) || messageOf(error));
  }
}

/** In strict mode, tar fails on an entry that would land outside the folder, or be written through a link. */
async function untar(file: string, cwd: string): Promise<void> {
  const { extract } = await import("tar");
  let [entries, bytes] = [0, 0];
  const fits = (): boolean => entries <= MAX_ENTRIES && bytes <= MAX_BYTES;
  const filter = (_path: string, { size }: { size: number }): boolean => {
    [entries, bytes] = [entries + 1, bytes + size];
    return fits();
  };
  await extract({ file, cwd, strict: true, preserveOwner: false, filter });
  if (!fits()) throw new Error(`it has more than ${MAX_ENTRIES} entries or ${MAX_BYTES / 2 ** 20} MiB`);
}

function unusable({ address }: ModuleSource, detail: string): SettleError {
  return new SettleError({
    code: "invalid-module-package",
    summary: `The package of ${address} cannot be used`,
    detail,
  });
}
