// A broken invariant. Its message starts with the invariant's name.

export class Violation extends Error {}

/** `what` is a function, since nearly every check holds. */
export function check(holds, invariant, what) {
  if (!holds) throw new Violation(`${invariant}: ${what()}`);
}
