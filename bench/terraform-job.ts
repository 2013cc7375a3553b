import { toMsgpack } from "../src/cty/msgpack-write.ts";
import type { Attributes } from "../src/model/value.ts";
import { toConfig } from "../src/providers/terraform/change/config.ts";
import { locateProvider } from "../src/providers/terraform/install/locate.ts";
import { parseSource } from "../src/providers/terraform/install/source.ts";
import { openProviderSchema } from "../src/providers/terraform/schema/provider-schema.ts";
import type { Block } from "../src/providers/terraform/schema/types.ts";
import { hermeticEnv, tempDir } from "../test/support/index.ts";
import { floor } from "./contenders.ts";
import type { Made, TerraformJob } from "./floor/terraform.ts";

export interface Declared {
  type: string;
  config: Attributes;
  /** Its instance in OpenTofu's state, if it exists already. */
  instance?: { attributes: Attributes; private?: string };
}

/** The floor for a Terraform provider, with every value encoded before the clock starts. */
export async function terraformFloor(source: string, settings: Attributes, declared: Declared[], chained = false) {
  const context = { projectDir: tempDir(), env: hermeticEnv(), signal: new AbortController().signal, warn() {} };
  const binary = await locateProvider(parseSource(source), context);
  const schemas = await openProviderSchema(binary, context);
  const encode = (block: Block, value: Attributes) => Buffer.from(toMsgpack(value, block.type)).toString("base64");
  const encodeConfig = (block: Block, given: Attributes) => encode(block, toConfig(block, given, source));
  const blockOf = (type: string) => schemas.resource(type)!.block;

  const job: TerraformJob = {
    binary,
    config: encodeConfig(schemas.provider, settings),
    needsSchemaCall: schemas.index.needsSchemaCall,
    plansDestroy: schemas.index.plansDestroy,
    chained,
    resources: declared.map(({ type, config }) => ({ type, config: encodeConfig(blockOf(type), config) })),
  };
  const made = declared.flatMap(({ type, instance }): Made[] =>
    instance ? [{ state: encode(blockOf(type), instance.attributes), data: instance.private ?? "" }] : [],
  );
  return floor("terraform", job, made);
}
