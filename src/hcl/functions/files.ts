import { createHash } from "node:crypto";
import { closeSync, openSync, readdirSync, readFileSync, readSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, join, posix, relative, resolve, sep } from "node:path";
import { fail } from "../fault.ts";
import { MAX_FILE_BYTES } from "../limits.ts";
import { set } from "../values/set.ts";
import { bool, string } from "../values/value.ts";
import { HASHES } from "./crypto.ts";
import { type Definition, type Definitions, type Host, ofStrings, STRING, text } from "./define.ts";
import { utf8 } from "./encodings.ts";

const GLOB_TOKEN = /(?<=^|\/)\*\*(?:\/|$)|\[[^\]]+\]|\\?./gsu;

/** The language writes paths with slashes on every platform. Elsewhere than on Windows, a backslash is part of a name. */
export function withSlashes(path: string): string {
  return path.replaceAll(sep, "/");
}

function expandHome(path: string, { home }: Host): string {
  if (path[0] !== "~") return path;
  if (path.length > 1 && !/[/\\]/.test(path[1] as string)) fail("Another user's home folder cannot be expanded");
  return cleaned(withSlashes(join(home ?? fail("There is no home folder"), path.slice(1))));
}

function cleaned(path: string): string {
  return posix.normalize(path).replace(/(?<=.)\/$/, "");
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return code === "ENOENT" ? undefined : fail(`The file cannot be read (${code})`);
  }
}

function reading<T>(path: string, host: Host, read: (file: string, size: number) => T): T {
  const file = resolve(host.directory, expandHome(path, host));
  const stats = statOf(file);
  if (!stats)
    fail(
      "There is no such file",
      "It must exist when the plan is made. A path starts from the root module, or from path.module.",
    );
  if (!stats.isFile()) fail("The path is not a file");
  try {
    return read(file, stats.size);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code) fail(`The file cannot be read (${code})`);
    throw error;
  }
}

function readBytes(path: string, host: Host): Buffer {
  return reading(path, host, (file, size) =>
    size > 4 * MAX_FILE_BYTES ? fail("The file is larger than the limit of 64 MiB") : readFileSync(file),
  );
}

/** Keeps a byte order mark and the line ends as they are, as Terraform does. */
export function readText(path: string, host: Host): string {
  return utf8(readBytes(path, host), "Use filebase64(), or a hash such as filesha256().");
}

/** A piece at a time, since what is hashed is often a large archive. */
function hashOf(file: string, algorithm: string, form: "hex" | "base64"): string {
  const hash = createHash(algorithm);
  const piece = Buffer.allocUnsafe(1 << 16);
  const descriptor = openSync(file, "r");
  try {
    for (let size = readSync(descriptor, piece); size > 0; size = readSync(descriptor, piece))
      hash.update(piece.subarray(0, size));
  } finally {
    closeSync(descriptor);
  }
  return hash.digest(form);
}

function globPattern(glob: string): RegExp {
  let open = 0;
  const source = glob.replace(GLOB_TOKEN, (token) => {
    if (token.startsWith("**")) return token.endsWith("/") ? "(?:.*/)?" : ".*";
    if (token === "*" || token === "?") return token === "*" ? "[^/]*" : "[^/]";
    if (token[0] === "[") return token.replace(/^\[!/, "[^");
    if (token === "{" || (open > 0 && token === "}")) {
      open += token === "{" ? 1 : -1;
      return token === "{" ? "(?:" : ")";
    }
    if (open > 0 && token === ",") return "|";
    return token.replace(/^\\/, "").replace(/[$()*+.?[\\\]^{|}]/, "\\$&");
  });
  try {
    return new RegExp(`^${source}$`, "su");
  } catch {
    return fail("The pattern is not valid");
  }
}

/** Follows links, but never one that leads back into a folder that it is in. */
function filesUnder(folder: string, depth: number, above: readonly string[]): string[] {
  if (depth < 1 || !statOf(folder)?.isDirectory()) return [];
  const real = realpathSync(folder);
  if (above.includes(real)) return [];
  return readdirSync(folder).flatMap((name) => {
    const path = join(folder, name);
    return statOf(path)?.isFile() ? [path] : filesUnder(path, depth - 1, [...above, real]);
  });
}

function fileSet(path: string, glob: string, host: Host): string[] {
  const base = resolve(host.directory, path);
  const parts = cleaned(glob).split("/");
  const fixed = parts.findIndex((part, index) => /[*?[{\\]/.test(part) || index === parts.length - 1);
  const start = join(base, ...parts.slice(0, fixed));
  const pattern = globPattern(parts.slice(fixed).join("/"));
  return filesUnder(start, glob.includes("**") ? Number.POSITIVE_INFINITY : parts.length - fixed, [])
    .filter((file) => pattern.test(withSlashes(relative(start, file))))
    .map((file) => withSlashes(relative(base, file)));
}

function ofPath(compute: (path: string, host: Host) => string): Definition {
  return { parameters: [STRING], returns: "string", run: ([path], _, host) => string(compute(text(path), host)) };
}

export const FILES: Definitions = {
  ...Object.fromEntries(
    HASHES.map(([name, algorithm, form]) => [
      `file${name}`,
      ofPath((path, host) => reading(path, host, (file) => hashOf(file, algorithm, form))),
    ]),
  ),
  file: ofPath(readText),
  filebase64: ofPath((path, host) => readBytes(path, host).toString("base64")),
  abspath: ofPath((path, host) => withSlashes(resolve(host.directory, path))),
  pathexpand: ofPath(expandHome),
  basename: ofStrings((path) => basename(path) || (path === "" ? "." : "/")),
  dirname: ofStrings((path) => cleaned(withSlashes(path).slice(0, withSlashes(path).lastIndexOf("/") + 1))),
  fileexists: {
    parameters: [STRING],
    returns: "bool",
    run: ([path], _, host) => {
      const stats = statOf(resolve(host.directory, expandHome(text(path), host)));
      return stats && !stats.isFile() ? fail("The path is not a file") : bool(stats !== undefined);
    },
  },
  fileset: {
    parameters: [STRING, STRING],
    returns: ["set", "string"],
    run: ([path, glob], _, host) => set(fileSet(text(path), text(glob), host).map(string), "string"),
  },
};
