// Runs examples/NAME/run.ts, after installing what a fresh clone lacks.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { mustRun, prepare, sourceFlags } from "./prepare.mjs";

const scriptOf = (name) => `examples/${name}/run.ts`;
const names = readdirSync("examples").filter((name) => existsSync(scriptOf(name)));
const [name, ...rest] = process.argv.slice(2);
if (!names.includes(name)) {
  if (name) console.error(`There is no example named ${JSON.stringify(name)}.`);
  console.error(`Usage: npm run example -- NAME\n\n${names.map((known) => `  ${known}`).join("\n")}`);
  process.exit(1);
}
prepare({ lab: /\brequireLab\(/.test(readFileSync(scriptOf(name), "utf8")) });
mustRun(process.execPath, [...sourceFlags, scriptOf(name), ...rest]);
