import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { hermeticEnv, repoRoot, run, runOk, tempDir, writeFiles } from "../support/index.ts";

const manifest = JSON.parse(readFileSync(join(repoRoot, "package.json"), "utf8"));
const entryPoints = Object.keys(manifest.exports).filter((path) => !path.endsWith(".json"));

const PROGRAM = `
import { interpolate } from "settle-iac";
import * as local from "settle-iac/local";

const greeting = new local.Command("greeting", { create: "echo hello" });
const file = new local.File("note", { path: "note.txt", content: interpolate\`\${greeting.stdout}, world\` });
export const length = file.content.apply((text) => text.length);
`;

// npm needs the user's own registry settings and cache, though not the settings of the script that is running.
const npmEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(config_(local_)?prefix|package|lifecycle)/.test(name)),
);
const npm = (cwd: string, ...args: string[]) =>
  runOk("npm", [...args, "--prefer-offline", "--no-audit", "--no-fund", "--no-update-notifier"], {
    cwd,
    env: npmEnv,
    timeout: 600_000,
  });

async function installAndUse(specifier: string): Promise<void> {
  const cwd = join(tempDir(), "my café");
  writeFiles(cwd, {
    "package.json": '{ "type": "module" }',
    "infra.ts": PROGRAM,
    "entry-points.mjs": entryPoints.map((path) => `import "${join(manifest.name, path)}";\n`).join(""),
    "types.ts": entryPoints
      .map((path, index) => `export * as m${index} from "${join(manifest.name, path)}";\n`)
      .join(""),
    "wrong.ts": PROGRAM.replace("text.length", "text.lenght"),
    "tsconfig.json": JSON.stringify({
      compilerOptions: { strict: true, noEmit: true, module: "nodenext", skipLibCheck: false, types: ["node"] },
    }),
  });
  await npm(cwd, "install", specifier, `@types/node@${manifest.devDependencies["@types/node"]}`);

  const options = { cwd, env: hermeticEnv() };
  const settle = (...args: string[]) => runOk(join(cwd, "node_modules/.bin/settle"), args, options);
  await settle("up", "--yes");
  assert.equal(readFileSync(join(cwd, "note.txt"), "utf8"), "hello, world");
  assert.deepEqual(JSON.parse(await settle("output", "--json")), { length: 12 });
  await settle("destroy", "--yes");
  assert.equal(existsSync(join(cwd, "note.txt")), false);

  await runOk(process.execPath, ["entry-points.mjs"], options);
  const { output } = await run(join(repoRoot, "node_modules/.bin/tsc"), ["--pretty", "false"], options);
  assert.match(output, /^wrong\.ts\(\d+,\d+\): error .*'lenght'.*\n$/);
}

describe("installed outside the checkout, it runs and type-checks a program", { concurrency: 2 }, () => {
  // Packing rebuilds dist/, which other tests are using, so it is done in a copy of the working tree.
  const copy = tempDir("checkout");

  before(async () => {
    const listed = await runOk("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
      cwd: repoRoot,
      env: process.env,
    });
    for (const file of listed.split("\0").filter((name) => name && existsSync(join(repoRoot, name)))) {
      cpSync(join(repoRoot, file), join(copy, file));
    }
    const git = (...args: string[]) =>
      runOk("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], { cwd: copy });
    await git("init");
    await git("add", "--all");
    await git("commit", "--message=copy");
    symlinkSync(join(repoRoot, "node_modules"), join(copy, "node_modules"));
  });

  test("from a git URL", () => installAndUse(`git+file://${copy}`));

  test("from npm pack", async () => {
    await npm(copy, "pack");
    await installAndUse(join(copy, `${manifest.name}-${manifest.version}.tgz`));
  });
});
