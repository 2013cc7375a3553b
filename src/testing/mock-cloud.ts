import { type Address, parseAddress } from "../model/address.ts";
import type { Clock } from "../model/clock.ts";
import { SettleError } from "../model/diagnostic.ts";
import type { ConnectContext, Provider, ProviderPackage, ResourceType } from "../model/provider.ts";
import { type Attributes, attribute, isAttributes, mapAttributes, type Value } from "../model/value.ts";
import {
  type CheckedType,
  checkLookup,
  checkType,
  DEFINITIONS,
  type DefinedPackage,
} from "../program/native/checked-type.ts";
import type { NativeDefinition, UntypedObject } from "../program/native/definition.ts";
import { NativeType, readLookup } from "../program/native/native-type.ts";
import { toValue } from "../program/sdk/expression.ts";
import { OptionReader } from "../program/sdk/options.ts";
import { STACKS } from "../program/sdk/stack-output.ts";
import { MOCK } from "../providers/kit/mock.ts";
import { TERRAFORM } from "../stack/run/packages.ts";
import type { SchemaMocks } from "./schemas/schema-mocks.ts";

export interface MockCall {
  readonly operation: "create" | "update" | "delete" | "observe";
  readonly address: string;
  readonly inputs: UntypedObject;
}

/** How one resource type behaves in a test. Whatever the type's own definition says is the default. */
export interface Mock {
  /** What the cloud fills in, laid over the inputs at any depth. It may include `id`. */
  readonly outputs?:
    | UntypedObject
    | ((inputs: UntypedObject, resource: { address: string; id: string }) => UntypedObject);
  readonly replaceOn?: readonly string[];
  readonly stable?: readonly string[];
  readonly secrets?: readonly string[];
  /** Virtual time from a create or an update until it is ready, such as `"10m"`. */
  readonly readyAfter?: string;
  /** Virtual time from a delete until it is gone. */
  readonly goneAfter?: string;
  /** Why an object with these inputs fails instead of becoming ready, if it does. */
  failure?(inputs: UntypedObject): string | undefined;
  /** Called before each operation. A throw fails it as the real one's would. */
  onCall?(call: MockCall): void;
}

export interface Mocks {
  /** By type. A type that is left out is mocked too, with no outputs. `"real"` runs the type's own code. */
  mocks: Record<string, Mock | "real">;
  /** By type: what each lookup answers. One that is left out is an error. */
  lookups: Record<string, ((args: UntypedObject) => unknown) | "real">;
}

/** The attributes invented from a resource's schema. Its mock's outputs override them. */
export type Computed = (address: Address) => Attributes;

export interface MockObject {
  inputs: Attributes;
  outputs: Attributes;
  readyAt: number;
  goneAt?: number;
}

const MOCK_FIELDS = ["outputs", "replaceOn", "stable", "secrets", "readyAfter", "goneAfter", "failure", "onCall"];
const NOWHERE = (): undefined => undefined;

/** Stands in for every provider, and keeps the objects that they would have made. */
export class MockCloud {
  /** Calls into the user's real code that have not returned. Virtual time must not race past them. */
  realCalls = 0;
  readonly #objects = new Map<string, MockObject>();
  /** The made-up strings, such as ids and ARNs, that stand in for what a cloud would have chosen. */
  readonly #invented = new Set<string>();
  #made = 0;

  constructor(
    private readonly given: Mocks,
    private readonly clock: Clock,
    private readonly schemas = false,
  ) {}

  find(type: string, id: string): MockObject | undefined {
    const object = this.#objects.get(`${type} ${id}`);
    return object && (object.goneAt === undefined || object.goneAt > this.clock.now()) ? object : undefined;
  }

  standInFor(original: ProviderPackage): ProviderPackage {
    if (original === STACKS.package) return original;
    return {
      name: original.name,
      locatedBy: original.locatedBy?.bind(original),
      connect: async (config, context) => this.#connect(original, config, context),
    };
  }

