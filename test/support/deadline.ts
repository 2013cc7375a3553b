import { systemClock } from "../../src/model/clock.ts";

const HOUR = 3_600_000;
let made = 0;

/**
 * A timeout that runs out when the test says so, once it has seen what it waits for. A short real one could run out
 * before that on a slow machine. Its timers are told from all others by their length, so tests may overlap.
 */
export function manualDeadline() {
  const length = (100 + ++made) * HOUR;
  const armed = new Set<() => void>();
  const { after } = systemClock;
  systemClock.after = (ms, action) => {
    // A timer may be set for what is left of the timeout.
    if (Math.ceil(ms / HOUR) * HOUR !== length) return after(ms, action);
    armed.add(action);
    // The real timer only keeps the process alive meanwhile.
    const cancel = after(ms, action);
    return () => {
      armed.delete(action);
      cancel();
    };
  };
  return {
    duration: `${length / 1000}s` as const,
    /** Takes effect in the next turn, as a timer would, and not in the middle of the event that prompted it. */
    expire() {
      setImmediate(() => {
        for (const action of armed) if (armed.delete(action)) action();
      });
    },
  };
}
