import { readFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "./cleanup.ts";
import { type Env, hermeticEnv } from "./env.ts";
import { program, providerMirror } from "./lab.ts";
import { run, runOk } from "./process.ts";
import { type Files, writeFiles } from "./project.ts";

export type Tofu = Awaited<ReturnType<typeof openTofu>>;

/** An initialised OpenTofu folder that can see the lab's mirror and no registry. */
export async function openTofu(sources: readonly string[], files: Files = {}, extraEnv: Env = {}) {
  const dir = tempDir("tofu");
  const env = hermeticEnv({
    TF_CLI_CONFIG_FILE: join(dir, "tofurc"),
    TF_IN_AUTOMATION: "1",
    TF_INPUT: "0",
    ...extraEnv,
  });
  const required = sources.map((source) => [source.split("/").at(-1), { source: `registry.terraform.io/${source}` }]);
  writeFiles(dir, {
    tofurc: `provider_installation {\n  filesystem_mirror {\n    path = ${JSON.stringify(providerMirror)}\n  }\n}\n`,
    "providers.tf.json": JSON.stringify({ terraform: { required_providers: Object.fromEntries(required) } }),
    ...files,
  });
  const ok = (args: readonly string[]) => runOk(program("tofu"), args, { cwd: dir, env });
  await ok(["init", "-no-color"]);

  return {
    dir,
    env,
    ok,
    run: (args: readonly string[]) => run(program("tofu"), args, { cwd: dir, env }),
    write: (more: Files) => writeFiles(dir, more),
    apply: (...args: string[]) => ok(["apply", "-auto-approve", "-no-color", ...args]),
    /** The plan in OpenTofu's JSON form. It is also left in `plan.out`. */
    async plan(...args: string[]): Promise<any> {
      await ok(["plan", "-no-color", "-out=plan.out", ...args]);
      return JSON.parse(await ok(["show", "-json", "plan.out"]));
    },
    state: (): any => JSON.parse(readFileSync(join(dir, "terraform.tfstate"), "utf8")),
  };
}
