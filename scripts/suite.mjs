// Runs every test file, or those whose paths start with an argument. The longest go first, so that none is left to
// run alone at the end.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { relative, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { run } from "node:test";
import { spec } from "node:test/reporters";

const TIMINGS = ".cache/test-seconds.json";
const SKIPS = resolve(".cache/test-skips");
const HANG_MS = 15 * 60_000;

mkdirSync(".cache", { recursive: true });
writeFileSync(SKIPS, "");
process.env.SETTLE_TEST_SKIPS = SKIPS;

const earlier = existsSync(TIMINGS) ? JSON.parse(readFileSync(TIMINGS, "utf8")) : {};

/** With no timing yet, a file that needs the lab or npm is taken to be slow, and a longer one slower. */
function expectedSeconds(file) {
  const text = readFileSync(file, "utf8");
  return earlier[file] ?? (/\bneeds\(|\bskipLoudly\(|"npm"/.test(text) ? 30 : 0) + text.length / 2000;
}

const prefixes = process.argv.length > 2 ? process.argv.slice(2) : [""];
const files = readdirSync("test", { recursive: true })
  .filter((file) => file.endsWith(".test.ts") && prefixes.some((prefix) => `test/${file}`.startsWith(prefix)))
  .map((file) => [`test/${file}`, expectedSeconds(`test/${file}`)])
  .sort(([, a], [, b]) => b - a)
  .map(([file]) => file);

const seconds = {};
const note = (message) => ({ type: "test:diagnostic", data: { nesting: 0, message } });

async function* annotate(events) {
  for await (const event of events) {
    const { type, data } = event;
    if (type === "test:fail" && !data.todo) process.exitCode = 1;
    if (type === "test:pass" && data.skip && process.env.CI) {
      process.exitCode = 1;
      yield note(`CI allows no skip: ${data.name}`);
    }
    if (type === "test:complete" && data.nesting === 0 && files.includes(relative(".", data.name))) {
      seconds[relative(".", data.name)] = data.details.duration_ms / 1000;
    }
    // The outermost plan is the last event before Node's own summary.
    if (type === "test:plan" && data.nesting === 0) yield* closingNotes().map(note);
    yield event;
  }
}

function closingNotes() {
  const slowest = Object.entries(seconds).sort(([, a], [, b]) => b - a);
  const skipped = new Set(readFileSync(SKIPS, "utf8").split("\n").filter(Boolean));
  return [
    "slowest files:",
    ...slowest.slice(0, 15).map(([file, time]) => `${time.toFixed(0).padStart(5)} s  ${file}`),
    ...[...skipped].map((line) => `SKIPPED: ${line}`),
  ];
}

// One more than the cores, since most files spend some of their time waiting for a server.
const concurrency = Math.min(availableParallelism() + 1, 6);
await pipeline(run({ files, concurrency, timeout: HANG_MS }), annotate, new spec(), process.stdout, { end: false });
writeFileSync(TIMINGS, JSON.stringify({ ...earlier, ...seconds }));
