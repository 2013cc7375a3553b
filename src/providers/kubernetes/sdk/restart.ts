import { scryptSync } from "node:crypto";
import type { Expression, Group } from "../../../model/declaration.ts";
import type { Site } from "../../../model/diagnostic.ts";
import type { Formula, FormulaContext, Provenance } from "../../../model/formula.ts";
import { valueAt, withValueAt } from "../../../model/path.ts";
import { isKnown, UNKNOWN } from "../../../model/value.ts";
import { encode } from "../../../model/value-codec.ts";
import { textAt } from "../objects/naming.ts";
import { configsUsedBy, DIGESTS_PATH } from "../objects/references.ts";
import type { Declared, DeclaredObjects } from "./declared.ts";

const CONTENT = /^(data|binaryData|stringData)$/;

interface Followed {
  readonly entry: string | undefined;
  readonly isSecret: boolean;
  readonly from: readonly Provenance[];
}

/** A workload's spec, with a digest of each declared ConfigMap and Secret that it uses written into its pod template. */
export function withConfigDigests(
  spec: Expression,
  objects: DeclaredObjects,
  self: () => Declared,
  site: Site,
): Formula {
  return {
    kind: "formula",
    get address() {
      return self().declaration.address;
    },
    site,
    async compute(context) {
      const { value = null, secretPaths, provenance } = await context.read(spec);
      const used = configsUsedBy(value);
      const followed: Followed[] = [];
      for (const config of await configsInSight(objects, self(), context)) {
        const { kind } = config.manifest;
        if (!used.some((each) => each.startsWith(`${kind}/`))) continue;
        const name =
          textAt(config.manifest, "metadata", "name") ??
          textAt((await context.read(config.declaration, "metadata")).value, "name");
        if (used.includes(`${kind}/${name}`)) followed.push(await follow(config, `${kind}/${name}`, context));
      }
      const entries = followed.map(({ entry }) => entry);
      const isCertain = isKnown(valueAt(value, ["template", "spec"])) && !entries.includes(undefined);
      const digests = isCertain ? entries.sort().join(",") : UNKNOWN;
      return {
        value: digests === "" ? value : withValueAt(value, DIGESTS_PATH, digests),
        secretPaths: followed.some(({ isSecret }) => isSecret) ? [...secretPaths, DIGESTS_PATH] : secretPaths,
        from: [provenance, ...followed.flatMap(({ from }) => from)],
      };
    },
  };
}

/** The ConfigMaps and Secrets that are sure to be declared by now. One in an unrelated scope would count by chance. */
async function configsInSight(
  objects: DeclaredObjects,
  workload: Declared,
  context: FormulaContext,
): Promise<Declared[]> {
  const { groups, dependsOn } = workload.declaration;
  const awaited = dependsOn.filter((each): each is Group => each.kind === "scope" || each.kind === "component");
  for (const group of awaited) await context.ready(group);
  const isInSight = ({ declaration: config }: Declared) =>
    config.groups.some((group) => awaited.includes(group)) ||
    config.groups.every((group) => group.kind !== "scope" || groups.includes(group));
  return ["ConfigMap", "Secret"].flatMap((kind) => objects.find(kind, workload, workload.namespace)).filter(isInSight);
}

async function follow({ declaration, manifest }: Declared, label: string, context: FormulaContext): Promise<Followed> {
  const entries = declaration.inputs.filter(([name]) => CONTENT.test(name));
  const { value = null, secretPaths, provenance } = await context.read({ kind: "object", entries });
  // A slow hash, since whoever may read the workload could otherwise try out passwords against it.
  const digest = isKnown(value) && scryptSync(encode(value), label, 12, { N: 4096 }).toString("hex");
  return {
    entry: digest ? `${label}=${digest}` : undefined,
    isSecret: manifest.kind === "Secret" || secretPaths.length > 0,
    from: [provenance, await context.ready(declaration)],
  };
}
