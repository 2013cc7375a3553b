import { randomUUID } from "node:crypto";
import { inferType } from "../../cty/dynamic.ts";
import { stringifyExactJson } from "../../cty/exact-json.ts";
import { parseAddress } from "../../model/address.ts";
import { type Problem, SettleError } from "../../model/diagnostic.ts";
import type { Path } from "../../model/path.ts";
import type { ProviderRecord, ResourceRecord, StateRecord } from "../../model/state.ts";
import { equal, type Value } from "../../model/value.ts";
import { type ProviderSource, sourceOfPackage } from "../../providers/terraform/install/source.ts";
import { MARK } from "../../providers/terraform/recovery/marks.ts";
import { keptIn, toTerraformInstance } from "../../providers/terraform/stored.ts";
import { blockAddress, formatInstance, type InstanceAddress, parseProviderAddress } from "./address.ts";
import { type Origin, type Origins, originsIn } from "./origins.ts";
import type { Instance } from "./read.ts";

/** Readers only need it to be a version. An old one is accepted by all. */
const WRITTEN_BY = "1.5.7";
const MOST_NAMED = 10;

type Exported = Omit<Instance, "object"> & { readonly object: object };

interface Place extends InstanceAddress, Partial<Omit<Origin, keyof InstanceAddress>> {}

/** A stack's Terraform resources as a tfstate, secrets included. Imported ones go back to their old addresses. */
export function toTerraformState(records: readonly StateRecord[], warn: (problem: Problem) => void): string {
  const origins = originsIn(records);
  const providers = new Map(
    records.flatMap((record) => {
      const source = record.kind === "provider" && sourceOfPackage(record.package);
      return source ? [[record.uid, providerAddressOf(record, source, origins)] as const] : [];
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
  const behind = blocksByDependency(resources, places);
  const instances = resources.map((record): Exported => {
    const place = places.get(record.uid) as Place;
    const used = record.dependencies.flatMap((dependency) => [...(behind.get(dependency) ?? [])]);

    return {
      ...place,
      provider: providers.get(record.provider) as string,
      tainted: record.status === "tainted",
      deposed: record.deposed ? (place.deposed ?? record.uid.replace(/\W/g, "").slice(0, 8)) : undefined,
      object: toTerraformInstance(record.object),
      sensitiveAttributes: place.sensitiveAttributes ?? sensitiveAttributesOf(record),
      dependencies: [...new Set([...(place.dependencies ?? []), ...used])]
        .filter((block) => block !== blockAddress(place))
        .sort(),
      createBeforeDestroy: place.createBeforeDestroy ?? false,
      skipDestroy: record.options.retainOnDelete ?? false,
    };
  });

  const blocks = new Map<string, Exported[]>();
  for (const instance of [...instances, ...(origins?.builtIn ?? [])]) {
    const block = formatInstance({ ...instance, key: undefined });
    blocks
      .set(block, blocks.get(block) ?? [])
      .get(block)
      ?.push(instance);
  }
  const state = {
    version: 4,
    terraform_version: origins?.writtenBy ?? WRITTEN_BY,
    // With these two, `state push` takes it for the successor of the state that was imported.
    serial: (origins?.serial ?? 0) + 1,
    lineage: origins?.lineage ?? randomUUID(),
    outputs: outputsOf(records, origins),
    resources: [...blocks.values()].map(resourceJson),
    check_results: null,
  };
  return `${stringifyExactJson(state as unknown as Value, 2)}\n`;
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
    instances: instances.map((instance) => ({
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

/** By uid. */
function placesOf(resources: readonly ResourceRecord[], origins: readonly Origin[]): Map<string, Place> {
  const byUid = new Map(origins.map((origin) => [origin.uid, origin]));
  const current = new Map(resources.filter(({ deposed }) => !deposed).map((record) => [record.uid, record]));
  const byAddress = new Map<string, Place>();
  for (const origin of origins) {
    if (!origin.deposed) byAddress.set(current.get(origin.uid)?.address ?? origin.address, origin);
  }
  const taken = new Set(origins.map((origin) => formatInstance({ ...origin, key: undefined })));
  const places = new Map<string, Place>();
  for (const { uid, address, type } of resources) {
    let place: Place | undefined = byUid.get(uid) ?? byAddress.get(address);
    if (place?.type !== type) {
      const { prefix, name } = parseAddress(address);
      const module = prefix
        .split("/")
        .filter(Boolean)
        .map((step) => `module.${identifier(step)}`)
        .join(".");
      place = { module, type, name: identifier(name) };
      for (let count = 2; taken.has(formatInstance(place)); count++)
        place = { ...place, name: `${identifier(name)}_${count}` };
      taken.add(formatInstance(place));
      byAddress.set(address, place);
    }
    places.set(uid, place);
  }
  return places;
}

/** The `resource` blocks behind each thing that a record can depend on: another record, a component or a scope. */
function blocksByDependency(
  resources: readonly ResourceRecord[],
  places: Map<string, Place>,
): Map<string, Set<string>> {
  const blocks = new Map<string, Set<string>>();
  for (const { uid, groups = [] } of resources) {
    const block = blockAddress(places.get(uid) as Place);
    for (const key of [uid, ...groups]) blocks.set(key, (blocks.get(key) ?? new Set<string>()).add(block));
  }
  return blocks;
}

function identifier(name: string): string {
  return decodeURIComponent(name)
    .replace(/[^\w-]/g, "_")
    .replace(/^(?![A-Za-z_])/, "_");
}

function providerAddressOf({ address }: ProviderRecord, source: ProviderSource, origins: Origins | undefined): string {
  const known = origins?.providers[address];
  if (known) return known;
  const path = `/${source.namespace}/${source.type}`;
  const imported = Object.values(origins?.providers ?? {}).map((text) => parseProviderAddress(text)?.source);
  const { prefix, name } = parseAddress(address);
  const alias = prefix + name === "default" ? "" : `.${identifier(prefix + name)}`;
  return `provider["${imported.find((other) => other?.endsWith(path)) ?? source.host + path}"]${alias}`;
}

function sensitiveAttributesOf({ secretPaths, object }: ResourceRecord): Value[] {
  const paths = new Map([...(object.secretPaths ?? []), ...secretPaths].map((path) => [JSON.stringify(path), path]));
  const step = (value: string | number, index: number, path: Path): Value =>
    // Without the schema: a name that follows a name is a map's key far more often than an object's attribute.
    typeof value === "string" && typeof path[index - 1] !== "string"
      ? { type: "get_attr", value }
      : { type: "index", value: { value, type: typeof value } };
  return [...paths.values()].map((path) => path.map(step));
}

function outputsOf(records: readonly StateRecord[], origins: Origins | undefined): object {
  const { values = {}, secretPaths = [] } = records.find((record) => record.kind === "outputs") ?? {};
  const entries = Object.entries(values).filter(([, value]) => value !== null);
  return Object.fromEntries(
    entries.map(([name, value]) => {
      // A list and a tuple read the same, and Terraform plans a change between them.
      const same = origins?.outputs.find((output) => output.name === name && equal(output.value, value));
      const sensitive = same?.sensitive ?? secretPaths.some(([first]) => first === undefined || first === name);
      return [name, { value, type: same?.type ?? inferType(value), sensitive: sensitive || undefined }];
    }),
  );
}
