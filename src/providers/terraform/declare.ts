import { SettleError } from "../../model/diagnostic.ts";
import {
  type Untyped as Anything,
  AS_CONFIGURED,
  declareLookup,
  isDefaultInstance,
  isPlainObject,
  type LookupOptions,
  type OptionalLookupOptions,
  type Output,
  ProviderInstance,
  type ProviderOptions,
  Resource,
  type ResourceOf,
  type ResourceOptions,
} from "../kit/index.ts";
import { EPHEMERAL_TYPE } from "./ephemeral.ts";
import { useProvider } from "./family.ts";
import { callFromProgram } from "./module/from-program.ts";
import { ruleFor, traitsFor } from "./rules/defined.ts";
import type { Rule, Untyped } from "./rules/rule.ts";

const DEFAULT = "default";

export interface TerraformOptions extends ProviderOptions {
  /** Tells instances of one provider apart. The one named `default` is used where no other is given. */
  readonly name?: string;
}

export type TerraformResourceOptions<Outputs = Untyped> = ResourceOptions<Rule<Outputs>>;

/** A resource of a Terraform provider, whose attributes are `A`. Generated classes extend it. */
export class TerraformResource<A = Anything> extends Resource<A> {
  constructor(source: string, type: string, name: string, inputs: object = {}, options?: TerraformResourceOptions<A>) {
    const used = useProvider(source);
    checkType(type, "resource");
    super({
      type,
      name,
      inputs,
      options,
      provider: used.family,
      traitsUnder: (rule) => traitsFor(used.source, type, rule),
    });
  }
}

/** Reads a data source. Generated functions call it. */
export function terraformData<A = Anything>(
  source: string,
  type: string,
  args: object = {},
  options?: LookupOptions,
): Output<A> {
  const used = useProvider(source);
  checkType(type, "data");
  return declareLookup<A>({ type, provider: used.family, args, options, pure: ruleFor(used.source, type).pure });
}

/** A provider instance. Generated `Provider` classes extend it. */
export class TerraformProvider extends ProviderInstance {
  readonly #source: string;
  /** Empty for the default instance, which gives way to one that a component hands down. */
  readonly #own: { readonly provider?: ProviderInstance };

  constructor(source: string, config: object = {}, options: TerraformOptions = {}) {
    const { name = DEFAULT, ...rest } = checkOptions(options);
    const { family } = useProvider(source);
    const declaresNothing = name === DEFAULT && isEmpty(config) && isEmpty(rest);
    super(family, name, declaresNothing ? AS_CONFIGURED : config, rest);
    this.#source = source;
    this.#own = declaresNothing || isDefaultInstance(this, family) ? {} : { provider: this };
  }

  resource(type: string, name: string, inputs?: Untyped, options?: TerraformResourceOptions): ResourceOf<Anything> {
    return untyped(new TerraformResource(this.#source, type, name, inputs, this.#through(options)));
  }

  data(type: string, args: Untyped, options: OptionalLookupOptions): Output<Anything>;
  data(type: string, args?: Untyped, options?: LookupOptions): Output<Anything>;
  data(type: string, args?: Untyped, options?: LookupOptions): Output<Anything> {
    return terraformData(this.#source, type, args, this.#through(options));
  }

  /** Opens an ephemeral resource. Its values can go to providers and write-only inputs, and are never stored. */
  ephemeral(type: string, args: Untyped = {}, options?: LookupOptions): Output<Anything> {
    checkType(type, "ephemeral");
    const provider = useProvider(this.#source).family;
    return declareLookup({
      type: EPHEMERAL_TYPE + type,
      provider,
      args,
      options: this.#through(options),
      ephemeral: true,
    });
  }

  /** Calls one of the provider's functions, such as `arn_parse`. */
  call(name: string, ...args: readonly unknown[]): Output<Anything> {
    return callFromProgram(useProvider(this.#source).source, String(name), args);
  }

  /** Options that are not an object pass as they are, to be refused where all options are checked. */
  #through<T extends LookupOptions>(options: T | undefined): T | undefined {
    return options === undefined || (isPlainObject(options) && !options.provider)
      ? ({ ...options, ...this.#own } as T)
      : options;
  }
}

/**
 * A Terraform or OpenTofu provider, such as `hashicorp/aws`. With no config and no options it is the default instance,
 * which the stack's `aws:region` style keys configure, and may be asked for any number of times.
 */
export function terraform(source: string, config?: Untyped, options?: TerraformOptions): TerraformProvider {
  return new TerraformProvider(source, config, options);
}

function isEmpty(given: unknown): boolean {
  return isPlainObject(given) && Object.keys(given).length === 0;
}

function untyped(resource: TerraformResource): ResourceOf<Anything> {
  return resource as ResourceOf<Anything>;
}

function checkType(type: unknown, method: string): void {
  if (typeof type === "string" && type !== "") return;
  throw new SettleError({
    code: "invalid-argument",
    summary: `The first argument of ${method}() must be a type, such as "aws_vpc"`,
  });
}

function checkOptions(options: TerraformOptions): TerraformOptions {
  if (isPlainObject(options)) return options;
  throw new SettleError({
    code: "invalid-option",
    summary: 'The options of a provider must be an object, such as { name: "west" }',
  });
}
