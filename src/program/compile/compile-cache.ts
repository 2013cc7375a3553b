import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../support/atomic-file.ts";
import { attempt } from "../../support/attempt.ts";
import type { Compiled } from "./bundle.ts";
import { Ingredients } from "./ingredients.ts";

const CIPHER = "aes-256-gcm";
const KEEP_FOR = 30 * 24 * 3_600_000;

/**
 * One program's compiled form, encrypted under a hash of its source files. So it opens only while they are unchanged,
 * and leaks no literal to someone who lacks them. Failing to read or write it is never an error.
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
      const { list, iv, tag } = JSON.parse(bytes.subarray(0, end).toString());
      const decipher = createDecipheriv(CIPHER, new Ingredients(list).key(), Buffer.from(iv, "base64"));
      decipher.setAuthTag(Buffer.from(tag, "base64"));
      return JSON.parse(Buffer.concat([decipher.update(bytes.subarray(end + 1)), decipher.final()]).toString());
    });
  }

  write(compiled: Compiled, ingredients: Ingredients): void {
    const { list } = ingredients;
    const key = ingredients.key();
    // A file that was saved during the compilation would be cached under the wrong content.
    if (!ingredients.complete || !key.equals(new Ingredients(list).key())) return;
    const iv = randomBytes(12);
    const cipher = createCipheriv(CIPHER, key, iv);
    const body = Buffer.concat([cipher.update(JSON.stringify(compiled)), cipher.final()]);
    const header = JSON.stringify({ list, iv: iv.toString("base64"), tag: cipher.getAuthTag().toString("base64") });
    attempt(() => {
      mkdirSync(this.#folder, { recursive: true });
      writeAtomically(this.#file, Buffer.concat([Buffer.from(`${header}\n`), body]), 0o600);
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
