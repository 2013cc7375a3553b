import { parseAddress, prefixesOf } from "../../model/address.ts";
import { formatDuration } from "../../model/duration.ts";
import { BLANK, type Line, toned } from "../render/text.ts";
import type { Activity, Board } from "./board.ts";
import { bar, fit, shorten } from "./fit.ts";
import { statusOf } from "./words.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const MOST_ROWS = 20;
const DEEPEST_INDENT = 4;
const SHORTEST_LABEL = 14;
/** The spinner, the time, and the last columns, which are never filled. */
const BESIDE_LABEL = 13;

export interface Screen {
  readonly columns: number;
  readonly rows: number;
  readonly now: number;
  readonly startedAt: number;
}

/** The live display at one moment: what is under way, as a tree by component, above the overall progress. */
export function frame(board: Board, screen: Screen): Line[] {
  const budget = Math.max(0, Math.min(MOST_ROWS, screen.rows - 4));
  const shown = select(board, budget);
  const hidden = board.active.size - shown.length;
  return [
    ...(shown.length > 0 ? [BLANK, ...tree(board, shown, screen)] : []),
    ...(hidden > 0 && budget > 0 ? [[toned("quiet", `  … and ${hidden} more under way`)]] : []),
    statusLine(board, screen),
  ].map((line) => fit(line, screen.columns - 1));
}

/** The oldest operations that fit, with their components' rows: those are what a user is wondering about. */
function select(board: Board, budget: number): Activity[] {
  const shown: Activity[] = [];
  const groups = new Set<string>();
  for (const activity of board.active.values()) {
    for (const prefix of prefixesOf(activity.address)) groups.add(prefix);
    if (shown.length + 1 + groups.size > budget) break;
    shown.push(activity);
  }
  const prefixOf = (activity: Activity): string => parseAddress(activity.address).prefix;
  return shown.sort((a, b) => Number(prefixOf(a) > prefixOf(b)) - Number(prefixOf(a) < prefixOf(b)));
}

function tree(board: Board, shown: readonly Activity[], screen: Screen): Line[] {
  const indent = (depth: number): string => "  ".repeat(1 + Math.min(depth, DEEPEST_INDENT));
  const longest = Math.max(...shown.map((activity) => wordsOf(activity).length));
  // The reason matters more than the address, whose end is enough to know it by.
  const forLabels = Math.min(Math.floor(screen.columns * 0.45), screen.columns - longest - BESIDE_LABEL);
  const labelled = shown.map((activity) => {
    const prefixes = prefixesOf(activity.address);
    const margin = indent(prefixes.length);
    const room = Math.max(SHORTEST_LABEL, forLabels - margin.length);
    return { activity, prefixes, margin, label: shorten(activity.address.slice(prefixes.at(-1)?.length), room) };
  });
  const width = Math.max(...labelled.map(({ margin, label }) => margin.length + label.length));
  const tallies = talliesOf(board, new Set(labelled.flatMap(({ prefixes }) => prefixes)));
  const lines: Line[] = [];
  for (const { activity, prefixes, margin, label } of labelled) {
    for (const [depth, prefix] of prefixes.entries()) {
      const tally = tallies.get(prefix);
      if (!tallies.delete(prefix)) continue;
      const name = toned("strong", prefix.slice(prefixes[depth - 1]?.length));
      lines.push([indent(depth), name, toned("quiet", tally?.total ? `  ${tally.finished}/${tally.total}` : "")]);
    }
    const tone = activity.phase === "parked" ? "update" : "waiting";
    lines.push([
      margin,
      toned(tone, `${spinner(screen)} `),
      label.padEnd(width - margin.length),
      toned("quiet", `${seconds(screen.now - activity.startedAt).padStart(7)}  `),
      toned(tone, shortenReason(wordsOf(activity), screen.columns - width - BESIDE_LABEL)),
    ]);
  }
  return lines;
}

/** Drops the "waiting until ready" prefix, to leave room for the provider's reason. */
function wordsOf(activity: Activity): string {
  return activity.phase === "waiting" && activity.detail ? activity.detail : statusOf(activity);
}

/** A reason goes from progress to cause, as in `0/1 replicas ready; pod web-1, container web: ErrImagePull: …`. */
function shortenReason(reason: string, columns: number): string {
  const steps = [/^[^;]*; /, /^pod \S+ /, /^container \S+ /];
  return steps.reduce((text, lead) => (text.length > columns ? text.replace(lead, "") : text), reason);
}

function talliesOf(board: Board, prefixes: ReadonlySet<string>): Map<string, { finished: number; total: number }> {
  const tallies = new Map([...prefixes].map((prefix) => [prefix, { finished: 0, total: 0 }]));
  for (const [prefix, tally] of tallies) {
    for (const [address, operations] of board.remaining) {
      if (!address.startsWith(prefix)) continue;
      tally.total++;
      if (operations === 0) tally.finished++;
    }
  }
  return tallies;
}

function statusLine(board: Board, screen: Screen): Line {
  const elapsed = toned("quiet", `  ${seconds(screen.now - screen.startedAt)}`);
  if (!board.planned) {
    const { done = 0, total = 0 } = board.observing ?? {};
    const words = done < total ? `Checking what exists: ${done}/${total}` : "Planning";
    return [toned("waiting", `${spinner(screen)} `), words, elapsed];
  }
  return [
    ...bar(board.total > 0 ? board.finished / board.total : 0, Math.min(24, Math.floor(screen.columns / 4))),
    ` ${board.finished}/${board.total} done`,
    board.active.size > 0 ? `, ${board.active.size} under way` : "",
    toned("alarm", board.counts.failed > 0 ? `, ${board.counts.failed} failed` : ""),
    elapsed,
  ];
}

function spinner({ now }: Screen): string {
  return SPINNER.charAt(Math.floor(now / 100) % SPINNER.length);
}

function seconds(ms: number): string {
  return formatDuration(Math.max(0, Math.floor(ms / 1000) * 1000));
}
