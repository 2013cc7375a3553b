import { docComment } from "../../../support/generated-code.ts";
import type { Field, ProviderSchema, Schema } from "../schema/types.ts";
import { exportNames, Names, withoutProvider } from "./names.ts";
import { Shapes } from "./shapes.ts";

export interface Bindings {
  /** JavaScript: a line for each type and no schema, so that importing it costs next to nothing. */
  readonly runtime: string;
  /** Its declarations, with the provider's documentation. Only editors and the compiler read them. */
  readonly types: string;
}

/**
 * `$Noting` checks inputs as `A`, misspelt names included, while `I` learns what they were. `$Given` then knows which
 * attributes cannot be null.
 */
const HELPERS = `type $Noting<I, A> = [I] extends [never] ? I : A;
type $IsSet<T> = 0 extends 1 & T ? false : [T] extends [{}] ? true : false;
type $Given<A, I> = { readonly [K in keyof A as K extends keyof I ? (null extends A[K] ? ($IsSet<$.Resolved<I[K]>> extends true ? Exclude<K, "apply" | "get" | "then"> : never) : never) : never]: $.Output<A[K] & {}> };`;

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
    HELPERS,
    `${docComment([schema.provider.description, 'The one named "default" serves every resource that is given no other.'])}\
export declare const Provider: new (name: string, config?: $.Inputs<${config}>, options?: $.ProviderOptions) => Provider;
export type Provider = $tf.TerraformProvider;`,
    ...shapes.flush(),
  ];
  for (const [type, name] of classes) {
    sections.push(
      resourceClass(name, type, schema.resources[type] as Schema, shapes, linkTo(source, "resources", type)),
      ...shapes.flush(),
    );
  }
  for (const [type, name] of functions) {
    sections.push(
      dataFunction(name, type, schema.dataSources[type] as Schema, shapes, linkTo(source, "data-sources", type)),
      ...shapes.flush(),
    );
  }
  return { runtime, types: `${sections.join("\n\n")}\n` };
}

function resourceClass(name: string, type: string, { block }: Schema, shapes: Shapes, link?: string): string {
  const fields = [...block.fields.values()];
  const docs = docComment([`The resource \`${type}\`.`, block.description, link], block.deprecated);
  const attributes = shapes.declare(name, "Attributes", fields);
  // The legacy SDK calls every `id` optional, though none can be chosen.
  const settable = fields.filter((field) => field.name !== "id" || !field.computed);
  const args = shapes.declare(name, "Args", settable);
  return `${docs}\
export declare const ${name}: new <I = {}>(name: string, inputs${optional(settable)}: $Noting<I, $.Inputs<${args}>>, options?: $.ResourceOptions<$tf.Rule>) => $Given<${attributes}, I> & ${name};
export type ${name} = $.ResourceOf<${attributes}>;
${namespaceOf(name, args, attributes, link)}`;
}

function dataFunction(name: string, type: string, { block }: Schema, shapes: Shapes, link?: string): string {
  const fields = [...block.fields.values()];
  const docs = docComment([`The data source \`${type}\`.`, block.description, link], block.deprecated);
  const stem = `G${name.slice(1)}`;
  const result = shapes.declare(stem, "Attributes", fields);
  const args = shapes.declare(stem, "Args", fields);
  return `${docs}\
export declare function ${name}(args: $.Inputs<${args}>, options: $.OptionalLookupOptions): $.Output<${result} | undefined>;
${docs}\
export declare function ${name}(args${optional(fields)}: $.Inputs<${args}>, options?: $.LookupOptions): $.Output<${result}>;
${namespaceOf(name, args, result, link)}`;
}

/** `S3BucketVersioningArgs` is a block of a bucket. `S3BucketVersioning.Args` can be only one thing. */
function namespaceOf(name: string, args: string, attributes: string, link: string | undefined): string {
  return `export declare namespace ${name} {\n${docComment([link], undefined, "  ")}  type Args = ${args};\n  type Attributes = ${attributes};\n}`;
}

function optional(fields: readonly Field[]): string {
  return fields.some(({ required, minItems }) => required || minItems > 0) ? "" : "?";
}

/** Most schemas describe few of their arguments. A private registry's pages cannot be guessed. */
function linkTo(source: string, kind: "resources" | "data-sources", type: string): string | undefined {
  if (source.split("/").length > 2) return undefined;
  return `Documentation: https://registry.terraform.io/providers/${source}/latest/docs/${kind}/${withoutProvider(type)}`;
}
