import { createHash } from "node:crypto";
import { readFileSync, realpathSync, statSync } from "node:fs";
import { attempt } from "../../support/attempt.ts";

/** Raised whenever the compiler's settings change. */
const FORMAT = 3;

/** What a path holds, and where that really is once links are followed. */
export interface Found {
  readonly kind: "file" | "folder";
  readonly real: string;
}

export interface IngredientList {
  /** Paths that the compiler may have tried. What is there matters, and its content does not. */
  readonly tried: readonly string[];
  readonly read: readonly string[];
}

/** The facts about the disk that decide what a program compiles to, each as it was when first asked for. */
export class Ingredients {
  /** False if the result also depends on something that is not recorded here, and so must not be cached. */
  complete = true;
  readonly #found = new Map<string, Found | undefined>();
  readonly #digests = new Map<string, string>();

  constructor({ tried, read }: IngredientList = { tried: [], read: [] }) {
    for (const path of tried) this.find(path);
    for (const path of read) this.read(path);
  }

  get list(): IngredientList {
    return { tried: [...this.#found.keys()], read: [...this.#digests.keys()] };
  }

  find(path: string): Found | undefined {
    if (this.#found.has(path)) return this.#found.get(path);
    const found = attempt((): Found | undefined => {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats?.isFile() && !stats?.isDirectory()) return undefined;
      return { kind: stats.isFile() ? "file" : "folder", real: realpathSync.native(path) };
    });
    this.#found.set(path, found);
    return found;
  }

  read(path: string): Buffer | undefined {
    if (this.find(path)?.kind !== "file") return undefined;
    const content = attempt(() => readFileSync(path));
    if (!this.#digests.has(path)) {
      this.#digests.set(path, content ? createHash("sha256").update(content).digest("base64") : "");
    }
    return content;
  }

  key(): Buffer {
    // The bundle names the running copy of Settle, and is compiled for the running Node.
    const facts = [FORMAT, import.meta.url, process.versions.node, [...this.#found], [...this.#digests]];
    return createHash("sha256").update(JSON.stringify(facts)).digest();
  }
}
