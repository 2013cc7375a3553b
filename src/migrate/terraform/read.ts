import { SettleError } from "../../model/diagnostic.ts";
import type { Path } from "../../model/path.ts";
import { type Attributes, isAttributes, isList, type Value } from "../../model/value.ts";
import type { ForeignOutput } from "../../program/runtime/run.ts";
import type { TerraformInstance } from "../../providers/terraform/stored.ts";
import { readTextFile } from "../../support/text-file.ts";
import { MAX_STATE_BYTES, parseStateJson } from "../state-json.ts";
import { formatInstance, type InstanceAddress, parseModule, parseProviderAddress } from "./address.ts";

const PULL = "tofu state pull > plain.tfstate";

/** One managed object of a Terraform state. */
export interface Instance extends InstanceAddress {
  /** As written: `provider["registry.terraform.io/hashicorp/aws"].west`. */
  readonly provider: string;
  readonly tainted: boolean;
  readonly deposed?: string;
  readonly object: TerraformInstance & { readonly attributes: Attributes };
  /** As written. `sensitivePathsOf` reads them. */
  readonly sensitiveAttributes: readonly Value[];
  /** Addresses of `resource` blocks, those reached indirectly too. */
  readonly dependencies: readonly string[];
  readonly createBeforeDestroy: boolean;
  readonly skipDestroy: boolean;
}

export type StateOutput = ForeignOutput;

export interface TerraformState {
  readonly lineage?: string;
  readonly serial: number;
  readonly writtenBy?: string;
  readonly instances: readonly Instance[];
  readonly outputs: readonly StateOutput[];
  /** As written. */
  readonly dataSources: readonly Attributes[];
  readonly checkResults: Value;
}

/** Reads format 4, which Terraform has written since 0.12. Errors never quote the file: it holds secrets. */
export function readTerraformState(path: string, file: string): TerraformState {
  return parseTerraformState(readTextFile(path, { shownAs: file, maxBytes: MAX_STATE_BYTES }), file);
}

export function parseTerraformState(json: string, file: string): TerraformState {
  const state = parse(json, file);
  refuseOtherFormats(state, file);
  const resources = listAt(state, "resources", "The state", file).map((resource, index) => {
    if (isAttributes(resource)) return resource;
    throw broken(file, `resources[${index}] is not an object.`);
  });
  const managed = resources.filter(({ mode }) => mode !== "data" && mode !== "ephemeral");
  const instances = managed.flatMap((resource) => instancesOf(resource, file));

  const seen = new Set<string>();
  for (const instance of instances) {
    const slot = `${formatInstance(instance)} ${instance.deposed ?? ""}`;
    if (seen.has(slot)) throw broken(file, `${formatInstance(instance)} appears twice.`);
    seen.add(slot);
  }
  const outputs = Object.entries(isAttributes(state.outputs) ? state.outputs : {}).map(([name, output]) => {
    if (!isAttributes(output)) throw broken(file, `The output ${JSON.stringify(name)} is not an object.`);
    return { name, value: output.value ?? null, type: output.type ?? "dynamic", sensitive: output.sensitive === true };
  });
  return {
    lineage: text(state.lineage),
    serial: Number(state.serial) || 0,
    writtenBy: text(state.terraform_version),
    instances,
    outputs,
    dataSources: resources.filter(({ mode }) => mode === "data"),
    checkResults: state.check_results ?? null,
  };
}

function parse(json: string, file: string): Attributes {
  if (json.trim() === "") throw broken(file, "It is empty. With a remote backend, the state is not in this file.");
  return parseStateJson(json, (why, line) => broken(file, why, line));
}

