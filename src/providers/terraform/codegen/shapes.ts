import type { CtyType } from "../../../cty/type.ts";
import { docComment } from "../../../support/generated-code.ts";
import { type Members, membersOf } from "../schema/members.ts";
import type { Field } from "../schema/types.ts";
import { isReadOnly } from "../schema/walk.ts";
import { type Names, pascalCase } from "./names.ts";

/** What a program gives, or what it reads. */
export type Side = "Args" | "Attributes";

/**
 * Declares interfaces for a provider's objects. Those of one shape share one: some aws types nest the same few
 * blocks thousands of times. No global type is named, since a provider's class may be called `Record` or `Array`.
 */
export class Shapes {
  private readonly nested = new Map<string, string>();
  private readonly visited = { Args: new Map<object, string>(), Attributes: new Map<object, string>() };
  private pending: string[] = [];

  constructor(private readonly names: Names) {}

  /** Declares the interface of a whole resource, data source or provider, and returns its name. */
  declare(stem: string, side: Side, fields: Iterable<Field>): string {
    const name = this.names.take(stem + side);
    const body = this.body(stem, side, fields);
    this.pending.unshift(`export interface ${name} ${body}`);
    return name;
  }

  /** The declarations made since the last call. */
  flush(): string[] {
    const { pending } = this;
    this.pending = [];
    return pending;
  }

  private body(stem: string, side: Side, fields: Iterable<Field>): string {
    const lines = [...fields]
      .filter((field) => (side === "Args" ? !isReadOnly(field) : !field.writeOnly))
      .map((field) => {
        const type = this.fieldType(stem, side, field);
        const name = propertyName(field.name);
        const member = isAlwaysThere(field, side) ? `: ${type}` : `${side === "Args" ? "?" : ""}: ${type} | null`;
        const notes = [field.sensitive && "Secret.", field.writeOnly && "Write-only: sent, and never stored."];
        return `${docComment([field.description, ...notes], field.deprecated, "  ")}  ${name}${member};\n`;
      });
    // An empty interface would accept any attribute.
    return `{\n${lines.join("") || (side === "Args" ? "  [name: string]: never;\n" : "")}}`;
  }

  private fieldType(owner: string, side: Side, field: Field): string {
    const members = membersOf(field);
    if (!members) return plainType(field.type, side);
    const name = this.visited[side].get(members.fields) ?? this.nestedInterface(owner, side, field, members);
    if (members.single) return name;
    if (field.type[0] === "map") return `{ [key: string]: ${name} }`;
    if (side === "Attributes") return `${name}[]`;
    return `${name} | readonly ${name}[]`;
  }

  private nestedInterface(owner: string, side: Side, field: Field, { fields }: Members): string {
    const stem = owner + pascalCase(field.name);
    // The schema does not say which members of a plain object may be null, and most never are.
    const body = this.body(
      stem,
      side,
      [...fields.values()].map((member) => (field.nested ? member : { ...member, computed: true })),
    );
    let name = this.nested.get(side + body);
    if (name === undefined) {
      name = this.names.take(side === "Args" ? `${stem}Args` : stem);
      this.nested.set(side + body, name);
      this.pending.push(`export interface ${name} ${body}`);
    }
    this.visited[side].set(fields, name);
    return name;
  }
}

function isAlwaysThere({ required, computed, isBlock, minItems, nested }: Field, side: Side): boolean {
  if (required || minItems > 0) return true;
  return side === "Attributes" && (computed || (isBlock && nested?.nesting !== "single"));
}

export function propertyName(name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) ? name : JSON.stringify(name);
}

export function plainType(type: CtyType, side: Side): string {
  if (type === "number") return side === "Args" ? "number | bigint" : "number";
  if (typeof type === "string") return { string: "string", bool: "boolean", dynamic: "any" }[type];
  const readonly = side === "Args" ? "readonly " : "";
  if (type[0] === "tuple") return `${readonly}[${type[1].map((member) => plainType(member, side)).join(", ")}]`;
  if (type[0] === "object") {
    const optional = side === "Args" ? "?" : "";
    const members = Object.entries(type[1]).map(
      ([name, of]) => `${JSON.stringify(name)}${optional}: ${plainType(of, side)}`,
    );
    return `{ ${members.join("; ")} }`;
  }
  const element = plainType(type[1], side);
  if (type[0] === "map") return `{ [key: string]: ${element} }`;
  return `${readonly}${/^\w+$/.test(element) ? element : `(${element})`}[]`;
}
