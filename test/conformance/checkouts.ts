// Stands in for a registry: points the calls of a folder at checkouts, as if `init` had installed them.

import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { modulesIn, TreeLoader } from "../../src/hcl/config/tree.ts";
import { writeFiles } from "../support/index.ts";

/** Why OpenTofu is no judge of a case. */
export class Skip extends Error {}

export function seedModules(dir: string, checkouts: string): void {
  const remote = new Map<string, object>();
  const host = { directory: dir, home: undefined, applying: false };
  const loader = new TreeLoader({ host, workspace: "default" }, ({ key, source, version }) => {
    const [path, subdir = ""] = source.split("//");
    const [, name, system] = path.split("/");
    const Version = `${/\d+(?:\.\d+)*/.exec(version ?? "1")![0]}.0.0`.split(".").slice(0, 3).join(".");
    const folder = [`${name}-${Version}`, `terraform-${system}-${name}`]
      .map((each) => join(checkouts, each))
      .find(existsSync);
    if (!folder) throw new Skip(`no checkout of ${source}`);
    remote.set(key, { Source: `registry.opentofu.org/${source}`, Version });
    return join(folder, subdir);
  });
  const Modules: object[] = [{ Key: "", Source: "", Dir: "." }];
  for (const parent of modulesIn(loader.load(".", "", () => undefined))) {
    for (const [name, { key, dir: Dir }] of parent.children) {
      const path = posix
        .normalize(parent.early.evaluate(parent.module.calls.get(name)!.sourceAddress).data as string)
        .replace(/\/$/, "");
      Modules.push({ Key: key, Source: path.startsWith("../") ? path : `./${path}`, Dir, ...remote.get(key) });
    }
  }
  writeFiles(dir, { ".terraform/modules/modules.json": JSON.stringify({ Modules }) });
}
