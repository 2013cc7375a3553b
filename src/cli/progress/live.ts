import type { RunEvent } from "../../model/events.ts";
import type { Line } from "../render/text.ts";
import type { Terminal } from "../terminal.ts";
import type { Board } from "./board.ts";
import { type Display, Ticker } from "./display.ts";
import { frame } from "./frame.ts";
import { doneLine, isWorthALine, logLines } from "./words.ts";

const FRAME_INTERVAL = 100;

/** On a terminal: results scroll away above, and what is under way is redrawn below them. */
export class LiveDisplay implements Display {
  readonly #startedAt = Date.now();
  readonly #ticker = new Ticker(FRAME_INTERVAL, () => this.#draw());
  #frame = { lines: [] as readonly Line[], at: this.#startedAt };
  #repaint: NodeJS.Immediate | undefined;

  constructor(
    readonly terminal: Terminal,
    readonly board: Board,
  ) {}

  show(event: RunEvent): void {
    if (event.type === "log") this.terminal.print(logLines(event.address, event.message));
    if (event.type === "done" && isWorthALine(event, this.board.planned)) {
      this.terminal.print([doneLine(event, this.board.elapsed(event))]);
    }
    if (!this.#ticker.running) return;
    // A busy run starves timers, and a stream of results would keep the footer erased between frames.
    if (Date.now() - this.#frame.at > 2 * FRAME_INTERVAL) this.#draw();
    else if (event.type === "done" || event.type === "log") this.#repaint ??= setImmediate(() => this.#paint());
  }

  pause(): void {
    this.#ticker.stop();
    this.terminal.clearFooter();
  }

  resume(): void {
    this.#ticker.start();
  }

  #draw(): void {
    const { out } = this.terminal;
    const screen = { columns: out.columns, rows: out.rows, now: Date.now(), startedAt: this.#startedAt };
    this.#frame = { lines: frame(this.board, screen), at: screen.now };
    this.#paint();
  }

  #paint(): void {
    this.#repaint = undefined;
    if (this.#ticker.running) this.terminal.drawFooter(this.#frame.lines, this.terminal.out);
  }
}
