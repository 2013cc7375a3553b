import { messageOf, type Problem, SettleError } from "../model/diagnostic.ts";
import { listed, plural, toned } from "./render/text.ts";
import { EXIT_CODES, type Session } from "./session.ts";

/** npm and npx pass on the SIGINT that the terminal has already sent us, so one Ctrl-C arrives twice. */
const ECHO_WINDOW = 250;
/** How long a forced quit waits for a reader to take the last lines. */
const QUIT_FLUSH = 1000;

const RECOVERY = {
  text: "Whatever was started is in state, and the next run picks it up:",
  commands: ["settle preview"],
};

/**
 * Runs a command and ends the process. The user's program shares this process and can call `process.exit`, await
 * what never comes, or leave a server listening: none of those may pass for success, or keep the command from ending.
 */
export async function runToExit(session: Session, work: () => Promise<number | undefined>): Promise<never> {
  const exit = process.exit.bind(process);
  let exitCode: number | undefined;
  const abandon = (outcome: "failed" | "interrupted", problem: Problem): number => {
    session.report({ severity: "error", ...problem });
    exitCode = session.conclude(outcome);
    return exitCode;
  };

  process.on("exit", () => {
    process.exitCode =
      exitCode ??
      abandon("failed", {
        code: "early-exit",
        summary: "The process ended before the run did",
        detail: "Either the program called process.exit(), or it awaits a promise that can never settle.",
        next: RECOVERY,
      });
  });
  process.on("uncaughtException", (error) => {
    if (exitCode !== undefined) return;
    session.crashed = true;
    reportError(session, error, "An exception was thrown where nothing could catch it");
    session.abort();
  });
  onInterrupts(session, async () => {
    if (exitCode === undefined) {
      const calls = session.run?.calls() ?? [];
      const detail = calls.length > 0 ? `Calls were still in flight for ${listed(calls)}.` : undefined;
      abandon("interrupted", { code: "quit", summary: "Quit without waiting", detail, next: RECOVERY });
    }
    await Promise.race([session.terminal.flush(), new Promise((resolve) => setTimeout(resolve, QUIT_FLUSH))]);
    exit(exitCode);
  });

  const code = await work().then(
    (result) => (session.crashed ? session.conclude("failed") : (result ?? 0)),
    (error: unknown) => {
      const interrupted = session.signal.aborted && !session.crashed;
      if (!interrupted || error instanceof SettleError) reportError(session, error, "Settle met an unexpected error");
      return session.conclude(interrupted ? "interrupted" : "failed");
    },
  );
  exitCode ??= code;
  await session.terminal.flush();
  const lost = session.terminal.out.failure;
  if (lost) {
    exitCode ||= EXIT_CODES.failed;
    session.terminal.tell([[toned("alarm", "Error: "), `Could not write to stdout: ${messageOf(lost)}`]]);
    await session.terminal.flush();
  }
  return exit(exitCode);
}

function onInterrupts(session: Session, quit: () => void): void {
  let firstAt: number | undefined;
  const interrupt = (signal: NodeJS.Signals): void => {
    if (firstAt === undefined) {
      firstAt = Date.now();
      const calls = session.run?.calls() ?? [];
      const waiting =
        calls.length > 0 ? ` Waiting for ${plural(calls.length, "call")} in flight: ${listed(calls)}.` : "";
      session.terminal.tell([
        [],
        [toned("update", "Stopping."), waiting],
        [toned("quiet", "Press Ctrl-C again to quit at once.")],
      ]);
      session.abort();
      return;
    }
    const isEcho = process.env.npm_command && session.terminal.canAsk && Date.now() - firstAt < ECHO_WINDOW;
    // A closed terminal can send SIGHUP more than once, which is not a request to quit at once.
    if (!isEcho && signal !== "SIGHUP") quit();
  };
  // SIGBREAK is Ctrl-Break on Windows. Elsewhere it never fires.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"] as const) process.on(signal, interrupt);
}

function reportError(session: Session, error: unknown, otherwise: string): void {
  if (error instanceof SettleError) {
    for (const diagnostic of error.diagnostics) session.report(diagnostic);
  } else {
    const next = { text: "For a stack trace, run it again with SETTLE_DEBUG=1." };
    session.report({ severity: "error", code: "unexpected", summary: otherwise, detail: messageOf(error), next });
  }
  if (process.env.SETTLE_DEBUG) console.error(error);
}
