// Evaluates expressions with OpenTofu and with Settle, and describes both results in the same words.

import { parseExactJson } from "../../src/cty/exact-json.ts";
import { evaluate } from "../../src/hcl/evaluate/evaluate.ts";
import { parseExpression } from "../../src/hcl/syntax/parse.ts";
import { has, SENSITIVE } from "../../src/hcl/values/marks.ts";
import { isInfinite, toDouble } from "../../src/hcl/values/number.ts";
import { sortedTexts } from "../../src/hcl/values/text.ts";
import { formatType, type Type } from "../../src/hcl/values/type.ts";
import { isMappingVal, isSequenceVal, membersOf, typeOf, unknown, type Val } from "../../src/hcl/values/value.ts";
import { SettleError } from "../../src/model/diagnostic.ts";
import { openTofu, program, runOk } from "../support/index.ts";

/** `module.u.NAME` is an unknown of this type. */
export const UNKNOWNS: Record<string, Type> = {
  any: "dynamic",
  string: "string",
  number: "number",
  bool: "bool",
  list: ["list", "string"],
  set: ["set", "string"],
  map: ["map", "string"],
  tuple: ["tuple", ["string", "number"]],
  object: ["object", { a: "string", b: "number" }],
  objects: ["list", ["object", { a: "string" }]],
};

const FILES = {
  "files/a.txt": "one\r\ntwo\n",
  "files/b.json": '{"a": [1, 2.5]}',
  "files/.hidden": "",
  "files/sub/c.txt": "\uFEFFé",
  "files/sub/deep/d.md": "d",
  "files/list.tftpl": "%{ for k, v in a ~}\n  ${k}=${v}\n%{ endfor ~}\n%{ if b == 1 }one%{ else }other%{ endif }\n",
  "files/whole.tftpl": "${a}",
  "files/outer.tftpl": '<${templatefile("files/whole.tftpl", { a = b })}>',
};

export interface Disagreement {
  expression: string;
  tofu: string;
  settle: string;
}

