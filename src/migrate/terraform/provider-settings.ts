import { type CtyType, memberType } from "../../cty/type.ts";
import type { ProviderBlock } from "../../hcl/config/module.ts";
import type { Body } from "../../hcl/syntax/ast.ts";
import { contentOf, expressionOf, generatedType } from "../../hcl/syntax/body.ts";
import { textOf } from "../../hcl/syntax/source.ts";
import { has, SENSITIVE } from "../../hcl/values/marks.ts";
import { allMarks, DYNAMIC, isWhollyKnown } from "../../hcl/values/value.ts";
import type { Path } from "../../model/path.ts";
import { type Attributes, isAttributes, isList, mapAttributes, type Value } from "../../model/value.ts";
import { plain } from "../../providers/terraform/module/lower.ts";
import type { Block } from "../../providers/terraform/schema/types.ts";
import { Code, type Draft, type DraftObject } from "../program/code.ts";
import { type ConfigKeys, CREDENTIAL, looksSecret } from "../program/config-keys.ts";
import { moduleSteps, type ProviderAddress } from "./address.ts";
import type { Configuration } from "./configuration.ts";
import { Replay } from "./replay.ts";

export interface ProviderSettings {
  readonly draft: DraftObject;
  /** The settings whose values are known, in the clear. */
  readonly known: Attributes;
  readonly complete: boolean;
}

/**
 * What a `provider` block says. A setting that cannot be worked out from the files becomes a required config key, and is
 * never left out: without its role or its profile, a provider would look in the wrong account.
 */
export function readProviderBlock(
  hcl: ProviderBlock,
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

  const replay = Replay.ofRoot(configuration, {
    instances: () => undefined,
    keyOf: (text) => text,
    variable({ name: variable }, given) {
      if (given) configuration.variablesUsed.add(`var.${variable}`);
      return given ?? DYNAMIC;
    },
  })?.at(moduleSteps(address.module));
  const turn = hcl.forEach && {
    block: { repetition: { kind: "for_each", expr: hcl.forEach } as const },
    key: address.key,
  };

  const read = (body: Body, fields: Block | undefined, path: Path): { draft: DraftObject; known: Attributes } => {
    const draft: Record<string, Draft> = {};
    const known: Record<string, Value> = {};
    const { attributes, blocks } = contentOf(body, (type) =>
      type === "dynamic" ? 1 : fields?.fields.get(type)?.isBlock ? 0 : undefined,
    );
    for (const [key, attribute] of attributes) {
      const [field, expr] = [fields?.fields.get(key), expressionOf(attribute)];
      const value = replay?.evaluate(expr, turn) ?? DYNAMIC;
      const secret = field?.sensitive || CREDENTIAL.test(key) || has(allMarks(value), SENSITIVE);
      if (!isWhollyKnown(value)) draft[key] = ask([...path, key], field?.type, secret, outline(textOf(expr)));
      else if (value.kind !== "null") {
        known[key] = converted(plain(value), field?.type);
        draft[key] = hide(known[key], [...path, key], field?.nested?.block, secret);
      }
    }
    for (const key of new Set(blocks.map(generatedType))) {
      const own = blocks.filter((block) => generatedType(block) === key);
      if (own.some(({ type }) => type === "dynamic")) {
        draft[key] = ask([...path, key], undefined, false, "a dynamic block");
        continue;
      }
      const each = own.map((inner) => read(inner.body, fields?.fields.get(key)?.nested?.block, [...path, key]));
      const [only] = each.length === 1 ? each : [];
      draft[key] = only?.draft ?? each.map((inner) => inner.draft);
      known[key] = only?.known ?? each.map((inner) => inner.known);
    }
    return { draft, known };
  };
  return { ...read(hcl.body, schema, []), complete };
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
