import type { AddProgress } from "../../stack/project/install-context.ts";
import { type Line, toned } from "../render/text.ts";
import type { Terminal } from "../terminal.ts";
import { bar, fit } from "./fit.ts";

const REDRAW_INTERVAL = 100;
const MEGABYTE = 1_000_000;

/** Shows providers being installed, on stderr: a bar each on a terminal, elsewhere a line for each quarter. */
export class InstallProgress {
  readonly #latest = new Map<string, AddProgress>();
  #drawnAt = 0;

  constructor(readonly terminal: Terminal) {}

  readonly show = (progress: AddProgress): void => {
    const { err } = this.terminal;
    const before = this.#latest.get(progress.source);
    this.#latest.set(progress.source, progress);
    const newPhase = before?.phase !== progress.phase;
    if (!err.canRedraw) {
      if (newPhase || quarterOf(before) !== quarterOf(progress)) this.terminal.tell([lineOf(progress, false)]);
    } else if (newPhase || Date.now() - this.#drawnAt >= REDRAW_INTERVAL) {
      this.#drawnAt = Date.now();
      const lines = [...this.#latest.values()].slice(2 - err.rows).map((each) => lineOf(each, true));
      this.terminal.drawFooter(
        lines.map((line) => fit(line, err.columns - 1)),
        err,
      );
    }
  };
}

function quarterOf({ done = 0, total }: AddProgress): number {
  return total ? Math.floor((4 * done) / total) : 0;
}

function lineOf({ source, version, phase, done, total }: AddProgress, withBar: boolean): Line {
  const inBytes = phase !== "importing";
  const amounts = [done, total].flatMap((n) => (n === undefined ? [] : inBytes ? (n / MEGABYTE).toFixed(1) : n));
  return [
    `${[source, version].filter(Boolean).join(" ")}: ${phase}`,
    ...(withBar && total ? [" ", ...bar((done ?? 0) / total, 20)] : []),
    toned("quiet", done === undefined ? "" : ` ${amounts.join("/")}${inBytes ? " MB" : ""}`),
  ];
}
