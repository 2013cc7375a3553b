import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { OutcomeUnknownError } from "../../src/model/errors.ts";
import { locateProvider } from "../../src/providers/terraform/install/locate.ts";
import { selfSignedCertificate } from "../../src/providers/terraform/plugin/certificate.ts";
import { Channel } from "../../src/providers/terraform/plugin/grpc.ts";
import { methodPath } from "../../src/providers/terraform/plugin/messages.ts";
import { PluginProcess } from "../../src/providers/terraform/plugin/process.ts";
import { eventually, hermeticEnv, needs, tempDir } from "../support/index.ts";
import { connect, failure } from "./rigs/direct.ts";
import { FAKE, mirrorWith } from "./rigs/fake-provider.ts";
import { processesIn } from "./rigs/processes.ts";

describe("a binary that is no working provider", { concurrency: true }, () => {
  const cases = {
    exits: ["echo 'cannot load libfoo' >&2; exit 3", /exited with code 3\.\ncannot load libfoo/],
    "prints rubbish": ["echo Usage: thing; exec sleep 600", /printed "Usage: thing" instead of a plugin handshake/],
    "stays silent": ["exec sleep 600", /said nothing for 1 s/, "1"],
    "speaks an older protocol": ["echo '1|4|unix|/none|grpc|'; exec sleep 600", /speaks plugin protocol 4/],
    "speaks net/rpc": ["echo '1|5|unix|/none'; exec sleep 600", /over net\/rpc/],
    "offers TCP in the clear": ["echo '1|5|tcp|127.0.0.1:1|grpc|'; exec sleep 600", /without mutual TLS/],
  };
  for (const [what, [script, message, SETTLE_PROVIDER_START_TIMEOUT]] of Object.entries<any>(cases)) {
    test(`and ${what} gets a clear error, and is ended`, async (t) => {
      const dir = tempDir();
      const env = { ...mirrorWith(script), SETTLE_PROVIDER_START_TIMEOUT };
      await assert.rejects(connect(t, FAKE, env, {}, dir), failure("provider-start-failed", message));
      await eventually("it to end", () => processesIn(dir).length === 0);
    });
  }
});

describe(
  "a real provider's process",
  needs("hashicorp/null", "hashicorp/random", "hashicorp/time", "hashicorp/helm"),
  () => {
    test("answers only the holder of the certificate that it was started with", async (t) => {
      const project = { projectDir: tempDir(), env: hermeticEnv() };
      const keys = selfSignedCertificate();
      const provider = new PluginProcess(await locateProvider("hashicorp/null", project), project, keys.cert);
      t.after(() => provider.kill());
      const handshake = await provider.handshake;
      const ask = (channel) => channel.call(methodPath("schema", 5), new Uint8Array()).finally(() => channel.close());
      assert.ok((await ask(new Channel(handshake, keys))).length > 0);
      await assert.rejects(ask(new Channel(handshake, selfSignedCertificate())));
      await assert.rejects(ask(new Channel({ ...handshake, certificate: keys.cert }, keys)), /certificate/);
    });

    test("does without TLS once it is known to listen in its private folder, and only if it does", async (t) => {
      const [dir, env] = [tempDir(), { SETTLE_CACHE_DIR: tempDir() }];
      const isGivenCertificate = async () => {
        const host = await connect(t, "hashicorp/null", env, {}, dir);
        const given = readFileSync(`/proc/${processesIn(dir)[0].pid}/environ`, "utf8").includes("PLUGIN_CLIENT_CERT");
        assert.equal((await (await host.type("null_resource")).plan({})).action, "create");
        await host.close();
        await eventually("it to end", () => processesIn(dir).length === 0);
        return given;
      };
      assert.deepEqual([await isGivenCertificate(), await isGivenCertificate()], [true, false]);

      const open = { ...mirrorWith("echo '1|5|unix|/none|grpc|'; exec sleep 600"), ...env };
      const { fingerprint } = await locateProvider(FAKE, { projectDir: dir, env: hermeticEnv(open) });
      writeFileSync(join(env.SETTLE_CACHE_DIR, "private-socket", fingerprint), "");
      await assert.rejects(connect(t, FAKE, open, {}, dir), failure("provider-start-failed", /private folder/));
    });

    test("starts under a very long TMPDIR, and leaves no process or socket", async (t) => {
      const [dir, TMPDIR] = [tempDir(), join(tempDir(), "long ".repeat(30))];
      mkdirSync(TMPDIR);
      const host = await connect(t, "hashicorp/null", { TMPDIR }, {}, dir);
      const [{ pid }] = processesIn(dir);
      const socketDir = /PLUGIN_UNIX_SOCKET_DIR=([^\0]+)/.exec(readFileSync(`/proc/${pid}/environ`, "utf8"))![1];
      assert.equal(statSync(socketDir).mode & 0o777, 0o700);
      await host.close();
      assert.ok(!existsSync(socketDir));
      await eventually("the watchdog to end", () => processesIn(dir).length === 0);
    });

    test("does not hang over 1,000 plans with trace logging on", async (t) => {
      const host = await connect(t, "hashicorp/random", {
        TF_LOG_SDK: "trace",
        TF_LOG_SDK_PROTO: "trace",
        TF_LOG_SDK_FRAMEWORK: "trace",
      });
      const id = await host.type("random_id");
      const plans = await Promise.all(Array.from({ length: 1000 }, () => id.plan({ byte_length: 4 })));
      assert.ok(plans.every(({ action }) => action === "create"));
    });

    test("that is killed during a create leaves the outcome unknown", async (t) => {
      const dir = tempDir();
      const sleep = await (await connect(t, "hashicorp/time", {}, {}, dir)).type("time_sleep");
      const creating = sleep.create({ create_duration: "1h" });
      // A second create, begun later and already finished, shows that the first has been sent.
      await sleep.create({ create_duration: "100ms" });
      process.kill(processesIn(dir).find(({ command }) => !command.startsWith("/bin/sh"))!.pid, "SIGKILL");
      await assert.rejects(
        creating,
        (error: Error) => error instanceof OutcomeUnknownError && /ended by SIGKILL/.test(error.message),
      );
    });

    test("is stopped by an interrupt when that loses nothing", async (t) => {
      const host = await connect(t, "hashicorp/time");
      const sleep = await host.type("time_sleep");
      const interrupt = new AbortController();
      const creating = sleep.create({ create_duration: "1h" }, { signal: interrupt.signal });
      await sleep.create({ create_duration: "100ms" });
      interrupt.abort();
      await assert.rejects(creating, { name: "AbortError" });
      assert.deepEqual(host.checkpoints, []);
    });

    test("speaks protocol 6, with nested attributes, and a damaged schema cache is made again", async (t) => {
      const SETTLE_CACHE_DIR = tempDir();
      const kubernetes = { host: "https://127.0.0.1:1" };
      for (const _ of ["cold", "damaged"]) {
        const release = await (await connect(t, "hashicorp/helm", { SETTLE_CACHE_DIR }, { kubernetes })).type(
          "helm_release",
        );
        await assert.rejects(
          release.plan({ name: "a", chart: "a", set: [{ nmae: "a" }] }),
          /no attribute set\[0\]\.nmae/,
        );
        const file = join(SETTLE_CACHE_DIR, "schemas-3", readdirSync(join(SETTLE_CACHE_DIR, "schemas-3"))[0]);
        assert.ok(statSync(file).size > 5000);
        truncateSync(file, 5000);
      }
    });
  },
);
