import type { ProviderFamily } from "../kit/index.ts";
import { type ProviderSource, parseSource } from "./install/source.ts";
import { providerPackage, providerType } from "./package.ts";
import { startEarly } from "./warm.ts";

const families = new Map<string, { source: ProviderSource; family: ProviderFamily }>();

/** For a provider that the running program names. Its process starts now. */
export function useProvider(text: string): { source: ProviderSource; family: ProviderFamily } {
  let known = families.get(text);
  if (!known) {
    const source = parseSource(text);
    known = { source, family: { package: providerPackage(text), type: providerType(source) } };
    families.set(text, known);
  }
  startEarly(known.source);
  return known;
}
