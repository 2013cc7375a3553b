import { type Boxed, inferType } from "../../../cty/dynamic.ts";
import { isNumber, numberText } from "../../../cty/number.ts";
import { attributesOf } from "../../../hcl/config/read-module.ts";
import { evaluateConstant } from "../../../hcl/evaluate/evaluate.ts";
import { expressionOf } from "../../../hcl/syntax/body.ts";
import { parseBody } from "../../../hcl/syntax/parse.ts";
import { isName } from "../../../hcl/syntax/scanner.ts";
import { hex, sortedTexts } from "../../../hcl/values/text.ts";
import { SettleError } from "../../../model/diagnostic.ts";
import { type Attributes, isAttributes, isList, type Value } from "../../../model/value.ts";
import type { FunctionResult } from "../functions.ts";
import { plain } from "../module/lower.ts";

const ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", '"': '\\"', "\\": "\\\\" };

/** `provider::terraform::…` */
export function callBuiltIn(name: string, [{ value }]: readonly [Boxed]): FunctionResult {
  const result = (made: Value): FunctionResult => ({ result: { value: made, type: inferType(made) } });
  if (name === "encode_expr") return result(written(value, ""));
  if (name === "encode_tfvars") {
    if (!isAttributes(value) || !Object.keys(value).every(isName))
      return { error: "It takes an object whose keys are names" };
    return result(assignments(value, ""));
  }
  try {
    const body = parseBody({ file: "", text: `${value}\n`, secret: true });
    return result(
      Object.fromEntries(
        attributesOf({ type: "It", body }).map((each) => [each.name, plain(evaluateConstant(expressionOf(each)))]),
      ),
    );
  } catch (error) {
    if (error instanceof SettleError) return { error: error.message };
    throw error;
  }
}

function written(value: Value, indent: string): string {
  if (isList(value)) return `[${value.map((item) => written(item, indent)).join(", ")}]`;
  if (isAttributes(value))
    return Object.keys(value).length === 0 ? "{}" : `{\n${assignments(value, `${indent}  `)}${indent}}`;
  if (typeof value !== "string") return isNumber(value) ? numberText(value) : String(value);
  const escaped = value.replace(/[$%](?=\{)|["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (character) => {
    const code = character.codePointAt(0) as number;
    if (character === "$" || character === "%") return character.repeat(2);
    return ESCAPES[character] ?? (code > 0xffff ? `\\U${hex(code, 8)}` : `\\u${hex(code, 4)}`);
  });
  return `"${escaped}"`;
}

/** As `tofu fmt` lays them out: the signs of neighbouring lines align, up to a value that takes several. */
function assignments(values: Attributes, indent: string): string {
  const lines = sortedTexts(Object.keys(values)).map(
    (name) => [isName(name) ? name : written(name, ""), written(values[name] as Value, indent)] as const,
  );
  const runs: (readonly [string, string])[][] = [[]];
  for (const line of lines) {
    if (line[1].includes("\n")) runs.push([line], []);
    else runs.at(-1)?.push(line);
  }
  return runs
    .flatMap((run) => {
      const width = Math.max(...run.map(([name]) => name.length));
      return run.map(([name, text]) => `${indent}${name.padEnd(width)} = ${text}\n`);
    })
    .join("");
}
