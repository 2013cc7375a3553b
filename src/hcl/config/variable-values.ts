import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Problem, SettleError } from "../../model/diagnostic.ts";
import { didYouMean } from "../../model/suggest.ts";
import type { Env } from "../../support/network.ts";
import { evaluateConstant } from "../evaluate/evaluate.ts";
import { problemAt } from "../fault.ts";
import { expressionOf, parseFile } from "../syntax/body.ts";
import { parseExpression } from "../syntax/parse.ts";
import type { Range } from "../syntax/source.ts";
import { string, type Val } from "../values/value.ts";
import { namesIn, readSource } from "./files.ts";
import type { Module, Variable } from "./module.ts";
import { attributesOf } from "./read-module.ts";

/** One `--var` or `--var-file`. The last to set a variable wins. */
export type VariableOption = { readonly name: string; readonly value: string } | { readonly file: string };

/** Where a value may come from. The later wins. */
export const PRECEDENCE = ["config", "environment", "folder", "option"] as const;

export interface GivenValue {
  readonly value: Val;
  readonly from: (typeof PRECEDENCE)[number];
  readonly range?: Range;
}

/** Text for a variable of a primitive type, or of none, is the value. For any other it is an expression. */
export function fromText({ type }: Variable, text: string, shownAs: string): Val {
  if (type === undefined || (typeof type === "string" && type !== "dynamic")) return string(text);
  return evaluateConstant(parseExpression({ file: shownAs, text, secret: true }));
}

/** What the environment, the files of the folder and the options say, in Terraform's order. */
export function givenValues(
  { variables }: Module,
  { projectDir, env }: { readonly projectDir: string; readonly env: Env },
  options: readonly VariableOption[],
  warnings: Problem[],
): Map<string, GivenValue> {
  const given = new Map<string, GivenValue>();
  for (const [name, variable] of variables) {
    const text = env[`TF_VAR_${name}`];
    if (text !== undefined) given.set(name, { value: fromText(variable, text, `TF_VAR_${name}`), from: "environment" });
  }
  const names = namesIn(projectDir);
  const automatic = [
    ...["terraform.tfvars", "terraform.tfvars.json"].filter((name) => existsSync(join(projectDir, name))),
    ...names.filter((name) => /\.auto\.tfvars(?:\.json)?$/.test(name)),
  ];
  const undeclared = (name: string): [string, string?] => [
    `The root module declares no variable "${name}"`,
    didYouMean(name, variables.keys()),
  ];
  for (const option of [...automatic.map((file) => ({ file })), ...options]) {
    if ("file" in option) {
      const body = parseFile(readSource(projectDir, option.file, true));
      for (const attribute of attributesOf({ type: option.file, body })) {
        const { name } = attribute;
        if (!variables.has(name)) warnings.push(problemAt(attribute, "undeclared-variable", ...undeclared(name)));
        else
          given.set(name, {
            value: evaluateConstant(expressionOf(attribute, "text")),
            from: options.includes(option) ? "option" : "folder",
            range: attribute,
          });
      }
      continue;
    }
    const variable = variables.get(option.name);
    const [summary, detail] = undeclared(option.name);
    if (!variable) throw new SettleError({ code: "undeclared-variable", summary, detail });
    given.set(option.name, { value: fromText(variable, option.value, `--var ${option.name}`), from: "option" });
  }
  return given;
}
