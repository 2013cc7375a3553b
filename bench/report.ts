import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { repoRoot } from "../test/support/index.ts";
import { HELM } from "./cases/chart.ts";
import { AWKWARD_SIZES, SIZES } from "./cases/scale.ts";
import { DELAYS } from "./cases/stores.ts";
import { chart } from "./chart.ts";
import { FLOOR, SETTLE, TOFU, TUNED } from "./contenders.ts";
import { Results } from "./results.ts";

const CONTENDERS = [SETTLE, TOFU, TUNED, FLOOR];

/** A row's median of one figure in one column. */
type Figure = (column: string, figure?: string) => number;
/** `median` is of the last sitting. */
type Row = { title: string; median: Figure; sittings: Figure[]; largest(column: string, figure: string): number };
type Target = { text: string; isMet(median: Figure): boolean };
type Compared = Row & { target?: Target };

const faster = (times: number, peer = TOFU): Target => ({
  text: `${times}x`,
  isMet: (of) => of(peer) / of(SETTLE) >= times,
});
const aheadOfTuned: Target = {
  text: "2x, and ahead of tuned",
  isMet: (of) => faster(2).isMet(of) && of(SETTLE) < of(TUNED),
};
const ofRandom = (title: string) => (title.endsWith("destroy") ? aheadOfTuned : faster(3));

/** By case, and then by the row's title. */
const TARGETS: Record<string, (title: string) => Target | undefined> = {
  roots: (title) => faster(title.endsWith("plan") ? 6 : 2),
  slow: (title) => faster(title.endsWith("plan") ? 3 : 1.5),
  aws: () => faster(8),
  nested: (title) => (title.startsWith("10,000") ? faster(4) : undefined),
  random: ofRandom,
  count: ofRandom,
  chain: () => faster(2),
  configmaps: () => faster(3),
  deployment: () => ({ text: "under 0.3 s", isMet: (of) => of(SETTLE) < 0.3 }),
  one: () => faster(1.5),
};

function chartTarget(title: string): Target {
  if (title.endsWith("install")) return { text: "at most 1.5x the time", isMet: (of) => of(SETTLE) <= 1.5 * of(HELM) };
  return faster(title.endsWith("preview") ? 4 : 1, HELM);
}

const MOST_GROWTH = 12;
const MOST_MEGABYTES = 1.5e9 / 2 ** 20;

function rowsOf(name: string): Row[] {
  const results = Results.load(name) ?? new Results();
  const figureOf =
    (sitting: Results, title: string): Figure =>
    (column, figure) =>
      sitting.median(title, column, figure) ?? Number.NaN;
  return Object.keys(results.rows).map((title) => ({
    title,
    median: figureOf(results, title),
    sittings: [results.earlier ?? [], results].flat().map((sitting) => figureOf(sitting, title)),
    largest: (column, figure) => results.largest(title, column, figure),
  }));
}

const seconds = (value: number) => (Number.isNaN(value) ? "" : `${value.toFixed(value < 10 ? 2 : 1)} s`);
const ratio = (value: number) => `${value.toFixed(value < 10 ? 2 : 1)}x`;
const whole = (value: number) => Math.round(value).toLocaleString("en-US");
const verdict = (isMet: boolean) => (isMet ? "met" : "**missed**");

const cost = (median: Figure, name: string) =>
  Number.isNaN(median(name)) ? "" : `${seconds(median(name, "cpu"))}, ${whole(median(name, "memory"))} MB`;

/** The ratio of each sitting, and a verdict that needs them all. */
function judged({ sittings, target }: Compared, peer: string): string[] {
  return [
    sittings.map((of) => ratio(of(peer) / of(SETTLE))).join(", "),
    target ? `${target.text}: ${verdict(sittings.every(target.isMet))}` : "",
  ];
}

