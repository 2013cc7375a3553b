import { setTimeout as sleep } from "node:timers/promises";
import { SettleError } from "../model/diagnostic.ts";
import type { ConnectContext } from "../model/provider.ts";

export type Env = ConnectContext["env"];

export function isLoopback(url: URL): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(url.hostname);
}

/** An API's address as a user gave it. Credentials travel to it, so plain HTTP is for this machine only. */
export function endpointUrl(text: string, setting: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && (url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url)))) return url;
  throw new SettleError({
    code: "bad-endpoint",
    summary: `${setting} must be an https:// URL, not ${JSON.stringify(text)}`,
    detail: "Plain http:// is accepted only for loopback addresses.",
  });
}

/** Whether a request failed before any of it could have reached the server. */
export function neverSent(message: string): boolean {
  return /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|certificate|made no connection/.test(message);
}

export interface Retries {
  /** In milliseconds, before each further try. */
  readonly pauses: readonly number[];
  /** Whether another try may succeed. `tries` have been made so far. */
  isTransient(error: unknown, tries: number): boolean;
  /** Ends the tries, and any pause. */
  readonly signal?: AbortSignal;
}

/** Repeats `attempt` a bounded number of times. Rejects with its last error. */
export async function retrying<T>(attempt: () => Promise<T>, { pauses, isTransient, signal }: Retries): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      const pause = pauses[tries - 1];
      if (pause === undefined || !isTransient(error, tries)) throw error;
      // Requests that were throttled together must not return together.
      await sleep(pause * (0.75 + Math.random() / 2), undefined, { signal }).catch(() => Promise.reject(error));
    }
  }
}
