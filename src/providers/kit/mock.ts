import type { Provider } from "../../model/provider.ts";

/** Marks the connections of `settle-iac/testing`. */
export const MOCK = Symbol("mock");

/** Whether a scope was given a mock, which has nothing behind it to ask. */
export function isMock(provider: Provider | undefined): boolean {
  return provider !== undefined && MOCK in provider;
}
