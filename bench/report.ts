import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { repoRoot } from "../test/support/index.ts";
import { SIZES } from "./cases/scale.ts";
import { DELAYS } from "./cases/stores.ts";
import { chart } from "./chart.ts";
import { FLOOR, SETTLE, TOFU, TUNED } from "./contenders.ts";
import { Results } from "./results.ts";

const CONTENDERS = [SETTLE, TOFU, TUNED, FLOOR];

/** A row's median of one figure in one column. */
type Figure = (column: string, figure?: string) => number;
type Row = { title: string; median: Figure; largest(column: string, figure: string): number };
type Target = { text: string; isMet(median: Figure): boolean };

const faster = (times: number): Target => ({ text: `${times}x`, isMet: (of) => of(TOFU) / of(SETTLE) >= times });

const TARGETS: Record<string, Target> = {
  random: { text: "2x, and ahead of tuned", isMet: (of) => faster(2).isMet(of) && of(SETTLE) < of(TUNED) },
  chain: faster(2),
  aws: faster(8),
  configmaps: faster(3),
  deployment: { text: "under 0.3 s", isMet: (of) => of(SETTLE) < 0.3 },
  one: { text: "at most 1.5x the time", isMet: (of) => of(SETTLE) <= 1.5 * of(TOFU) },
};

const MOST_GROWTH = 12;
const MOST_MEGABYTES = 1.5e9 / 2 ** 20;

function rowsOf(name: string): Row[] {
  const results = Results.load(name) ?? new Results();
  return Object.keys(results.rows).map((title) => ({
    title,
    median: (column, figure) => results.median(title, column, figure) ?? Number.NaN,
    largest: (column, figure) => results.largest(title, column, figure),
  }));
}

const seconds = (value: number) => `${value.toFixed(value < 10 ? 2 : 1)} s`;
const ratio = (value: number) => `${value.toFixed(value < 10 ? 2 : 1)}x`;
const whole = (value: number) => Math.round(value).toLocaleString("en-US");
const verdict = (isMet: boolean) => (isMet ? "met" : "**missed**");

function table(head: string[], rows: string[][]): string {
  const rule = head.map((_, column) => (column === 0 ? "---" : "--:"));
  return [head, rule, ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function tables(compared: (Row & { target: Target })[]): Record<string, string> {
  const [small, medium, large] = SIZES.map(String) as [string, string, string];
  const [direct, delayed] = DELAYS.map(String) as [string, string];
  const stackSizes = Object.keys(Object.values(Results.load("writes")?.rows ?? {})[0] ?? {});
  return {
    wall: table(
      ["Work", ...CONTENDERS, "OpenTofu / Settle", "Target"],
      compared.map(({ title, median, target }) => [
        title,
        ...CONTENDERS.map((name) => seconds(median(name))),
        ratio(median(TOFU) / median(SETTLE)),
        `${target.text}: ${verdict(target.isMet(median))}`,
      ]),
    ),
    cost: table(
      ["Work", ...CONTENDERS],
      compared.map(({ title, median }) => [
        title.replace(/^Deployment.*/, "Deployment: create"),
        ...CONTENDERS.map((name) => `${seconds(median(name, "cpu"))}, ${whole(median(name, "memory"))} MB`),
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
  const compared = Object.entries(TARGETS).flatMap(([name, target]) => rowsOf(name).map((row) => ({ ...row, target })));
  const bars = compared.map(({ title, median }) => ({ title, seconds: CONTENDERS.map((name) => median(name)) }));
  writeFileSync(join(repoRoot, "docs/performance.svg"), chart(CONTENDERS, bars));

  const rendered = tables(compared);
  const page = join(repoRoot, "docs/performance.md");
  const marked = /(<!-- bench:(\w+) -->\n).*?(<!-- end -->)/gs;
  const fill = (_: string, open: string, name: string, close: string) => `${open}${rendered[name]}\n${close}`;
  writeFileSync(page, readFileSync(page, "utf8").replace(marked, fill));
  return `\n${Object.values(rendered).join("\n\n")}`;
}
