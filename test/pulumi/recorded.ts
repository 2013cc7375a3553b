// npm run pulumi-states -- FOLDER...: converts every stack.json under the folders, and counts how far each resource gets.
// It asks only the aws, random and tls providers, with no way to a network, and never a cluster.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { Bridge } from "../../src/migrate/pulumi/bridged.ts";
import { carryStack } from "../../src/migrate/pulumi/carry.ts";
import { bridgedSources, convertStack } from "../../src/migrate/pulumi/convert.ts";
import { readPulumiStack } from "../../src/migrate/pulumi/read.ts";
import { schemasOf } from "../../src/providers/terraform/schema/installed.ts";
import { Masker } from "../../src/secrets/masker.ts";
import { hermeticEnv, requireLab, tempDir } from "../support/index.ts";

requireLab("hashicorp/aws", "hashicorp/random", "hashicorp/tls");
const { values, positionals } = parseArgs({ options: { programs: { type: "string" } }, allowPositionals: true });
const context = { projectDir: tempDir("pulumi"), env: hermeticEnv() };

for (const folder of positionals) {
  const files = readdirSync(folder, { recursive: true }).filter((name) => basename(name) === "stack.json");
  const counts = { stacks: files.length, resources: 0, converted: 0, valid: 0, "no change planned": 0, unasked: 0 };
  const types = new Set();
  const shortfalls = new Map();
  const note = (text) => shortfalls.set(text, (shortfalls.get(text) ?? 0) + 1);
  for (const file of files) {
    // Some were recorded without --show-secrets. Those values are left out.
    const copy = join(context.projectDir, "stack.json");
    writeFileSync(
      copy,
      readFileSync(join(folder, file), "utf8").replace(/"ciphertext": ?"[^"]*"/g, '"plaintext": "null"'),
    );
    const stack = readPulumiStack(copy, file);
    const sources = new Map([...bridgedSources(stack, [])].filter(([name]) => /^(aws|random|tls)$/.test(name)));
    const schemas = await schemasOf(
      [...sources.values()].map(({ address }) => address),
      context,
    );
    const bridges = new Map(
      [...sources].map(([name, source]) => [name, new Bridge(source, schemas.get(source.address))]),
    );
    const { carried, left } = await carryStack(stack.resources, bridges, context);
    for (const resource of stack.resources.filter(({ custom, type }) => custom && bridges.has(type.split(":")[0]))) {
      const { examined, remarks = [] } = carried.get(resource.urn) ?? {};
      types.add(resource.type);
      counts.resources++;
      counts.converted += Number(examined !== undefined);
      counts.valid += Number(examined?.complaints.length === 0);
      counts["no change planned"] += Number(examined?.planned === true && !examined.changes.some(({ known }) => known));
      counts.unasked += Number(examined?.complaints.length === 0 && !examined.planned);
      const changes = (examined?.changes ?? [])
        .filter(({ known }) => known)
        .map(({ path }) => `changes ${path.join(".")}`);
      const complaints = (examined?.complaints ?? []).map(({ text }) => text.slice(0, 150));
      for (const text of [left.get(resource) ?? [], remarks, changes, complaints].flat())
        note(`${resource.type}: ${text}`);
    }
    if (!values.programs) continue;
    const imports = new Map(
      [...sources].map(([name, { address }]) => [address, { namespace: name, specifier: `./providers/${name}.mjs` }]),
    );
    const request = { header: file, imports, configured: [], secrets: new Masker() };
    mkdirSync(values.programs, { recursive: true });
    const name = `${basename(folder)}-${dirname(file).replaceAll("/", "-")}.ts`;
    writeFileSync(join(values.programs, name), (await convertStack(stack, sources, request, context)).settled);
  }
  console.log(folder, { ...counts, types: types.size });
  for (const [text, count] of shortfalls) console.log(`  ${count} ${text}`);
}