  #connect(original: Partial<DefinedPackage> & ProviderPackage, config: Attributes, context: ConnectContext): Provider {
    let connecting: Promise<Provider> | undefined;
    const real = (): Promise<Provider> => {
      connecting ??= this.#timed(() => original.connect(config, context));
      return connecting;
    };
    let starting: Promise<SchemaMocks | undefined> | undefined;
    const bySchema = (): Promise<SchemaMocks | undefined> | undefined => {
      if (!this.schemas || !original.name.startsWith(TERRAFORM)) return undefined;
      starting ??= this.#timed(async () =>
        (await import("./schemas/schema-mocks.ts")).SchemaMocks.start(original.name, config, context, this.#invented),
      );
      return starting;
    };
    const connection = { projectDir: context.projectDir, client: undefined };
    const types = new Map<string, ResourceType>();
    const provider: Provider = {
      resourceType: async (type, rule) => {
        const mock = this.given.mocks[type] ?? {};
        if (mock === "real")
          return this.#timeCalls(await this.#timed(async () => (await real()).resourceType(type, rule)));
        const schemas = await bySchema();
        const plain = (computed?: Computed): ResourceType =>
          new NativeType(this.#define(type, mock, original[DEFINITIONS]?.(type, context), computed), connection);
        const mocked =
          types.get(type) ?? (schemas ? this.#timeCalls(schemas.resourceType(type, mock, plain)) : plain());
        types.set(type, mocked);
        return mocked;
      },
      lookup: (type, args, call) =>
        this.#timed(async () => {
          const read = this.given.lookups[type];
          if (read === "real") return (await real()).lookup(type, args, call);
          const mocked =
            typeof read === "function"
              ? () => readLookup(checkLookup({ type, read }, NOWHERE), connection, args, call)
              : undefined;
          const schemas = await bySchema();
          if (schemas) return schemas.lookup(type, args, call, mocked);
          if (!mocked) throw unmocked(type);
          return mocked();
        }),
      async close() {
        await (await starting?.catch(() => undefined))?.close();
        await (await connecting)?.close?.();
      },
    };
    return Object.assign(provider, { [MOCK]: true });
  }

  #define(type: string, mock: Mock, real: CheckedType | undefined, computed?: Computed): CheckedType {
    const settings = new OptionReader(mock, MOCK_FIELDS, `The mock of ${type}`, NOWHERE);
    const [readyAfter = 0, goneAfter = 0] = [settings.duration("readyAfter"), settings.duration("goneAfter")];
    const { clock } = this;
    const fill = (inputs: Attributes, address: Address, id: string): Attributes => {
      const given = typeof mock.outputs === "function" ? mock.outputs(inputs, { address, id }) : mock.outputs;
      const outputs = toValue(given ?? {}, `the outputs of the mock of ${type}`, NOWHERE) as Attributes;
      const base = computed?.(address);
      return { ...base, ...mapAttributes(outputs, (value, name) => layOver(attribute(base ?? inputs, name), value)) };
    };
    const put = (id: string, inputs: Attributes, outputs: Attributes, readyAt: number): void => {
      this.#objects.set(`${type} ${id}`, { inputs, outputs, readyAt });
    };

    const definition: NativeDefinition = {
      type,
      replaceOn: mock.replaceOn ?? real?.definition.replaceOn,
      stable: mock.stable ?? real?.stable ?? constantsOf(mock),
      secrets: mock.secrets ?? real?.definition.secrets,
      replaces: mock.replaceOn ? undefined : real && (real.definition.update ? real.definition.replaces : () => true),
      create: (inputs, { address }) => {
        mock.onCall?.({ operation: "create", address, inputs });
        const invented = `${parseAddress(address).name}-${++this.#made}`;
        const { id = invented, ...outputs } = fill(inputs, address, invented);
        if (this.find(type, String(id))) throw new Error(`the mock of ${type} gave the id "${id}" to two objects`);
        put(String(id), inputs, outputs, clock.now() + readyAfter);
        return { id: String(id), outputs };
      },
      update: ({ id }, inputs, { address }) => {
        mock.onCall?.({ operation: "update", address, inputs });
        const { id: _, ...outputs } = fill(inputs, address, id);
        put(id, inputs, outputs, clock.now() + readyAfter);
        return { outputs };
      },
      delete: ({ id, inputs }, { address }) => {
        mock.onCall?.({ operation: "delete", address, inputs });
        const object = this.find(type, id);
        if (object) object.goneAt ??= clock.now() + goneAfter;
      },
      observe: ({ id, inputs }, { address }) => {
        mock.onCall?.({ operation: "observe", address, inputs });
        const object = this.find(type, id);
        if (!object) return { status: "gone" };
        const live = { inputs: object.inputs, outputs: object.outputs };
        if (object.goneAt !== undefined || object.readyAt > clock.now()) return { status: "pending", ...live };
        const detail = mock.failure?.(object.inputs);
        return { status: detail === undefined ? "ready" : "failed", detail, ...live };
      },
      // Whatever a program imports is taken to exist, as declared.
      import: (id, inputs, { address }) => {
        const { id: _, ...outputs } = fill(inputs, address, id);
        if (!this.find(type, id)) put(id, inputs, outputs, clock.now());
        return { id, outputs };
      },
    };
    return { ...checkType(definition, NOWHERE, ["replaces", "import"]), checkShape: real?.checkShape };
  }

  #timeCalls(type: ResourceType): ResourceType {
    return new Proxy(type, {
      get: (target, name) => {
        const member = Reflect.get(target, name);
        if (typeof member !== "function") return member;
        return (...args: unknown[]) => this.#timed(async () => member.apply(target, args));
      },
    });
  }

  async #timed<T>(call: () => Promise<T>): Promise<T> {
    this.realCalls++;
    try {
      return await call();
    } finally {
      this.realCalls--;
    }
  }
}

export function layOver(base: Value | undefined, top: Value): Value {
  if (!isAttributes(base) || !isAttributes(top)) return top;
  return { ...base, ...mapAttributes(top, (value, name) => layOver(attribute(base, name), value)) };
}

/** The outputs that no update can change. An object can, since it is laid over an input. */
function constantsOf({ outputs }: Mock): string[] {
  if (typeof outputs !== "object") return [];
  return Object.keys(outputs).filter((name) => !isAttributes(outputs[name]));
}

function unmocked(type: string): SettleError {
  return new SettleError({
    code: "unmocked-lookup",
    summary: `The test has no answer for the lookup ${type}`,
    next: { text: `Give it one: lookups: { ${JSON.stringify(type)}: (args) => ({ … }) }` },
  });
}
