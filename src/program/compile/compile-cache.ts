import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Compiled } from "./bundle.ts";

/** Raised whenever the compiler's settings change. */
const FORMAT = 1;
const CIPHER = "aes-256-gcm";
const KEEP_FOR = 30 * 24 * 3_600_000;

/** The files whose content, or absence, decides what a program compiles to. */
export class Ingredients {
  /** False when something else does too, so that the result must not be cached. */
  complete = true;
  readonly #digests = new Map<string, string>();

  constructor(paths: readonly string[] = []) {
    for (const path of paths) this.#add(path);
  }

  get paths(): string[] {
    return [...this.#digests.keys()];
  }

  addSource(path: string): void {
    this.#add(path);
    for (const folder of foldersAbove(path)) {
      this.#add(join(folder, "package.json"));
      this.#addTsconfig(join(folder, "tsconfig.json"));
    }
  }

  /** Files that would take over an import of `path` if they appeared. */
  addCandidates(path: string): void {
    for (const extension of ["", ".tsx", ".ts", ".js"]) this.#add(path + extension);
  }

  addPackage(specifier: string, from: string): void {
    const name = specifier.split("/", specifier.startsWith("@") ? 2 : 1);
    for (const folder of foldersAbove(join(from, "_")))
      this.#add(join(folder, "node_modules", ...name, "package.json"));
  }

  key(): Buffer {
    // The bundle names the running copy of Settle, and is compiled for the running Node.
    const facts = [FORMAT, import.meta.url, process.versions.node, [...this.#digests]];
    return createHash("sha256").update(JSON.stringify(facts)).digest();
  }

  #addTsconfig(path: string): void {
    const text = this.#add(path)?.toString() ?? "";
    const [, bases = ""] = /"extends"\s*:\s*("[^"]*"|\[[^\]]*\])/.exec(text) ?? [];
    for (const [, base = ""] of bases.matchAll(/"([^"]*)"/g)) {
      if (base.startsWith(".")) this.#addTsconfig(resolve(dirname(path), base.replace(/(\.json)?$/, ".json")));
      else this.addPackage(base, dirname(path));
    }
  }

  /** Gives the content only the first time. */
  #add(path: string): Buffer | undefined {
    if (this.#digests.has(path)) return undefined;
    const content = attempt(() =>
      statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path) : undefined,
    );
    this.#digests.set(path, content ? createHash("sha256").update(content).digest("base64") : "");
    return content;
  }
}

/**
 * One program's compiled form, encrypted under a hash of its ingredients. So it opens only while they are unchanged,
 * and tells nothing to whoever lacks them. A cache that cannot be read or written is simply no cache.
 */
export class CompileCache {
  readonly #folder: string;
  readonly #file: string;

  constructor(cache: string, entry: string) {
    this.#folder = join(cache, "programs");
    this.#file = join(this.#folder, createHash("sha256").update(entry).digest("hex"));
  }

  read(): Compiled | undefined {
    return attempt(() => {
      const bytes = readFileSync(this.#file);
      const end = bytes.indexOf("\n");
      const { paths, iv, tag } = JSON.parse(bytes.subarray(0, end).toString());
      const decipher = createDecipheriv(CIPHER, new Ingredients(paths).key(), Buffer.from(iv, "base64"));
      decipher.setAuthTag(Buffer.from(tag, "base64"));
      return JSON.parse(Buffer.concat([decipher.update(bytes.subarray(end + 1)), decipher.final()]).toString());
    });
  }

  write(compiled: Compiled, ingredients: Ingredients): void {
    const { paths } = ingredients;
    const key = ingredients.key();
    // A file that was saved during the compilation would be cached under the wrong content.
    if (!ingredients.complete || !key.equals(new Ingredients(paths).key())) return;
    const iv = randomBytes(12);
    const cipher = createCipheriv(CIPHER, key, iv);
    const body = Buffer.concat([cipher.update(JSON.stringify(compiled)), cipher.final()]);
    const header = JSON.stringify({ paths, iv: iv.toString("base64"), tag: cipher.getAuthTag().toString("base64") });
    attempt(() => {
      const draft = `${this.#file}.${iv.toString("hex")}`;
      mkdirSync(this.#folder, { recursive: true });
      writeFileSync(draft, Buffer.concat([Buffer.from(`${header}\n`), body]), { mode: 0o600 });
      renameSync(draft, this.#file);
      this.#prune();
    });
  }

  #prune(): void {
    for (const name of readdirSync(this.#folder)) {
      const path = join(this.#folder, name);
      if (statSync(path).mtimeMs < Date.now() - KEEP_FOR) rmSync(path);
    }
  }
}

function* foldersAbove(path: string): Generator<string> {
  for (let below = path; dirname(below) !== below; below = dirname(below)) yield dirname(below);
}

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
