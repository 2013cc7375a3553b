import { formatDuration } from "../../model/duration.ts";
import { shorten } from "../progress/fit.ts";
import { resultOf } from "../progress/words.ts";
import type { Relations } from "../render/relations.ts";
import { html, type Markup } from "./markup.ts";
import { criticalPath, type Lane, type Segment } from "./timeline.ts";

const MOST_LANES = 50;
const LONGEST_LABEL = 34;
const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200].map((s) => s * 1000);
const PHASES = {
  working: "working",
  waiting: "waiting until ready or gone",
  parked: "refused, to be tried again",
} as const;

export function timelineView(lanes: readonly Lane[], relations: Relations): Markup {
  const origin = lanes[0]?.start ?? 0;
  const length = lanes.reduce((longest, lane) => Math.max(longest, lane.end - origin), 1);
  const percent = (ms: number): string => `${((100 * ms) / length).toFixed(2)}%`;
  const critical = new Set(criticalPath(lanes, relations));
  const shown = mostTelling(lanes, critical);
  const tick = TICKS.find((ms) => length / ms <= 8) ?? length / 8;
  const marks = Array.from({ length: Math.floor(length / tick) + 1 }, (_, index) => index * tick);
  const time = (wanted: (segment: Segment) => boolean): string =>
    formatDuration(
      [...critical]
        .flatMap((lane) => lane.segments.filter(wanted))
        .reduce((total, { start, end }) => total + end - start, 0),
    );

  const row = (lane: Lane): Markup => {
    const { text, tone } = lane.done ? resultOf(lane.done) : { text: "unfinished", tone: "update" };
    const segments = lane.segments.map(({ phase, detail, start, end }) => {
      const title = `${PHASES[phase]}, ${formatDuration(end - start)}${detail ? `: ${detail}` : ""}`;
      const fits = detail !== undefined && (end - start) / length > 0.01 * Math.min(detail.length, 16);
      return html`<i class="${phase}" style="left:${percent(start - origin)};width:${percent(end - start)}" title="${title}">${fits && detail}</i>`;
    });
    return html`<div class="lane${critical.has(lane) && " critical"}">
<code title="${lane.address}">${shorten(lane.address, LONGEST_LABEL)}</code><span class="track">${segments}</span>
<span class="result"><span class="${tone}">${text}</span> ${formatDuration(lane.end - lane.start)} <span class="quiet">${lane.done?.evidence}</span></span></div>`;
  };

  return html`<p class="legend">
${Object.entries(PHASES).map(([phase, words]) => html`<span><i class="${phase}"></i>${words}</span>`)}
<span><b class="dot"></b>critical path: ${time(({ phase }) => phase === "working")} working, ${time(({ phase }) => phase !== "working")} waiting</span></p>
<div class="timeline" style="--tick:${percent(tick)}">
<div class="lane axis"><span></span><span class="track">${marks.map((ms) => html`<b style="left:${percent(ms)}">${formatDuration(ms)}</b>`)}</span></div>
${shown.map(row)}</div>
${shown.length < lanes.length && html`<p class="quiet">${shown.length} of ${lanes.length} operations: failures, the critical path, then the longest.</p>`}`;
}

function mostTelling(lanes: readonly Lane[], critical: ReadonlySet<Lane>): Lane[] {
  const rank = (lane: Lane): number => 2 * Number(lane.done?.outcome === "failed") + Number(critical.has(lane));
  const ranked = lanes.toSorted((a, b) => rank(b) - rank(a) || b.end - b.start - (a.end - a.start));
  const kept = new Set(ranked.slice(0, MOST_LANES));
  return lanes.filter((lane) => kept.has(lane));
}
