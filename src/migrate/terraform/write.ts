import { randomUUID } from "node:crypto";
import { inferType } from "../../cty/dynamic.ts";
import { stringifyExactJson } from "../../cty/exact-json.ts";
import { compareTexts } from "../../hcl/values/text.ts";
import { parseAddress } from "../../model/address.ts";
import { type Problem, SettleError } from "../../model/diagnostic.ts";
import { child } from "../../model/path.ts";
import type { ProviderRecord, ResourceRecord, StateRecord } from "../../model/state.ts";
import { formatSteps, type Step, stepsOf } from "../../model/terraform-address.ts";
import { equal, type Value } from "../../model/value.ts";
import { type ProviderSource, sourceOfPackage } from "../../providers/terraform/install/source.ts";
import type { OutputAbout } from "../../providers/terraform/module/folder.ts";
import { hclMarkOf } from "../../providers/terraform/module/hcl-mark.ts";
import { cached } from "../../providers/terraform/module/node.ts";
import { MARK } from "../../providers/terraform/recovery/marks.ts";
import { keptIn, toTerraformInstance } from "../../providers/terraform/stored.ts";
import { formatInstance, parseProviderAddress } from "./address.ts";
import { Dependencies } from "./dependencies.ts";
import { type Origins, originsIn } from "./origins.ts";
import { identifier, type Place, placesOf } from "./places.ts";
import type { Instance } from "./read.ts";
import { sensitiveAttributesOf } from "./sensitive.ts";

/** The `terraform_version` of a state that was not imported. Every newer version accepts an old one. */
const WRITTEN_BY = "1.5.7";
const MOST_NAMED = 10;

type Exported = Omit<Instance, "object"> & { readonly object: object };

/** A stack's Terraform resources as a tfstate, secrets included. Imported ones go back to their old addresses. */
export function toTerraformState(records: readonly StateRecord[], warn: (problem: Problem) => void): string {
  const origins = originsIn(records);
  const isFolder = records.some((record) => record.kind === "resource" && hclMarkOf(record)?.folder);
  const providers = new Map(
    records.flatMap((record) => {
      const source = record.kind === "provider" && sourceOfPackage(record.package);
      return source ? [[record.uid, providerAddressOf(record, source, origins, isFolder)] as const] : [];
    }),
  );
  const all = records.filter((record) => record.kind === "resource").sort((a, b) => (a.address < b.address ? -1 : 1));
  const resources = all.filter(({ provider }) => providers.has(provider));
  refuseOpenIntents(resources);
  const foreign = all.filter(({ provider }) => !providers.has(provider));
  if (foreign.length > 0) {
    warn({
      code: "not-exported",
      summary: `Left out ${foreign.length} of ${all.length} resources, which no Terraform provider manages`,
      detail: listed(foreign),
    });
  }

  const marked = resources.filter(({ object }) => keptIn(object).marked);
  if (marked.length > 0) warn(markedObjects(marked));

  const places = placesOf(resources, origins?.objects ?? []);
  const dependencies = new Dependencies(resources, places);
  const instances = resources.map((record): Exported => {
    const place = places.get(record.uid) as Place;
    const mark = hclMarkOf(record);
    return {
      ...place,
      provider: providers.get(record.provider) as string,
      tainted: record.status === "tainted",
      deposed: record.deposed ? (place.deposed ?? record.uid.replace(/\W/g, "").slice(0, 8)) : undefined,
      object: toTerraformInstance(record.object),
      sensitiveAttributes: sensitiveAttributesOf(record, place.sensitiveAttributes),
      dependencies: dependencies.of(record, place),
      createBeforeDestroy: mark
        ? (mark.createBeforeDestroy ?? dependencies.isBehindCreateFirst(place))
        : (place.createBeforeDestroy ?? false),
      skipDestroy: record.options.retainOnDelete ?? false,
    };
  });

  const blocks = new Map<string, Exported[]>();
  for (const instance of [...instances, ...(origins?.builtIn ?? [])]) {
    const block = formatInstance({ ...instance, key: undefined });
    cached(blocks, block, () => []).push(instance);
  }
  const adopted = new Map(origins?.objects.map(({ uid, address }) => [uid, address]));
  const isAsAdopted =
    adopted.size === resources.length && resources.every(({ uid, address }) => adopted.get(uid) === address);
  const state = {
    version: 4,
    terraform_version: origins?.writtenBy ?? WRITTEN_BY,
    // With these two, `state push` takes it for the successor of the state that was imported.
    serial: (origins?.serial ?? 0) + 1,
    lineage: origins?.lineage ?? randomUUID(),
    outputs: outputsOf(records, origins),
    resources: [...((isAsAdopted && origins?.dataSources) || []), ...[...blocks.values()].map(resourceJson)].sort(
      inTerraformsOrder,
    ),
    check_results: (isAsAdopted && origins?.checkResults) || null,
  };
  return `${stringifyExactJson(state as unknown as Value, 2)}\n`;
}

