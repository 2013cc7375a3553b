/**
 * `{ ...base, ...more }`, for code that runs for every resource. When a literal starts with a spread and then adds a
 * property, Node 20 makes a new hidden class for each object: ten times the time, and half a kilobyte that stays.
 */
export function extend<Base extends object, const More extends object>(base: Base, more: More): Base & More {
  return { ...NOTHING, ...base, ...more };
}

const NOTHING = {};
