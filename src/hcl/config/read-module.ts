import type { Problem } from "../../model/diagnostic.ts";
import { evaluateConstant } from "../evaluate/evaluate.ts";
import { invalid } from "../fault.ts";
import type { Attribute, Block, Expr } from "../syntax/ast.ts";
import { contentOf, expressionOf, fromJson, isJson, strictContent } from "../syntax/body.ts";
import { placeOf, type Range } from "../syntax/source.ts";
import { isOverride, readBodies } from "./files.ts";
import type { Check, Module, Requirement, ResourceBlock } from "./module.ts";
import { outputOf, variableOf } from "./named-values.ts";
import { importOf, moveOf, removalOf } from "./refactoring.ts";
import { callOf, providerOf, resourceOf } from "./resources.ts";
import { blocksIn, conditionsIn, labelOf, listIn, providerReference, rangeOf, unsupported } from "./settings.ts";

const FILE = {
  blocks: {
    ...{ terraform: 0, locals: 0, moved: 0, removed: 0, import: 0 },
    ...{ variable: 1, output: 1, module: 1, provider: 1, check: 1 },
    ...{ resource: 2, data: 2, ephemeral: 2, action: 2 },
  },
};
const TERRAFORM = {
  optional: ["required_version", "experiments", "language"],
  blocks: { required_providers: 0, backend: 1, cloud: 0, provider_meta: 1, encryption: 0 },
};

/** Things with names, each declared once and then perhaps overridden. */
class Named<T extends Range> extends Map<string, T> {
  declare(name: string, item: T, override?: (original: T) => T): void {
    const original = this.get(name);
    if (override && !original) throw invalid(item, `There is no ${name} to override`);
    if (original && !override)
      throw invalid(item, `${name} is declared twice`, `The first is at ${placeOf(original)}.`);
    this.set(name, original && override ? override(original) : item);
  }
}

/** `dir` is relative to the project. */
export function readModule(projectDir: string, dir: string): Module {
  const warnings: Problem[] = [];
  const [named, locals, requirements] = [new Named<Block>(), new Named<Attribute>(), new Named<Attribute>()];
  const unnamed: Block[] = [];
  let backend: Block | undefined;
  for (const { file, body } of readBodies(projectDir, dir, warnings)) {
    const overrides = isOverride(file);
    for (const block of strictContent(body, FILE, undefined, "a configuration file").blocks) {
      if (block.type === "action") throw unsupported(block, "actions");
      if (block.type === "locals") {
        for (const local of attributesOf(block))
          locals.declare(`local.${local.name}`, local, overrides ? () => local : undefined);
      } else if (block.type === "terraform") {
        const settings = strictContent(block.body, TERRAFORM, block, "a terraform block");
        for (const experiment of listIn(settings, "experiments"))
          throw unsupported(experiment, "experiments", "All have ended. Remove it.");
        for (const inner of settings.blocks) {
          if (inner.type === "backend" || inner.type === "cloud") backend = inner;
          for (const entry of inner.type === "required_providers" ? attributesOf(inner) : []) {
            const name = `provider ${entry.name}`;
            requirements.declare(name, entry, overrides && requirements.has(name) ? () => entry : undefined);
          }
        }
      } else if (block.labels.length === 0) {
        if (overrides) throw invalid(block, `An override file cannot hold a ${block.type} block`);
        unnamed.push(block);
      } else {
        const name = [block.type, ...block.labels, block.type === "provider" && providerOf(block).alias]
          .filter(Boolean)
          .join(" ");
        // A default provider exists even where no block declares it.
        const lays = overrides && (block.type !== "provider" || named.has(name));
        named.declare(
          name,
          block,
          lays ? (base) => ({ ...base, body: { ...block.body, base: base.body } }) : undefined,
        );
      }
    }
  }

  const all = (...types: string[]): Block[] =>
    [...named.values(), ...unnamed].filter(({ type }) => types.includes(type));
  const byName = <T extends { name: string }>(items: T[]): Map<string, T> =>
    new Map(items.map((item) => [item.name, item]));
  const resources = new Named<ResourceBlock>();
  const add = (resource: ResourceBlock): void => resources.declare(resource.id, resource);
  for (const block of all("resource", "data", "ephemeral")) add(resourceOf(block));
  return {
    variables: byName(all("variable").map(variableOf)),
    locals: byName([...locals.values()].map((local) => ({ ...local, value: expressionOf(local) }))),
    outputs: byName(all("output").map(outputOf)),
    checks: all("check").map((block) => checkOf(block, add)),
    resources,
    calls: byName(all("module").map(callOf)),
    providers: all("provider").map(providerOf),
    requirements: new Map([...requirements.values()].map((entry) => [entry.name, requirementOf(entry)])),
    moves: all("moved").map(moveOf),
    removals: all("removed").map((block) => removalOf(block, warnings)),
    imports: all("import").map(importOf),
    backend,
    warnings,
  };
}

export function attributesOf({ body, type }: Pick<Block, "body" | "type">): Attribute[] {
  const { attributes, blocks } = contentOf(body, () => undefined);
  for (const block of blocks) throw invalid(block, `${type} holds only arguments`, `Write ${block.type} = …`);
  return [...attributes.values()];
}

function checkOf(block: Block, add: (data: ResourceBlock) => void): Check {
  const name = labelOf(block);
  const content = strictContent(block.body, { blocks: { data: 2, assert: 0 } }, block, "a check block");
  for (const data of blocksIn(content, "data")) add(resourceOf(data, name));
  const assertions = conditionsIn(content, "assert");
  if (assertions.length === 0) throw invalid(block, "A check needs at least one assert block");
  return { ...rangeOf(block), name, assertions };
}

function requirementOf(entry: Attribute): Requirement {
  const text = (expr: Expr): string => {
    const value = evaluateConstant(expr);
    if (value.kind !== "string") throw invalid(expr, "Expected a string");
    return value.data;
  };
  const expr = isJson(entry.value) ? fromJson(entry.value, "text") : entry.value;
  if (expr.kind !== "object") return { ...rangeOf(entry), version: text(expr), aliases: [] };
  const parts = new Map(expr.entries.map(({ key, value }) => [text(key), value]));
  const stray = [...parts].find(([name]) => !["source", "version", "configuration_aliases"].includes(name));
  if (stray) throw invalid(stray[1], "A required provider has only source, version and configuration_aliases");
  const [address, version, aliases] = ["source", "version", "configuration_aliases"].map((name) => parts.get(name));
  return {
    ...rangeOf(entry),
    address: address && text(address),
    version: version && text(version),
    aliases: (aliases?.kind === "tuple" ? aliases.items : []).flatMap((item) => providerReference(item).alias ?? []),
  };
}
