import { SettleError } from "../model/diagnostic.ts";
import { readOptionalTextFile } from "./text-file.ts";

/** Values by section, then by key in lower case. */
export type IniSections = Map<string, Map<string, string>>;

const MAX_BYTES = 1024 * 1024;

/**
 * Reads credential files as one, later ones winning; those that do not exist are skipped.
 * With `verbatim`, a value keeps its quotes and any `#`.
 * The `ini` package would split a section named after a URL at its dots, and accepts any line at all.
 */
export function readIniFiles(paths: readonly string[], { verbatim = false } = {}): IniSections {
  const sections: IniSections = new Map();
  for (const file of paths) {
    let section: Map<string, string> | undefined;
    const lines = readOptionalTextFile(file, { maxBytes: MAX_BYTES })?.split("\n") ?? [];
    for (const [index, text] of lines.entries()) {
      const line = text.replace(verbatim ? /^\s*#.*/ : /(?:^|\s)[;#].*/, "").trim();
      const separator = line.search(/[=:]/);
      if (line.startsWith("[") && line.endsWith("]")) {
        const name = line.slice(1, -1).trim();
        section = sections.get(name) ?? new Map();
        sections.set(name, section);
      } else if (section && separator > 0) {
        const value = line.slice(separator + 1).trim();
        section.set(
          line.slice(0, separator).trim().toLowerCase(),
          verbatim ? value : value.replace(/^(["'])(.*)\1$/, "$2"),
        );
      } else if (line !== "") {
        // The line is not quoted, since it may hold a secret.
        const expected = section ? "a [section], key = value or a comment" : "a [section] before any key";
        throw new SettleError({
          code: "bad-ini",
          summary: `Expected ${expected}`,
          position: { file, line: index + 1 },
        });
      }
    }
  }
  return sections;
}
