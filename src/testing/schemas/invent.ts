import { type CtyType, memberType } from "../../cty/type.ts";
import { child } from "../../model/path.ts";
import {
  type Attributes,
  isAttributes,
  isKnown,
  isList,
  mapAttributes,
  UNKNOWN,
  Unknown,
  type Value,
} from "../../model/value.ts";
import type { Block } from "../../providers/terraform/schema/types.ts";
import { isReadOnly, mapFields } from "../../providers/terraform/schema/walk.ts";

const ACCOUNT = "123456789012";

export interface Owner {
  readonly type: string;
  readonly name: string;
  readonly region: string;
  /** How many items a computed list has. */
  readonly items: number;
  /** Collects the strings that are made up. */
  readonly invented: Set<string>;
}

/** Gives each unknown its value in `before`, or else one that looks like what a cloud would have chosen. */
export function invent(block: Block, planned: Attributes, before: Attributes | undefined, owner: Owner): Attributes {
  const fill = (value: Value, was: Value | undefined, type: CtyType, name: string, chosen: boolean): Value => {
    if (value instanceof Unknown) return was ?? madeUp(type, name, chosen, owner, 0);
    if (isKnown(value)) return value;
    const part = (item: Value, step: string | number): Value =>
      fill(item, child(was, step), memberType(type, step) ?? "dynamic", typeof step === "string" ? step : name, chosen);
    return isList(value) ? value.map(part) : isAttributes(value) ? mapAttributes(value, part) : value;
  };
  return mapAttributes(planned, (value, name) => {
    const field = block.fields.get(name);
    const was = name === "tags_all" ? (planned.tags ?? {}) : before?.[name];
    return fill(value, was, field?.type ?? "string", name, !field || isReadOnly(field) || owner.items > 1);
  });
}

/** `chosen` is false for an argument that the program could have set and did not: a list is then empty, and a number 0. */
function madeUp(type: CtyType, name: string, chosen: boolean, owner: Owner, index: number): Value {
  if (type === "string") return textOf(name, owner, index);
  if (typeof type === "string") return { number: Number(chosen), bool: false, dynamic: null }[type];
  if (type[0] === "map") return {};
  if (type[0] === "tuple") return type[1].map((member) => madeUp(member, name, chosen, owner, index));
  if (type[0] === "object")
    return mapAttributes(type[1] as Attributes, (member, key) => madeUp(member as CtyType, key, chosen, owner, index));
  const length = !chosen ? 0 : typeof type[1] === "string" ? owner.items : 1;
  return Array.from({ length }, (_, at) => madeUp(type[1], name, chosen, owner, at));
}

/** A string in a realistic format, since providers validate ARNs and CIDRs, and modules parse them. */
function textOf(attribute: string, { type, name, region, invented }: Owner, index: number): string {
  const is = (pattern: string): boolean => new RegExp(`(?:^|_)(?:${pattern})(?:e?s)?$`).test(attribute);
  if (is("account_id|owner_id")) return ACCOUNT;
  if (is("region")) return region;
  if (is("availability_zone") || (type === "aws_availability_zones" && is("name"))) return region + "abc"[index];
  if (is("ipv6_cidr_block")) return "2001:db8::/56";
  if (is("cidr|cidr_block")) return "10.255.0.0/16";
  if (is("ip|ip_address")) return `192.0.2.${index + 1}`;
  if (is("policy|json")) return "{}";
  const own = `${name}-${attribute.replaceAll("_", "-")}${index > 0 ? `-${index}` : ""}`;
  const text = is("arn")
    ? `arn:aws:${type.split("_")[1]}:${region}:${ACCOUNT}:${own}`
    : is("url|endpoint|issuer")
      ? `https://${own}.test`
      : own;
  invented.add(text);
  return text;
}

/** What the provider would fill in. */
export function withUnknowns(block: Block, config: Attributes): Attributes {
  return mapFields(block, config, (field, value) => (field.computed && value === null ? UNKNOWN : value));
}
