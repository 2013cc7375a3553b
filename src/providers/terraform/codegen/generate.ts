import { docComment } from "../../../support/generated-code.ts";
import type { Field, ProviderSchema, Schema } from "../schema/types.ts";
import { exportNames, Names } from "./names.ts";
import { Shapes } from "./shapes.ts";

export interface Bindings {
  /** JavaScript: a line for each type and no schema, so that importing it costs next to nothing. */
  readonly runtime: string;
  /** Its declarations, with the provider's documentation. Only editors and the compiler read them. */
  readonly types: string;
}

/** The first line of every generated file. Only a file that starts with it is ever overwritten. */
export function bannerOf(source: string): string {
  return `// Written by \`settle add ${source}\`. Do not edit.\n`;
}

export function generateBindings(source: string, version: string, schema: ProviderSchema): Bindings {
  const { classes, functions } = exportNames(Object.keys(schema.resources), Object.keys(schema.dataSources));
  const header = `${bannerOf(source)}// Version ${version}.\n`;
  const runtime = `${header}import { TerraformProvider as $Provider, TerraformResource as $Resource, terraformData as $data } from "settle-iac/terraform";

const source = ${JSON.stringify(source)};
const resource = (type) =>
  class extends $Resource {
    constructor(name, inputs = {}, options) {
      super(source, type, name, inputs, options);
    }
  };
// Bound, so that errors point at the caller and not at this file.
const data = (type) => $data.bind(undefined, source, type);

export class Provider extends $Provider {
  constructor(name, config = {}, options) {
    super(source, config, { ...options, name });
  }
}
${[...classes].map(([type, name]) => `export const ${name} = resource(${JSON.stringify(type)});\n`).join("")}\
${[...functions].map(([type, name]) => `export const ${name} = data(${JSON.stringify(type)});\n`).join("")}`;

  const shapes = new Shapes(new Names(["Provider", ...classes.values()]));
  // What a provider requires may come from its environment instead.
  const settings = [...schema.provider.fields.values()].map((field) => ({ ...field, required: false, minItems: 0 }));
  const config = shapes.declare("Provider", "Args", settings);
  const sections = [
    `${header}// @ts-nocheck: it spares projects without skipLibCheck from checking every type here on every run.
import type * as $ from "settle-iac";
import type * as $tf from "settle-iac/terraform";`,
    `${docComment([schema.provider.description, 'The one named "default" serves every resource that is given no other.'])}\
export declare const Provider: new (name: string, config?: $.Inputs<${config}>, options?: $.ProviderOptions) => Provider;
export type Provider = $tf.TerraformProvider;`,
    ...shapes.flush(),
  ];
  for (const [type, name] of classes) {
    sections.push(resourceClass(name, type, schema.resources[type] as Schema, shapes), ...shapes.flush());
  }
  for (const [type, name] of functions) {
    sections.push(dataFunction(name, type, schema.dataSources[type] as Schema, shapes), ...shapes.flush());
  }
  return { runtime, types: `${sections.join("\n\n")}\n` };
}

function resourceClass(name: string, type: string, { block }: Schema, shapes: Shapes): string {
  const fields = [...block.fields.values()];
  const attributes = shapes.declare(name, "Attributes", fields);
  // The legacy SDK calls every `id` optional, though none can be chosen.
  const settable = fields.filter((field) => field.name !== "id" || !field.computed);
  const inputs = parameter("inputs", shapes.declare(name, "Args", settable), settable);
  return `${docComment([`The resource \`${type}\`.`, block.description], block.deprecated)}\
export declare const ${name}: new (name: string, ${inputs}, options?: $.ResourceOptions<$tf.Rule>) => ${name};
export type ${name} = $.ResourceOf<${attributes}>;`;
}

function dataFunction(name: string, type: string, { block }: Schema, shapes: Shapes): string {
  const fields = [...block.fields.values()];
  const stem = `G${name.slice(1)}`;
  const result = shapes.declare(stem, "Attributes", fields);
  const args = parameter("args", shapes.declare(stem, "Args", fields), fields);
  return `${docComment([`The data source \`${type}\`.`, block.description], block.deprecated)}\
export declare function ${name}(${args}, options?: $.LookupOptions): $.Output<${result}>;`;
}

function parameter(name: string, type: string, fields: readonly Field[]): string {
  const needed = fields.some(({ required, minItems }) => required || minItems > 0);
  return `${name}${needed ? "" : "?"}: $.Inputs<${type}>`;
}