/** Where OpenTofu is at fault, and Settle does not follow it. docs/hcl.md lists these. */
const MEANT: ((found: Disagreement) => boolean)[] = [
  // It drops the sensitivity of some unknown results.
  ({ tofu, settle }) =>
    settle.replaceAll("sensitive(unknown)", "unknown") === tofu.replaceAll("sensitive(unknown)", "unknown") &&
    settle.length > tofu.length,
  // It takes a negative subnet number, and gives an address outside the network.
  ({ expression, settle }) => settle === "fails" && /cidrsubnet\(.*, \(?-\d\)?\)/.test(expression),
  // It says that an unknown key matches nothing.
  ({ expression, settle }) => /matchkeys\(.*module\.u\./.test(expression) && settle.includes("unknown"),
  // It fails on a set of nulls or unknowns beside a set of lists, and on a sensitive map that holds an unknown.
  ({ expression, tofu }) =>
    tofu === "fails" &&
    /set(union|subtract|intersection)\(.*(null|module\.u\.any)|templatestring\(.*sensitive/.test(expression),
];

export async function openOracle() {
  const names = Object.keys(UNKNOWNS);
  const tofu = await openTofu([], {
    ...FILES,
    "u/once.tf": 'variable "once" { default = [0] }\noutput "once" { value = var.once }\n',
    "u/main.tf": Object.entries(UNKNOWNS)
      .map(
        ([name, type]) =>
          `variable "${name}" { type = ${formatType(type)} }\noutput "${name}" { value = var.${name} }\n`,
      )
      .join(""),
    "main.tf": `resource "terraform_data" "u" { input = terraform_data.v.output }
      resource "terraform_data" "v" { input = jsondecode(timestamp()) }
      module "u" {\nsource = "./u"\n${names.map((name) => `${name} = terraform_data.u.output\n`).join("")}}\n`,
  });
  const environment = {
    host: { directory: tofu.dir, home: tofu.env.HOME, applying: false },
    resolve: ({ steps }) => ({ value: unknown(UNKNOWNS[steps[1].name]), steps: 2 }),
  };

  function write(expressions: string[]) {
    const members = expressions.map((expression, index) => `case${index}_ = (${expression}\n)\n`).join("");
    // OpenTofu first validates with less knowledge than it plans with. The loop keeps the cases from that round.
    tofu.write({
      "cases.tf": `locals {\nall = [for _ in module.u.once : {\n${members}}][0]\n}\nresource "terraform_data" "cases" { input = local.all }\n`,
    });
  }

  async function planned(expressions: string[]) {
    write(expressions);
    await tofu.ok(["plan", "-no-color", "-concise", "-out=plan.out"]);
    const plan: any = parseExactJson(await tofu.ok(["show", "-json", "plan.out"]));
    const { change } = plan.resource_changes.find(({ name }) => name === "cases");
    return expressions.map((_, index) =>
      showPlanned(
        ...(["after", "after_unknown", "after_sensitive"].map((part) => change[part].input?.[`case${index}_`]) as [
          any,
          any,
          any,
        ]),
      ),
    );
  }

  /** Only the console tells the type of what is not wholly known. */
  async function types(expressions: string[]) {
    write(expressions);
    const printed = await runOk(program("tofu"), ["console"], {
      cwd: tofu.dir,
      env: tofu.env,
      input: "type(local.all)\n",
    });
    const parts = printed.replace(/\}\)\s*$/, "").split(/^ {4}case(\d+)_: /m);
    const found: string[] = [];
    for (let at = 1; at < parts.length; at += 2) found[Number(parts[at])] = parts[at + 1];
    return found.map((type) => squeezed(type.replaceAll("dynamic", "any")));
  }

  function ours(expression: string): Val | undefined {
    try {
      return evaluate(parseExpression({ file: "case", text: `${expression}\n` }), environment);
    } catch (error) {
      if (error instanceof SettleError && error.diagnostics[0].code !== "syntax-error") return undefined;
      throw new Error(`${expression}\n${error.stack}`);
    }
  }

  return {
    tofu,
    /** `failures` is how many of the expressions OpenTofu refused. */
    async compare(given: readonly string[]): Promise<{ disagreements: Disagreement[]; failures: number }> {
      // A plan cannot be written as JSON if it holds an infinity.
      const expressions = given.map((each) => (holdsInfinity(ours(each)) ? `yamlencode(${each}\n)` : each));
      const verdicts = await planned(expressions.map((expression) => `can(${expression}\n)`));
      const fails = (index: number) => verdicts[index].includes("false");
      const values = await planned(expressions.map((expression, index) => (fails(index) ? "0" : expression)));
      // The console runs the functions that a plan leaves unknown, so their types are not compared.
      const isImpure = (index: number) => /bcrypt|uuid\(/.test(expressions[index]);
      const typed = await types(expressions.map((each, index) => (fails(index) || isImpure(index) ? "0" : each)));
      const disagreements = expressions.flatMap((expression, index) => {
        const value = ours(expression);
        const type = value && !isImpure(index) ? squeezed(formatType(typeOf(value))) : "number";
        const settle = value ? `${show(value)} : ${type}` : "fails";
        const theirs = fails(index) ? "fails" : `${values[index]} : ${typed[index]}`;
        const found = { expression, tofu: theirs, settle };
        return settle === theirs || MEANT.some((isMeant) => isMeant(found)) ? [] : [found];
      });
      return { disagreements, failures: expressions.filter((_, index) => fails(index)).length };
    },
  };
}

const squeezed = (type: string) => type.replace(/[\s,:=]/g, "").replace(/\b(tuple|object)\((?:\[\]|\{\})\)/g, "$1");

function holdsInfinity(value: Val | undefined): boolean {
  return (
    value !== undefined && (value.kind === "number" ? isInfinite(value.data) : membersOf(value).some(holdsInfinity))
  );
}

/** A plan keeps a number's value and not its precision, so digits are compared through `tostring`. */
function show(value: Val, covered = false): string {
  if (!covered && has(value.marks, SENSITIVE)) return `sensitive(${show(value, true)})`;
  if (isSequenceVal(value)) return `[${value.data.map((item) => show(item, covered))}]`;
  if (isMappingVal(value))
    return `{${[...value.data].map(([key, item]) => `${JSON.stringify(key)}=${show(item, covered)}`)}}`;
  if (value.kind === "number") return String(toDouble(value.data));
  return value.kind === "unknown" ? "unknown" : JSON.stringify(value.data);
}

function showPlanned(after: any, pending: any, sensitive: any): string {
  if (sensitive === true) return `sensitive(${showPlanned(after, pending, false)})`;
  if (pending === true) return "unknown";
  const member = (key) => showPlanned(after[key], pending?.[key], sensitive?.[key]);
  if (Array.isArray(after)) return `[${after.map((_, index) => member(index))}]`;
  if (after?.constructor === Object) {
    const keys = sortedTexts(new Set([...Object.keys(after), ...Object.keys(pending || {})]));
    return `{${keys.map((key) => `${JSON.stringify(key)}=${member(key)}`)}}`;
  }
  return after === null || typeof after === "string" || typeof after === "boolean"
    ? JSON.stringify(after)
    : String(Number(String(after)));
}
