import type { Site } from "../../model/diagnostic.ts";
import { UnreachableError } from "../../model/errors.ts";
import { captureSite, describeSite, misuse } from "../runtime/frame.ts";
import { Registry } from "../runtime/registry.ts";
import { declareLookup, type Lookup } from "../sdk/lookup.ts";
import type { LookupOptions, ResourceOptions } from "../sdk/options.ts";
import type { Untyped } from "../sdk/output-types.ts";
import type { ProviderFamily } from "../sdk/provider-instance.ts";
import { Resource, type ResourceClass } from "../sdk/resource.ts";
import {
  type CheckedLookup,
  type CheckedType,
  checkLookup,
  checkType,
  DEFINITIONS,
  type DefinedPackage,
} from "./checked-type.ts";
import type { LookupDefinition, ResourceDefinition, UntypedObject } from "./definition.ts";
import { NativeType, readLookup } from "./native-type.ts";

const types = new Registry<CheckedType>();
const lookups = new Registry<CheckedLookup>();

const programPackage: DefinedPackage = {
  name: "program",
  [DEFINITIONS]: (type, context) => types.find(type, context),
  async connect(_config, context) {
    const connection = { projectDir: context.projectDir, client: undefined };
    return {
      resourceType: async (type, rule) => new NativeType(types.find(type, context) ?? lost(type), connection, rule),
      lookup: async (type, args, call) => readLookup(lookups.find(type, context) ?? lost(type), connection, args, call),
    };
  },
};

export const PROGRAM: ProviderFamily = { type: "program.Provider", package: programPackage };

function lost(type: string): never {
  throw new UnreachableError(
    `the code of ${type} cannot be loaded, because the program did not define it. ` +
      "Keep its defineResource in the program until its resources are deleted, or forget them with `settle state rm`",
  );
}

/** Defines a resource type. Its operations start changes and observe; the engine does all the waiting. */
export function defineResource<I extends object = UntypedObject, O extends object = UntypedObject>(
  definition: ResourceDefinition<I, O>,
): ResourceClass<I, O> {
  const checked = checkType(definition, captureSite(defineResource));
  register(types, checked);
  return resourceClass(checked, PROGRAM, () => use(types, checked));
}

/** Defines a lookup: a read that is sent once its arguments are known and what they came from is ready. */
export function defineLookup<A extends object = UntypedObject, R = Untyped>(
  definition: LookupDefinition<A, R>,
): Lookup<A, R> {
  const checked = checkLookup(definition, captureSite(defineLookup));
  register(lookups, checked);
  return (args: unknown, options?: LookupOptions): Untyped => {
    use(lookups, checked);
    return declareLookup({ type: checked.type, provider: PROGRAM, args, options });
  };
}

export function resourceClass<I, O>(
  { type, traits }: CheckedType,
  provider: ProviderFamily,
  onUse?: () => void,
): ResourceClass<I, O> {
  class Defined extends Resource {
    constructor(name: string, inputs: unknown, options?: ResourceOptions) {
      onUse?.();
      super({ type, provider, traits, name, inputs, options });
    }
  }
  return Object.defineProperty(Defined, "name", { value: type }) as unknown as ResourceClass<I, O>;
}

interface Defined {
  readonly type: string;
  readonly site: Site;
}

function register<T extends Defined>(registry: Registry<T>, defined: T): void {
  use(registry, defined);
  registry.define(defined.type, defined);
}

/** Pins the definition for this run, whatever else in the process goes by the same name. */
function use<T extends Defined>(registry: Registry<T>, defined: T): void {
  const ofThisRun = registry.ofThisRun();
  const first = ofThisRun?.get(defined.type);
  if (first && first !== defined) {
    throw misuse(defined.site, {
      code: "duplicate-type",
      summary: `${defined.type} is defined twice`,
      detail: `The first is at ${describeSite(first.site)}.`,
      next: { text: "Define it once, at the top level of a module, or give one of them another type." },
    });
  }
  ofThisRun?.set(defined.type, defined);
}
