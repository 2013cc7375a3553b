import { randomUUID } from "node:crypto";
import { type DynamicTypes, unbox } from "../../cty/dynamic.ts";
import type { Tree } from "../../hcl/config/tree.ts";
import { type Address, childPrefix } from "../../model/address.ts";
import { SettleError } from "../../model/diagnostic.ts";
import { GATE } from "../../model/formula.ts";
import type { LiveObject } from "../../model/provider.ts";
import { unlessEmpty } from "../../model/records.ts";
import {
  asUid,
  type Edge,
  OUTPUTS_UID,
  type ProviderRecord,
  type ResourceRecord,
  type StateRecord,
  type Uid,
} from "../../model/state.ts";
import { addressOfSteps, blockAddressAt, formatSteps, type Step } from "../../model/terraform-address.ts";
import { inferredInputs } from "../../providers/terraform/change/config.ts";
import { sourceFor } from "../../providers/terraform/install/source.ts";
import { hclMark } from "../../providers/terraform/module/hcl-mark.ts";
import { follow } from "../../providers/terraform/module/records.ts";
import { providerType } from "../../providers/terraform/package.ts";
import { shippedRules } from "../../providers/terraform/rules/shipped.ts";
import type { Block, Schemas } from "../../providers/terraform/schema/types.ts";
import { sensitivePaths } from "../../providers/terraform/schema/walk.ts";
import { fromTerraformInstance, keptIn } from "../../providers/terraform/stored.ts";
import { providerRecord } from "../records.ts";
import { formatInstance, moduleSteps, stepsOfInstance } from "./address.ts";
import { originOf, originsRecord } from "./origins.ts";
import { addressOfProvider } from "./providers.ts";
import { type Instance, sensitivePathsOf, type TerraformState } from "./read.ts";

interface Placed {
  readonly instance: Instance;
  readonly uid: Uid;
  readonly steps: readonly Step[];
}

/**
 * A Terraform state as the records that running its folder would have made. No provider is asked anything, so no
 * credentials are needed. `schemas` are by source.
 */
export function adoptedRecords(
  state: TerraformState,
  tree: Tree,
  schemas: ReadonlyMap<string, Schemas>,
): StateRecord[] {
  const placed = state.instances.map(
    (instance): Placed => ({ instance, uid: asUid(randomUUID()), steps: stepsOfInstance(instance) }),
  );
  const edges = new Edges(placed);
  const providers = new Map<string, ProviderRecord>();
  const resources = placed.map(({ instance, uid, steps }): ResourceRecord => {
    const { type } = instance;
    const source = sourceFor(addressOfProvider(instance).source);
    const provider = providers.get(instance.provider) ?? providerOf(instance);
    providers.set(instance.provider, provider);
    const schema = schemas.get(source.address)?.of("resources", type);
    if (!schema) throw unknownType(instance, source.address);
    const object = objectOf(instance, schema.block);
    const rule = shippedRules(source)?.ruleFor(type);
    const { blocks, tree: holder } = follow(tree, steps);
    const block =
      blocks.length === steps.length && !instance.deposed
        ? holder.module.resources.get(`${type}.${instance.name}`)
        : undefined;
    const groups = groupsOf(steps);
    return {
      kind: "resource",
      uid,
      address: addressOfSteps("", steps),
      type,
      provider: provider.uid,
      status: instance.tainted ? "tainted" : "ready",
      deposed: instance.deposed ? true : undefined,
      object,
      secretPaths: sensitivePathsOf(instance),
      dependencies: edges.from(steps, instance.dependencies).filter((edge) => edge !== uid && !groups.includes(edge)),
      groups: unlessEmpty(groups),
      key: rule?.key?.(object.inputs),
      about: { [GATE]: hclMark(true, instance.createBeforeDestroy) },
      options: {
        protect: block?.preventDestroy || undefined,
        retainOnDelete: instance.skipDestroy || undefined,
        repeatable: rule?.repeatable,
        holdsData: rule?.holdsData || undefined,
        tearsDown: block?.provisioners.some(({ when }) => when === "destroy") || undefined,
        inputsInferred: true,
      },
    };
  });
  const { outputs, lineage, serial, writtenBy, dataSources, checkResults } = state;
  return [
    ...providers.values(),
    ...resources,
    {
      kind: "outputs",
      uid: OUTPUTS_UID,
      values: Object.fromEntries(outputs.map(({ name, value }) => [name, value])),
      about: Object.fromEntries(outputs.map(({ name, type, sensitive }) => [name, { type, sensitive }])),
      secretPaths: outputs.filter(({ sensitive }) => sensitive).map(({ name }) => [name]),
    },
    originsRecord({
      lineage,
      serial,
      writtenBy,
      objects: placed.map(({ instance, uid, steps }) => originOf(instance, uid, addressOfSteps("", steps))),
      providers: Object.fromEntries(Array.from(providers, ([written, { address }]) => [address, written])),
      outputs: [],
      builtIn: [],
      dataSources,
      checkResults,
    }),
  ];
}

