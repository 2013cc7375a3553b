// `npm run conformance -- CHECKOUTS [ROOTS] [--only PATTERN]`: Settle beside OpenTofu, on public modules. See README.md.

import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { isDeepStrictEqual, parseArgs } from "node:util";
import { changesIn, Folder } from "../hcl/folder.ts";
import { differences } from "../hcl/plans.ts";
import { requireLab, startMoto } from "../support/index.ts";
import { Skip, seedModules } from "./checkouts.ts";

const foldersIn = (dir: string | undefined) =>
  dir && existsSync(dir)
    ? readdirSync(dir, { withFileTypes: true })
        .filter((entry) => entry.isDirectory())
        .map(({ name }) => name)
    : [];

const { values, positionals } = parseArgs({
  options: { only: { type: "string", default: "" } },
  allowPositionals: true,
});
if (positionals.length === 0) throw new Error("Usage: npm run conformance -- CHECKOUTS [ROOTS] [--only PATTERN]");
const [checkouts, given] = positionals.map((path) => resolve(path));
const nearby = [checkouts, ...foldersIn("..").map((name) => resolve("..", name))];
const roots = given ?? nearby.map((dir) => join(dir, "hcl-roots")).find(existsSync);

requireLab("tofu", "moto", "hashicorp/aws");
const moto = await startMoto({ MOTO_IAM_LOAD_MANAGED_POLICIES: "true", MOTO_EC2_LOAD_DEFAULT_AMIS: "true" });
// Whatever an example asks of another host goes to moto too.
const env = {
  ...moto.awsEnv,
  TF_VAR_moto: moto.url,
  HTTP_PROXY: moto.url,
  HTTPS_PROXY: moto.url,
  NO_PROXY: "127.0.0.1",
};

const firstError = (text: string) => /Error: (.*)/.exec(text)?.[1] ?? text.slice(0, 200);

async function initialised(folder: Folder): Promise<Folder> {
  seedModules(folder.dir, checkouts);
  const { code, output } = await folder.tryTofu("init", "-get=false", "-no-color");
  if (code !== 0) throw new Skip(firstError(output));
  return folder;
}

const planOrSkip = (folder: Folder) =>
  folder.tofuPlan().catch((error) => Promise.reject(new Skip(firstError(error.message))));

/** Plans as OpenTofu does, and applies. Then OpenTofu, given the state, plans what Settle does. */
async function root(from: string): Promise<string[]> {
  await moto.reset();
  const folder = await initialised(new Folder({}, { from, env }));
  const theirs = await folder
    .tofuPlan()
    .catch((error) => (/Invalid (count|for_each) argument/.test(error.message) ? undefined : Promise.reject(error)));
  const first = theirs ? differences(theirs, await folder.settlePlan()) : [];
  await folder.ok(["up", "--yes"]);
  const ours = await folder.settlePlan();
  await folder.handBack();
  const second = differences(await folder.tofuPlan(), ours);
  console.log(`  ${ours.resource_changes.length} resources; the second plan changes ${changesIn(ours).length}`);
  await folder.ok(["destroy", "--yes"]);
  return [...first, ...second.map((line) => `afterwards, ${line}`)];
}

async function example(repository: string, name: string): Promise<string[]> {
  const folder = new Folder({}, { env });
  cpSync(join(checkouts, repository), folder.dir, { recursive: true, filter: (path) => !path.endsWith("/.git") });
  Object.assign(folder, { dir: join(folder.dir, "examples", name) });
  const theirs = await planOrSkip(await initialised(folder));
  return differences(theirs, await folder.settlePlan());
}

