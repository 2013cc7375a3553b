import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, SettleError } from "../model/diagnostic.ts";
import { UnreachableError } from "../model/errors.ts";

/** Repeats a write for `patience` milliseconds while its store is away. `failed` is told before each pause. */
export async function retryWrite(
  where: string,
  patience: number,
  write: () => Promise<void>,
  failed?: (error: UnreachableError, attempt: number) => void,
): Promise<void> {
  const deadline = Date.now() + patience;
  for (let attempt = 0; ; attempt++) {
    try {
      return await write();
    } catch (error) {
      if (error instanceof SettleError) throw error;
      if (!(error instanceof UnreachableError) || Date.now() >= deadline) {
        throw new SettleError({
          code: "state-not-saved",
          summary: `Cannot save state to ${where}`,
          detail: messageOf(error),
          next: { text: "Run the command again once that is mended. It settles the calls that were under way." },
        });
      }
      failed?.(error, attempt);
      await sleep(Math.min(5000, 50 * 2 ** attempt) * (0.5 + Math.random() / 2));
    }
  }
}