function providerOf(instance: Instance): ProviderRecord {
  const { module, source: written, alias = "default", key } = addressOfProvider(instance);
  const source = sourceFor(written);
  const address = addressOfSteps("", [...moduleSteps(module), { type: providerType(source), name: alias, key }]);
  return providerRecord(asUid(randomUUID()), address, source);
}

/** It is kept as Terraform wrote it. The provider upgrades it when it is first used. */
function objectOf({ object: written }: Instance, block: Block): LiveObject {
  const object = fromTerraformInstance(written, inferredInputs(block, written.attributes));
  const dynamic: DynamicTypes = [];
  const outputs = unbox(written.attributes, block.type, dynamic) as LiveObject["outputs"];
  const kept = { ...keptIn(object), ...(dynamic.length > 0 && { dynamic }) };
  return { ...object, outputs, secretPaths: sensitivePaths(block, written.attributes), private: kept };
}

function unknownType(instance: Instance, source: string): SettleError {
  return new SettleError({
    code: "unknown-type",
    summary: `${formatInstance(instance)} cannot be adopted: the provider ${source} has no such type`,
    next: {
      text: "Add the version that wrote the state, and adopt again:",
      commands: [`settle add ${source}@VERSION`],
    },
  });
}

function prefixAt(steps: readonly Step[], depth: number): string {
  return depth === 0 ? "" : childPrefix(addressOfSteps("", steps.slice(0, depth)));
}

function pathOf(steps: readonly Step[]): string {
  return formatSteps(steps.map(({ type, name }) => ({ type, name })));
}

function groupsOf(steps: readonly Step[]): Address[] {
  const groups = steps.flatMap((step, depth) => [
    ...(step.key === undefined
      ? []
      : [[step], steps.slice(depth)].map((part) => blockAddressAt(prefixAt(steps, depth), pathOf(part)))),
    ...(depth < steps.length - 1 ? [addressOfSteps("", steps.slice(0, depth + 1))] : []),
  ]);
  return [...new Set(groups)].sort();
}

/** Terraform's dependencies name blocks. Here a block with many instances is one group, and so still one edge. */
class Edges {
  /** By the prefix of a module instance, and the block's address from there. */
  readonly #edges = new Map<string, Set<Edge>>();

  constructor(placed: readonly Placed[]) {
    for (const { instance, uid, steps } of placed) {
      let edge: Edge = uid;
      for (let depth = steps.length - 1; depth >= 0 && !instance.deposed; depth--) {
        const [prefix, path] = [prefixAt(steps, depth), pathOf(steps.slice(depth))];
        if (steps[depth]?.key !== undefined) edge = blockAddressAt(prefix, path);
        this.#edges.set(`${prefix} ${path}`, (this.#edges.get(`${prefix} ${path}`) ?? new Set<Edge>()).add(edge));
      }
    }
  }

  /** A dependency on a block in the same module means the block in the same instance of that module. */
  from(steps: readonly Step[], blocks: readonly string[]): Edge[] {
    const places = steps.map((_, depth) => ({
      prefix: prefixAt(steps, depth),
      start: depth === 0 ? "" : `${pathOf(steps.slice(0, depth))}.`,
    }));
    const edges = blocks.flatMap((block) => {
      const { prefix = "", start = "" } = places.findLast((place) => block.startsWith(place.start)) ?? {};
      return [...(this.#edges.get(`${prefix} ${block.slice(start.length)}`) ?? [])];
    });
    return [...new Set(edges)].sort();
  }
}
