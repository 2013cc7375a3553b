/** The engine's only source of time and chance, so that a test can replace both. */
export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Calls `action` after `ms`, unless the returned function is called first. */
  after(ms: number, action: () => void): () => void;
  /** In [0, 1), for jitter. */
  random(): number;
  /** An identifier that no other run will ever make. */
  uniqueId(): string;
}

const LONGEST_TIMER = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: Date.now,
  random: Math.random,
  uniqueId: () => crypto.randomUUID(),
  after(ms, action) {
    const timer = setTimeout(action, Math.min(ms, LONGEST_TIMER));
    return () => clearTimeout(timer);
  },
};
