import type { Env } from "./network.ts";

const KEY_VARIABLES = ["SETTLE_AGE_KEY", "SETTLE_PASSPHRASE", "SETTLE_NEW_PASSPHRASE"];

/** The environment for providers and child processes. What opens the stack is not their business. */
export function withoutKeys(env: Env): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !KEY_VARIABLES.includes(name)));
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
