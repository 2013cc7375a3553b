import type { Body } from "../../hcl/syntax/ast.ts";
import { type Content, contentOf, generatedType } from "../../hcl/syntax/body.ts";
import { type Path, valueAt } from "../../model/path.ts";
import {
  type Attributes,
  attribute,
  equal,
  isAttributes,
  isList,
  mapAttributes,
  type Value,
} from "../../model/value.ts";
import { membersOf } from "../../providers/terraform/schema/members.ts";
import type { Block, Field } from "../../providers/terraform/schema/types.ts";

/** The legacy SDK calls these optional, though they are not the user's to choose. */
const NEVER_CHOSEN = new Set(["id", "tags_all"]);

/** Whether an argument is written: never, only where it is not empty, or wherever state has a value. */
export type Mode = "never" | "unless empty" | "always";

/** An argument that could be written. One inside a list of blocks is one slot for all of them. */
export interface Slot {
  /** Field names, joined by dots. */
  readonly key: string;
  readonly field: Field;
  /** Where state has a value for it. */
  readonly paths: Path[];
  /** Whether the Terraform files set it; undefined if they do not tell. */
  readonly written?: boolean;
}

/** The arguments that could be written for one object, given the attributes that it has. */
export class Arguments {
  readonly slots: Map<string, Slot> = new Map();

  /** `source` is its block in the Terraform files, or the names of the arguments that it was given. */
  constructor(
    private readonly block: Block,
    readonly attributes: Attributes,
    source?: Body | Set<string>,
  ) {
    this.collect(block.fields, attributes, [], "", source && !(source instanceof Set) ? [source] : undefined);
    if (!(source instanceof Set)) return;
    for (const [key, slot] of this.slots)
      if (block.fields.has(key)) this.slots.set(key, { ...slot, written: source.has(key) });
  }

  private collect(
    fields: ReadonlyMap<string, Field>,
    object: Value,
    path: Path,
    prefix: string,
    sources: readonly Body[] | undefined,
  ): void {
    const contents = sources?.map((source) => contentOf(source, (type) => (type === "dynamic" ? 1 : undefined)));
    for (const field of fields.values()) {
      const { name } = field;
      const value = isAttributes(object) ? (attribute(object, name) ?? null) : null;
      const settable = field.required || field.optional || field.isBlock;
      if (!settable || value === null || (field.computed && NEVER_CHOSEN.has(prefix + name))) continue;
      const blocks = contents?.flatMap((content) => bodiesNamed(content, name));
      const assigned = contents?.some(({ attributes }) => attributes.has(name));
      const written = blocks && (assigned || blocks.length > 0);
      const slot = this.slots.get(prefix + name) ?? { key: prefix + name, field, paths: [], written };
      slot.paths.push([...path, name]);
      this.slots.set(slot.key, slot);

      const members = membersOf(field);
      if (!members) continue;
      const inner = written && !assigned ? blocks : undefined;
      const elements = members.single ? [[undefined, value] as const] : Object.entries(value);
      for (const [step, element] of elements) {
        const at = step === undefined ? [...path, name] : [...path, name, step];
        this.collect(members.fields, element, at, `${slot.key}.`, inner);
      }
    }
  }

  valuesOf(slot: Slot): Value[] {
    return slot.paths.map((path) => valueAt(this.attributes, path) ?? null);
  }

  /** Whether `other` has the same value wherever this object has one. */
  agrees(slot: Slot, other: Value): boolean {
    return slot.paths.every((path) => equal(valueAt(this.attributes, path), valueAt(other, path)));
  }

  /** The key of the deepest slot on a path into the attributes. */
  keyAt(path: Path): string | undefined {
    let key: string | undefined;
    for (const step of path) {
      const deeper = key === undefined ? String(step) : `${key}.${step}`;
      if (this.slots.has(deeper)) key = deeper;
      else if (key === undefined) break;
    }
    return key;
  }

  /** The inputs that these modes come to: required arguments first, blocks last. */
  inputs(modes: ReadonlyMap<string, Mode>): Attributes {
    const select = (fields: ReadonlyMap<string, Field>, object: Value, prefix: string): Value => {
      if (!isAttributes(object)) return object;
      const entries = [...fields.values()]
        .sort((a, b) => rank(a) - rank(b))
        .flatMap((field): [string, Value][] => {
          const mode = modes.get(prefix + field.name) ?? "never";
          const value = attribute(object, field.name) ?? null;
          if (mode === "never" || value === null) return [];
          const members = membersOf(field);
          const inner = (element: Value): Value =>
            members ? select(members.fields, element, `${prefix}${field.name}.`) : element;
          const kept =
            !members || members.single
              ? inner(value)
              : isList(value)
                ? value.map(inner)
                : isAttributes(value)
                  ? mapAttributes(value, inner)
                  : value;
          const absent = field.isBlock && !members?.single && isEmpty(value);
          return absent || (mode === "unless empty" && isEmpty(kept)) ? [] : [[field.name, kept]];
        });
      return Object.fromEntries(entries);
    };
    return select(this.block.fields, this.attributes, "") as Attributes;
  }
}

function bodiesNamed({ blocks }: Content, name: string): Body[] {
  const inside = (body: Body): Body[] =>
    contentOf(body, (type) => (type === "content" ? 0 : undefined)).blocks.map((content) => content.body);
  return blocks
    .filter((block) => generatedType(block) === name)
    .flatMap(({ type, body }) => (type === "dynamic" ? inside(body) : body));
}

function rank(field: Field): number {
  if (field.name === "name") return 0;
  if (field.name === "tags" || field.name === "timeouts") return 4;
  return field.isBlock ? 3 : field.required ? 1 : 2;
}

/** What the legacy SDK stores for an argument that was never given. */
export function isEmpty(value: Value): boolean {
  return isList(value) || isAttributes(value) ? Object.keys(value).length === 0 : !value;
}

/** Whether there is nothing but empty values in it, however deep. */
export function isHollow(value: Value): boolean {
  return isList(value) || isAttributes(value) ? Object.values(value).every(isHollow) : !value;
}
