/** Undefined if `action` throws. For work that nothing depends on, such as reading a cache or tidying up. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
