import { type Address, formatAddress } from "../../model/address.ts";
import type { Site } from "../../model/diagnostic.ts";
import { misuse, openFrame } from "../runtime/frame.ts";
import { isThenable } from "../runtime/supervise.ts";
import { describe, isPlainObject } from "./expression.ts";
import { OptionReader } from "./options.ts";
import type { Untyped } from "./output-types.ts";
import { checkName, surroundingsOf } from "./placement.ts";

interface Transformable {
  readonly inputs: Untyped;
  readonly options: Untyped;
}

/**
 * Changes a resource as it is declared. The `inputs` that it returns replace those given, its `options` are laid over
 * them, and returning nothing changes nothing.
 *
 * @example ({ type, inputs }) => (type === "k8s.Deployment" ? { options: { failAfter: "5m" } } : undefined)
 */
export type Transform = (
  resource: Transformable & { readonly type: string; readonly address: Address },
  // biome-ignore lint/suspicious/noConfusingVoidType: a function with no return on some path has this type.
) => Partial<Transformable> | undefined | void;

/** A resource's inputs and options once its own transforms have run, and then those around it, innermost first. */
export function transformed(type: string, name: string, inputs: unknown, options: unknown, site: Site): Transformable {
  const subject = `${type} "${checkName(name, `a ${type}`, site)}"`;
  if (options !== undefined && !isPlainObject(options)) return { inputs, options };
  const { parent, transforms: own, ...rest } = options ?? {};
  const reader = new OptionReader({ parent, transforms: own }, ["parent", "transforms"], subject, site);
  const { prefix, transforms } = surroundingsOf(openFrame(subject, site, { stored: true }), reader);
  const all = [...reader.transforms(), ...transforms];
  if (all.length === 0) return { inputs, options };
  const result = applyTransforms(
    all,
    { type, address: formatAddress(prefix, type, name), inputs, options: rest },
    site,
  );
  return { inputs: result.inputs, options: { ...result.options, parent } };
}

export function applyTransforms(
  transforms: readonly Transform[],
  resource: Parameters<Transform>[0],
  site: Site,
): Transformable {
  const { type, address } = resource;
  const refuse = (fault: string) =>
    misuse(site, { code: "invalid-transform", summary: `A transform of ${address} ${fault}` });
  return transforms.reduce<Transformable>(({ inputs = {}, options }, transform) => {
    const result = transform({ type, address, inputs: copyOf(inputs), options: copyOf(options) }) ?? {};
    if (isThenable(result)) throw refuse("is async. Use apply on the input that has to wait");
    if (!isPlainObject(result)) throw refuse(`returned ${describe(result)}, and not { inputs, options }`);
    const stranger = Object.keys(result).find((key) => !Object.hasOwn(resource, key));
    if (stranger) throw refuse(`returned "${stranger}". Return { inputs }, { options } or both`);
    const changed = result.options ?? {};
    if (!isPlainObject(changed)) throw refuse(`returned ${describe(changed)} as its options`);
    const fixed = ["parent", "transforms"].find((name) => changed[name] !== undefined);
    if (fixed) throw refuse(`cannot set the option ${fixed}`);
    // A chart's order is in its objects' `dependsOn`, which a transform that adds to it must not lose.
    const dependsOn = [...new Set([options.dependsOn ?? [], changed.dependsOn ?? []].flat())];
    return {
      inputs: result.inputs ?? inputs,
      options: { ...options, ...changed, ...(dependsOn.length > 0 && { dependsOn }) },
    };
  }, resource);
}

/** A transform may edit what it is given, which the program may also have given to others. */
function copyOf(value: unknown, around: readonly unknown[] = []): unknown {
  // What contains itself is refused when it is declared.
  if (!(Array.isArray(value) || isPlainObject(value)) || around.includes(value)) return value;
  const copy = (item: unknown): unknown => copyOf(item, [...around, value]);
  if (Array.isArray(value)) return value.map(copy);
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, copy(item)]));
}