function refuseOtherFormats(state: Attributes, file: string): void {
  if (state.encrypted_data !== undefined) {
    throw new SettleError({
      code: "tfstate-encrypted",
      summary: `${file} is encrypted by OpenTofu`,
      next: { text: "Where OpenTofu has the key, write a plain copy, import that, and delete it:", commands: [PULL] },
    });
  }
  if (state.backend !== undefined) throw broken(file, "It only names the backend that holds the state.");
  if (state.format_version !== undefined)
    throw broken(file, "It is the output of `show -json`, which leaves out too much.");
  if (state.deployment !== undefined || state.checkpoint !== undefined) {
    throw broken(file, "It is a Pulumi state. Import it with `settle import --from pulumi FILE`.");
  }
  if (typeof state.version !== "number") throw broken(file, 'It has no "version" number.');
  if (state.version < 4) throw tooOld(file, `It has format ${state.version}, from Terraform 0.11 or earlier.`);
  if (state.version > 4) {
    throw new SettleError({
      code: "tfstate-too-new",
      summary: `${file} has state format ${state.version}, and this version of Settle reads format 4`,
      next: { text: "Upgrade Settle:", commands: ["npm install settle-iac@latest"] },
    });
  }
}

function instancesOf(resource: Attributes, file: string): Instance[] {
  const [module = "", type, name] = [resource.module, resource.type, resource.name].map(text);
  if (!type || !name || resource.mode !== "managed") throw broken(file, "A resource lacks its mode, type or name.");
  const block = formatInstance({ module, type, name });
  if (!parseModule(module)) throw broken(file, `${block} is in a module whose address cannot be read.`);

  return listAt(resource, "instances", block, file).map((instance) => {
    if (!isAttributes(instance)) throw broken(file, `An instance of ${block} is not an object.`);
    const key = instance.index_key ?? undefined;
    if (key !== undefined && typeof key !== "number" && typeof key !== "string") {
      throw broken(file, `An instance of ${block} has an index_key that is neither a number nor text.`);
    }
    const at = formatInstance({ module, type, name, key });
    const provider = text(instance.provider) ?? text(resource.provider) ?? "";
    if (instance.attributes_flat !== undefined || /(?:^|\.)provider\.[\w-]+(?:\.[\w-]+)?$/.test(provider)) {
      throw tooOld(file, `${at} was last written by Terraform 0.12 or earlier.`);
    }
    if (!parseProviderAddress(provider)) throw broken(file, `${at} names no provider that can be read.`);
    if (!isAttributes(instance.attributes)) throw broken(file, `${at} has no attributes.`);
    return {
      module,
      type,
      name,
      key,
      provider,
      tainted: instance.status === "tainted",
      deposed: text(instance.deposed) || undefined,
      object: {
        schema_version: Number(instance.schema_version) || 0,
        attributes: instance.attributes,
        private: text(instance.private),
        identity: instance.identity,
        identity_schema_version: instance.identity ? Number(instance.identity_schema_version) || 0 : undefined,
      },
      sensitiveAttributes: listAt(instance, "sensitive_attributes", at, file),
      dependencies: listAt(instance, "dependencies", at, file).map(String),
      createBeforeDestroy: instance.create_before_destroy === true,
      skipDestroy: instance.skip_destroy === true,
    };
  });
}

export function sensitivePathsOf(instance: Instance): Path[] {
  return instance.sensitiveAttributes.map(pathOf);
}

/** A step that has no name, such as a set's element, ends the path: all that it leads into is then secret. */
export function pathOf(steps: Value): Path {
  const path: (string | number)[] = [];
  for (const step of isList(steps) ? steps : []) {
    const value = isAttributes(step) ? step.value : undefined;
    const key = isAttributes(value) ? value.value : value;
    if (typeof key !== "string" && typeof key !== "number") break;
    path.push(key);
  }
  return path;
}

function listAt(object: Attributes, name: string, where: string, file: string): readonly Value[] {
  const list = object[name] ?? [];
  if (isList(list)) return list;
  throw broken(file, `${where} has "${name}" that is not a list.`);
}

function text(value: Value | undefined): string | undefined {
  return typeof value === "string" ? value : undefined;
}

function broken(file: string, detail: string, line?: number): SettleError {
  return new SettleError({
    code: "invalid-tfstate",
    summary: `${file} cannot be read as a Terraform state`,
    detail,
    position: { file, line },
    next: {
      text: "Write a fresh copy from the Terraform folder (`terraform state pull` does the same):",
      commands: [PULL],
    },
  });
}

function tooOld(file: string, detail: string): SettleError {
  return new SettleError({
    code: "tfstate-too-old",
    summary: `${file} is too old to import`,
    detail,
    next: { text: "Apply it once with Terraform 0.13, which rewrites it in today's form, and import it again." },
  });
}
