// Bundles every entry point into dist/. Shared code goes to chunks, so the SDK exists once.
import { chmodSync, existsSync, readFileSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const entryPoints = Object.values(manifest.exports)
  .filter((target) => typeof target === "object")
  .map((target) => ({ in: target["settle-source"], out: basename(target.default, ".js") }))
  .concat({ in: "./src/cli/main.ts", out: "cli" })
  .filter((entry) => existsSync(entry.in));

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints,
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  packages: "external",
  logLevel: "warning",
});
if (existsSync("dist/cli.js")) chmodSync("dist/cli.js", 0o755);
