// Builds dist/: all the code as one script, and a few lines for each entry point. src/cli/launch says why.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const publicEntries = Object.values(manifest.exports)
  .filter((target) => typeof target === "object")
  .map((target) => ({ in: target["settle-source"], out: basename(target.default, ".js") }));

/** Most commands load these, and as packages they are a hundred files. */
const INLINED = ["@bufbuild/protobuf", "get-east-asian-width", "semver", "yaml"];

const common = { bundle: true, platform: "node", target: "node20.19", outdir: "dist", logLevel: "warning" };
const substitute = (filter, contents) => ({
  name: "substitute",
  setup: (plugin) => plugin.onLoad({ filter }, () => ({ contents })),
});

/** Returns the files that went in. */
async function buildBundle() {
  const loaders = [...publicEntries, { in: "./src/cli/main.ts", out: "cli" }].map(
    (entry) => `${entry.out}: () => require("${entry.in}")`,
  );
  const { metafile } = await build({
    ...common,
    metafile: true,
    stdin: { contents: `export const entries = { ${loaders.join(", ")} };`, resolveDir: "." },
    outdir: undefined,
    outfile: "dist/bundle.cjs",
    format: "iife",
    globalName: "bundle",
    // The function is both the module's export and the script's value.
    banner: {
      js: '(typeof module === "object" ? module : {}).exports = (require, $meta, $importModule) => {\n"use strict";',
    },
    footer: { js: "return bundle.entries;\n};" },
    define: { "import.meta": "$meta" },
    supported: { "dynamic-import": false },
    external: Object.keys(manifest.dependencies).filter((name) => !INLINED.includes(name)),
    plugins: [substitute(/[\\/]import-module\.ts$/, "export const importModule = $importModule;")],
  });
  // One character beyond ASCII, which esbuild leaves in comments, makes V8 hold the whole script at twice the size.
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  writeFileSync("dist/bundle.cjs", readFileSync("dist/bundle.cjs", "utf8").replace(/[\u0080-\uffff]/g, escaped));
  return Object.keys(metafile.inputs);
}

/** The AWS SDK is built in at its locked version, since its later releases refuse Node 20. */
async function buildCredentialHelper() {
  const { metafile } = await build({
    ...common,
    metafile: true,
    entryPoints: { "aws-credentials": "src/state/s3/credential-helper.ts" },
    outExtension: { ".js": ".cjs" },
    mainFields: ["module", "main"],
    external: ["socks"],
  });
  return Object.keys(metafile.inputs);
}

async function buildEntryPoints() {
  const esm = { ...common, format: "esm" };
  const sharedLoader = {
    name: "shared-loader",
    setup: (plugin) =>
      plugin.onResolve({ filter: /^\.\/entries\.ts$/ }, () => ({ path: "./entries.js", external: true })),
  };
  await build({ ...esm, entryPoints: ["src/cli/launch/cli.ts", "src/cli/launch/entries.ts"], plugins: [sharedLoader] });
  chmodSync("dist/cli.js", 0o755);

  const survey = { ...esm, entryPoints: publicEntries, packages: "external", write: false, metafile: true };
  const { outputs } = (await build({ ...survey, splitting: true })).metafile;
  for (const { out } of publicEntries) {
    const names = outputs[`dist/${out}.js`].exports.join(", ");
    const code = `import { entryPoint } from "./entries.js";\nexport const { ${names} } = entryPoint("${out}");\n`;
    writeFileSync(`dist/${out}.js`, code);
  }
}

function writeNotices(inputs) {
  const folders = inputs.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
  const notices = [...new Set(folders)].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    const text = file ? readFileSync(join(folder, file), "utf8") : "The notices are in that package.\n";
    return `${name} ${version}, ${license}\n\n${text}`;
  });
  writeFileSync("dist/NOTICES.txt", `This folder includes code from these packages.\n\n${notices.join("\n\n")}`);
}

rmSync("dist", { recursive: true, force: true });
const [bundled, helper] = await Promise.all([buildBundle(), buildCredentialHelper(), buildEntryPoints()]);
writeNotices([...bundled, ...helper]);
