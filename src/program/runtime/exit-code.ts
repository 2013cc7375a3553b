/*
 * `process.exitCode = 1` is how a script that catches its own error says that it failed. Node does not let that property
 * be redefined, so an assignment cannot be intercepted, and many runs share it. So each call of the user's code has a
 * value of its own, which is swapped into the process while that code runs, and out again before anyone else's does.
 */

/** `process.exitCode`, as the host or one call of the user's code last left it. */
export interface ExitCode {
  value?: typeof process.exitCode;
}

const host: ExitCode = {};
let current = host;

/** Puts `next` in the process, by default the host's, and gives the one that it displaced. */
export function swapExitCode(next = host): ExitCode {
  const previous = current;
  if (next === previous) return previous;
  previous.value = process.exitCode;
  process.exitCode = next.value;
  current = next;
  return previous;
}
