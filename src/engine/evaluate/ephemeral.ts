import { SettleError } from "../../model/diagnostic.ts";
import { formatPath, valueAt } from "../../model/path.ts";
import type { Marked } from "../../model/provider.ts";
import type { Attributes } from "../../model/value.ts";
import type { Traced } from "./pass.ts";

/* An ephemeral value lasts for one pass. It may configure a provider, or fill an input that is never stored. */

export function ephemeralNames({ traces }: Traced): string[] {
  return [...traces].flatMap(([name, { ephemeral }]) => (ephemeral ? name : []));
}

export function withoutEphemerals(traced: Traced): Marked<Attributes> {
  const names = ephemeralNames(traced);
  if (names.length === 0) return traced;
  return {
    value: Object.fromEntries(Object.entries(traced.value).filter(([name]) => !names.includes(name))),
    secretPaths: traced.secretPaths.filter(([name]) => !names.includes(String(name))),
  };
}

/** `kept` is what a type would journal of these inputs. */
export function refuseStoringEphemerals(inputs: Traced, kept: Attributes): void {
  for (const name of ephemeralNames(inputs)) {
    const secret = inputs.secretPaths.filter(([first]) => first === name);
    const stored = (secret.length > 0 ? secret : [[name]]).find((path) => (valueAt(kept, path) ?? null) !== null);
    if (stored) throw ephemeralWouldBeKept(`The input ${formatPath(stored)}`);
  }
}

export function ephemeralWouldBeKept(subject: string): SettleError {
  return new SettleError({
    code: "ephemeral-value",
    summary: `${subject} is made from an ephemeral value, and would be stored`,
    next: {
      text: "Give an ephemeral value only to a provider, to a write-only input, or to another ephemeral resource.",
    },
  });
}
