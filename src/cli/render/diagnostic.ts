import type { Diagnostic } from "../../model/diagnostic.ts";
import { formatPath } from "../../model/path.ts";
import { formatPosition } from "./step.ts";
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
