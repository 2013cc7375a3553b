import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { join } from "node:path";
import { repoRoot } from "../test/support/index.ts";

export type Sample = Record<string, number>;

/** Every sample of one case, by row and then by column. */
export class Results {
  constructor(
    readonly rows: Record<string, Record<string, Sample[]>> = {},
    /** The sitting before, of the same code. */
    readonly earlier?: Results,
  ) {}

  /** What the last run of this case saved, if it has been run. */
  static load(name: string): Results | undefined {
    if (!existsSync(pathOf(name))) return undefined;
    const { rows, earlier } = JSON.parse(readFileSync(pathOf(name), "utf8"));
    return new Results(rows, earlier && new Results(earlier));
  }

  add(row: string, column: string, measured: object): void {
    const sample = Object.fromEntries(Object.entries(measured).map(([key, value]) => [key, +value.toFixed(3)]));
    this.rows[row] ??= {};
    this.rows[row][column] ??= [];
    this.rows[row][column].push(sample);
    console.log(`  ${row}, ${column}: ${JSON.stringify(sample)}`);
  }

  median(row: string, column: string, figure = "wall"): number | undefined {
    const sorted = this.rows[row]?.[column]?.map((sample) => sample[figure]!).sort((a, b) => a - b);
    return sorted && (sorted[sorted.length >> 1]! + sorted[(sorted.length - 1) >> 1]!) / 2;
  }

  largest(row: string, column: string, figure: string): number {
    return Math.max(...(this.rows[row]?.[column] ?? []).map((sample) => sample[figure]!));
  }

  save(name: string): void {
    const commit = execFileSync("git", ["rev-parse", "--short", "HEAD"], { cwd: repoRoot, encoding: "utf8" }).trim();
    const machine = `${cpus().length} x ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB`;
    const text = JSON.stringify(
      { commit, machine, node: process.version, rows: this.rows, earlier: this.earlier?.rows },
      undefined,
      2,
    );
    mkdirSync(join(pathOf(name), ".."), { recursive: true });
    // One sample a line.
    writeFileSync(pathOf(name), `${text.replace(/\{[^{}[\]]*\}/g, (sample) => sample.replace(/\s+/g, " "))}\n`);
  }
}

function pathOf(name: string): string {
  return join(repoRoot, "bench/results", `${name}.json`);
}
