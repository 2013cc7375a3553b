import { mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { writeAtomically } from "./atomic-file.ts";

/** A file's text with LF line ends, since git may have changed them. Undefined if it cannot be read. */
export function contentOf(path: string): Promise<string | undefined> {
  return readFile(path, "utf8").then(
    (text) => text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n"),
    () => undefined,
  );
}

/** Skips files that already have the right content. */
export async function writeGenerated(
  projectDir: string,
  files: readonly [file: string, text: string][],
): Promise<void> {
  for (const [file, text] of files) {
    const path = join(projectDir, file);
    if ((await contentOf(path)) === text) continue;
    await mkdir(dirname(path), { recursive: true });
    writeAtomically(path, text);
  }
}

/** Empty if there is nothing to say. The text cannot end the comment. */
export function docComment(paragraphs: (string | false | undefined)[], deprecated?: string, margin = ""): string {
  if (deprecated === undefined && !paragraphs.some(Boolean)) return "";
  const parts = [...paragraphs, deprecated !== undefined && `@deprecated ${deprecated}`];
  const text = parts
    .flatMap((part) => (part ? part.trim() : []))
    .join("\n\n")
    .replaceAll("*/", "*\\/");
  const lines = text.split(/\r\n|[\n\r\u2028\u2029]/);
  if (lines.length === 1) return text && `${margin}/** ${text} */\n`;
  return `${margin}/**\n${lines.map((line) => `${`${margin} * ${line}`.trimEnd()}\n`).join("")}${margin} */\n`;
}
