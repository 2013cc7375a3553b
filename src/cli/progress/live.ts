import type { RunEvent } from "../../model/events.ts";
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

  constructor(
    readonly terminal: Terminal,
    readonly board: Board,
  ) {}

  show(event: RunEvent): void {
    if (event.type === "log") this.terminal.print(logLines(event.address, event.message));
    if (event.type === "done" && isWorthALine(event, this.board.planned)) {
      this.terminal.print([doneLine(event, this.board.elapsed(event))]);
    }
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
    this.terminal.drawFooter(frame(this.board, screen), out);
  }
}
