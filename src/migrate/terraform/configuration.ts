import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { stringifyExactJson } from "../../cty/exact-json.ts";
import { isAttributes, isList, type Value } from "../../model/value.ts";
import { readOptionalTextFile } from "../../support/text-file.ts";
import { type InstanceAddress, type ProviderAddress, parseModule } from "./address.ts";
import { evaluateHcl, type HclBlock, type Resolver, skimHcl } from "./hcl.ts";

/** How many levels of labels each kind of block has in the JSON syntax. */
const JSON_LABELS = { resource: 2, provider: 1, module: 1, variable: 1, locals: 0 };

/**
 * The Terraform files beside a state, if there are any. A state says what exists. Only these say which versions made
 * it, where its providers point, which arguments somebody chose, and what must never be destroyed.
 */
export class Configuration {
  /** The variables whose values were taken from the files. A command line may have given others. */
  readonly variablesUsed: Set<string> = new Set();
  private readonly modules = new Map<string, ReadonlyMap<string, HclBlock>>();

  constructor(
    private readonly folder: string,
    private readonly env: Readonly<Record<string, string | undefined>>,
  ) {}

  get found(): boolean {
    return this.blocksOf([]).size > 0;
  }

  /** What `.terraform.lock.hcl` has for a source that is spelt with its host. */
  lockedVersion(source: string): string | undefined {
    const { blocks } = skimHcl(readOptionalTextFile(join(this.folder, ".terraform.lock.hcl")) ?? "");
    const block = blocks.find(({ labels }) => labels[0]?.toLowerCase() === source.toLowerCase());
    return textOf(block, "version");
  }

  resource({ module, type, name }: InstanceAddress): HclBlock | undefined {
    return this.blocksOf(pathOf(module)).get(`resource.${type}.${name}`);
  }

  provider({ module, source, alias }: ProviderAddress): HclBlock | undefined {
    const blocks = this.blocksOf(pathOf(module));
    return blocks.get(["provider", localName(blocks, source), alias].filter(Boolean).join("."));
  }

  /** Knows a module's constant locals and, at the root, variables. `onSecret` hears of a sensitive one. */
  resolver(module: string, onSecret: () => void): Resolver {
    const blocks = this.blocksOf(pathOf(module));
    const known = new Map<string, Value | undefined>();
    const resolveName = (kind: string, name: string): Value | undefined => {
      if (kind === "local") return evaluateHcl(blocks.get("locals")?.arguments.get(name) ?? "", resolveReference);
      const variable = blocks.get(`variable.${name}`);
      if (kind !== "var" || module !== "" || !variable) return undefined;
      if (variable.arguments.get("sensitive") === "true") onSecret();
      const given = this.variableFiles()
        .findLast((file) => file.has(name))
        ?.get(name);
      const fromEnv = given === undefined ? this.env[`TF_VAR_${name}`] : undefined;
      const value = fromEnv ?? evaluateHcl(given ?? variable.arguments.get("default") ?? "");
      if (value !== undefined) this.variablesUsed.add(`var.${name}`);
      return value;
    };
    const resolveReference: Resolver = (reference) => {
      const [kind = "", name = "", ...steps] = reference.split(".");
      const key = `${kind}.${name}`;
      // The first entry ends a cycle.
      if (!known.has(key)) known.set(key, undefined).set(key, resolveName(kind, name));
      return steps.reduce((value, step) => (isAttributes(value) ? value[step] : undefined), known.get(key));
    };
    return resolveReference;
  }

  private variableFiles(): ReadonlyMap<string, string>[] {
    const automatic = filesIn(this.folder).filter((name) => /\.auto\.tfvars(?:\.json)?$/.test(name));
    return ["terraform.tfvars", "terraform.tfvars.json", ...automatic].map((name) => {
      const text = readOptionalTextFile(join(this.folder, name)) ?? "";
      return (name.endsWith(".json") ? jsonBlock("", [], evaluateJson(text)) : skimHcl(text)).arguments;
    });
  }

  private blocksOf(path: readonly string[]): ReadonlyMap<string, HclBlock> {
    let blocks = this.modules.get(path.join("."));
    if (!blocks) {
      const folder = this.folderOf(path);
      blocks = folder === undefined ? new Map() : readModule(folder);
      this.modules.set(path.join("."), blocks);
    }
    return blocks;
  }