/** A case may have stages, in folders 0, 1 and so on. Each tool applies them in a folder of its own. */
async function compatibilityCase(from: string): Promise<string[]> {
  const stages = existsSync(join(from, "0"))
    ? readdirSync(from)
        .sort()
        .map((stage) => join(from, stage))
    : [from];
  const theirs = new Folder();
  const ours = new Folder({}, { env: { HOME: theirs.env.HOME } });
  for (const stage of stages) {
    for (const folder of [theirs, ours]) {
      for (const name of readdirSync(folder.dir)) if (name.endsWith(".tf")) folder.remove(name);
      cpSync(stage, folder.dir, { recursive: true });
    }
    const [refusal, { code, output }] = await Promise.all([
      theirs.tofuApply().then(
        () => undefined,
        (error) => firstError(error.message),
      ),
      ours.run(["up", "--yes"]),
    ]);
    if (Boolean(refusal) !== (code !== 0)) return [`OpenTofu: ${refusal ?? "applied"}; Settle: ${output}`];
    if (refusal) continue;
    const expected = JSON.parse(await theirs.tofu("output", "-json"));
    const found = (await ours.run(["state", "list"])).code === 0 ? JSON.parse(await ours.exported()).outputs : {};
    const shown = (output: any) =>
      JSON.stringify(output && [output.value, output.type, output.sensitive === true]).replaceAll(ours.dir, theirs.dir);
    const differing = Object.keys({ ...expected, ...found }).filter(
      (name) =>
        !expected[name] ||
        !found[name] ||
        !isDeepStrictEqual(...([expected, found].map((side) => JSON.parse(shown(side[name]))) as [any, any])),
    );
    if (differing.length > 0)
      return differing.map(
        (name) => `${name}: ${JSON.stringify(expected[name])}, and in Settle ${JSON.stringify(found[name])}`,
      );
  }
  return [];
}

function needsNoProvider(from: string): boolean {
  const files = readdirSync(from, { recursive: true, encoding: "utf8" }).filter((name) => /\.tf(\.json)?$/.test(name));
  return !files.some((name) =>
    /^\s*(resource|data|ephemeral|provider) "(?!terraform_)|source\s*=\s*"(?!\.|terraform\.io\/builtin)/m.test(
      readFileSync(join(from, name), "utf8"),
    ),
  );
}

const casesDir = join(checkouts, "pulumi-hcl/tests/tfcompat/testdata/cases");
const suites: Record<string, [string, () => Promise<string[]>][]> = {
  tfcompat: foldersIn(casesDir)
    .filter((name) => needsNoProvider(join(casesDir, name)))
    .map((name) => [name, () => compatibilityCase(join(casesDir, name))]),
  roots: foldersIn(roots).map((name) => [name, () => root(join(roots!, name))]),
  examples: foldersIn(checkouts)
    .filter((name) => name.startsWith("terraform-aws-"))
    .flatMap((repository) =>
      foldersIn(join(checkouts, repository, "examples"))
        .filter((name) =>
          readdirSync(join(checkouts, repository, "examples", name)).some((file) => file.endsWith(".tf")),
        )
        .map((name): [string, () => Promise<string[]>] => [`${repository}/${name}`, () => example(repository, name)]),
    ),
};

/** Differences that are meant, or that no two runs could avoid. */
const EXPECTED: Record<string, RegExp> = {
  // OpenTofu ignores all of an object in which one key is named with brackets.
  "tfcompat/l2_tdata_ignore_input_index": /^other: /,
  // On moto the cluster is replaced. It keeps its name, so the new one cannot be made first.
  "roots/eks": /: create,delete, and in Settle delete,create$/,
  // Two calls of the module write one file.
  "examples/terraform-aws-lambda/multiple-regions": /"code": "duplicate-object"/,
};
/** The lambda module asks a script for the time. */
const CLOCK = /null_resource\.archive\[0\]\.triggers\.timestamp: "/;

for (const [suite, cases] of Object.entries(suites))
  if (cases.length === 0) console.error(`SKIPPED: no ${suite} were found`);
const totals: string[] = [];
for (const [suite, cases] of Object.entries(suites)) {
  const counts = { agree: 0, meant: 0, differ: 0, skipped: 0 };
  for (const [name, work] of cases.filter(([name]) => new RegExp(values.only).test(`${suite}/${name}`))) {
    const result = await work().catch((error) =>
      error instanceof Skip ? error : [String(error.message).slice(0, 3000)],
    );
    const found = result instanceof Skip ? result : result.filter((line) => !CLOCK.test(line));
    const isMeant = (line: string) => EXPECTED[`${suite}/${name}`]?.test(line);
    const verdict =
      found instanceof Skip ? "skipped" : found.length === 0 ? "agree" : found.every(isMeant) ? "meant" : "differ";
    counts[verdict]++;
    console.log(
      `${verdict} ${suite}/${name}${
        found instanceof Skip
          ? `: ${found.message}`
          : found
              .slice(0, 12)
              .map((line) => `\n    ${line}`)
              .join("")
      }`,
    );
    if (verdict === "differ") process.exitCode = 1;
  }
  totals.push(
    `${suite}: ${counts.agree} agree, ${counts.meant} differ on purpose, ${counts.differ} differ, ${counts.skipped} that OpenTofu cannot plan here`,
  );
}
console.log(totals.join("\n"));
process.exit();
