import { type Path, startsWith } from "../../model/path.ts";
import type { SecretRegistry } from "../../model/secrets.ts";
import { isAttributes, isList, mapAttributes, type Value } from "../../model/value.ts";
import type { Block } from "../../providers/terraform/schema/types.ts";
import { parseJson } from "../../support/parse-json.ts";
import type { Examined } from "../inputs/examiner.ts";
import { access, Call, Code, type Draft, type DraftObject, templateText } from "./code.ts";
import { type ConfigKeys, looksSecret } from "./config-keys.ts";

/** A shorter JSON text reads well enough as it is. */
const MIN_JSON = 30;

export interface Reference<T> {
  readonly to: T;
  readonly attribute: string | Path;
}

/** Says where the values of one object or output came from. */
export interface Sources<R> {
  /** The text at `path`, as literal parts and references, in order. */
  split(text: string, path: Path): (string | R)[];
  originOfNumber(value: number, path: Path): R | undefined;
}

export const NO_SOURCES: Sources<never> = { split: (text) => [text], originOfNumber: () => undefined };

export interface Drafting<T> {
  readonly keys: ConfigKeys;
  /** Every secret of the state, wherever it was marked. */
  readonly secrets: Pick<SecretRegistry, "appearsIn">;
  /** The variable that holds an object. */
  variableOf(referent: T): string;
}

export interface Owner<T> {
  readonly sources: Sources<Reference<T>>;
  /** What its config keys start with. */
  readonly name: string;
  readonly secretPaths: readonly Path[];
}

/** Turns a value into code: references where it came from another object, and config where it is secret. */
export function draftValue<T>(
  root: Value,
  owner: Owner<T>,
  { keys, secrets, variableOf }: Drafting<T>,
  onReference: (reference: Reference<T>, path: Path) => void = () => {},
): Draft {
  let outputs = 0;
  const code = (text: string): Code => {
    outputs++;
    return new Code(text);
  };
  const refer = (reference: Reference<T>, path: Path): string => {
    onReference(reference, path);
    return access(variableOf(reference.to), [reference.attribute].flat());
  };

  const text = (value: string, path: Path, marked: boolean): Draft => {
    const parts = owner.sources.split(value, path);
    const [first] = parts;
    if (parts.length === 1 && typeof first === "object") return code(refer(first, path));
    // A secret JSON text is parsed only if it holds references. Each of its other values then gets a config key.
    const parsed = marked && parts.length === 1 ? undefined : compactJson(value);
    if (parsed) {
      const before = outputs;
      const inner = visit(parsed, path);
      return outputs === before
        ? new Call("JSON.stringify(", inner, ")")
        : new Call("all(", inner, ").apply(JSON.stringify)");
    }
    const pieces = parts.map((part) => {
      if (typeof part === "object") return code(refer(part, path));
      // In a secret, mere punctuation between references is not worth a config key.
      const hidden = marked
        ? parts.length === 1 || /[\p{L}\p{N}]/u.test(part)
        : secrets.appearsIn(part) || looksSecret(part);
      return hidden ? code(keys.secret([owner.name, ...path], part)) : part;
    });
    if (pieces.length <= 1) return pieces[0] ?? value;
    return code(
      `interpolate\`${pieces.map((piece) => (piece instanceof Code ? `\${${piece.text}}` : templateText(piece))).join("")}\``,
    );
  };

  const visit = (value: Value, path: Path): Draft => {
    if (isList(value)) return value.map((item, index) => visit(item, [...path, index]));
    if (isAttributes(value)) return mapAttributes(value, (item, name) => visit(item, [...path, name]));
    const marked = owner.secretPaths.some((secret) => startsWith(path, secret));
    if (typeof value === "string") return text(value, path, marked);
    const origin = typeof value === "number" && owner.sources.originOfNumber(value, path);
    if (origin) return code(refer(origin, path));
    return marked && value !== null
      ? code(`${keys.secret([owner.name, ...path], String(value))}.apply(JSON.parse)`)
      : value;
  };
  return visit(root, []);
}

/** An object's inputs as code. A block of which there can be only one is written as an object, not as a list. */
export function draftInputs<T>(
  { inputs, block, writeOnly }: Pick<Examined, "inputs" | "block" | "writeOnly">,
  owner: Owner<T>,
  drafting: Drafting<T>,
  onReference?: (reference: Reference<T>, path: Path) => void,
): DraftObject {
  const unwrap = (draft: Draft, { fields }: Block): DraftObject =>
    Object.fromEntries(
      Object.entries(draft as DraftObject).map(([name, item]) => {
        const { isBlock, nested, maxItems } = fields.get(name) ?? {};
        if (!isBlock || !nested || nested.nesting === "map") return [name, item];
        const each = [item].flat().map((element: Draft) => unwrap(element, nested.block));
        return [name, !Array.isArray(item) || maxItems === 1 ? (each[0] ?? each) : each];
      }),
    );
  const unstored = writeOnly.map((name) => {
    const read = drafting.keys.ask([owner.name, name], true, `the write-only ${name} of ${owner.name}`);
    return [name, new Code(read)];
  });
  return { ...unwrap(draftValue(inputs, owner, drafting, onReference), block), ...Object.fromEntries(unstored) };
}

/** The value of a text that `JSON.stringify` would write again exactly. */
function compactJson(text: string): Value | undefined {
  if (text.length < MIN_JSON || !/^[{[]/.test(text)) return undefined;
  const value = parseJson(text) as Value | undefined;
  return JSON.stringify(value) === text ? value : undefined;
}