function inTerraformsOrder(a: object, b: object): number {
  const keyOf = ({ module = "", mode, type, name }: Record<string, unknown>): string =>
    [module, mode, type, name].join("\0");
  return compareTexts(keyOf({ ...a }), keyOf({ ...b }));
}

function byKey(a: Exported, b: Exported): number {
  const order =
    typeof a.key === "number" && typeof b.key === "number" ? a.key - b.key : compareTexts(String(a.key), String(b.key));
  return order || compareTexts(a.deposed ?? "", b.deposed ?? "");
}

function resourceJson(instances: readonly Exported[]): object {
  const { module, type, name, provider } = instances[0] as Exported;
  // OpenTofu names the provider on each instance when they come from a `for_each` of providers.
  const shared = parseProviderAddress(provider)?.key === undefined;
  return {
    module: module || undefined,
    mode: "managed",
    type,
    name,
    provider: shared ? provider : undefined,
    instances: instances.toSorted(byKey).map((instance) => ({
      index_key: instance.key,
      provider: shared ? undefined : instance.provider,
      status: instance.tainted ? "tainted" : undefined,
      deposed: instance.deposed,
      ...instance.object,
      sensitive_attributes: instance.sensitiveAttributes,
      dependencies: instance.dependencies.length > 0 ? instance.dependencies : undefined,
      create_before_destroy: instance.createBeforeDestroy || undefined,
      skip_destroy: instance.skipDestroy || undefined,
    })),
  };
}

function refuseOpenIntents(resources: readonly ResourceRecord[]): void {
  const open = resources.filter(({ status }) => status === "creating" || status === "updating");
  if (open.length === 0) return;
  throw new SettleError({
    code: "interrupted-operations",
    summary: "An interrupted run left changes whose outcome is unknown, and a Terraform state cannot say that",
    detail: listed(open),
    next: { text: "Settle them first:", commands: ["settle up"] },
  });
}

function markedObjects(records: readonly ResourceRecord[]): Problem {
  return {
    code: "marked-objects",
    summary: `${records.length} of these have the tag ${MARK}, which OpenTofu or Terraform may plan to remove`,
    detail: listed(records),
    next: {
      text: [
        "Removing it is harmless. For an empty plan instead:",
        `aws: add ignore_tags { keys = ["${MARK}"] } to the provider.`,
        `azurerm: add lifecycle { ignore_changes = [tags["${MARK}"]] } to each.`,
        "google: nothing, since it leaves alone the labels that it did not set.",
      ].join("\n"),
    },
  };
}

function listed(records: readonly ResourceRecord[]): string {
  const more = records.length > MOST_NAMED ? [`and ${records.length - MOST_NAMED} more`] : [];
  return [...records.slice(0, MOST_NAMED).map(({ address }) => address), ...more].join("\n");
}

function providerAddressOf(
  { address }: ProviderRecord,
  source: ProviderSource,
  origins: Origins | undefined,
  isFolder: boolean,
): string {
  const known = origins?.providers[address];
  if (known) return known;
  const path = `/${source.namespace}/${source.type}`;
  const imported = Object.values(origins?.providers ?? {}).map((text) => parseProviderAddress(text)?.source);
  const { prefix, name } = parseAddress(address);
  const provider = `provider["${imported.find((other) => other?.endsWith(path)) ?? source.host + path}"]`;
  const steps = (isFolder && stepsOf(address)) || [{ type: "", name: identifier(prefix + name) }];
  const { name: alias, key } = steps.at(-1) as Step;
  const own = alias === "default" ? provider : formatSteps([{ type: provider, name: alias, key }]);
  return steps.length > 1 ? `${formatSteps(steps.slice(0, -1))}.${own}` : own;
}

function outputsOf(records: readonly StateRecord[], origins: Origins | undefined): object {
  const { values = {}, secretPaths = [], about } = records.find((record) => record.kind === "outputs") ?? {};
  const entries = Object.entries(values).filter(([, value]) => value !== null);
  return Object.fromEntries(
    entries.map(([name, value]) => {
      // A list and a tuple read the same, and Terraform plans a change between them.
      const same =
        (child(about, name) as OutputAbout | undefined) ??
        origins?.outputs.find((output) => output.name === name && equal(output.value, value));
      const sensitive = same?.sensitive ?? secretPaths.some(([first]) => first === undefined || first === name);
      return [name, { value, type: same?.type ?? inferType(value), sensitive: sensitive || undefined }];
    }),
  );
}