  private folderOf(path: readonly string[]): string | undefined {
    if (path.length === 0) return this.folder;
    const parent = path.slice(0, -1);
    const source = textOf(this.blocksOf(parent).get(`module.${path.at(-1)}`), "source");
    if (source === undefined) return undefined;
    if (/^\.\.?\//.test(source)) return resolve(this.folderOf(parent) ?? "", source);
    const manifest = evaluateJson(readOptionalTextFile(join(this.folder, ".terraform/modules/modules.json")) ?? "");
    const installed = isAttributes(manifest) && isList(manifest.Modules) ? manifest.Modules.filter(isAttributes) : [];
    const dir = installed.find(({ Key }) => Key === path.join("."))?.Dir;
    return typeof dir === "string" ? resolve(this.folder, dir) : undefined;
  }
}

function pathOf(module: string): string[] {
  return (parseModule(module) ?? []).map(({ name }) => name);
}

function textOf(block: HclBlock | undefined, name: string): string | undefined {
  const value = evaluateHcl(block?.arguments.get(name) ?? "");
  return typeof value === "string" ? value : undefined;
}

/** A module may know a provider by another name than its type. */
function localName(blocks: ReadonlyMap<string, HclBlock>, source: string): string {
  const [type = "", namespace] = source.toLowerCase().split("/").toReversed();
  const required = blocks.get("terraform")?.blocks.filter((block) => block.type === "required_providers") ?? [];
  const entries = required.flatMap((block) => [...block.arguments]);
  return entries.find(([, text]) => text.toLowerCase().includes(`${namespace}/${type}"`))?.[0] ?? type;
}

function filesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

/** By `type.label.label`. Blocks of one name are merged, those of override files last. */
function readModule(folder: string): Map<string, HclBlock> {
  const isOverride = (name: string): number => Number(/(?:^|_)override\./.test(name));
  const names = filesIn(folder).filter((name) => /^[^.].*\.(?:tf|tofu)(?:\.json)?$/.test(name));
  const merged = new Map<string, HclBlock>();
  for (const name of names.sort((a, b) => isOverride(a) - isOverride(b))) {
    const text = readOptionalTextFile(join(folder, name)) ?? "";
    for (const block of name.endsWith(".json") ? jsonBlocks(evaluateJson(text)) : skimHcl(text).blocks) {
      const alias = block.type === "provider" ? textOf(block, "alias") : undefined;
      const key = [block.type, ...block.labels, alias].filter(Boolean).join(".");
      const earlier = merged.get(key);
      const replaced = new Set(isOverride(name) ? block.blocks.map(({ type }) => type) : []);
      merged.set(key, {
        ...block,
        arguments: new Map([...(earlier?.arguments ?? []), ...block.arguments]),
        blocks: [...(earlier?.blocks.filter(({ type }) => !replaced.has(type)) ?? []), ...block.blocks],
      });
    }
  }
  return merged;
}

function evaluateJson(text: string): Value {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/** The JSON syntax, which CDKTF writes. */
function jsonBlocks(file: Value): HclBlock[] {
  const unfold = (type: string, labels: string[], levels: number, value: Value | undefined): HclBlock[] => {
    if (isList(value)) return value.flatMap((item) => unfold(type, labels, levels, item));
    if (!isAttributes(value)) return [];
    if (levels === 0) return [jsonBlock(type, labels, value)];
    return Object.entries(value).flatMap(([label, inner]) => unfold(type, [...labels, label], levels - 1, inner));
  };
  if (!isAttributes(file)) return [];
  return Object.entries(JSON_LABELS).flatMap(([type, levels]) => unfold(type, [], levels, file[type]));
}

function jsonBlock(type: string, labels: readonly string[], value: Value): HclBlock {
  const entries = Object.entries(isAttributes(value) ? value : {}).filter(([name]) => name !== "//");
  const lifecycle = entries.filter(([name]) => name === "lifecycle");
  return {
    type,
    labels,
    arguments: new Map(entries.map(([name, item]) => [name, stringifyExactJson(item)])),
    blocks: lifecycle.flatMap(([name, item]) => [item].flat().map((one) => jsonBlock(name, [], one))),
  };
}
