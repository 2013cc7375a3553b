import type { Diagnostic } from "../model/diagnostic.ts";
import { EVENTS_VERSION, type EventBody, type RunEvent, type Summary } from "../model/events.ts";
import { type Counts, NO_COUNTS } from "../model/plan.ts";
import { shellWord } from "../model/shell-word.ts";
import type { Target } from "../stack/operations.ts";
import { DEFAULT_STACK } from "../stack/project/stack-name.ts";
import { diagnosticLines } from "./render/diagnostic.ts";
import { BLANK } from "./render/text.ts";
import type { Terminal } from "./terminal.ts";

export const EXIT_CODES: Readonly<Record<Summary["outcome"] | "pending", number>> = {
  done: 0,
  failed: 1,
  declined: 1,
  pending: 2,
  "could-not-ask": 3,
  interrupted: 130,
};

/** What an interrupt or a crash reports about a run that has not ended. */
export interface RunInFlight {
  /** The addresses with a call that changes something in flight. */
  calls(): string[];
  counts(): Counts;
}

/** One invocation of the CLI: its stack, where its output goes, and how it is stopped. */
export class Session {
  stack = DEFAULT_STACK;
  /** What a command with no `--stack` means in this folder. */
  defaultStack = DEFAULT_STACK;
  variables: Target["variables"];
  /** `--cwd` as it was typed. */
  cwd: string | undefined;
  run: RunInFlight | undefined;
  /** Something threw outside any call that could report it. */
  crashed = false;
  readonly #abort = new AbortController();
  #stream: { readonly command: string; state: "new" | "started" | "ended" } | undefined;

  constructor(readonly terminal: Terminal) {}

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  abort(): void {
    this.#abort.abort();
  }

  get directory(): string {
    return process.cwd();
  }

  get target(): Target {
    return {
      cwd: this.directory,
      name: this.stack,
      variables: this.variables,
      mustExist: true,
      signal: this.signal,
      onWarning: (warning) => this.report(warning),
    };
  }

  /** From now on stdout is JSON Lines, which begin with `start` and end with `summary` whatever happens. */
  streamEvents(command: string): void {
    this.terminal.reserveStdout();
    this.#stream = { command, state: "new" };
  }

  get streamsEvents(): boolean {
    return this.#stream !== undefined;
  }

  emit(event: EventBody | RunEvent): void {
    const stream = this.#stream;
    if (!stream || stream.state === "ended") return;
    const at = Date.now();
    if (stream.state === "new") {
      this.terminal.json({ type: "start", version: EVENTS_VERSION, command: stream.command, stack: this.stack, at });
    }
    stream.state = event.type === "summary" ? "ended" : "started";
    const { type, ...fields } = event;
    if (type !== "start") this.terminal.json({ type, ...fields, at: "at" in event ? event.at : at });
  }

  /** Ends the stream of a command that has no summary of its own, and gives the exit code. */
  conclude(outcome: Summary["outcome"], more?: object): number {
    const counts = this.run?.counts() ?? NO_COUNTS;
    this.emit({ type: "summary", ok: outcome === "done", outcome, counts, outputs: {}, ...more });
    return EXIT_CODES[outcome];
  }

  report(diagnostic: Diagnostic): void {
    const shown = this.withContext(diagnostic);
    if (this.#stream && this.#stream.state !== "ended") this.emit({ type: "diagnostic", ...shown });
    else this.terminal.tell([...diagnosticLines(shown, this.directory), BLANK]);
  }

  withContext(diagnostic: Diagnostic): Diagnostic {
    const { next } = diagnostic;
    if (!next?.commands) return diagnostic;
    return { ...diagnostic, next: { ...next, commands: next.commands.map((command) => this.command(command)) } };
  }

  /** A command to print. Pasted as it is, it must act on this stack, not on the default one. */
  command(text: string): string {
    if (!text.startsWith("settle ") || text.endsWith(" --help")) return text;
    const flags = [
      this.stack !== this.defaultStack && !/ --stack\b|^settle stack /.test(text)
        ? ` --stack ${shellWord(this.stack)}`
        : "",
      this.cwd !== undefined && !/ --cwd\b/.test(text) ? ` --cwd ${shellWord(this.cwd)}` : "",
    ];
    const end = /^(?:'[^']*'|"[^"]*"|[^'"])*?(?= +(?:[#|<>]|&&|--) |$)/.exec(text)?.[0].length ?? text.length;
    return text.slice(0, end) + flags.join("") + text.slice(end);
  }
}
