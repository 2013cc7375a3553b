/**
 * `import()` of what may be an ES module outside this package. The built package is one script, which cannot call
 * `import()` once it comes from V8's code cache, so the build swaps this file for the launcher's own function.
 */
export const importModule = <T = Record<string, unknown>>(specifier: string): Promise<T> => import(specifier);
