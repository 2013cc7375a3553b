import type { CtyType } from "../../../cty/type.ts";
import type { Module, OutputBlock } from "../../../hcl/config/module.ts";
import { type Tree, TreeLoader } from "../../../hcl/config/tree.ts";
import {
  fromText,
  type GivenValue,
  givenValues,
  PRECEDENCE,
  type VariableOption,
} from "../../../hcl/config/variable-values.ts";
import { errorAt, invalid } from "../../../hcl/fault.ts";
import { flagged, has, SECRET, SENSITIVE } from "../../../hcl/values/marks.ts";
import { allMarks, marked, typeOf } from "../../../hcl/values/value.ts";
import { formatAddress } from "../../../model/address.ts";
import type { Entries } from "../../../model/declaration.ts";
import type { Problem } from "../../../model/diagnostic.ts";
import type { Formula } from "../../../model/formula.ts";
import { shellWord } from "../../../model/shell-word.ts";
import { didYouMean } from "../../../model/suggest.ts";
import { isAttributes, isList, type Value } from "../../../model/value.ts";
import { openFrame } from "../../kit/index.ts";
import type { ModuleStore } from "../install/modules/store.ts";
import { declareRoot } from "./declare-root.ts";
import type { ModuleInstance } from "./instance.ts";
import { lift } from "./lift.ts";
import { lower, plain } from "./lower.ts";
import { formula } from "./node.ts";
import { hostOf, type Project } from "./root.ts";
import type { Caller } from "./variables.ts";

type Config = ReadonlyMap<string, { readonly value: Value; readonly secret: boolean }>;

export interface FolderSettings extends Project {
  readonly config: Config;
  readonly variables: readonly VariableOption[];
}

/** A Terraform folder, read. */
export interface Folder {
  readonly tree: Tree;
  readonly given: ReadonlyMap<string, GivenValue>;
  readonly warnings: readonly Problem[];
}

/** What a record of the stack's outputs keeps about one of a folder's. */
export type OutputAbout = { readonly type: CtyType; readonly sensitive: boolean };

export function loadFolder(settings: FolderSettings, locate: ModuleStore["locate"]): Folder {
  const loader = new TreeLoader({ host: hostOf(settings), workspace: settings.stack }, locate);
  const module = loader.read(".");
  const warnings: Problem[] = [];
  const given = new Map([
    ...fromConfig(module, settings.config, warnings),
    ...givenValues(module, settings, settings.variables, warnings),
  ]);
  return { tree: loader.load(".", "", (name) => given.get(name)?.value), given, warnings };
}

function fromConfig({ variables }: Module, config: Config, warnings: Problem[]): [string, GivenValue][] {
  return [...config].flatMap(([key, { value, secret }]): [string, GivenValue][] => {
    const variable = variables.get(key);
    // A key with a colon is a provider's.
    if (!variable && !key.includes(":")) {
      const summary = `The stack's config sets "${key}", and the root module declares no such variable`;
      warnings.push({ code: "undeclared-variable", summary, detail: didYouMean(key, variables.keys()) });
    }
    if (!variable || value === null) return [];
    const given =
      isList(value) || isAttributes(value) ? lift(value) : fromText(variable, String(value), `config ${key}`);
    return [[key, { value: marked(given, flagged(secret ? SECRET : 0)), from: "config" }]];
  });
}

/** Declares the folder as the running program, and returns the stack's outputs. */
export function declareFolder({ tree, given, warnings }: Folder): Entries {
  const site = (): undefined => undefined;
  const frame = openFrame("A Terraform folder", site, { stored: true });
  const instance = declareRoot(frame, tree, { placement: frame.placement, site, caller: callerOf(given), warnings });
  return Array.from(tree.module.outputs, ([name, output]) => [name, stackOutput(instance, output)]);
}

type Pin = { readonly from: GivenValue["from"]; readonly value: Value; readonly type: CtyType };

/** A saved plan keeps what came from flags and the environment, since the run that carries it out may lack them. */
function callerOf(given: Folder["given"]): Caller {
  const rankOf = (source?: Pick<GivenValue, "from"> | null): number => (source ? PRECEDENCE.indexOf(source.from) : -1);
  return {
    mayGive: () => true,
    async give({ name, ephemeral }, context) {
      const now = given.get(name);
      const isPassing = !ephemeral && (now?.from === "option" || now?.from === "environment");
      const pin = (): Pin | null =>
        isPassing ? { from: now.from, value: plain(now.value), type: typeOf(now.value) as CtyType } : null;
      const saved = context.pinned(`var.${name}`, pin) as Pin | null;
      if (saved && rankOf(saved) > rankOf(now)) return { value: lift(saved.value, saved.type), order: [] };
      return now && { value: now.value, range: now.range, order: [] };
    },
    advise: ({ name }) =>
      `Give it in a .tfvars file, with --var ${shellWord(name)}=VALUE, in TF_VAR_${name}, or with settle config set.`,
  };
}

function stackOutput(instance: ModuleInstance, output: OutputBlock): Formula {
  const { name, sensitive } = output;
  if (output.ephemeral) throw invalid(output, "An output of the root module is stored, so it cannot be ephemeral");
  return formula(formatAddress("", "output", name), output, async (context) => {
    const { value } = await context.need(instance.local(output));
    if (!sensitive && has(allMarks(value), SENSITIVE)) {
      throw errorAt(
        output,
        "sensitive-output",
        `The output "${name}" holds a sensitive value`,
        "If that is meant, add sensitive = true.",
      );
    }
    const about: OutputAbout = { type: typeOf(value) as CtyType, sensitive };
    const lowered = lower(value, "dynamic");
    return { ...lowered, value: lowered.value ?? undefined, about: value.kind === "null" ? undefined : about };
  });
}
