import { randomUUID } from "node:crypto";
import type { ResourceBlock } from "../../hcl/config/module.ts";
import { type Address, childPrefix, formatAddress } from "../../model/address.ts";
import { SettleError } from "../../model/diagnostic.ts";
import type { Path } from "../../model/path.ts";
import { asUid, type Uid } from "../../model/state.ts";
import type { InstanceKey } from "../../model/terraform-address.ts";
import type { InstallContext } from "../../providers/terraform/install/progress.ts";
import { cached } from "../../providers/terraform/module/node.ts";
import { fromTerraformInstance } from "../../providers/terraform/stored.ts";
import { freeName } from "../free-name.ts";
import { type Examined, Examiner } from "../inputs/examiner.ts";
import { blockAddress, formatInstance, parseModule } from "./address.ts";
import type { Configuration } from "./configuration.ts";
import { BlockGraph } from "./order.ts";
import type { CarriedProvider } from "./providers.ts";
import { type Instance, sensitivePathsOf } from "./read.ts";
import type { Referent } from "./references.ts";

const COMPONENT_TYPE = "module";

/** One instance of a Terraform module, which becomes a component. */
export interface CarriedModule {
  readonly type: string;
  readonly name: string;
  readonly address: Address;
  readonly parent?: CarriedModule;
}

/** A Terraform instance, with its place in the stack and the inputs that describe it. */
export interface Carried extends Referent {
  readonly uid: Uid;
  readonly name: string;
  readonly address: Address;
  readonly instance: Instance;
  readonly parent?: CarriedModule;
  readonly provider: CarriedProvider;
  readonly source?: ResourceBlock;
  readonly examined: Examined;
  /** By its schema, or because the Terraform configuration marked them. */
  readonly secretPaths: readonly Path[];
}

/** Gives each instance an address and examines it. Dependencies come first in the result. */
export async function carryInstances(
  instances: readonly Instance[],
  providers: ReadonlyMap<string, CarriedProvider>,
  configuration: Configuration,
  context: InstallContext,
): Promise<{ carried: Carried[]; graph: BlockGraph }> {
  const edges = new Map<string, Set<string>>();
  const dependents = new Map<string, Set<string>>();
  for (const instance of instances) {
    const own = cached(edges, blockAddress(instance), () => new Set());
    for (const block of instance.dependencies) {
      // A deposed object's edges are those of an older configuration.
      if (!instance.deposed) own.add(block);
      cached(dependents, block, () => new Set()).add(instance.type);
    }
  }
  const graph = new BlockGraph(edges);
  const places = new Places(instances);

  const carried: Carried[] = [];
  for (const provider of new Set(providers.values())) {
    const own = instances.filter((instance) => providers.get(instance.provider) === provider);
    const examiner = await Examiner.start(
      provider.source,
      provider.settings.known,
      provider.settings.complete,
      context,
    );
    await examiner.forEach(own, context.onProgress, async (instance) => {
      const { type, module, key } = instance;
      const block = blockAddress(instance);
      const source = configuration.resource(instance);
      const subject = {
        type,
        object: fromTerraformInstance(instance.object),
        source,
        dependents: dependents.get(block),
      };
      const examined = await examiner.examine(subject).catch((error: unknown) => {
        throw about(instance, error);
      });
      const secretPaths = [...(examined.object.secretPaths ?? []), ...sensitivePathsOf(instance)];
      const referent = { block, module, key, type, order: graph.order.get(block) ?? 0 };
      carried.push({
        ...referent,
        ...places.of(instance),
        uid: asUid(randomUUID()),
        instance,
        provider,
        source,
        examined,
        secretPaths,
      });
    });
  }
  const written = new Map(instances.map((instance, index) => [instance, index]));
  carried.sort((a, b) => a.order - b.order || (written.get(a.instance) ?? 0) - (written.get(b.instance) ?? 0));
  return { carried, graph };
}

function about(instance: Instance, error: unknown): unknown {
  if (!(error instanceof SettleError) || !error.diagnostics[0]) return error;
  const [first] = error.diagnostics;
  return new SettleError({ ...first, summary: `${formatInstance(instance)} cannot be imported: ${first.summary}` });
}

interface Place {
  readonly name: string;
  readonly address: Address;
  readonly parent?: CarriedModule;
}

/** `module.net["eu"].aws_subnet.private[0]` becomes `net-eu/aws_subnet:private-0`. */
class Places {
  private readonly places = new Map<string, Place & { readonly type: string }>();
  private readonly taken = new Set<Address>();

  constructor(instances: readonly Instance[]) {
    // Those without a key choose first, so that they keep their names exactly.
    const keyed = ({ key }: Instance): number => Number(key !== undefined);
    for (const instance of instances.toSorted((a, b) => keyed(a) - keyed(b))) this.of(instance);
  }

  of({ module, type, name, key }: Instance): Place {
    let parent: CarriedModule | undefined;
    for (const step of parseModule(module) ?? []) parent = this.claim(parent, COMPONENT_TYPE, step.name, step.key);
    return this.claim(parent, type, name, key);
  }

  private claim(parent: CarriedModule | undefined, type: string, given: string, key: InstanceKey): CarriedModule {
    const id = JSON.stringify([parent?.address, type, given, key]);
    const known = this.places.get(id);
    if (known) return known;
    const prefix = parent ? childPrefix(parent.address) : "";
    const stem =
      key === undefined
        ? given
        : `${given}-${String(key)
            .replace(/[^\p{L}\p{N}_.@+-]+/gu, "-")
            .slice(0, 100)}`;
    const name = freeName(stem, (each) => this.taken.has(formatAddress(prefix, type, each)));
    const place = { type, name, parent, address: formatAddress(prefix, type, name) };
    this.taken.add(place.address);
    this.places.set(id, place);
    return place;
  }
}
