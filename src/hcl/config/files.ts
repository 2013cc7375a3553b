import { readdirSync } from "node:fs";
import { posix, resolve } from "node:path";
import type { Problem } from "../../model/diagnostic.ts";
import { readTextFile } from "../../support/text-file.ts";
import { problemAt } from "../fault.ts";
import { MAX_FILE_BYTES } from "../limits.ts";
import type { Body } from "../syntax/ast.ts";
import { parseFile } from "../syntax/body.ts";
import type { Source } from "../syntax/source.ts";

const CONFIGURATION = /^[^.].*\.(?:tf|tofu)(?:\.json)?$/;

export function isOverride(file: string): boolean {
  return /(?:^|[/_])override\.(?:tf|tofu)(?:\.json)?$/.test(file);
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter((entry) => !entry.isDirectory())
      .map(({ name }) => name)
      .sort();
  } catch {
    return [];
  }
}

/** A `.tofu` file takes the place of the `.tf` file of the same name. */
export function configurationFiles(folder: string): string[] {
  const names = namesIn(folder).filter((name) => CONFIGURATION.test(name));
  return names.filter(
    (name) => !/\.tf(?:\.json)?$/.test(name) || !names.includes(name.replace(/\.tf(?=\.json$|$)/, ".tofu")),
  );
}

/** `file` is relative to the project, and is how errors name it. */
export function readSource(projectDir: string, file: string, secret = false): Source {
  // A heredoc keeps its line ends, as in OpenTofu. Otherwise an adopted stack would show changes.
  const text = readTextFile(resolve(projectDir, file), { shownAs: file, maxBytes: MAX_FILE_BYTES, keepLineEnds: true });
  return { file, text, secret };
}

/** The parsed files of a module, overrides last. */
export function readBodies(projectDir: string, dir: string, warnings: Problem[]): { file: string; body: Body }[] {
  const files = configurationFiles(resolve(projectDir, dir)).map((name) => posix.join(dir, name));
  return files
    .toSorted((a, b) => Number(isOverride(a)) - Number(isOverride(b)))
    .map((file) => {
      const source = readSource(projectDir, file);
      const heredoc = source.text.includes("\r") && /<<-?\w+\r\n/.exec(source.text);
      if (heredoc) {
        const range = { source, start: heredoc.index, end: heredoc.index + heredoc[0].length - 2 };
        const summary = `${file} has CRLF line ends, so its heredocs have them too`;
        warnings.push(problemAt(range, "crlf-heredoc", summary, "If they are not meant, save it with LF line ends."));
      }
      return { file, body: parseFile(source) };
    });
}
