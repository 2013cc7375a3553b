import type { Site } from "../../model/diagnostic.ts";
import type { Path } from "../../model/path.ts";
import type { ConnectContext, ProviderPackage, Traits } from "../../model/provider.ts";
import type { Attributes } from "../../model/value.ts";
import { misuse } from "../runtime/frame.ts";
import { OptionReader } from "../sdk/options.ts";
import type { Untyped } from "../sdk/output-types.ts";
import type { LookupDefinition, NativeDefinition, UntypedObject } from "./definition.ts";

const DEFAULT_READ_LAG = 10_000;
const OPERATIONS = ["create", "observe", "update", "delete", "find", "key"];
const SETTINGS = [
  "type",
  "replaceOn",
  "stable",
  "secrets",
  "containedBy",
  "attachedTo",
  "repeatable",
  "runsOnce",
  "holdsData",
  "readLag",
];

/** A definition, with its settings parsed. */
export interface CheckedType {
  readonly type: string;
  readonly site: Site;
  readonly definition: NativeDefinition;
  readonly replaceOn: readonly Path[];
  readonly stable: readonly string[];
  readonly secretPaths: readonly Path[];
  readonly traits: Traits;
  /** Throws for inputs of the wrong shape. Unlike the definition's `check`, it needs no connection. */
  readonly checkShape?: (inputs: Attributes) => void;
}

export const DEFINITIONS = Symbol("definitions");

/** A package whose types are definitions. Mocks read them, to plan as the real types would. */
export interface DefinedPackage extends ProviderPackage {
  [DEFINITIONS](type: string, context: ConnectContext): CheckedType | undefined;
}

export interface CheckedLookup {
  readonly type: string;
  readonly site: Site;
  readonly definition: LookupDefinition<UntypedObject, Untyped, Untyped>;
  readonly secretPaths: readonly Path[];
}

/** `extras` are the further names that a built-in type may use. */
export function checkType(given: object, site: Site, extras: readonly string[] = []): CheckedType {
  const { type, reader } = open(given, [...SETTINGS, ...OPERATIONS, ...extras], site);
  checkFunctions(reader, OPERATIONS, ["create", "delete"]);
  const definition = given as NativeDefinition;
  return {
    type,
    site,
    definition,
    replaceOn: reader.paths("replaceOn"),
    stable: reader.texts("stable"),
    secretPaths: reader.paths("secrets"),
    traits: {
      key: definition.key?.bind(definition),
      mayBeSecret: (input) => definition.secrets?.some((path) => path.split(/[.[]/)[0] === input) === true,
      containedBy: reader.texts("containedBy"),
      attachedTo: reader.texts("attachedTo"),
      repeatable: reader.flag("repeatable"),
      runsOnce: reader.flag("runsOnce"),
      holdsData: reader.flag("holdsData"),
      readLag: reader.duration("readLag") ?? (definition.observe ? DEFAULT_READ_LAG : 0),
    },
  };
}

export function checkLookup(given: object, site: Site, extras: readonly string[] = []): CheckedLookup {
  const { type, reader } = open(given, ["type", "secrets", "read", ...extras], site);
  checkFunctions(reader, ["read"], ["read"]);
  return { type, site, definition: given as LookupDefinition, secretPaths: reader.paths("secrets") };
}

export function checkFunctions(reader: OptionReader, names: readonly string[], required: readonly string[] = []): void {
  for (const name of names) {
    const code = reader.raw(name);
    const isFine = typeof code === "function" || (code === undefined && !required.includes(name));
    if (!isFine) throw reader.invalid(name, "a function", code);
  }
}

function open(definition: unknown, names: readonly string[], site: Site): { type: string; reader: OptionReader } {
  const type = (definition as { type?: unknown } | undefined)?.type;
  if (typeof type !== "string" || type === "") {
    throw misuse(site, {
      code: "invalid-definition",
      summary: 'A definition needs a type, such as { type: "demo.Pool" }',
    });
  }
  return { type, reader: new OptionReader(definition, names, `The definition of ${type}`, site) };
}
