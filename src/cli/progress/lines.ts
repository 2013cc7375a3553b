import { formatDuration } from "../../model/duration.ts";
import type { RunEvent } from "../../model/events.ts";
import { type Line, toned } from "../render/text.ts";
import { type Activity, type Board, keyOf } from "./board.ts";
import { type Display, Ticker } from "./display.ts";
import { doneLine, isWorthALine, logLines, progressLine, statusOf } from "./words.ts";

const TICK = 1000;
/** After this long without output a heartbeat is printed, so that the run does not look hung to a person or to CI. */
const HEARTBEAT = 30_000;
const MOST_IN_HEARTBEAT = 10;

/** Append-only progress for logs and pipes, without repeats. An operation shorter than a tick shows only its result. */
export class LineDisplay implements Display {
  readonly #ticker = new Ticker(TICK, () => this.#tick());
  /** What was said of each operation under way. */
  readonly #said = new Map<string, Set<string>>();
  readonly #startedAt = Date.now();
  #lastSpoke = Date.now();

  constructor(
    readonly print: (lines: readonly Line[]) => void,
    readonly board: Board,
  ) {}

  show(event: RunEvent): void {
    if (event.type === "log") this.#say(logLines(event.address, event.message));
    // The cloud's own words are never skipped: they may be the only trace of why something was slow.
    if (event.type === "progress" && event.detail) this.#sayOnce(event);
    if (event.type === "done") {
      this.#said.delete(keyOf(event));
      if (isWorthALine(event, this.board.planned)) this.#say([doneLine(event, this.board.elapsed(event))]);
    }
  }

  pause(): void {
    this.#ticker.stop();
  }

  resume(): void {
    this.#lastSpoke = Date.now();
    this.#ticker.start();
  }

  #tick(): void {
    const now = Date.now();
    for (const activity of this.board.active.values()) {
      if (now - activity.startedAt >= TICK) this.#sayOnce(activity);
    }
    if (now - this.#lastSpoke >= HEARTBEAT) this.#say(this.#heartbeat(now));
  }

  #heartbeat(now: number): Line[] {
    const { active, finished, total, planned, observing } = this.board;
    const planning = observing ? `planning, ${observing.done}/${observing.total} checked` : "planning";
    const stage = planned ? `${finished}/${total} done, ${active.size} under way` : planning;
    return [
      [toned("quiet", `  Still going after ${formatDuration(now - this.#startedAt)}: ${stage}`)],
      ...[...active.values()]
        .slice(0, MOST_IN_HEARTBEAT)
        .map((activity) => progressLine(activity, now - activity.startedAt)),
    ];
  }

  #sayOnce(progress: Omit<Activity, "startedAt">): void {
    const said = this.#said.get(keyOf(progress)) ?? new Set();
    const status = statusOf(progress);
    if (said.has(status)) return;
    this.#said.set(keyOf(progress), said.add(status));
    this.#say([progressLine(progress)]);
  }

  #say(lines: readonly Line[]): void {
    this.#lastSpoke = Date.now();
    this.print(lines);
  }
}
