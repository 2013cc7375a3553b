// Runs the steps of the workflow in docs/ci.md, each job in a fresh checkout.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { parse } from "yaml";
import { ageKey, needs, Project, repoRoot, run, startPostgres, tempDir } from "../support/index.ts";

const { jobs } = parse(/```yaml\n(.*?)```/s.exec(readFileSync(join(repoRoot, "docs/ci.md"), "utf8"))![1]!);

function checkout(made: string, files = {}): Project {
  const program = `import * as local from "settle-iac/local";
    new local.File("data", { path: ${JSON.stringify(made)}, content: "x" });`;
  const env = {
    SETTLE_AGE_KEY: undefined,
    CI: "true",
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
  };
  const project = new Project({ "package.json": "{}", "infra.ts": program, ...files }, { env });
  mkdirSync(project.path("node_modules/.bin"), { recursive: true });
  symlinkSync(join(repoRoot, "dist/cli.js"), project.path("node_modules/.bin/settle"));
  return project;
}

/** As GitHub does: under `bash -e`, until a step fails, and with an unset secret as empty text. */
async function runJob(name: string, project: Project, secrets) {
  let result;
  for (const step of jobs[name].steps.filter(({ run }) => run && !run.startsWith("gh "))) {
    const given = Object.entries(step.env ?? {}).map(([key, value]) => [
      key,
      secrets[/secrets\.(\w+)/.exec(value)[1]] ?? "",
    ]);
    const env = { ...project.env, GITHUB_STEP_SUMMARY: project.path("summary"), ...Object.fromEntries(given) };
    result = await run("bash", ["-ec", step.run.replace("npm ci", "true")], { cwd: project.dir, env });
    if (result.code !== 0) break;
  }
  return result;
}

describe("the workflow in the manual, with no Terraform provider", needs("postgres"), () => {
  test("plans, applies and finds drift", async () => {
    const made = join(tempDir(), "data.txt");
    const secrets = { SETTLE_AGE_KEY: ageKey, SETTLE_STATE: (await startPostgres()).url };
    const passes = async (name: string, project: Project) => {
      const { code, output } = await runJob(name, project, secrets);
      assert.equal(code, 0, output);
      return project;
    };
    const planned = await passes("plan", checkout(made));
    assert.match(planned.read("summary"), /local\.File:data/);
    const applied = await passes("apply", checkout(made, { "plan.settle": planned.read("plan.settle") }));
    assert.deepEqual([readFileSync(made, "utf8"), applied.exists("run.html")], ["x", true]);
    // The state's URL may be in the project instead of a secret.
    const settings = { "settle.yaml": `state: ${secrets.SETTLE_STATE}` };
    secrets.SETTLE_STATE = "";
    await passes("drift", checkout(made, settings));

    await run("rm", [made]);
    const { code, output } = await runJob("drift", checkout(made, settings), secrets);
    assert.deepEqual([code, /::error::prod has drifted/.test(output)], [2, true]);
  });

  test("stops when the state's secret was never set", async () => {
    const { code, output } = await runJob("plan", checkout("data.txt"), { SETTLE_AGE_KEY: ageKey });
    assert.deepEqual([code, /SETTLE_STATE is set, but empty/.test(output)], [1, true]);
  });
});
