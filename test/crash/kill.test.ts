import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { listState } from "../../src/stack/operations.ts";
import { VirtualClock } from "../../src/testing/virtual-clock.ts";
import { needs, Project } from "../support/index.ts";

const KILLS = 50;

// `Blob` has ids of the server's choosing and nothing to look one up by: the worst case for recovery.
const PROGRAM = `
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { defineResource } from "settle-iac";
import * as local from "settle-iac/local";
import { terraform } from "settle-iac/terraform";

const blobs = import.meta.dirname + "/blobs/";
const Blob = defineResource({
  type: "test.Blob",
  readLag: "0s",
  async create(_inputs, { address }) {
    const id = address.split(":")[1] + "." + crypto.randomUUID();
    await sleep(4);
    writeFileSync(blobs + id, "");
    await sleep(4);
    return { id };
  },
  observe: ({ id }) => ({ status: existsSync(blobs + id) ? "ready" : "gone" }),
  delete: ({ id }) => rmSync(blobs + id, { force: true }),
});

const round = readFileSync(import.meta.dirname + "/round", "utf8");
const [random, files] = [terraform("hashicorp/random"), terraform("hashicorp/local")];
for (let n = 0; n < 4; n++) {
  const id = random.resource("random_id", "id" + n, { byte_length: 4, keepers: { round } });
  const blob = new Blob("blob" + n, { of: id.hex }, { createBeforeDelete: n % 2 === 1 });
  files.resource("local_file", "tf" + n, { filename: "files/tf" + n, content: blob.id });
  new local.File("own" + n, { path: "files/own" + n, content: blob.id });
}
`;

test(
  `${KILLS} kills at random moments leave no orphan, duplicate or lock`,
  needs("hashicorp/random", "hashicorp/local"),
  async () => {
    const project = new Project({ "infra.ts": PROGRAM, "blobs/.keep": "" });
    const blobs = () => readdirSync(project.path("blobs")).filter((name) => name !== ".keep");
    const dice = new VirtualClock(50);
    const seen = { kills: 0, doubts: 0 };

    /** Every blob is in state or named as in doubt; then each doubt is settled by the commands that were printed. */
    async function account() {
      const { diagnostics } = await (await project.open()).preview({ of: "refresh" });
      const doubts = diagnostics.filter((diagnostic) => diagnostic.code === "in-doubt");
      assert.deepEqual(
        diagnostics.filter((each) => each.severity === "error" && !doubts.includes(each)),
        [],
      );
      const recorded = new Set((await listState({ cwd: project.dir, env: project.env })).map(({ id }) => id));
      const unknown = new Set(blobs().filter((id) => !recorded.has(id)));
      for (const { address, next } of doubts) {
        const id = [...unknown].find((each) => each.startsWith(`${address.split(":")[1]}.`));
        const [, ...args] = next.commands[id ? 0 : 1].replace("ID", id).split(" ");
        await project.ok([...args, ...(id ? ["--yes"] : [])]);
        unknown.delete(id);
        seen.doubts++;
      }
      assert.deepEqual([...unknown], [], "these exist, and neither state nor the report knows them");
    }

    for (let round = 1; seen.kills < KILLS; round++) {
      assert.ok(round < KILLS * 3, "the runs end before they can be killed");
      project.write({ round: String(round) });
      const running = project.spawn([round % 6 === 0 ? "destroy" : "up", "--yes", "--json", "--parallel", "3"]);
      // Counting events rather than time finds the middle of the work on any machine.
      const moment = 1 + Math.floor(dice.random() * 40);
      let lines = 0;
      await Promise.race([
        running.finished,
        new Promise((reached) =>
          running.child.stdout.on("data", (chunk) => {
            lines += String(chunk).split("\n").length - 1;
            if (lines >= moment) reached(undefined);
          }),
        ),
      ]);
      await sleep(dice.random() * 6);
      running.child.kill("SIGKILL");
      const { summary, output } = await running.finished;
      assert.ok(summary?.ok ?? true, output);
      if (!summary) seen.kills++;
      await account();
    }

    await project.ok(["up", "--yes"]);
    await project.ok(["preview", "--detailed-exitcode"]);
    const contents = [0, 1, 2, 3].map((n) => project.read(`files/tf${n}`));
    assert.deepEqual(blobs().sort(), contents);
    assert.deepEqual(
      [0, 1, 2, 3].map((n) => project.read(`files/own${n}`)),
      contents,
    );
    await project.ok(["destroy", "--yes"]);
    assert.deepEqual([blobs(), readdirSync(project.path("files")).filter((name) => !name.startsWith("."))], [[], []]);
    assert.ok(seen.doubts > 0, "no kill landed inside a create");
  },
);
