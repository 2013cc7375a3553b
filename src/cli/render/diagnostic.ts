import { isAbsolute, relative, sep } from "node:path";
import type { Diagnostic, Position } from "../../model/diagnostic.ts";
import { formatPath } from "../../model/path.ts";
import { indented, type Line, paragraph, toned } from "./text.ts";

/** What happened, where, and what to do. Each command is on a line of its own, to be copied. */
export function diagnosticLines(diagnostic: Diagnostic, directory: string): Line[] {
  const { severity, summary, detail, address, path, position, next } = diagnostic;
  const [headline = [], ...rest] = paragraph(summary, "strong");
  const place = [
    position && `at ${formatPosition(position, directory)}`,
    address && `in ${address}`,
    path?.length && `attribute ${formatPath(path)}`,
  ].filter(Boolean);
  return [
    [severity === "error" ? toned("alarm", "Error: ") : toned("update", "Warning: "), ...headline],
    ...indented(2, [
      ...rest,
      ...(place.length > 0 ? [[toned("waiting", place.join(", "))]] : []),
      ...(detail ? paragraph(detail) : []),
      ...(next ? paragraph(next.text) : []),
      ...(next?.commands ?? []).map((command) => ["  ", toned("strong", command)]),
    ]),
  ];
}

/** `infra.ts:12:3`, relative to `directory` for a file within it. */
export function formatPosition({ file, line, column }: Position, directory: string): string {
  const near = isAbsolute(file) ? relative(directory, file) : file;
  const shown = isAbsolute(file) && near.startsWith(`..${sep}`) ? file : near;
  return [shown, line, line && column].filter((part) => part !== undefined).join(":");
}
