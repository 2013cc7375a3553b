import type { Env } from "./network.ts";

const KEY_VARIABLES = ["SETTLE_AGE_KEY", "SETTLE_PASSPHRASE", "SETTLE_NEW_PASSPHRASE"];

/** The environment for providers and child processes. They must not get the keys that decrypt the stack. */
export function withoutKeys(env: Env): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !KEY_VARIABLES.includes(name)));
}

let withheld: Env = {};

/**
 * For the command line, which owns its process: takes the keys out of `process.env`, so that a process which the
 * program starts itself does not inherit them.
 */
export function withholdKeys(): void {
  withheld = {
    ...withheld,
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => KEY_VARIABLES.includes(name))),
  };
  for (const name of KEY_VARIABLES) delete process.env[name];
}

/** The process's environment as it was started. */
export function processEnv(): Env {
  return { ...withheld, ...process.env };
}

/** For a library that starts a process at once, and has no option for its environment. */
export function hidingKeys<T>(start: () => T): T {
  const { env } = process;
  process.env = withoutKeys(env);
  try {
    return start();
  } finally {
    process.env = env;
  }
}
