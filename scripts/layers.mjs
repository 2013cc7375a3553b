// The import rule: what each folder of src/ may import. A folder that is not listed may import nothing.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";

const PROVIDER = ["model", "support", "program", "providers/kit"];
const BELOW_MIGRATE = ["model", "support", "cty", "hcl", "program", "secrets", "state", "providers/*"];

const MAY_IMPORT = {
  model: [],
  support: ["model"],
  cty: ["model"],
  hcl: ["model", "support", "cty"],
  engine: ["model"],
  program: ["model", "support"],
  secrets: ["model", "support"],
  state: ["model", "support", "secrets"],
  "providers/*": PROVIDER,
  "providers/terraform": [...PROVIDER, "cty", "hcl", "providers/kubernetes"],
  "providers/helm": [...PROVIDER, "providers/kubernetes"],
  migrate: BELOW_MIGRATE,
  stack: [...BELOW_MIGRATE, "engine", "migrate"],
  testing: [...BELOW_MIGRATE, "engine", "migrate", "stack"],
  cli: ["model", "support", "stack"],
  "index.ts": ["model", "program"],
};

/** Relative imports: static, type-only, side-effect and lazy. */
const IMPORT = /(?:^(?:import|export|\}) [^"`\n]*?from |^import |\bimport\()"(\.[^"$]*)"/gm;

const layerOf = (path) => /^(providers\/)?[^/]+/.exec(path.replaceAll(sep, "/"))[0];
const family = (layer) => layer.replace(/\/.*/, "/*");

const src = resolve(process.argv[2] ?? "src");
for (const file of readdirSync(src, { recursive: true }).filter((name) => name.endsWith(".ts"))) {
  const from = layerOf(file);
  const allowed = MAY_IMPORT[from] ?? MAY_IMPORT[family(from)] ?? [];
  for (const [, specifier] of readFileSync(join(src, file), "utf8").matchAll(IMPORT)) {
    const to = layerOf(relative(src, resolve(src, dirname(file), specifier)));
    if (to === from || allowed.includes(to) || allowed.includes(family(to))) continue;
    console.error(`${file} imports ${to}, and ${from} may import ${allowed.join(", ") || "nothing"}.`);
    process.exitCode = 1;
  }
}
