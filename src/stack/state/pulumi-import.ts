import { rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { bridgedSources, convertStack, type PulumiConversion } from "../../migrate/pulumi/convert.ts";
import { PROVIDER, readPulumiStack } from "../../migrate/pulumi/read.ts";
import { SettleError } from "../../model/diagnostic.ts";
import { valueAt } from "../../model/path.ts";
import type { Plan } from "../../model/plan.ts";
import type { Value } from "../../model/value.ts";
import { removeConfig } from "../project/config.ts";
import { DEFAULT_STACK } from "../project/stack-name.ts";
import { type Target, Workspace } from "../project/workspace.ts";
import { runCommand } from "../run/command.ts";
import { resourcesIn } from "./records.ts";
import {
  chosenProviders,
  nothingToImport,
  type Origin,
  type TakenOver,
  type TakeOverOptions,
  takeOver,
} from "./take-over.ts";

const MOST_ERRORS = 5;

/**
 * Takes over the objects of a Pulumi stack, and writes a program for them. Bridged resources come from the export alone.
 * Kubernetes objects and Helm releases are read from their cluster. Nothing outside is changed.
 */
export async function importFromPulumi(given: Target, options: TakeOverOptions): Promise<TakenOver> {
  const workspace = await Workspace.open({ ...given, name: given.name ?? DEFAULT_STACK });
  const stack = readPulumiStack(resolve(workspace.dir, options.file), options.file);
  if (!stack.resources.some(({ custom, type }) => custom && !type.startsWith(PROVIDER))) {
    throw nothingToImport(options.file, "Check that it is the export of the right stack.");
  }
  const sources = bridgedSources(stack, chosenProviders(workspace));
  const origin: Origin<PulumiConversion> = {
    sources: async () => [...sources.values()].map(({ address }) => address),
    convert: (request, context) => convertStack(stack, sources, request, context),
  };
  const { result, conversion } = await takeOver(workspace, origin, options);
  return conversion.toAdopt.length > 0 ? adoptFromCluster(workspace, conversion, result, options) : result;
}

/** Carries out the program's imports. What cannot be read now keeps its `import` option, for the first `up`. */
async function adoptFromCluster(
  workspace: Workspace,
  conversion: PulumiConversion,
  result: TakenOver,
  { signal }: TakeOverOptions,
): Promise<TakenOver> {
  const { target, dir } = workspace;
  const found = { wrongCluster: undefined as string | undefined, gone: [] as string[], resources: result.resources };
  const approve = async (plan: Plan): Promise<boolean> => {
    found.wrongCluster = providerElsewhere(plan, conversion);
    // With another account's credentials everything looks gone, and carrying on would drop its record.
    found.gone = plan.steps.filter(({ gone }) => gone).map(({ address }) => address);
    return found.wrongCluster === undefined && found.gone.length === 0;
  };
  const run = await runCommand(
    { ...target, program: result.program },
    "up",
    { signal },
    async ({ runEngine, store }) => {
      await runEngine({ options: { importsOnly: true, objects: true }, approve });
      found.resources = resourcesIn(store.progress().records).length;
    },
  );
  found.wrongCluster ??= run.plan && providerElsewhere(run.plan, conversion);
  if (found.wrongCluster !== undefined) {
    await undo(workspace, conversion, result);
    throw new SettleError({
      code: "other-cluster",
      summary: `${found.wrongCluster} does not lead to the cluster that Pulumi used`,
      detail: "Objects of the same names are there, and none has the uid that the export has. Nothing was imported.",
      next: { text: "Point KUBECONFIG, or the stack's k8s:context, at that cluster, and import again." },
    });
  }
  if (run.ok && run.counts.held === 0) {
    writeFileSync(join(dir, result.program), conversion.settled);
    return { ...result, resources: found.resources };
  }
  const errors = run.diagnostics
    .filter(({ severity }) => severity === "error")
    .map(({ address, summary }) => [address, summary].filter(Boolean).join(": "));
  const reasons = [...found.gone.map((address) => `${address} was not found`), ...errors].slice(0, MOST_ERRORS);
  const heading =
    "Not all of the Kubernetes objects and Helm releases could be adopted yet. They keep their `import` options, which the first `settle up` carries out.";
  return { ...result, resources: found.resources, notes: [[heading, ...reasons].join("\n  "), ...result.notes] };
}

/**
 * Finds a provider that points at the wrong cluster. Staging has the same names as production, so uids are compared.
 * One match is enough, since other objects may have been recreated.
 */
function providerElsewhere({ steps }: Plan, { toAdopt }: PulumiConversion): string | undefined {
  const live = new Map(
    steps.map(({ address, object }) => [address, valueAt(object?.before as Value, ["metadata", "uid"])]),
  );
  const compared = toAdopt.filter(({ address, uid }) => uid !== undefined && typeof live.get(address) === "string");
  const confirmed = new Set(
    compared.filter(({ address, uid }) => live.get(address) === uid).map(({ provider }) => provider),
  );
  return compared.find(({ provider }) => !confirmed.has(provider))?.provider;
}

async function undo(
  workspace: Workspace,
  { records, config }: PulumiConversion,
  { program }: TakenOver,
): Promise<void> {
  await workspace.withState("write", (store) => store.write({ remove: records.map(({ uid }) => uid) }), "import");
  for (const { key } of config) await removeConfig(workspace.target, key);
  rmSync(join(workspace.dir, program));
}
