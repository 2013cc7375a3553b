import { join } from "node:path";
import { SettleError } from "../../model/diagnostic.ts";
import { isAttributes } from "../../model/value.ts";
import { parseJson } from "../../support/parse-json.ts";
import { readOptionalTextFile } from "../../support/text-file.ts";

/** The `name` in a folder's `package.json`. */
export function packageName(dir: string): string | undefined {
  const manifest = parseJson(readOptionalTextFile(join(dir, "package.json"), { shownAs: "package.json" }) ?? "");
  return (isAttributes(manifest) && typeof manifest.name === "string" && manifest.name.trim()) || undefined;
}

/** Refuses another project's state. A state that records no project is accepted. */
export function requireProject(
  { name }: { readonly name?: string },
  recorded: string | undefined,
  where: string,
): void {
  if (recorded === undefined || recorded === name) return;
  throw new SettleError({
    code: "other-project",
    summary: `The state in ${where} belongs to the project ${JSON.stringify(recorded)}`,
    detail:
      `This project ${name === undefined ? "has no name" : `is ${JSON.stringify(name)}`}. ` +
      "Two projects on one state would delete each other's resources, so nothing was changed.",
    next: {
      text:
        "Give this project a state URL of its own, with another ?schema= or S3 prefix. " +
        `If it is the same project, put name: ${JSON.stringify(recorded)} in settle.yaml.`,
    },
  });
}