function table(head: string[], rows: string[][]): string {
  const rule = head.map((_, column) => (column === 0 ? "---" : "--:"));
  return [head, rule, ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function tables(compared: Compared[]): Record<string, string> {
  const [small, medium, large] = SIZES.map(String) as [string, string, string];
  const [direct, delayed] = DELAYS.map(String) as [string, string];
  const stackSizes = Object.keys(Object.values(Results.load("writes")?.rows ?? {})[0] ?? {});
  return {
    wall: table(
      ["Work", ...CONTENDERS, "OpenTofu / Settle", "Target"],
      compared.map((row) => [row.title, ...CONTENDERS.map((name) => seconds(row.median(name))), ...judged(row, TOFU)]),
    ),
    calls: table(
      ["API calls", SETTLE, TOFU],
      rowsOf("slow").map(({ title, median }) => [title, whole(median(SETTLE, "calls")), whole(median(TOFU, "calls"))]),
    ),
    chart: table(
      ["Work", SETTLE, HELM, `${HELM} / Settle`, "Target"],
      rowsOf("chart").map((row) => [
        row.title,
        ...[SETTLE, HELM].map((name) => seconds(row.median(name))),
        ...judged({ ...row, target: chartTarget(row.title) }, HELM),
      ]),
    ),
    awkward: table(
      ["Shape", ...AWKWARD_SIZES.map(whole), "Growth of time", "Of memory", "Of state", "Target"],
      rowsOf("awkward").map(({ title, median }) => {
        const [few, many] = AWKWARD_SIZES.map(String) as [string, string];
        const growth = ["wall", "memory", "state"].map((figure) => median(many, figure) / median(few, figure));
        return [
          title,
          seconds(median(few)),
          seconds(median(many)),
          ...growth.map(ratio),
          verdict(Math.max(...growth) <= MOST_GROWTH),
        ];
      }),
    ),
    cost: table(
      ["Work", ...CONTENDERS],
      compared.map(({ title, median }) => [
        title.replace(/^Deployment.*/, "Deployment: create"),
        ...CONTENDERS.map((name) => cost(median, name)),
      ]),
    ),
    scale: table(
      ["Shape", ...SIZES.map(whole), "Growth for 10x", `CPU at ${whole(+large)}`, "Most memory", "Targets"],
      rowsOf("scale").map(({ title, median, largest }) => {
        const growth = [median(medium) / median(small), median(large) / median(medium)];
        const memory = largest(large, "memory");
        return [
          title,
          ...[small, medium, large].map((size) => seconds(median(size))),
          growth.map(ratio).join(", "),
          seconds(median(large, "cpu")),
          `${whole(memory)} MB`,
          verdict(Math.max(...growth) <= MOST_GROWTH && memory < MOST_MEGABYTES),
        ];
      }),
    ),
    writes: table(
      ["Resources in the stack", ...stackSizes.map((size) => whole(+size))],
      rowsOf("writes").map(({ title, median }) => [title, ...stackSizes.map((size) => whole(median(size, "written")))]),
    ),
    stores: table(
      ["Store", "On loopback", `${delayed} ms away`, "Ratio"],
      rowsOf("stores").map(({ title, median }) => [
        title,
        seconds(median(direct)),
        seconds(median(delayed)),
        ratio(median(delayed) / median(direct)),
      ]),
    ),
  };
}

/** Redraws the chart and the marked tables of docs/performance.md from the saved results. Returns the tables. */
export function renderDocs(): string {
  const compared = Object.entries(TARGETS).flatMap(([name, target]) =>
    rowsOf(name).map((row) => ({ ...row, target: target(row.title) })),
  );
  const bars = compared.map(({ title, median }) => ({
    title,
    seconds: CONTENDERS.map((name) => median(name)).filter((value) => !Number.isNaN(value)),
  }));
  writeFileSync(join(repoRoot, "docs/performance.svg"), chart(CONTENDERS, bars));

  const rendered = tables(compared);
  const page = join(repoRoot, "docs/performance.md");
  const marked = /(<!-- bench:(\w+) -->\n).*?(<!-- end -->)/gs;
  const fill = (_: string, open: string, name: string, close: string) => `${open}${rendered[name]}\n${close}`;
  writeFileSync(page, readFileSync(page, "utf8").replace(marked, fill));
  return `\n${Object.values(rendered).join("\n\n")}`;
}
