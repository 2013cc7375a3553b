import { type Address, childPrefix, formatAddress } from "../../model/address.ts";
import { equal } from "../../model/value.ts";
import type { InstallContext } from "../../providers/terraform/install/progress.ts";
import { cached } from "../../providers/terraform/module/node.ts";
import { freeName } from "../free-name.ts";
import { Examiner } from "../inputs/examiner.ts";
import type { Bridge } from "./bridged.ts";
import { type Carried, type Declared, NotCarried } from "./carried.ts";
import { carryKubernetes } from "./kubernetes.ts";
import { bridgedProvider, kubernetesProvider } from "./providers.ts";
import { PROVIDER, type PulumiResource, STACK } from "./read.ts";
import { packageOf } from "./types.ts";

export const DEFAULT = "default";

export interface Carrying {
  /** By URN, each after all that it depends on. Default providers with the same settings are one. */
  readonly carried: ReadonlyMap<string, Carried>;
  /** With the reason. */
  readonly left: ReadonlyMap<PulumiResource, string>;
}

/** Why the Pulumi stack does not manage this entry of its export; undefined if it does. */
export function whyNotOwned({ raw }: PulumiResource): string | undefined {
  if (raw.external === true) return "Pulumi only read it. Look it up, in place of the values that were written out";
  if (raw.delete === true) return "it was replaced, and Pulumi had yet to delete it";
  if (raw.pendingReplacement === true) return "Pulumi had deleted it, and had yet to make it again";
  return raw.viewOf ? "it is part of a Terraform module that Pulumi ran" : undefined;
}

/** `bridges` are by Pulumi package. */
export async function carryStack(
  resources: readonly PulumiResource[],
  bridges: ReadonlyMap<string, Bridge>,
  context: InstallContext,
): Promise<Carrying> {
  const declared = new Map<PulumiResource, Declared>();
  const left = new Map<PulumiResource, string>();
  const attempt = async (resource: PulumiResource, carry: () => Declared | Promise<Declared>): Promise<void> => {
    try {
      declared.set(resource, await carry());
    } catch (error) {
      if (!(error instanceof NotCarried)) throw error;
      left.set(resource, error.message);
    }
  };

  const providers = new Map(
    resources.filter(({ type }) => type.startsWith(PROVIDER)).map((each) => [`${each.urn}::${each.id}`, each]),
  );
  const users = new Map<PulumiResource, PulumiResource[]>();
  for (const resource of resources.filter(({ type }) => type !== STACK && !type.startsWith(PROVIDER))) {
    const [provider, why] = [providers.get(resource.provider ?? ""), whyNotOwned(resource)];
    if (why) left.set(resource, why);
    else if (!resource.custom) declared.set(resource, component(resource));
    else if (!provider) left.set(resource, "its provider is not in the export");
    else cached(users, provider, () => []).push(resource);
  }

  for (const [provider, own] of users) {
    const name = provider.type.slice(PROVIDER.length);
    const bridge = bridges.get(name);
    await attempt(provider, () => {
      if (name === "kubernetes") return kubernetesProvider(provider);
      if (bridge) return bridgedProvider(provider, bridge.source, bridge.schemas, own);
      throw new NotCarried(`Settle has no counterpart of the ${packageOf(own[0]?.type ?? name)} package`);
    });
    const [settings, why] = [declared.get(provider)?.inputs.value, left.get(provider)];
    left.delete(provider);
    if (why !== undefined || !settings) for (const resource of own) left.set(resource, why as string);
    else if (!bridge) for (const resource of own) await attempt(resource, () => carryKubernetes(resource));
    else {
      const examiner = await Examiner.start(bridge.source, settings, true, context);
      await examiner.forEach(own, context.onProgress, (resource) =>
        attempt(resource, () => bridge.carry(resource, examiner)),
      );
    }
  }
  return { carried: placed(resources, declared), left };
}

function component({ type }: PulumiResource): Declared {
  return {
    kind: "component",
    type: type.replace(/[:/]+/g, "."),
    className: "Component",
    inputs: { value: {}, secretPaths: [] },
  };
}

/** Gives each its address. A child of a plain resource goes into the component around that. */
function placed(
  resources: readonly PulumiResource[],
  declared: ReadonlyMap<PulumiResource, Declared>,
): Map<string, Carried> {
  const carried = new Map<string, Carried>();
  const around = new Map<string | undefined, Carried | undefined>();
  const providers = new Map<string | undefined, Carried>();
  const taken = new Set<Address>();
  for (const resource of resources) {
    const [own, outer] = [declared.get(resource), around.get(resource.parent)];
    if (!whyNotOwned(resource)) around.set(resource.urn, outer);
    if (!own) continue;
    const isDefault = own.kind === "provider" && /^default(?:_\d+_\d+_\d+.*)?$/.test(resource.name);
    const twin =
      isDefault &&
      [...providers.values()].find(
        (other) =>
          other.type === own.type && other.name.startsWith(DEFAULT) && equal(other.inputs.value, own.inputs.value),
      );
    // A provider inside a component would be deleted and made again with it, for no gain.
    const parent = own.kind === "provider" ? undefined : outer;
    const prefix = parent ? childPrefix(parent.address) : "";
    const stem = isDefault ? DEFAULT : resource.name.slice(0, 900);
    // Components and charts put their members under their names, whatever their types.
    const slot = (name: string): Address =>
      formatAddress(prefix, own.kind === "component" || own.kind === "release" ? "" : own.type, name);
    const name = twin ? stem : freeName(stem, (each) => taken.has(slot(each)));
    taken.add(slot(name));
    const entry = twin || {
      ...own,
      resource,
      name,
      address: formatAddress(prefix, own.type, name),
      parent,
      provider: own.kind === "component" ? undefined : providers.get(resource.provider),
    };
    carried.set(
      own.kind === "provider" && whyNotOwned(resource) ? `${resource.urn}::${resource.id}` : resource.urn,
      entry,
    );
    if (own.kind === "provider") providers.set(`${resource.urn}::${resource.id}`, entry);
    if (own.kind === "component") around.set(resource.urn, entry);
  }
  return carried;
}
