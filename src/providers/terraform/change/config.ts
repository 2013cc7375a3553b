import { box, type DynamicTypes, inferType, unbox } from "../../../cty/dynamic.ts";
import { canonicalNumber, isNumber, numberText, parseNumber } from "../../../cty/number.ts";
import { canonicalSet } from "../../../cty/set.ts";
import { type CtyType, describeType, memberType } from "../../../cty/type.ts";
import type { Problem } from "../../../model/diagnostic.ts";
import { child, formatPath, type Path } from "../../../model/path.ts";
import { didYouMean } from "../../../model/suggest.ts";
import {
  type Attributes,
  attribute,
  equal,
  isAttributes,
  isKnown,
  isList,
  UNKNOWN,
  Unknown,
  type Value,
} from "../../../model/value.ts";
import { asError } from "../plugin/diagnostics.ts";
import type { Block, Field } from "../schema/types.ts";
import { buildBlock, configurablePart, emptyField, fieldOf, isReadOnly, withoutWriteOnly } from "../schema/walk.ts";

const MOST_PROBLEMS = 20;
const MOST_NAMES_LISTED = 16;

interface ConfigOptions {
  readonly requireAll?: boolean;
  /** By input: the types of its dynamic parts, where it comes from HCL. Otherwise they are inferred. */
  readonly about?: Attributes;
}

/**
 * Turns a program's inputs into a config of the block's type, doing the checks that HCL does for Terraform.
 * `subject` names their owner in messages, which never quote a value: any may be secret.
 */
export function toConfig(block: Block, inputs: Attributes, subject: string, options: ConfigOptions = {}): Attributes {
  const conversion = new Conversion(subject, options.requireAll ?? true, options.about);
  const config = conversion.block(block, inputs, []);
  const error = asError(conversion.problems.slice(0, MOST_PROBLEMS));
  if (error) throw error;
  return config as Attributes;
}

/** What of a config is stored: the plain values that were given, less the write-only ones. */
export function storedInputs(block: Block, config: Attributes): Attributes {
  const plain = unbox(withoutWriteOnly(block, config), block.type);
  const given = [...block.fields.values()].filter((field) => !equal(fieldOf(plain, field), emptyField(field)));
  return Object.fromEntries(given.map((field) => [field.name, fieldOf(plain, field)]));
}

/** The inputs of an object whose config is not at hand. The legacy SDK calls `id` optional, though none may set it. */
export function inferredInputs(block: Block, state: Attributes): Attributes {
  const noId: Attributes = block.fields.get("id")?.computed ? { id: null } : {};
  return storedInputs(block, { ...configurablePart(block, state), ...noId });
}

/** Where the input at `path` ends up: a lone block becomes a list, and an element of a set could be anywhere in it. */
export function locateInput(type: CtyType, path: Path): Path {
  const [step, ...rest] = path;
  if (step === undefined || typeof type === "string") return path;
  if (type[0] === "set") return [];
  if (type[0] === "list" && typeof step === "string") return [0, ...locateInput(type[1], path)];
  const inner = memberType(type, step);
  return inner ? [typeof step === "string" ? step.normalize() : step, ...locateInput(inner, rest)] : path;
}

class Conversion {
  readonly problems: Problem[] = [];

  constructor(
    private readonly subject: string,
    private readonly requireAll: boolean,
    private readonly about: Attributes | undefined,
  ) {}

  block(block: Block, given: Value, path: Path): Value {
    if (given instanceof Unknown) return UNKNOWN;
    if (!isAttributes(given)) return this.wrongType(given, block.type, path);
    const settable = (): string[] => [...block.fields.values()].filter((f) => !isReadOnly(f)).map((f) => f.name);
    const strangers = Object.keys(given).filter((name) => !block.fields.has(name));
    for (const name of strangers) this.unknownName([...path, name], settable());
    return buildBlock(block, (field) => {
      const at = [...path, field.name];
      const value = this.field(field, fieldOf(given, field), at);
      // A misspelt name is the likely reason that a required one is missing, and one error is clearer than two.
      if (strangers.length === 0 && this.requireAll) this.checkPresence(field, value, at);
      return value;
    });
  }

