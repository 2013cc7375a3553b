import { createHash } from "node:crypto";
import type { Stats } from "node:fs";
import { chmod, link, lstat, mkdir, open, readFile, realpath, rm } from "node:fs/promises";
import { basename, dirname, join, normalize, relative, resolve, sep } from "node:path";
import { SettleError } from "../../model/diagnostic.ts";
import { moveIntoPlace } from "../../support/atomic-file.ts";
import type { ResourceClass } from "../kit/index.ts";
import { invalidInput } from "./launch.ts";
import { local } from "./provider.ts";

export interface FileInputs {
  /** Relative to the project. Missing folders are made. */
  path: string;
  content: string;
  /** In octal, such as `"0600"`. Default: what the umask gives a new file, and then left alone. */
  mode?: string;
}

/** Content that was changed outside is read, to be shown in the plan, up to this size. */
const LARGEST_SHOWN = 1024 * 1024;
const PERMISSIONS = 0o7777;
const OWNER_WRITES = 0o200;

/** A text file. It appears and changes in one step, and never takes the place of a file that is already there. */
export const File: ResourceClass<FileInputs, object> = local.resource<FileInputs, object>({
  type: "local.File",
  inputs: { path: "string", content: "string", mode: "string?" },
  replaceOn: ["path"],
  readLag: "0s",
  key: ({ path }) => normalize(path),

  // Relative to the project, so that it is the same in every checkout.
  async identify(id, { projectDir }) {
    const [project, file] = await Promise.all([realpath(projectDir), realpath(resolve(projectDir, id))]);
    return relative(project, file).replaceAll(sep, "/");
  },

  check({ path, mode }) {
    if (typeof path === "string" && (/^$|\0|\/$/.test(path) || path.endsWith(sep)))
      throw invalidInput("path", "the path of a file");
    if (typeof mode === "string" && !/^[0-7]{3,4}$/.test(mode)) throw invalidInput("mode", 'octal, such as "0644"');
  },

  async create(inputs, { projectDir, checkpoint }) {
    const target = resolve(projectDir, inputs.path);
    const draft = draftBeside(target);
    await mkdir(dirname(target), { recursive: true });
    try {
      await writeDraft(draft, inputs.content, modeOf(inputs));
      await publish(draft, target, inputs.path);
      await checkpoint({ id: inputs.path });
    } finally {
      await rm(draft, { force: true });
    }
    return { id: inputs.path };
  },

  // Until the checkpoint, the draft is a hard link to the file, which proves that this create made it.
  async find({ path }, { projectDir }) {
    const target = resolve(projectDir, path);
    // On Windows an inode number has 64 bits, and as a `number` it can equal another file's.
    const exactStat = (name: string) => unlessMissing(lstat(name, { bigint: true }));
    const [file, draft] = await Promise.all([target, draftBeside(target)].map(exactStat));
    return file && file.ino === draft?.ino ? { id: path } : undefined;
  },

  async observe({ id, inputs }, { projectDir }) {
    const target = resolve(projectDir, id);
    const stats = await statIfAny(target);
    // A folder or a link in its place is somebody else's.
    if (!stats?.isFile()) return { status: "gone" };
    const mode = stats.mode & PERMISSIONS;
    return {
      status: "ready",
      inputs: {
        path: id,
        content: await liveContent(target, stats, inputs.content),
        mode: hasMode(mode, modeOf(inputs)) ? inputs.mode : mode.toString(8).padStart(4, "0"),
      },
    };
  },

  async update({ id }, next, { projectDir }) {
    const target = resolve(projectDir, id);
    const stats = await statIfAny(target);
    if (stats && !stats.isFile()) throw alreadyThere(id);
    const draft = draftBeside(target);
    try {
      await writeDraft(draft, next.content, modeOf(next) ?? (stats && stats.mode & PERMISSIONS), stats);
      // Windows does not replace a read-only file.
      if (stats && process.platform === "win32") await chmod(target, 0o666);
      moveIntoPlace(draft, target);
    } finally {
      await rm(draft, { force: true });
    }
  },

  async delete({ id }, { projectDir }) {
    const target = resolve(projectDir, id);
    if ((await statIfAny(target))?.isFile()) await rm(target, { force: true });
    if (await statIfAny(draftBeside(target))) await rm(draftBeside(target), { force: true });
  },
});

function modeOf({ mode }: FileInputs): number | undefined {
  return mode ? Number.parseInt(mode, 8) : undefined;
}

/** Windows keeps only whether a file is read-only, so any other difference there would be drift for ever. */
function hasMode(live: number, wanted: number | undefined): boolean {
  const kept = process.platform === "win32" ? OWNER_WRITES : PERMISSIONS;
  return wanted !== undefined && (live & kept) === (wanted & kept);
}

/** One name for each file, so that its next change clears away a draft that a crash left. */
function draftBeside(target: string): string {
  return join(dirname(target), `.settle-${createHash("sha256").update(basename(target)).digest("hex").slice(0, 16)}`);
}

async function writeDraft(draft: string, content: string, mode: number | undefined, former?: Stats): Promise<void> {
  await rm(draft, { force: true });
  // Made with its final mode, so that private content is never readable, even briefly.
  const handle = await open(draft, "wx", mode);
  try {
    if (former && process.getuid?.() === 0) await handle.chown(former.uid, former.gid);
    await handle.writeFile(content);
    if (mode !== undefined) await handle.chmod(mode);
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Unlike a rename, a link fails if the name is taken. */
async function publish(draft: string, target: string, path: string): Promise<void> {
  try {
    await link(draft, target);
  } catch {
    if (await statIfAny(target)) throw alreadyThere(path);
    // This file system has no hard links.
    moveIntoPlace(draft, target);
  }
}

async function liveContent(target: string, { size }: Stats, stored = ""): Promise<string> {
  const expected = Buffer.from(stored);
  const bytes = size <= Math.max(expected.length, LARGEST_SHOWN) ? await readFile(target) : undefined;
  if (bytes?.equals(expected)) return stored;
  const text = bytes?.toString();
  return text !== undefined && bytes?.equals(Buffer.from(text)) ? text : `(${size} bytes, too large or not text)`;
}

function statIfAny(path: string): Promise<Stats | undefined> {
  return unlessMissing(lstat(path));
}

async function unlessMissing<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    throw error;
  }
}

function alreadyThere(path: string): SettleError {
  return new SettleError({
    code: "already-exists",
    summary: `${path} already exists, and this stack did not make it`,
    path: ["path"],
    next: { text: `Remove it, or adopt it with the option { import: ${JSON.stringify(path)} }.` },
  });
}
