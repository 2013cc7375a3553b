import assert from "node:assert/strict";
import { accepts, destroyAtExit, Example, eventually, freePort, say } from "../../test/support/index.ts";

const port = await freePort();
const example = new Example(import.meta.url);
destroyAtExit(example);

async function fetchPage(): Promise<void> {
  const { url } = await example.outputs();
  const response = await fetch(url, { headers: { connection: "close" } });
  const page = await response.text();
  console.log(`GET ${url}: ${response.status} ${page.trim()}`);
  assert.match(page, /Done means done/);
}

say("Start a web service. It answers 503 while it warms up, and `up` waits.");
await example.ok(["config", "set", "port", String(port)]);
await example.ok(["up", "--yes"]);

say("So the very first request succeeds.");
await fetchPage();

const { pid } = await example.outputs();
say(`Kill it behind Settle's back: kill -9 ${pid}`);
process.kill(pid, "SIGKILL");
await eventually("the service to die", async () => !(await accepts(port)));

say("Every plan checks state against the world, so a plain `up` notices and restores it.");
await example.ok(["up", "--yes"]);
assert.notEqual((await example.outputs()).pid, pid);
await fetchPage();

say("`destroy` returns once the process has exited.");
await example.ok(["destroy", "--yes"]);
assert.equal(await accepts(port), false);
assert.equal(example.exists("site/index.html"), false);
console.log(`Nothing listens on port ${port}, and the page is gone.`);
