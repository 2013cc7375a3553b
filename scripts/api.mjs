// Reports the public API: each entry point's exports, then every declaration that they lead to.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
export const reportFile = join(root, "test/project/public-api.txt");

const DECLARATION =
  /^(export )?(?:declare )?(?:abstract )?(?:class|interface|type|function|const|let|enum|namespace) ([\w$]+)/;
const LIST = /^(import|export) (?:type )?\{([^}]*)\}(?: from "(.+)")?/;
const STAR = /^(import|export) (?:type )?\*(?: as ([\w$]+))? from "(.+)"/;

/** The compiler starts each top-level statement, and nothing else but a closing bracket, in the first column. */
function parse(file) {
  const module = { declarations: new Map(), imports: new Map(), exports: new Map(), stars: [] };
  const text = readFileSync(file, "utf8").replace(/^ *\/\*[\s\S]*?\*\/\n|^ +(#private|private .*);\n/gm, "");
  for (const statement of text.trim().split(/\n(?=[a-z])/)) {
    const [list, star, declared] = [LIST, STAR, DECLARATION].map((pattern) => pattern.exec(statement));
    if (list) {
      for (const item of list[2].split(",").filter((part) => part.trim())) {
        const [name, alias = name] = item.replace(/^\s*(type )?|\s+$/g, "").split(" as ");
        module[`${list[1]}s`].set(alias, { name, from: list[3] });
      }
    } else if (star?.[2]) module[`${star[1]}s`].set(star[2], { name: "*", from: star[3] });
    else if (star) module.stars.push(star[3]);
    else if (declared) {
      const [, exported, name] = declared;
      const body = statement.replace(/^(export )?(declare )?/, "");
      module.declarations.set(name, [...(module.declarations.get(name) ?? []), body]);
      if (exported) module.exports.set(name, { name });
    }
  }
  return module;
}

/** Moving a declaration between the files of one layer or provider leaves the report as it is. `TestStack` is a stack. */
function areaOf(path) {
  return /^(providers\/)?[^/]+/.exec(path)[0].replace(/^testing$/, "stack");
}

function describe(typesDir) {
  const modules = new Map();
  const load = (file) => modules.get(file) ?? modules.set(file, parse(file)).get(file);
  const fileOf = (importer, specifier) => resolve(dirname(importer), specifier.replace(/\.[jt]s$/, ".d.ts"));
  const exportsOf = (file) => [
    ...load(file).exports.keys(),
    ...load(file).stars.flatMap((from) => exportsOf(fileOf(file, from))),
  ];
  const reached = new Map();

  function followExport(file, name) {
    const link = load(file).exports.get(name);
    if (link) follow(file, link);
    else for (const from of load(file).stars) followExport(fileOf(file, from), name);
  }

  function follow(file, { name, from }) {
    if (from?.startsWith(".")) {
      const target = fileOf(file, from);
      for (const exported of name === "*" ? exportsOf(target) : [name]) followExport(target, exported);
    }
    if (from) return;
    const { declarations, imports } = load(file);
    if (imports.has(name)) follow(file, imports.get(name));
    const key = `${areaOf(relative(typesDir, file))} ${name} ${file}`;
    if (!declarations.has(name) || reached.has(key)) return;
    const text = declarations.get(name).join("\n");
    reached.set(key, text.replace(/import\("\.[^"]+"\)\./g, ""));
    for (const [, from, inlined, word] of text.matchAll(/import\("([^"]+)"\)\.([\w$]+)|([\w$]+)(?![\w$]|\??[:(])/g)) {
      follow(file, { name: inlined ?? word, from });
    }
  }

  const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const entries = Object.entries(manifest.exports).filter(([, target]) => target.types);
  const sections = entries.map(([path, { types }]) => {
    const file = join(typesDir, relative("dist/types", types));
    const names = [...new Set(exportsOf(file))].sort();
    for (const name of names) followExport(file, name);
    return [`# ${join(manifest.name, path)}`, ...names].join("\n");
  });
  const keys = [...reached.keys()].sort();
  const declarations = keys.flatMap((key, index) => {
    const [area] = key.split(" ");
    return keys[index - 1]?.startsWith(`${area} `) ? [reached.get(key)] : [`# Declared in ${area}`, reached.get(key)];
  });
  return `${[...sections, ...declarations].join("\n\n")}\n`;
}

export function apiReport() {
  const typesDir = mkdtempSync(join(tmpdir(), "settle-api-"));
  try {
    const args = ["--emitDeclarationOnly", "--outDir", typesDir];
    execFileSync(join(root, "node_modules/.bin/tsc"), args, { cwd: root, stdio: "inherit" });
    return describe(typesDir);
  } finally {
    rmSync(typesDir, { recursive: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(reportFile, apiReport());
