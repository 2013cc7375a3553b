import type { Site } from "../../model/diagnostic.ts";
import { formatPath } from "../../model/path.ts";
import type { Value } from "../../model/value.ts";
import { parseJson } from "../../support/parse-json.ts";
import { misuse } from "../runtime/frame.ts";

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

type Verdict<T> = { readonly value: T; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** A Standard Schema, such as those of zod, Valibot and ArkType. */
export interface Schema<T> {
  readonly "~standard": { readonly validate: (value: unknown) => Verdict<T> | Promise<Verdict<T>> };
}

/** A single value is text, so where the schema refuses `"3"` it is offered `3`. */
export function checked<T>(key: string, value: Value, schema: Schema<T>, site: Site): T {
  const verdictOn = (candidate: unknown): Verdict<T> => {
    const verdict: Verdict<T> | Promise<Verdict<T>> | undefined = schema?.["~standard"]?.validate(candidate);
    if (verdict && !(verdict instanceof Promise)) return verdict;
    verdict?.catch(() => {});
    throw misuse(site, {
      code: "invalid-config-schema",
      summary: `The schema for the config key "${key}" ${verdict === undefined ? "is not a Standard Schema" : "is async"}`,
      next: { text: "Give one that answers at once, such as z.number() from zod." },
    });
  };
  const first = verdictOn(value);
  if (!first.issues) return first.value;
  const parsed = typeof value === "string" ? parseJson(value) : undefined;
  const second = parsed === undefined ? undefined : verdictOn(parsed);
  if (second && !second.issues) return second.value;
  const reasons = second?.issues
    ? [...reasonsIn(key, second.issues, "As JSON, "), ...reasonsIn(key, first.issues, "As text, ")]
    : reasonsIn(key, first.issues);
  throw misuse(site, {
    code: "invalid-config",
    summary: `The config key "${key}" is not what the program asks for`,
    detail: reasons.join("\n"),
    next: { text: "Correct it in the stack's config file, or with settle config set." },
  });
}

function reasonsIn(key: string, issues: readonly Issue[], lead = ""): string[] {
  return issues.map(({ message, path = [] }) => {
    const steps = path.map((step) => (typeof step === "object" ? step.key : step));
    return `${lead}${formatPath([key, ...steps.map((step) => (typeof step === "number" ? step : String(step)))])}: ${message}`;
  });
}
