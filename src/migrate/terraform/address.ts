import { type InstanceKey, MODULE, parseKey, type Step } from "../../model/terraform-address.ts";

export interface ModuleStep {
  readonly name: string;
  readonly key: InstanceKey;
}

/** Where Terraform keeps one object. */
export interface InstanceAddress {
  /** `module.network["eu"].module.subnets`; empty at the root. */
  readonly module: string;
  readonly type: string;
  readonly name: string;
  readonly key?: InstanceKey;
}

/** A `provider` block. */
export interface ProviderAddress {
  readonly module: string;
  /** With its host. */
  readonly source: string;
  readonly alias?: string;
  /** Under OpenTofu's `for_each` on providers. */
  readonly key?: InstanceKey;
}

const KEY = String.raw`(?:\[(\d+|"(?:[^"\\]|\\.)*")\])?`;
const MODULE_STEP = new RegExp(String.raw`module\.([^.\[\s]+)${KEY}(?:\.|$)`, "gy");
const PROVIDER = new RegExp(String.raw`^((?:module\.[^.\[\s]+\.)*)provider\["([^"]+)"\](?:\.([^.\[\s]+))?${KEY}$`);

/** Undefined when the text is not a module's address. */
export function parseModule(text: string): ModuleStep[] | undefined {
  const steps = [...text.matchAll(MODULE_STEP)];
  if (steps.map(([whole]) => whole).join("") !== text) return undefined;
  return steps.map(([, name = "", key]) => ({ name, key: parseKey(key) }));
}

export function parseProviderAddress(text: string): ProviderAddress | undefined {
  const [, module = "", source, alias, key] = PROVIDER.exec(text) ?? [];
  return source === undefined ? undefined : { module: module.slice(0, -1), source, alias, key: parseKey(key) };
}

export function moduleSteps(module: string): Step[] {
  return (parseModule(module) ?? []).map((step) => ({ type: MODULE, ...step }));
}

export function stepsOfInstance({ module, type, name, key }: InstanceAddress): Step[] {
  return [...moduleSteps(module), { type, name, key }];
}

export function formatInstance({ module, type, name, key }: InstanceAddress): string {
  return `${module && `${module}.`}${type}.${name}${key === undefined ? "" : `[${JSON.stringify(key)}]`}`;
}

/** The address of the `resource` block, with no keys: what `dependencies` lists. */
export function blockAddress({ module, type, name }: InstanceAddress): string {
  return [...(parseModule(module) ?? []).map((step) => `module.${step.name}`), type, name].join(".");
}
