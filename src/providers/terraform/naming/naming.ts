import { type Attributes, attribute, isKnown, type Value } from "../../../model/value.ts";
import type { Block, Schema } from "../schema/types.ts";
import { isReadOnly } from "../schema/walk.ts";
import { type Defaults, fillTemplate, placeholdersIn, textOf } from "./template.ts";

/** What a provider's own settings may supply to an identity, where its tables say how. */
const FROM_PROVIDER = new Set(["subscription_id", "account_id", "project", "region", "zone"]);

/** How the import id of a type follows from its inputs. */
export interface Naming {
  readonly route: "template" | "identity";
  /** The attributes that it reads. */
  readonly attributes: readonly string[];
  /** Undefined where the name is unknown, or is left to the provider. An identity is given as a JSON object. */
  importId(values: Attributes, defaults: Defaults): string | undefined;
}

export function namingOf({ block, identity }: Schema, template: string | null | undefined): Naming | undefined {
  if (template === null) return undefined;
  if (template !== undefined) {
    const attributes = placeholdersIn(template).map((path) => path.split(".")[0] ?? "");
    return { route: "template", attributes, importId: (values, defaults) => fillTemplate(template, values, defaults) };
  }
  const parts = [...(identity?.block.fields.values() ?? [])];
  const required = parts.filter((part) => part.required).map(({ name }) => name);
  // An identity that requires no input names something that is always there, such as an account's settings.
  if (!required.some((name) => isInput(block, name))) return undefined;
  if (!required.every((name) => isInput(block, name) || FROM_PROVIDER.has(name))) return undefined;
  return {
    route: "identity",
    attributes: parts.map(({ name }) => name).filter((name) => isInput(block, name)),
    importId(values, defaults) {
      const given: Record<string, Value> = {};
      for (const { name, required } of parts) {
        const value = isInput(block, name) ? attribute(values, name) : undefined;
        if (!isKnown(value)) return undefined;
        const text = textOf(value) || (required ? defaults[name] : undefined);
        if (text === undefined && required) return undefined;
        // An optional part that only repeats the provider's default would give one object two names.
        if (text !== undefined && (required || text !== defaults[name])) given[name] = text;
      }
      return JSON.stringify(given);
    },
  };
}

/** The legacy SDK calls `id` optional, though no config may set it. */
function isInput(block: Block, name: string): boolean {
  const field = block.fields.get(name);
  return field !== undefined && !isReadOnly(field) && !(name === "id" && field.computed);
}
