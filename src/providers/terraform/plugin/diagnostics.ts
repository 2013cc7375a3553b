import { type Problem, SettleError } from "../../../model/diagnostic.ts";
import { DeferredError } from "../../../model/errors.ts";
import type { Path } from "../../../model/path.ts";
import type { WireDiagnostic, WirePath } from "./messages.ts";

const WARNING = 2;
const PUT_OFF = "The provider put off its answer until something that it needs exists";

export interface Diagnosed {
  readonly diagnostics?: readonly WireDiagnostic[];
  readonly deferred?: object;
}

export function pathOf({ steps = [] }: WirePath): Path {
  return steps.map((step) => step.attribute_name ?? step.element_key_string ?? step.element_key_int ?? 0);
}

/** Failures come inside successful replies. Passes the warnings on, and returns the errors as one. */
export function failureIn(reply: Diagnosed, code: string, warn?: (problem: Problem) => void): SettleError | undefined {
  const errors: Problem[] = [];
  for (const { severity, summary = "The provider gave no reason", detail, attribute } of reply.diagnostics ?? []) {
    const problem = {
      summary: summary.trim(),
      ...(detail && { detail: detail.trim() }),
      ...(attribute?.steps && { path: pathOf(attribute) }),
    };
    if (severity === WARNING) warn?.({ ...problem, code: "provider-warning" });
    else errors.push({ ...problem, code });
  }
  if (reply.deferred && errors.length === 0) errors.push({ code, summary: PUT_OFF });
  return asError(errors);
}

/** For the calls that a provider is allowed to put off. */
export function deferral({ diagnostics }: Diagnosed, code: string, secretInputs?: readonly string[]): DeferredError {
  return new DeferredError(PUT_OFF, failureIn({ diagnostics }, code), secretInputs);
}

export function asError([first, ...more]: readonly Problem[]): SettleError | undefined {
  return first && new SettleError(first, ...more);
}

/** Everything that the provider said, for rules to match on. */
export function textOf(error: SettleError): string {
  return error.diagnostics.map(({ summary, detail }) => (detail ? `${summary}: ${detail}` : summary)).join("\n");
}
