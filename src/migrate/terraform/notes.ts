import { formatPath } from "../../model/path.ts";
import { shippedRules } from "../../providers/terraform/rules/shipped.ts";
import { formatInstance } from "./address.ts";
import type { Carried } from "./carry.ts";
import type { Configuration } from "./configuration.ts";
import { featuresLeftBehind } from "./lifecycle.ts";
import { type CarriedProvider, DEFAULT, isBuiltIn } from "./providers.ts";
import type { TerraformState } from "./read.ts";
import type { Guess } from "./references.ts";

const MOST_NAMED = 5;

/** What an import guessed, left out or could not get right, for the user to look at. */
export function notesOn(
  state: TerraformState,
  configuration: Configuration,
  carried: readonly Carried[],
  providers: readonly CarriedProvider[],
): string[] {
  const current = carried.filter(({ instance }) => !instance.deposed);
  const note = (names: readonly string[], text: string): string[] => {
    const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "";
    return names.length > 0 ? [`${text}: ${names.slice(0, MOST_NAMED).join(", ")}${more}.`] : [];
  };
  const where = (test: (object: Carried) => unknown, among = current): string[] =>
    among.filter(test).map(({ address }) => address);
  const configurable = providers.filter(
    ({ schemas, source }) => schemas.provider.fields.size > 0 && !shippedRules(source)?.logical,
  );
  const withBasis = (wanted: string): string[] =>
    configurable.filter(({ basis }) => basis === wanted).map(({ address }) => address);
  const changing = current.filter(({ examined }) => examined.changes.length > 0);
  return [
    ...(configuration.found
      ? []
      : [
          "No Terraform files lie beside the state, so the arguments were worked out from the state alone, and no prevent_destroy or ignore_changes was carried over.",
        ]),
    ...note(
      [...new Set(configuration.faults)],
      "These could not be read, so nothing was taken from them, not even prevent_destroy",
    ),
    ...note(
      configuration.found
        ? withBasis("guessed").filter((address) => !address.endsWith(`:${DEFAULT}`))
        : withBasis("guessed"),
      "A state holds no provider settings. Give these the ones that Terraform used",
    ),
    ...note(withBasis("stack"), "These take their settings from the stack's config, which had some already"),
    ...note(
      [...configuration.variablesUsed],
      "Check the provider settings that came from variables, since a -var or -var-file may have overridden them",
    ),
    ...note(
      where(({ instance }) => instance.tainted),
      "Tainted, and so replaced by the next up",
    ),
    ...note(
      where(({ instance }) => instance.deposed, [...carried]),
      "Left over from a replacement, and so deleted by the next up",
    ),
    ...note(
      where(({ examined }) => examined.complaints.length > 0),
      "The provider does not accept the arguments found for these, so correct them by hand",
    ),
    ...note(
      changing.map(
        ({ address, examined }) => `${address} (${examined.changes.map(({ path }) => formatPath(path))[0]})`,
      ),
      "No arguments were found that plan no change for",
    ),
    ...note(
      where(({ examined }) => !examined.planned && examined.complaints.length === 0),
      "These could be validated but not planned, so they may show needless arguments",
    ),
    ...note(
      [
        ...new Set(
          current.flatMap((object) => featuresLeftBehind(object).map((feature) => `${feature} of ${object.block}`)),
        ),
      ],
      "Not carried over",
    ),
    ...note(
      state.instances.filter(isBuiltIn).map(formatInstance),
      "Built into Terraform, and so only kept for an export",
    ),
    ...note(
      state.outputs.filter(({ name }) => name === "default").map(({ name }) => name),
      "A program cannot export an output named",
    ),
    ...(state.dataSources.length > 0
      ? [
          "What came from data sources is written as fixed values. Use a provider's get… functions for those that should follow the world.",
        ]
      : []),
  ];
}

/** Every one of them: a wrong reference can replace an object later. */
export function notesOnGuesses(guesses: readonly Guess<Carried>[]): string[] {
  const note = (text: string, isWired: boolean, verb: string): string[] => {
    const lines = guesses
      .filter(({ candidates }) => (candidates.length === 1) === isWired)
      .map(({ name, path, candidates }) => {
        const sources = candidates.slice(0, MOST_NAMED).map(({ to, attribute }) => `${attribute} of ${to.address}`);
        return `  ${path.length > 0 ? `${formatPath(path)} of ` : ""}${name} ${verb} ${sources.join(" or ")}${candidates.length > MOST_NAMED ? " or others" : ""}`;
      });
    return lines.length > 0 ? [[text, ...new Set(lines)].join("\n")] : [];
  };
  return [
    ...note("These references were guessed from equal values. Check each:", true, "refers to"),
    ...note("These stay fixed values, since each has several possible sources:", false, "could come from"),
  ];
}
