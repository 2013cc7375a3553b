import type { Diagnostic } from "../model/diagnostic.ts";
import type { Command, RunEvent, Summary } from "../model/events.ts";
import type { Counts, Plan, PlanStep } from "../model/plan.ts";
import type { CommandResult } from "../stack/types.ts";
import type { Flags } from "./flags.ts";
import { Board } from "./progress/board.ts";
import type { Display } from "./progress/display.ts";
import { LineDisplay } from "./progress/lines.ts";
import { planLines, section, spoilsPlan } from "./render/plan.ts";
import { stepLines } from "./render/step.ts";
import { errorReminder, summaryLines } from "./render/summary.ts";
import { BLANK, type Line } from "./render/text.ts";
import { writeReports } from "./report/files.ts";
import { EXIT_CODES, type RunInFlight, type Session } from "./session.ts";

const RESULTS_PER_SCREEN = 12;

/** Turns one run's events into what the user sees, and the user's answers into approvals. */
export class RunView implements RunInFlight {
  readonly #board = new Board();
  readonly #events: RunEvent[] = [];
  readonly #startedAt = Date.now();
  /** Absent with `--json`. */
  #display: Display | undefined;
  #resultsShown = 0;
  /** How many results had been shown when the first error was. */
  #firstErrorAt: number | undefined;
  /** Errors from planning are shown after the plan, which would otherwise scroll them away. */
  readonly #planErrors: Diagnostic[] = [];

  private constructor(
    readonly session: Session,
    readonly command: Command,
    readonly reports: readonly string[],
    private readonly brief: boolean,
  ) {}

  static async open(
    session: Session,
    command: Command,
    { report = [], summary = false }: Flags = {},
  ): Promise<RunView> {
    const view = new RunView(session, command, report, summary);
    const { terminal } = session;
    session.run = view;
    if (session.streamsEvents) return view;
    view.#display = terminal.out.canRedraw
      ? new (await import("./progress/live.ts")).LiveDisplay(terminal, view.#board)
      : new LineDisplay((lines) => terminal.print(lines), view.#board);
    view.#display.resume();
    return view;
  }

  readonly onEvent = (event: RunEvent): void => {
    const { session } = this;
    if (this.reports.length > 0) this.#events.push(event);
    // The summary waits for `finish`, since writing a report can still fail the command.
    if (event.type === "summary") return;
    if (event.type === "diagnostic") this.#diagnose(event);
    else if (!this.#display) session.emit(event);
    else if (event.type === "plan") this.#showPlan(event);
    else this.#display.show(event);
    if (this.#board.planned && event.type === "done") this.#resultsShown++;
    this.#board.record(event);
  };

  /** With `--json` the plan has gone to a program, so the person who is asked gets a copy. */
  approve(question: string, plan: Plan): Promise<boolean> {
    return this.#ask(
      this.#display ? [] : [...planLines(plan, this.session.directory, { brief: this.brief }), BLANK],
      question,
    );
  }

  /** Nobody is asked, so this is the last chance to see which stack is about to change. */
  approveInAdvance(): true {
    const { terminal, stack } = this.session;
    this.#display?.pause();
    if (this.#display) terminal.print([[`Approved by --yes for stack ${stack}.`], BLANK]);
    this.#display?.resume();
    return true;
  }

  approveUnplanned(steps: readonly PlanStep[]): Promise<boolean> {
    const lines = steps.flatMap((step) => stepLines(step, this.session.directory));
    return this.#ask(
      [BLANK, ...section("The plan that you approved did not show these", lines, "alarm")],
      `Do them too, on stack ${this.session.stack}?`,
    );
  }

  calls(): string[] {
    return [...this.#board.active.values()]
      .filter(({ phase, operation }) => phase === "working" && operation !== "read")
      .map(({ address }) => address);
  }

  counts(): Counts {
    return this.#board.counts;
  }

  /** Writes the reports and the summary, and gives the exit code. `more` is added to the JSON summary. */
  async finish(result: CommandResult, more?: object): Promise<number> {
    const { session, command } = this;
    const run = { command, stack: session.stack, startedAt: this.#startedAt, endedAt: Date.now(), plan: result.plan };
    this.#display?.pause();
    this.#showPlanErrors();
    const { counts, forgotten, outputs } = result;
    const ending = (outcome: Summary["outcome"]): Summary => ({
      ok: outcome === "done",
      outcome,
      counts,
      ...(forgotten && { forgotten }),
      outputs,
    });
    const ran = ending(session.crashed ? "failed" : result.outcome);
    const faults = await writeReports(this.reports, {
      ...run,
      directory: session.directory,
      summary: ran,
      diagnostics: result.diagnostics.map((diagnostic) => session.withContext(diagnostic)),
      events: this.#events,
    });
    for (const fault of faults) session.report(fault);
    const summary = faults.length > 0 && ran.ok ? ending("failed") : ran;
    session.emit({ type: "summary", ...summary, ...more });
    if (this.#display) {
      const scrolledAway = this.#resultsShown - (this.#firstErrorAt ?? this.#resultsShown) > RESULTS_PER_SCREEN;
      const reminder = scrolledAway ? errorReminder(result.diagnostics) : [];
      const lines = [...reminder, ...summaryLines({ ...run, summary })];
      session.terminal.print(this.#resultsShown > 0 && lines.length > 0 ? [BLANK, ...lines] : lines);
    }
    return EXIT_CODES[summary.outcome];
  }

  #diagnose(diagnostic: Diagnostic): void {
    if (diagnostic.severity === "error") this.#firstErrorAt ??= this.#resultsShown;
    if (this.#display && !this.#board.planned && diagnostic.severity === "error") this.#planErrors.push(diagnostic);
    else this.session.report(diagnostic);
  }

  #showPlan(plan: Plan): void {
    const hasErrors = this.#planErrors.length > 0;
    const lines = planLines(plan, this.session.directory, {
      hasErrors: this.#planErrors.some(spoilsPlan),
      brief: this.brief,
    });
    this.session.terminal.print(this.command === "preview" && !hasErrors ? lines : [...lines, BLANK]);
    this.#showPlanErrors();
  }

  #showPlanErrors(): void {
    for (const error of this.#planErrors.splice(0)) this.session.report(error);
  }

  async #ask(preamble: readonly Line[], question: string): Promise<boolean> {
    const { terminal, signal } = this.session;
    this.#display?.pause();
    terminal.tell(preamble);
    const approved = await terminal.confirm(question, signal);
    this.#display?.resume();
    return approved;
  }
}
