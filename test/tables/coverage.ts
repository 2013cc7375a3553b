// Counts what the tables and schemas cover, for the manual.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { namingOf } from "../../src/providers/terraform/naming/naming.ts";
import { Marks } from "../../src/providers/terraform/recovery/marks.ts";
import { CATALOG } from "../aws/catalog.ts";
import { KEYED } from "../aws/edits.ts";
import { AWAITED } from "../aws/readiness-program.ts";
import { declareAzure } from "../clouds/azure-program.ts";
import { declareGoogle } from "../clouds/google-program.ts";
import { repoRoot } from "../support/index.ts";
import type { Cloud } from "./clouds.ts";

export const PAGE = join(repoRoot, "docs/providers/clouds.md");
const MARKER = "<!-- `npm run tables` writes the rest of this page. -->";

function typesOf(declare: (provider: any) => void): string[] {
  const types: string[] = [];
  declare({ resource: (type: string) => types.push(type) && {} });
  return types;
}

/** The types that tests take through the real provider. */
const RUN = {
  aws: { on: "moto", recovery: Object.keys(CATALOG), key: KEYED, readiness: AWAITED },
  google: {
    on: "a simulator",
    recovery: typesOf(declareGoogle),
    key: typesOf(declareGoogle),
    readiness: ["google_compute_instance_group_manager", "google_container_node_pool"],
  },
  azurerm: {
    on: "a simulator",
    recovery: typesOf(declareAzure),
    key: typesOf(declareAzure),
    readiness: ["azurerm_express_route_circuit"],
  },
};

export function coverageOf({ name, version, schemas, types, tables, shipped, signals }: Cloud) {
  const isNamed = (type: string) => namingOf(schemas.resource(type)!, tables.importId!(type)) !== undefined;
  const isMarked = (type: string) =>
    Marks.of(type, schemas.resource(type)!.block, tables.tagging, {}, { markCreates: true, env: {} } as any)?.enabled;
  const isSearched = (type: string) => isMarked(type) && (tables.tagging!.searchFor?.(type) ?? schemas.list(type));
  const isRepeatable = (type: string) => tables.isSetting!(type) || tables.adopts!(type, {});
  const recovery = types.filter((type) => !isRepeatable(type) && (isNamed(type) || isSearched(type)));
  const { on, ...run } = RUN[name];
  return {
    name,
    version,
    on,
    types: types.length,
    repeatable: types.filter(isRepeatable).length,
    recovery: { has: recovery, run: run.recovery },
    key: {
      has: types.filter((type) => isNamed(type) || tables.key?.(type) || shipped.ruleFor(type)?.key),
      run: run.key,
    },
    readiness: { has: Object.keys(signals).sort(), run: run.readiness },
  };
}

export function pageOf(coverage: readonly ReturnType<typeof coverageOf>[]): string {
  const number = (count: number) => count.toLocaleString("en-US");
  const sections = coverage.map(({ name, version, on, types, repeatable, recovery, key, readiness }) => {
    const row = (what: string, { has, run }: typeof key) => `| ${what} | ${number(has.length)} | ${run.length} |`;
    const listed = readiness.has.map((type) => `\`${type.slice(name.length + 1)}\``).join(", ");
    return [
      `## ${name} ${version}\n`,
      `| Of ${number(types)} | Types | Run on ${on} |`,
      "|---|---:|---:|",
      row("Can be found after a crash", recovery),
      `| Need not be found: a create is harmless to repeat | ${number(repeatable)} | |`,
      `| Neither: an interrupted create is in doubt | ${number(types - recovery.has.length - repeatable)} | |`,
      row("Have a physical name", key),
      row("Have a status check, for ready or for gone", readiness),
      `\n${`With a status check: ${listed}.`.replace(/(.{1,120})(?: |$)/g, "$1\n")}`,
    ].join("\n");
  });
  return `${readFileSync(PAGE, "utf8").split(MARKER)[0]}${MARKER}\n\n${sections.join("\n")}`;
}
