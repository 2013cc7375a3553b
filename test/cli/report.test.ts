import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { type Browser, chromium } from "playwright-core";
import { Relations } from "../../src/cli/render/relations.ts";
import { graphOf } from "../../src/cli/report/graph.ts";
import { htmlReport } from "../../src/cli/report/html.ts";
import { markdownReport } from "../../src/cli/report/markdown.ts";
import { criticalPath, lanesOf } from "../../src/cli/report/timeline.ts";
import { hermeticEnv, needs, program } from "../support/index.ts";
import { operation, planOf, recordOf, step } from "./samples.ts";

const HOSTILE =
  '```\n</details></pre></title><img src=x onerror="document.title=1"><script>document.title=1</script> @all';

const platform = planOf([
  step("t.Net:net", "create"),
  step("t.Key:key", "create"),
  step("app/t.Db:db", "create", { dependencies: ["t.Net:net", "t.Key:key"] }),
  step("app/t.Map:map", "create"),
  step("t.Dns:dns", "create", { dependencies: ["my.App:app"], changes: [{ path: [HOSTILE], after: HOSTILE }] }),
]);
const platformEvents = [
  { type: "plan", at: 0, ...platform },
  ...operation("t.Net:net", "create", 0, 100, 400),
  ...operation("t.Key:key", "create", 0, 10, 20),
  ...operation("app/t.Map:map", "create", 0, 10, 500),
  ...operation("app/t.Db:db", "create", 400, 500, 900),
  ...operation("t.Dns:dns", "create", 900, 950, 1000),
];

function large(count: number) {
  return planOf(
    Array.from({ length: count }, (_, n) =>
      step(`team${n % 10}/t.Kind${n % 30}:n${n}`, n % 2 ? "replace" : "create", {
        dependencies: n > 0 ? [`team${(n - 1) % 10}/t.Kind${(n - 1) % 30}:n${n - 1}`] : [],
        changes: [{ path: ["size"], before: 1, after: 2 }],
      }),
    ),
  );
}

test("a comment puts destructive changes first, then what is deferred", () => {
  const comment = markdownReport(
    recordOf(
      planOf([
        step("t:new", "create", { changes: [{ path: ["size"], after: 1 }] }),
        step("expand:nodes", "deferred", { waitingFor: ["t:new"] }),
        step("t:old", "delete", { reason: "no longer in the program" }),
      ]),
    ),
  );
  assert.match(comment, /^### Settle preview of stack `dev`\n\n\*\*Plan: 1 to create, 1 to delete, 1 deferred\.\*\*/);
  assert.match(comment, /Destructive.*\n- +DELETE t:old.*Deferred.*waits for t:new.*<details>.*\n\+ +create t:new/s);
});

test("users' text in a comment cannot leave its code fence", () => {
  const plan = planOf([step("t:a", "delete", { reason: HOSTILE, changes: [{ path: ["v"], before: HOSTILE }] })]);
  const diagnostics = [{ severity: "error", code: "x", summary: HOSTILE, detail: HOSTILE }];
  const comment = markdownReport(recordOf(plan, { diagnostics }));
  const outside = comment.replace(/^(`{3,})diff\n.*?^ {0,3}\1`*$/gms, "");
  assert.match(comment, /<script>/);
  assert.doesNotMatch(outside, /<script>|<img|@all/);
});

test("a comment on 5,000 changes fits GitHub's limit and says what it left out", () => {
  const comment = markdownReport(recordOf(large(5000)));
  assert.ok(comment.length < 65_536);
  assert.match(comment, /Destructive changes \(2500\).*… and 2\d{3} more/s);
});

test("the critical path runs through components, and backwards for deletes", () => {
  const relations = new Relations(platform.steps);
  const pathOf = (events: any[]) => criticalPath(lanesOf(events, 1000), relations).map((lane) => lane.address);
  assert.deepEqual(pathOf(platformEvents), ["t.Net:net", "app/t.Db:db", "t.Dns:dns"]);
  const deletes = [
    platformEvents[0],
    ...operation("t.Dns:dns", "delete", 0, 10, 100),
    ...operation("app/t.Map:map", "delete", 100, 110, 300),
    ...operation("app/t.Db:db", "delete", 100, 110, 200),
    ...operation("t.Key:key", "delete", 200, 210, 900),
  ];
  assert.deepEqual(pathOf(deletes), ["t.Dns:dns", "app/t.Db:db", "t.Key:key"]);
});

test("the graph of a large stack merges resources, and says so", () => {
  const graph = graphOf(new Relations(large(5000).steps));
  assert.equal(graph.nodes.length, 30);
  assert.deepEqual(graph.notes, ["Resources of one type in one component share a box."]);
});

describe("the page, in a browser", needs("chromium"), () => {
  let browser: Browser;
  before(async () => {
    const quiet = ["background-networking", "component-update", "sync", "quic", "gpu"];
    const args = [...quiet.map((feature) => `--disable-${feature}`), "--no-first-run"];
    browser = await chromium.launch({ executablePath: program("chromium"), args, env: hermeticEnv() });
  });
  after(() => browser.close());

  async function open(run: any) {
    const page = await browser.newPage({ viewport: { width: 1200, height: 800 }, offline: true });
    const complaints: string[] = [];
    page.on("request", (request) => complaints.push(request.url()));
    page.on("console", (message) => complaints.push(message.text()));
    await page.setContent(htmlReport(run));
    return { page, complaints };
  }

  test("shows the timeline, the graph and the diffs, and users' text as text", async () => {
    const run = recordOf(platform, { command: "up", stack: HOSTILE, events: platformEvents });
    const { page, complaints } = await open(run);
    const critical = await page.locator(".critical code").allTextContents();
    assert.deepEqual(critical, ["t.Net:net", "app/t.Db:db", "t.Dns:dns"]);
    const lane = page.locator(".lane", { hasText: "t.Net:net" });
    const [working, waiting] = [
      await lane.locator(".working").boundingBox(),
      await lane.locator(".waiting").boundingBox(),
    ];
    assert.equal(Math.round(waiting!.width / working!.width), 3);

    const left = async (name: string) => (await page.locator(".node", { hasText: name }).boundingBox())!.x;
    assert.ok(
      (await left("t.Net:net")) < (await left("t.Db:db")) && (await left("t.Db:db")) < (await left("t.Dns:dns")),
    );
    assert.equal(await page.locator(".edge").count(), 5);
    await page.locator(".node", { hasText: "t.Dns:dns" }).click();
    assert.match(await page.locator(".step:target").innerText(), /create t\.Dns:dns.*<script>document/s);

    assert.equal(await page.locator("script, img").count(), 0);
    assert.deepEqual(complaints, []);
  });

  test("lays out a large stack with no box over another", async () => {
    const { page, complaints } = await open(recordOf(large(1000)));
    const boxes = await page.$$eval(".node rect", (rects) =>
      rects.map((rect) => rect.getBoundingClientRect().toJSON()),
    );
    assert.equal(boxes.length, 30);
    for (const a of boxes) {
      const over = boxes.filter((b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom);
      assert.deepEqual(over, [a]);
    }
    assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"));
    assert.deepEqual(complaints, []);
  });
});
