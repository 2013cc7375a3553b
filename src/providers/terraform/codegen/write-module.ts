import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { stringifyExactJson } from "../../../cty/exact-json.ts";
import type { CtyType } from "../../../cty/type.ts";
import type { OutputBlock, Variable } from "../../../hcl/config/module.ts";
import type { Tree } from "../../../hcl/config/tree.ts";
import { isCollection, isTuple, type Type } from "../../../hcl/values/type.ts";
import { SettleError } from "../../../model/diagnostic.ts";
import { contentOf, docComment, writeGenerated } from "../../../support/generated-code.ts";
import type { InstallContext } from "../install/progress.ts";
import { plain } from "../module/lower.ts";
import { providersIn } from "../module/plugins.ts";
import { schemasOf } from "../schema/installed.ts";
import { Names, pascalCase } from "./names.ts";
import { OutputTypes } from "./output-types.ts";
import { plainType, propertyName } from "./shapes.ts";

const BANNER = "// Written by `settle add`, for a Terraform module. Do not edit.\n";
const LONGEST_DEFAULT = 200;
/** An output may be a whole resource, and some of those have types of a megabyte. */
const LONGEST_TYPE = 8000;

interface Subject {
  readonly name: string;
  readonly source: string;
  readonly version?: string;
  readonly tree: Tree;
}

export interface ModuleClass extends Omit<Subject, "tree"> {
  readonly inputs: number;
  readonly outputs: number;
  /** For a program at the top of the project. */
  readonly importLine: string;
}

/** Writes a module's typed class into the project. Its providers must be installed. */
export async function writeModuleClass({ tree, ...subject }: Subject, context: InstallContext): Promise<ModuleClass> {
  const { name, source, version } = subject;
  const { projectDir } = context;
  const files = [`modules/${name}.mjs`, `modules/${name}.d.mts`] as const;
  for (const file of files) {
    if ((await contentOf(join(projectDir, file)))?.startsWith(BANNER) !== false) continue;
    const next = { text: "Move it away, or give the module another name with --name NAME." };
    throw new SettleError({ code: "file-exists", summary: `${file} was not written by \`settle add\``, next });
  }
  const className = new Names().take(pascalCase(name), `${pascalCase(name)}Module`);
  const [variables, outputs] = [[...tree.module.variables.values()], [...tree.module.outputs.values()]];
  const types = new OutputTypes(tree, await schemasOf(providersIn(tree).keys(), context));
  const pinned = version ? `${source}@${version}` : source;
  const about = [`The Terraform module \`${pinned}\`.`, await introductionIn(resolve(projectDir, tree.dir))];
  const runtime = `${BANNER}import { TerraformModule as $Module } from "settle-iac/terraform";

export class ${className} extends $Module {
  constructor(name, inputs, options) {
    super(${JSON.stringify(pinned)}, name, inputs, options);
  }
}
`;
  const declarations = `${BANNER}import type * as $ from "settle-iac";
import type * as $tf from "settle-iac/terraform";

export interface ${className}Args {
${variables.map(inputLine).join("") || "  [name: string]: never;\n"}}

export interface ${className}Outputs {
${outputs.map((output) => outputLine(output, types)).join("")}}

${docComment(about)}export declare class ${className} extends $tf.TerraformModule<${className}Outputs> {
  constructor(name: string, inputs${variables.every((variable) => variable.default) ? "?" : ""}: $.Inputs<${className}Args>, options?: $tf.ModuleOptions);
}
`;
  await writeGenerated(projectDir, [
    [files[0], runtime],
    [files[1], declarations],
  ]);
  return {
    ...subject,
    inputs: variables.length,
    outputs: outputs.length,
    importLine: `import { ${className} } from "./${files[0]}";`,
  };
}

/** The first paragraph of prose in its README. */
async function introductionIn(folder: string): Promise<string | undefined> {
  const name = readdirSync(folder).find((each) => each.toLowerCase() === "readme.md");
  const text = name && (await contentOf(join(folder, name)));
  return text?.split(/\n\s*\n/).find((paragraph) => /^\p{L}/u.test(paragraph.trim()));
}

function inputLine({
  name,
  type = "dynamic",
  default: given,
  description,
  deprecated,
  sensitive,
  nullable,
}: Variable): string {
  const shown = given && !sensitive && stringifyExactJson(plain(given));
  const notes = [description, sensitive && "Secret.", shown && shown.length <= LONGEST_DEFAULT && `@default ${shown}`];
  const member = `${given ? "?" : ""}: ${inputType(type)}${given && nullable && type !== "dynamic" ? " | null" : ""}`;
  return `${docComment(notes, deprecated, "  ")}  ${propertyName(name)}${member};\n`;
}

function inputType(type: Type): string {
  if (typeof type === "string") return plainType(type, "Args");
  if (isCollection(type))
    return type[0] === "map" ? `{ [key: string]: ${inputType(type[1])} }` : `readonly (${inputType(type[1])})[]`;
  if (isTuple(type)) return `readonly [${type[1].map(inputType).join(", ")}]`;
  const [, attributes, optional] = type;
  const members = Object.entries(attributes).map(([name, member]) =>
    optional?.has(name)
      ? `${propertyName(name)}?: ${inputType(member)} | null`
      : `${propertyName(name)}: ${inputType(member)}`,
  );
  return `{ ${members.join("; ")} }`;
}

function outputLine({ name, value, description, deprecated, sensitive }: OutputBlock, types: OutputTypes): string {
  const type = plainType((types.of(value) ?? "dynamic") as CtyType, "Attributes");
  return `${docComment([description, sensitive && "Secret."], deprecated, "  ")}  ${propertyName(name)}: ${type.length > LONGEST_TYPE ? "any" : type};\n`;
}
