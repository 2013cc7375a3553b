import { type Address, childPrefix, formatAddress, parseAddress } from "./address.ts";

/*
 * Terraform's addresses as Settle's, and back:
 *
 *   module.net["blue"].aws_vpc.this[0]    net@blue/aws_vpc:this.0
 *   module.net["blue"]                    module:net@blue
 *   the block aws_subnet.private          each:aws_subnet.private
 *
 * A name in HCL holds neither `.` nor `@`, so nothing is lost either way.
 */

/** A number under `count`, a string under `for_each`. */
export type InstanceKey = number | string | undefined;

/** A module call, whose type is `module`, or a resource. */
export interface Step {
  readonly type: string;
  readonly name: string;
  readonly key?: InstanceKey;
}

export const MODULE = "module";
const BLOCK = "each";
const NAME = String.raw`[\p{ID_Start}_][\p{ID_Continue}-]*`;
const STEP = new RegExp(String.raw`((?:data\.)?${NAME})\.(${NAME})(?:\[(\d+|"(?:[^"\\]|\\.)*")\])?(?:\.|$)`, "guy");
const KEYED_NAME = new RegExp(String.raw`^(${NAME})(?:\.(0|[1-9]\d*)|@(.*))?$`, "su");

export function addressAt(prefix: string, { type, name, key }: Step): Address {
  const suffix = key === undefined ? "" : `${typeof key === "number" ? "." : "@"}${key}`;
  return formatAddress(prefix, type.replace(/^data\./, "lookup."), name + suffix);
}

/** The group of all the instances of a block, whose name is like `aws_subnet.private` or `module.net`. */
export function blockAddressAt(prefix: string, block: string): Address {
  return formatAddress(prefix, BLOCK, block);
}

/** What `stemsOf` gives for each instance of the block at this address. Undefined for any other address. */
export function blockStem(address: Address): string | undefined {
  const { prefix, type, name } = parseAddress(address);
  const dot = name.lastIndexOf(".");
  if (type !== BLOCK || dot < 0) return undefined;
  const [kind, own] = [name.slice(0, dot).replace(/^data\./, "lookup."), name.slice(dot + 1)];
  return kind === MODULE ? `${prefix}${own}/` : `${prefix}${kind}:${own}`;
}

export function addressOfSteps(prefix: string, steps: readonly Step[]): Address {
  const inside = steps.slice(0, -1).reduce((outer, step) => childPrefix(addressAt(outer, step)), prefix);
  return addressAt(inside, steps.at(-1) as Step);
}

/** Undefined for an address that HCL could not have made. */
export function stepsOf(address: Address): Step[] | undefined {
  const { prefix, type, name } = parseAddress(address);
  const parts = [
    ...prefix
      .split("/")
      .slice(0, -1)
      .map((call) => [MODULE, call]),
    [type, name],
  ] as [string, string][];
  const steps = parts.flatMap(([kind, written]): Step | [] => {
    const [, own, index, text] = KEYED_NAME.exec(decodeURIComponent(written)) ?? [];
    return own ? { type: kind.replace(/^lookup\./, "data."), name: own, key: index ? Number(index) : text } : [];
  });
  return steps.length === parts.length ? steps : undefined;
}

export function formatSteps(steps: readonly Step[]): string {
  return steps
    .map(({ type, name, key }) => `${type}.${name}${key === undefined ? "" : `[${formatKey(key)}]`}`)
    .join(".");
}

/** Undefined for text that is no address of Terraform's. */
export function parseSteps(text: string): Step[] | undefined {
  const found = [...text.matchAll(STEP)];
  if (found.map(([whole]) => whole).join("") !== text) return undefined;
  const steps = found.map(([, type = "", name = "", key]) => ({ type, name, key: parseKey(key) }));
  return steps.slice(0, -1).every(({ type }) => type === MODULE) ? steps : undefined;
}

/** In HCL's quotes, the start of a template is doubled. */
function formatKey(key: number | string): string {
  return JSON.stringify(key).replace(/[$%](?=\{)/g, "$&$&");
}

export function parseKey(text: string | undefined): InstanceKey {
  if (text === undefined) return undefined;
  // HCL doubles the start of what would be a template, and has escapes that JSON lacks.
  const json = text.replace(/\\U([\da-fA-F]{8})|\\.|([$%])\2\{/g, (whole, code?: string, sigil?: string) =>
    code ? String.fromCodePoint(Math.min(Number.parseInt(code, 16), 0x10ffff)) : sigil ? `${sigil}{` : whole,
  );
  try {
    return JSON.parse(json);
  } catch {
    return text.slice(1, -1);
  }
}

/** What text in Terraform's spelling may name: with no key, all the instances of a block, or its only one. */
export function fromTerraformSpelling(text: string): Address[] {
  const steps = parseSteps(text);
  const last = steps?.at(-1);
  if (!steps || !last) return [];
  const address = addressOfSteps("", steps);
  const block = blockAddressAt(parseAddress(address).prefix, `${last.type}.${last.name}`);
  return last.key === undefined ? [address, block] : [address];
}
