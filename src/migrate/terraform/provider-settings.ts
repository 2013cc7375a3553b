import { type CtyType, memberType } from "../../cty/type.ts";
import type { Path } from "../../model/path.ts";
import { type Attributes, isAttributes, isList, mapAttributes, type Value } from "../../model/value.ts";
import type { Block } from "../../providers/terraform/schema/types.ts";
import type { ProviderAddress } from "./address.ts";
import { Code, type Draft, type DraftObject } from "./code.ts";
import type { Configuration } from "./configuration.ts";
import { type ConfigKeys, looksSecret } from "./drafting.ts";
import { evaluateHcl, type HclBlock } from "./hcl.ts";

/** Providers do not mark all of their credentials sensitive: aws marks none. */
const CREDENTIAL =
  /(?:secret|secret_id|password|passphrase|token|credentials|(?:access|api|client|consumer|private|secret)_?key)$/;
const META_ARGUMENTS = new Set(["alias", "version", "for_each"]);

export interface ProviderSettings {
  readonly draft: DraftObject;
  /** The settings whose values are known, in the clear. */
  readonly known: Attributes;
  readonly complete: boolean;
}

/**
 * What a `provider` block says. A setting that needs Terraform to evaluate it becomes a required config key, and is
 * never left out: without its role or its profile, a provider would look in the wrong account.
 */
export function readProviderBlock(
  hcl: HclBlock,
  schema: Block,
  { address, name }: { address: ProviderAddress; name: string },
  configuration: Configuration,
  keys: ConfigKeys,
): ProviderSettings {
  let complete = true;
  const ask = (path: Path, type: CtyType | undefined, secret: boolean, written: string): Code => {
    complete = false;
    const form = type === "string" ? "" : ", as JSON";
    const read = keys.ask(
      [name, ...path],
      secret,
      `the provider's ${path.join(".")}${form}${secret ? "" : ` (${written})`}`,
    );
    return new Code(type === "string" ? read : secret ? `${read}.apply(JSON.parse)` : `JSON.parse(${read})`);
  };
  const hide = (value: Value, path: Path, fields: Block | undefined, secret: boolean): Draft => {
    if (isList(value)) return value.map((item, index) => hide(item, [...path, index], fields, secret));
    if (!isAttributes(value))
      return typeof value === "string" && value !== "" && (secret || looksSecret(value))
        ? new Code(keys.secret([name, ...path], value))
        : value;
    return mapAttributes(value, (item, key) => {
      const field = fields?.fields.get(key);
      return hide(
        item,
        [...path, key],
        field?.nested?.block,
        secret || field?.sensitive || CREDENTIAL.test(key.toLowerCase()),
      );
    });
  };

  const read = (block: HclBlock, fields: Block | undefined, path: Path): { draft: DraftObject; known: Attributes } => {
    const draft: Record<string, Draft> = {};
    const known: Record<string, Value> = {};
    for (const [key, expression] of block.arguments) {
      if (path.length === 0 && META_ARGUMENTS.has(key)) continue;
      const field = fields?.fields.get(key);
      let secret = field?.sensitive || CREDENTIAL.test(key);
      const resolve = configuration.resolver(address.module, () => {
        secret = true;
      });
      const value = evaluateHcl(expression, resolve);
      if (value === undefined) draft[key] = ask([...path, key], field?.type, secret, outline(expression));
      else if (value !== null) {
        known[key] = converted(value, field?.type);
        draft[key] = hide(known[key], [...path, key], field?.nested?.block, secret);
      }
    }
    for (const key of new Set(
      block.blocks.map(({ type, labels }) => (type === "dynamic" ? (labels[0] ?? type) : type)),
    )) {
      if (block.blocks.some(({ type, labels }) => type === "dynamic" && labels[0] === key)) {
        draft[key] = ask([...path, key], undefined, false, "a dynamic block");
        continue;
      }
      const each = block.blocks
        .filter(({ type }) => type === key)
        .map((inner) => read(inner, fields?.fields.get(key)?.nested?.block, [...path, key]));
      const [only] = each.length === 1 ? each : [];
      draft[key] = only?.draft ?? each.map((inner) => inner.draft);
      known[key] = only?.known ?? each.map((inner) => inner.known);
    }
    return { draft, known };
  };
  return { ...read(hcl, schema, []), complete };
}

/** An expression without its texts, which may be secret. */
function outline(expression: string): string {
  return expression
    .replace(/["<].*/s, "…")
    .replace(/\s+/g, " ")
    .slice(0, 80);
}

/** HCL lets `true` stand for `"true"` and the reverse. The generated types do not. */
function converted(value: Value, type: CtyType | undefined): Value {
  if (type === undefined || value === null) return value;
  if (isList(value)) return value.map((item, index) => converted(item, memberType(type, index)));
  if (isAttributes(value)) return mapAttributes(value, (item, name) => converted(item, memberType(type, name)));
  if (type === "string") return String(value);
  if (type === "bool" && (value === "true" || value === "false")) return value === "true";
  return type === "number" && typeof value === "string" && /^\d{1,15}$/.test(value) ? Number(value) : value;
}
