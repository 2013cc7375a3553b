import { syncBuiltinESMExports } from "node:module";
import { SettleError } from "../../model/diagnostic.ts";
import { currentActivity, ownerOf } from "./activity.ts";
import { captureSite, misuse } from "./frame.ts";
import { markThisCopyRunning } from "./running-copy.ts";

let installed = false;

/**
 * Turns what would end the process into a fault of the run whose code did it. Everyone else's faults take their usual
 * course. Listeners could not do that: adding one silences all crashes, and a test runner's own would still fire.
 */
export function guardProcess(): void {
  if (installed) return;
  installed = true;
  markThisCopyRunning();

  const emit = process.emit as (this: unknown, ...args: unknown[]) => boolean;
  process.emit = function (this: unknown, ...args: unknown[]): boolean {
    const [event, error, promise] = args;
    // The monitor's event is the only one sent when a domain or a capture callback takes the exception.
    const isMonitor = event === "uncaughtExceptionMonitor";
    const isThrow = isMonitor || event === "uncaughtException";
    const activity = event === "unhandledRejection" ? ownerOf(promise) : isThrow ? currentActivity() : undefined;
    // After the run has ended, only Settle's own errors are still caught, such as one for a late declaration.
    if (!activity || (activity.frame.run.closed && !(error instanceof SettleError))) return emit.apply(this, args);
    activity.onFault(error);
    return isMonitor ? emit.apply(this, args) : true;
  } as typeof process.emit;

  const exit = process.exit;
  process.exit = (...args) => {
    const activity = currentActivity();
    if (!activity || activity.frame.run.closed) return exit.apply(process, args);
    const error = misuse(captureSite(), {
      code: "program-exited",
      summary: `The program called process.exit(${args[0] ?? ""})`,
      detail: "What it would have declared after that is unknown, so nothing is taken for removed.",
      next: { text: "Return or throw instead." },
    });
    // Reported here too, since the program may catch it.
    activity.onFault(error);
    throw error;
  };
  // Otherwise `import { exit } from "node:process"` could still give the original.
  syncBuiltinESMExports();
}
