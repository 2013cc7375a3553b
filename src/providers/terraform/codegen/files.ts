import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

/** As it was written: git may have changed the line ends since. */
export function contentOf(path: string): Promise<string | undefined> {
  return readFile(path, "utf8").then(
    (text) => text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n"),
    () => undefined,
  );
}

/** Leaves alone those that are as they should be. */
export async function writeGenerated(
  projectDir: string,
  files: readonly [file: string, text: string][],
): Promise<void> {
  for (const [file, text] of files) {
    const path = join(projectDir, file);
    if ((await contentOf(path)) === text) continue;
    const draft = `${path}.${randomUUID()}`;
    await mkdir(dirname(path), { recursive: true });
    await writeFile(draft, text);
    await rename(draft, path);
  }
}
