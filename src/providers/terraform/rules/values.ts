import type { RuleContext } from "./rule.ts";

/** A flag as a program or stack config may give it. */
export function isOn(value: unknown): boolean {
  return String(value) === "true";
}

export function isOff(value: unknown): boolean {
  return String(value) === "false";
}

/** A flag as a provider reads it from a variable, by Go's `ParseBool`. */
export function parsesAsTrue(value: unknown): boolean {
  return /^(?:1|t|true)$/i.test(String(value));
}

/** A provider's setting: from its config, or else from the first of these variables that is set. */
export function settingOf({ config, env }: RuleContext, name: string, ...variables: string[]): string | undefined {
  return [config[name], ...variables.map((variable) => env[variable])].find(
    (value) => typeof value === "string" && value !== "",
  );
}
