// Runs the quick suites, which need no server, on each later release of Node.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { labDir } from "./lab.mjs";
import { mustRun, prepare, sourceFlags } from "./prepare.mjs";

const RELEASES = [22, 24];
const QUICK = [
  "test/engine/",
  "test/model/",
  "test/program/",
  "test/secrets/",
  "test/stack/",
  "test/network/",
  "test/hcl/language",
  "test/terraform/logical",
  "test/terraform/process",
];

prepare({ lab: true });
const { PATH } = process.env;
for (const release of RELEASES) {
  const prefix = `${labDir}-node${release}`;
  const node = join(prefix, "bin/node");
  const from = ["--override-channels", "--channel", "conda-forge"];
  if (!existsSync(node)) mustRun("micromamba", ["create", "--yes", "--prefix", prefix, ...from, `nodejs=${release}`]);
  process.env.PATH = [join(prefix, "bin"), PATH].join(delimiter);
  mustRun(node, ["--version"]);
  mustRun(node, [...sourceFlags, "scripts/suite.mjs", ...QUICK]);
}
