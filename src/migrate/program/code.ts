import { formatPath, type Path } from "../../model/path.ts";
import { Decimal, type Value } from "../../model/value.ts";

const WIDTH = 100;
const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;

/** TypeScript that stands where a value would. */
export class Code {
  constructor(readonly text: string) {}
}

/** TypeScript around a value. */
export class Call {
  constructor(
    readonly before: string,
    readonly of: Draft,
    readonly after: string,
  ) {}
}

export type Draft = Value | Code | Call | readonly Draft[] | DraftObject;

export interface DraftObject {
  readonly [name: string]: Draft;
}

/** On one line if that fits beside `taken` other characters, else a member a line. */
export function print(draft: Draft, taken = 0, margin = ""): string {
  if (draft instanceof Code) return draft.text;
  if (draft instanceof Call) {
    return draft.before + print(draft.of, taken + draft.before.length + draft.after.length, margin) + draft.after;
  }
  if (typeof draft === "string") return stringLiteral(draft);
  if (typeof draft === "bigint") return `${draft}n`;
  if (draft instanceof Decimal) return quote(draft.text);
  if (typeof draft !== "object" || draft === null) return String(draft);

  const inner = `${margin}  `;
  const members = Array.isArray(draft)
    ? draft.map((item: Draft) => print(item, 0, inner))
    : Object.entries(draft).map(([name, item]) => {
        if (item instanceof Code && item.text === name) return name;
        const key = `${propertyName(name)}: `;
        return key + print(item, key.length, inner);
      });
  const [open, close, pad] = Array.isArray(draft) ? ["[", "]", ""] : ["{", "}", " "];
  if (members.length === 0) return open + close;
  const line = `${open}${pad}${members.join(", ")}${pad}${close}`;
  if (margin.length + taken + line.length <= WIDTH && !line.includes("\n")) return line;
  return `${open}\n${members.map((member) => `${inner}${member},\n`).join("")}${margin}${close}`;
}

export function quote(text: string): string {
  return escapeInvisible(JSON.stringify(text));
}

export function propertyName(name: string): string {
  // Written plainly, this key would set the object's prototype.
  if (name === "__proto__") return '["__proto__"]';
  return IDENTIFIER.test(name) ? name : quote(name);
}

function stringLiteral(text: string): string {
  return text.split("\n", 3).length > 2 ? `\`${templateText(text)}\`` : quote(text);
}

/** The text as it must be written between backticks. */
export function templateText(text: string): string {
  return escapeInvisible(text.replace(/[\\`]|\$(?=\{)/g, "\\$&"));
}

/** Control and direction characters would hide code from a reviewer, and editors would change line ends. */
function escapeInvisible(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu, (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`);
}

export function comment(text: string): string {
  return `// ${escapeInvisible(text.replace(/\s+/g, " "))}`;
}

/** Reads a property of an output. `get` takes the paths that lifting cannot. */
export function access(variable: string, path: Path): string {
  const lifts = path.every((step) => IDENTIFIER.test(`${step}`) && step !== "apply" && step !== "get");
  return lifts ? [variable, ...path].join(".") : `${variable}.get(${quote(formatPath(path))})`;
}

/** A declaration. `callee` is all that comes before its name, such as `const vpc = new aws.Vpc(`. */
export function construction(callee: string, name: string, inputs: DraftObject, options: DraftObject = {}): string {
  const opening = `${callee}${quote(name)}, `;
  const tail = Object.keys(options).length === 0 ? "" : `, ${print(options, 6)}`;
  return `${opening}${print(inputs, opening.length + tail.length + 2)}${tail});`;
}
