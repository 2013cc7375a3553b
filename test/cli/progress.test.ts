import assert from "node:assert/strict";
import { test } from "node:test";
import { Board } from "../../src/cli/progress/board.ts";
import { frame } from "../../src/cli/progress/frame.ts";
import { InstallProgress } from "../../src/cli/progress/install.ts";
import { LineDisplay } from "../../src/cli/progress/lines.ts";
import { plain } from "../../src/cli/render/text.ts";
import { operation, planOf, step, text } from "./samples.ts";

const SCREEN = { columns: 80, rows: 24, now: 12_000, startedAt: 0 };

function boardAfter(steps: any[], events: any[]): Board {
  const board = new Board();
  for (const event of [{ type: "plan", at: 0, ...planOf(steps) }, ...events]) board.record(event);
  return board;
}

function waiting(address: string, detail: string, more = {}): any {
  return { type: "progress", address, operation: "create", phase: "waiting", detail, at: 0, ...more };
}

test("the live display is a tree by component, in the cloud's words", () => {
  const addresses = ["t.Pool:pool", "shop/t.Map:map", "shop/db/t.Disk:disk", "shop/t.App:app", "t.Dns:dns"];
  const board = boardAfter(
    addresses.map((address) => step(address, "create")),
    [
      waiting("shop/db/t.Disk:disk", "attaching", { at: 9000 }),
      waiting("t.Pool:pool", "2/3 nodes ready"),
      waiting("shop/t.App:app", "throttled", { phase: "parked" }),
      ...operation("shop/t.Map:map", "create", 0, 1, 2),
    ],
  );
  assert.equal(
    text(frame(board, SCREEN)),
    `
  ⠋ t.Pool:pool        12s  2/3 nodes ready
  shop/  1/3
    ⠋ t.App:app        12s  will try again: throttled
    db/  0/1
      ⠋ t.Disk:disk     3s  attaching
████░░░░░░░░░░░░░░░░ 1/5 done, 3 under way  12s`,
  );
});

test("5,000 resources with long names and wide characters fit any screen", () => {
  const addresses = Array.from({ length: 5000 }, (_, n) => `g${n % 7}/${"deep/".repeat(n % 3)}t:${"x".repeat(90)}${n}`);
  const board = boardAfter(
    addresses.map((address) => step(address, "create")),
    addresses.map((address) => waiting(address, `\x1b[H\n${"等".repeat(99)}`)),
  );
  for (const [columns, rows] of [
    [80, 24],
    [30, 8],
    [200, 3],
  ] as const) {
    const lines = frame(board, { ...SCREEN, columns, rows }).map(plain);
    assert.ok(lines.length < rows, `${lines.length} lines on ${rows} rows`);
    for (const line of lines) assert.ok(line.replaceAll("等", "xx").length < columns, line);
    assert.match(lines.at(-1)!, /0\/5000 done/);
  }
  assert.match(text(frame(board, SCREEN)), /… and 49\d\d more under way/);
});

test("a replacement is done once both of its halves are", () => {
  const board = boardAfter([step("t:a", "replace")], operation("t:a", "delete", 0, 1, 2));
  assert.equal(board.finished, 0);
  for (const event of operation("t:a", "create", 2, 3, 4)) board.record(event);
  assert.deepEqual([board.finished, board.total, board.counts.replace, board.counts.create], [1, 1, 1, 0]);
});

test("off a terminal nothing is said twice, and a long wait has a heartbeat", (t) => {
  t.mock.timers.enable({ apis: ["setInterval", "Date"] });
  const board = boardAfter([step("t:pool", "create"), step("t:id", "create")], []);
  const said: string[] = [];
  const display = new LineDisplay((lines) => said.push(...lines.map(plain)), board);
  const send = (event: any) => {
    display.show(event);
    board.record(event);
  };
  const pass = (seconds: number) => {
    for (let second = 0; second < seconds; second++) t.mock.timers.tick(1000);
  };
  display.resume();
  send({ type: "progress", address: "t:id", operation: "create", phase: "working", at: 0 });
  send({ type: "done", address: "t:id", operation: "create", outcome: "ok", evidence: "provider's word", at: 100 });
  for (const detail of ["1/3 ready", "2/3 ready", "1/3 ready", "2/3 ready"]) send(waiting("t:pool", detail));
  pass(45);
  send({ type: "done", address: "t:pool", operation: "create", outcome: "ok", evidence: "verified", at: 45_000 });
  display.pause();
  pass(90);
  assert.deepEqual(said, [
    "  t:id  created (0.1s, provider's word)",
    "  t:pool  waiting until ready: 1/3 ready",
    "  t:pool  waiting until ready: 2/3 ready",
    "  Still going after 30s: 1/2 done, 1 under way",
    "  t:pool  waiting until ready: 2/3 ready (30s so far)",
    "  t:pool  created (45s, verified)",
  ]);
});

test("a download is a bar on a terminal, and a line for each quarter elsewhere", (t) => {
  t.mock.timers.enable({ apis: ["Date"] });
  const download = (canRedraw: boolean) => {
    const shown: string[] = [];
    const show = (lines: any) => shown.push(text(lines));
    const progress = new InstallProgress({
      err: { canRedraw, rows: 24, columns: 80 },
      tell: show,
      drawFooter: show,
    } as any);
    for (let chunk = 0; chunk <= 1000; chunk++) {
      progress.show({ source: "a/b", version: "1.0.0", phase: "downloading", done: chunk * 8000, total: 8_000_000 });
      t.mock.timers.tick(1);
    }
    return shown;
  };
  assert.deepEqual(
    download(false),
    [0, 2, 4, 6, 8].map((done) => `a/b 1.0.0: downloading ${done}.0/8.0 MB`),
  );
  const frames = download(true);
  assert.equal(frames.length, 11);
  assert.equal(frames[5], "a/b 1.0.0: downloading ██████████░░░░░░░░░░ 4.0/8.0 MB");
});

test("at 80 columns the live display keeps the cause, and shortens the address", () => {
  const address = "monitoring/k8s.Deployment:monitoring.kube-prometheus-stack-operator";
  const detail = "0/1 replicas ready; pod operator-6d4b75cb6d-x2x9q, container operator: ImagePullBackOff: no such tag";
  const shown = text(frame(boardAfter([step(address, "create")], [waiting(address, detail)]), SCREEN));
  assert.match(shown, /operator +12s {2}container operator: ImagePullBackOff: no such tag\n/);
});
