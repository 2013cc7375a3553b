import { isBuiltin } from "node:module";
import { dirname, extname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import {
  type BuildFailure,
  build as esbuild,
  type Loader,
  type Message,
  type OnResolveArgs,
  type OnResolveResult,
  type PluginBuild,
} from "esbuild";
import { type Problem, SettleError } from "../../model/diagnostic.ts";
import { didYouMean } from "../../model/suggest.ts";
import { hidingKeys } from "../../support/child-env.ts";
import { readTextFile } from "../../support/text-file.ts";
import type { Sources } from "../runtime/sources.ts";
import type { Compiled } from "./bundle.ts";
import { toProblem } from "./compile-errors.ts";
import { ImportSearch, isPath } from "./import-search.ts";
import type { Ingredients } from "./ingredients.ts";

const MAX_FILE_BYTES = 64 * 1024 * 1024;
const MAX_ERRORS_SHOWN = 5;
const META = "__settle_meta";
const SDK = /^settle-iac($|\/)/;
const ENTRY_POINTS = ["automation", "helm", "kubernetes", "local", "ovh", "tencent", "terraform", "testing"];
const LOADERS: Readonly<Record<string, Loader>> = {
  ".ts": "ts",
  ".mts": "ts",
  ".cts": "ts",
  ".tsx": "tsx",
  ".js": "js",
  ".mjs": "js",
  ".cjs": "js",
  ".jsx": "jsx",
  ".json": "json",
};

const build: typeof esbuild = (options) => hidingKeys(() => esbuild(options));

/**
 * Bundles the user's own files into one module, so that running it again runs all of them again.
 * Installed packages stay outside, as absolute URLs. Every file that bears on the result is noted in `ingredients`.
 * Given `contents`, the entry need not exist.
 */
export async function compile(
  entry: string,
  sources: Sources,
  ingredients: Ingredients,
  contents?: string,
): Promise<Compiled> {
  const folder = dirname(entry);
  try {
    const { outputFiles, metafile } = await build({
      ...(contents === undefined ? { entryPoints: [entry] } : { stdin: { contents, resolveDir: folder } }),
      absWorkingDir: folder,
      outfile: join(folder, "program.js"),
      write: false,
      bundle: true,
      format: "esm",
      platform: "node",
      target: `node${process.versions.node}`,
      // Resolve packages as Node does, not as a bundler would.
      conditions: [],
      mainFields: ["main"],
      // A file is imported for the resources that it declares, whatever `sideEffects` says.
      treeShaking: false,
      ignoreAnnotations: true,
      sourcemap: "external",
      sourcesContent: false,
      legalComments: "none",
      metafile: true,
      logLevel: "silent",
      // Left as a warning, a mistyped `new aws.Vcp()` would fail as "(void 0) is not a constructor".
      logOverride: { "import-is-undefined": "error" },
      define: { "import.meta": META, __dirname: `${META}.dirname`, __filename: `${META}.filename` },
      banner: {
        js: `import { createRequire as __settle_require } from "node:module"; const require = __settle_require(${JSON.stringify(entry)});`,
      },
      plugins: [{ name: "settle", setup: (plugin) => setUp(plugin, sources, ingredients) }],
    });
    // A pattern such as import(`./envs/${name}.ts`) depends on what a folder holds.
    const imports = Object.values(metafile.inputs).flatMap((input) => input.imports);
    if (imports.some(({ path }) => path.includes("*"))) ingredients.complete = false;
    const text = (extension: string): string => outputFiles.find(({ path }) => path.endsWith(extension))?.text ?? "";
    return { code: text(".js"), map: text(".map") };
  } catch (error) {
    const [first, ...more] = ((error as BuildFailure).errors ?? []).slice(0, MAX_ERRORS_SHOWN);
    if (!first) throw error;
    const explain = (message: Message): Problem => toProblem(message, folder, sources);
    throw new SettleError(explain(first), ...more.map(explain));
  }
}

function setUp(plugin: PluginBuild, sources: Sources, ingredients: Ingredients): void {
  const search = new ImportSearch(ingredients);
  plugin.onResolve({ filter: /./ }, (request) => resolveImport(plugin, request, search, ingredients));
  plugin.onLoad({ filter: /./, namespace: "required-sdk" }, ({ path }) => ({ contents: `export * from "${path}";` }));
  plugin.onLoad({ filter: /./, namespace: "file" }, ({ path }) => {
    search.noteSource(path);
    const loader = LOADERS[extname(path)];
    if (!loader) return undefined;
    const text = readTextFile(path, { shownAs: sources.show(path), maxBytes: MAX_FILE_BYTES });
    if (loader === "json") return { contents: text, loader };
    const code = text.replace(/^#!/, "//").replace(/^\/\/# sourceMappingURL=.*/m, "");
    return { contents: `${/import\s*\.meta|__dirname|__filename/.test(code) ? prelude(path) : ""}\n${code}`, loader };
  });
}

/** `import.meta` as the file would have it on its own. */
function prelude(path: string): string {
  const [url, filename, folder] = [pathToFileURL(path).href, path, dirname(path)].map((text) => JSON.stringify(text));
  const inPackage = `__settle_require(${url})("node:url").pathToFileURL(__settle_require(${url}).resolve(name))`;
  const locate = `(name) => (/^\\.{0,2}\\/|^\\w+:/.test(name) ? new URL(name, ${url}) : ${inPackage}).href`;
  return `const ${META} = { url: ${url}, filename: ${filename}, dirname: ${folder}, resolve: ${locate} };`;
}

async function resolveImport(
  plugin: PluginBuild,
  request: OnResolveArgs,
  search: ImportSearch,
  ingredients: Ingredients,
): Promise<OnResolveResult | undefined> {
  const { path, kind, resolveDir, importer } = request;
  if (request.pluginData || kind === "entry-point" || isBuiltin(path)) return undefined;
  const required = kind === "require-call" || kind === "require-resolve";
  if (SDK.test(path) && !path.endsWith(".json")) {
    // `require` could load a second copy, whose resources this run would never see.
    return kind === "require-call" ? { path, namespace: "required-sdk" } : { path: sdkUrl(path), external: true };
  }
  const specifier = path.startsWith("file:") ? fileURLToPath(path) : path;
  const foreseen = search.noteImport(specifier, resolveDir);
  const found = await plugin.resolve(specifier, { kind, resolveDir, importer, pluginData: true });
  // Left to esbuild, which knows that an import inside `try` may fail.
  if (found.errors.length > 0 || found.external) return undefined;
  // esbuild found it by a rule that the search does not know, so nothing would notice it change.
  if (!foreseen.includes(found.path)) ingredients.complete = false;
  const isInstalled = /[\\/]node_modules[\\/].*\.([cm]?js|node)$/.test(found.path);
  if (!isInstalled || (isPath(specifier) && importer.includes("node_modules"))) return { path: found.path };
  return { path: required ? found.path : pathToFileURL(found.path).href, external: true };
}

/** The running copy of Settle, whichever copy the project has installed. */
function sdkUrl(specifier: string): string {
  try {
    return import.meta.resolve(specifier);
  } catch {
    const known = ENTRY_POINTS.map((name) => `settle-iac/${name}`);
    throw new SettleError({
      code: "missing-module",
      summary: `There is no module "${specifier}"`,
      detail: didYouMean(specifier, known) ?? `There are ${known.join(", ")}.`,
    });
  }
}
