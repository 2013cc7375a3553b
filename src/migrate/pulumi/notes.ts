import type { Carried } from "./carried.ts";
import type { PulumiResource, PulumiStack } from "./read.ts";

/** What the user should know before the first `up`. */
export function notesOn(
  { pending }: PulumiStack,
  carried: readonly Carried[],
  left: ReadonlyMap<PulumiResource, string>,
  outputs: readonly string[],
): string[] {
  const list = (heading: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? [[heading, ...lines].join("\n  ")] : [];
  const lacksPackage = [...left.values()].some((why) => why.endsWith(" package"));
  return [
    ...list(
      "Not carried over. Settle will neither change nor delete these:",
      [...left].map(([{ type, name, id }, why]) => `${type} "${name}"${id && ` (${id})`}: ${why}.`),
    ),
    ...(lacksPackage
      ? [
          "If such a package bridges a Terraform provider, `settle add` that first, and import into an empty stack again.",
        ]
      : []),
    ...list(
      "Pulumi stopped halfway through these. Check what became of each:",
      pending.map(({ operation, urn }) => `${operation} ${urn}`),
    ),
    ...list(
      "To look at; the program says the same in comments:",
      carried.flatMap(({ address, remarks = [] }) => remarks.map((remark) => `${address}: ${remark}`)),
    ),
    ...(outputs.length > 0
      ? [
          "The stack's outputs are written out as they are now, since Pulumi does not record where they came from. Point them at their resources.",
        ]
      : []),
    "The export holds secrets in the clear, so delete it. Pulumi still counts these objects as its own: never run `pulumi destroy`, and drop its stack with `pulumi stack rm --force`.",
  ];
}
