import assert from "node:assert/strict";
import { createServer } from "node:http";
import { describe, test } from "node:test";
import { secret } from "../../src/index.ts";
import { Service } from "../../src/providers/local/index.ts";
import { providerPackage } from "../../src/providers/local/package.ts";
import { identify } from "../../src/providers/local/processes.ts";
import { accepts, destroyAtExit, eventually, freePort, InlineProject } from "../support/index.ts";

// It is unhealthy while the file `unwell` exists, and ends by itself once its project has been removed.
const SERVER = `
const fs = require("node:fs");
fs.appendFileSync("starts", process.pid + "\\n");
console.log("token is", process.env.TOKEN);
if (fs.existsSync("broken")) { console.error("cannot open the database"); process.exit(4); }
if (process.env.STUBBORN) process.on("SIGTERM", () => fs.writeFileSync("asked", ""));
setInterval(() => fs.existsSync("starts") || process.exit(), 500);
if (!fs.existsSync("deaf")) require("node:http")
  .createServer((_, response) => response.writeHead(fs.existsSync("unwell") ? 503 : 200).end())
  .listen(process.env.PORT, "127.0.0.1");
`;

async function setUp(files = {}) {
  const project = new InlineProject({ "server.cjs": SERVER, ...files });
  const port = await freePort();
  const base = { command: ["node", "server.cjs"], probe: { http: `http://127.0.0.1:${port}/` } };
  const service =
    (inputs: any = {}) =>
    () => {
      const env = { PORT: String(port), TOKEN: secret("canary-41b9d0"), ...inputs.env };
      return { pid: new Service("web", { ...base, ...inputs, env }).pid };
    };
  const starts = () => project.read("starts").trim().split("\n").map(Number);
  return { project, port, base, service, starts };
}

const whenWaiting = (pattern: RegExp, act: () => void) => ({ onEvent: (event) => pattern.test(event.detail) && act() });

describe("local.Service", { concurrency: 4 }, () => {
  test("up waits for the probe, a killed service is restored, and destroy waits for the exit", async () => {
    const { project, port, service, starts } = await setUp({ unwell: "" });
    const first = await project.up(
      service(),
      whenWaiting(/HTTP 503/, () => project.remove("unwell")),
    );
    assert.equal(project.exists("unwell"), false);
    assert.deepEqual(starts(), [first.outputs.pid]);
    assert.deepEqual((await project.preview()).actions, []);

    process.kill(first.outputs.pid, "SIGKILL");
    await eventually("it to die", async () => !identify(first.outputs.pid) && !(await accepts(port)));
    assert.deepEqual((await project.up()).actions, ["create local.Service:web"]);
    assert.deepEqual((await project.up(service({ probe: { tcp: port } }))).actions, ["update local.Service:web"]);
    assert.equal(starts().length, 2);
    assert.deepEqual((await project.up(service({ env: { V: "2" } }))).actions, ["replace local.Service:web"]);

    await project.destroy();
    assert.deepEqual(starts().map(identify), [undefined, undefined, undefined]);
  });

  test("one that exits fails the run with its last lines, and no file holds its secret", async () => {
    const { project, service } = await setUp({ broken: "" });
    const { errors } = await project.attempt("up", service());
    assert.match(errors, /exited with code 4.*token is \[secret\].*cannot open the database/s);
    assert.deepEqual(project.filesHolding("canary-41b9d0"), []);

    project.remove("broken");
    await project.up(service({ logFile: "logs/web.log" }));
    assert.match(project.read("logs/web.log"), /token is/);
    await project.destroy();
  });

  test("a port that another process answers is not readiness", async (t) => {
    const { project, port, service } = await setUp({ deaf: "" });
    const stranger = createServer((_, response) => response.end());
    t.after(() => stranger.close());
    const controller = new AbortController();
    const { outcome } = await project.attempt("up", service(), {
      signal: controller.signal,
      onEvent({ detail = "" }) {
        if (/nothing listens/.test(detail) && !stranger.listening) stranger.listen(port, "127.0.0.1");
        if (/answered by another process/.test(detail)) controller.abort();
      },
    });
    assert.equal(outcome, "interrupted");
    await project.destroy();

    project.remove("starts");
    assert.match((await project.attempt("up")).errors, /Another process already answers/);
    assert.equal(project.exists("starts"), false);
  });

  test("one that ignores SIGTERM is killed, along with what its shell started", async () => {
    const { project, service, starts } = await setUp();
    await project.up(service({ command: "node server.cjs; true", env: { STUBBORN: "1" } }));
    await project.destroy();
    assert.equal(project.exists("asked"), true);
    await eventually("it to be killed", () => !identify(starts()[0]), 2000);
  });

  test("it outlives a killed CLI, and the next run finds it instead of starting another", async () => {
    const { project, port, base, starts } = await setUp({ unwell: "" });
    const inputs = JSON.stringify({ ...base, env: { PORT: String(port) } });
    project.write({
      "infra.ts": `import { Service } from "settle-iac/local"; export const pid = new Service("web", ${inputs}).pid;`,
    });
    destroyAtExit(project);
    const { child, finished } = project.spawn(["up", "--yes"]);
    await eventually("the service to start", () => project.exists("starts"));
    child.kill("SIGKILL");
    await finished;

    project.remove("unwell");
    await project.ok(["up", "--yes"]);
    assert.deepEqual(starts(), [(await project.outputs()).pid]);
    assert.equal(await accepts(port), true);
  });

  test("a pid that now belongs to another process is gone, and is never signalled", async () => {
    const { project } = await setUp();
    const provider = await providerPackage.connect({}, { projectDir: project.dir, stack: "dev", env: project.env });
    const type = await provider.resourceType("local.Service");
    const inputs = { command: "sleep 600", probe: { tcp: await freePort() } };
    const real = await type.create({ inputs }, { address: "a", token: "t", checkpoint: async () => {} });
    const edited = (change) => ({
      ...real,
      outputs: { ...real.outputs, handle: { ...real.outputs.handle, ...change } },
    });
    const observe = (object) => type.observe(object, { purpose: "refresh", elapsed: 0 });

    const { supervisor, main } = real.outputs.handle;
    const earlier = edited({ supervisor: { ...supervisor, birth: "earlier" }, main: { ...main, birth: "earlier" } });
    assert.equal((await observe(earlier)).status, "gone");
    await type.delete(earlier, {});
    await assert.rejects(observe(edited({ host: "elsewhere" })), /started on elsewhere/);
    await assert.rejects(eventually("it to end", () => !identify(main.pid), 500));

    // Without its supervisor, it is still found and stopped.
    process.kill(supervisor.pid, "SIGKILL");
    await eventually("the supervisor to end", () => !identify(supervisor.pid));
    assert.equal((await observe(real)).status, "pending");
    await type.delete(real, {});
    await eventually("it to end", () => !identify(main.pid));
  });

  test("bad inputs get a clear error", async () => {
    const { project, service } = await setUp();
    for (const [inputs, message] of [
      [{ probe: {} }, /either \{ http/],
      [{ probe: { http: "localhost:80" } }, /probe.http must be a URL/],
      [{ probe: { tcp: 70_000 } }, /a port from 1 to 65535/],
      [{ command: ["no-such-program"] }, /no-such-program ENOENT/],
    ]) {
      assert.match((await project.attempt("up", service(inputs))).errors, message);
    }
  });
});