  private field(field: Field, given: Value, path: Path): Value {
    if (given === null) return emptyField(field);
    if (isReadOnly(field)) {
      return this.report("read-only-attribute", path, `${formatPath(path)} is set by the provider and cannot be given`);
    }
    if (!field.nested) return this.value(given, field.type, path);
    const { block, nesting } = field.nested;
    if (nesting === "single" || nesting === "group") return this.block(block, given, path);
    if (nesting !== "map" && isAttributes(given)) return [this.block(block, given, path)];
    return this.value(given, field.type, path, (element, at) =>
      element === null && !field.isBlock ? null : this.block(block, element, at),
    );
  }

  private checkPresence({ required, isBlock, minItems, maxItems, nested }: Field, value: Value, path: Path): void {
    // Elements of a set that hold unknowns may yet merge.
    const count = isList(value) && (nested?.nesting !== "set" || isKnown(value)) ? value.length : undefined;
    if (required && (value === null || (isBlock && count === 0))) {
      this.report("missing-attribute", path, `${this.subject} requires ${formatPath(path)}`);
    } else if (count !== undefined && (count < minItems || (maxItems > 0 && count > maxItems))) {
      const limit = count < minItems ? `at least ${minItems}` : `at most ${maxItems}`;
      this.report("wrong-count", path, `${formatPath(path)} takes ${limit}, and was given ${count}`);
    }
  }

  private value(given: Value, type: CtyType, path: Path, element?: (given: Value, path: Path) => Value): Value {
    if (given === null) return null;
    if (given instanceof Unknown) return UNKNOWN;
    if (type === "dynamic") {
      const actual = this.declaredType(path) ?? inferType(given);
      return box(this.value(given, actual, path), actual);
    }
    if (typeof type === "string") return primitive(given, type) ?? this.wrongType(given, type, path);
    const member = (item: Value, step: string | number): Value =>
      element ? element(item, [...path, step]) : this.value(item, memberType(type, step) as CtyType, [...path, step]);

    if (type[0] === "map" || type[0] === "object") {
      if (!isAttributes(given)) return this.wrongType(given, type, path);
      const names = Object.keys(type[0] === "map" ? given : type[1]);
      for (const name of Object.keys(given)) if (!memberType(type, name)) this.unknownName([...path, name], names);
      const key = (name: string): string => (type[0] === "map" ? name.normalize() : name);
      return Object.fromEntries(names.map((name) => [key(name), member(attribute(given, name) ?? null, name)]));
    }
    if (type[0] !== "tuple" && type[1][0] === "object" && isAttributes(given))
      return [this.value(given, type[1], path)];
    if (!isList(given) || (type[0] === "tuple" && type[1].length !== given.length)) {
      return this.wrongType(given, type, path);
    }
    return type[0] === "set" ? canonicalSet(given.map(member)) : given.map(member);
  }

  private declaredType([name, ...inside]: Path): CtyType | undefined {
    const { dynamic = [] } = (child(this.about, name as string) ?? {}) as { dynamic?: DynamicTypes };
    return dynamic.find(([at]) => equal(at, inside))?.[1];
  }

  private unknownName(path: Path, names: readonly string[]): void {
    const listed = names.length > 0 && names.length <= MOST_NAMES_LISTED ? `It takes: ${names.join(", ")}.` : undefined;
    const detail = didYouMean(String(path.at(-1)), names) ?? listed;
    this.report("unknown-attribute", path, `${this.subject} has no attribute ${formatPath(path)}`, detail);
  }

  private wrongType(given: Value, type: CtyType, path: Path): Value {
    return this.report("wrong-type", path, `${formatPath(path)} must be ${describeType(type)}, not ${kindOf(given)}`);
  }

  /** Returns a stand-in that causes no further complaint. */
  private report(code: string, path: Path, summary: string, detail?: string): Value {
    this.problems.push({ code, path, summary, ...(detail && { detail }) });
    return UNKNOWN;
  }
}

/** HCL's conversions, which providers' own docs rely on: `"80"` for a number, `true` for a string. */
function primitive(given: Value, type: "string" | "number" | "bool"): Value | undefined {
  if (type === "number") {
    if (typeof given === "string") return parseNumber(given);
    return isNumber(given) ? canonicalNumber(given) : undefined;
  }
  if (type === "bool") {
    if (given === "true" || given === "false") return given === "true";
    return typeof given === "boolean" ? given : undefined;
  }
  if (typeof given === "string") return given.normalize();
  if (isNumber(given)) return Number.isNaN(given) ? undefined : numberText(given);
  return typeof given === "boolean" ? String(given) : undefined;
}

function kindOf(given: Value): string {
  if (given === null || Number.isNaN(given)) return String(given);
  return isList(given) ? "a list" : describeType(inferType(given));
}
