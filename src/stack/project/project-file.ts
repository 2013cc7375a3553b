import { join } from "node:path";
import { isAttributes, isList, mapAttributes, type Value } from "../../model/value.ts";
import { packageName } from "./project-name.ts";
import { editSettings, readSettings } from "./settings.ts";

export const PROJECT_FILE = "settle.yaml";
const KEYS = [
  "name",
  "program",
  "state",
  "history",
  "markCreates",
  "adoptByName",
  "providers",
  "policies",
  "recipients",
];
export const DEFAULT_PROGRAM = "infra.ts";
const DEFAULT_HISTORY = 100;

/** `settle.yaml`, which is optional. */
export interface ProjectFile {
  /** What the state records, so that it can refuse another project. */
  readonly name?: string;
  readonly program: string;
  /** False where `program` is only the default. */
  readonly namesProgram: boolean;
  readonly state?: string;
  /** How many versions of each stack's state are kept. */
  readonly history: number;
  /** Whether to tag what is created with its token, so that it can be found after a crash. */
  readonly markCreates: boolean;
  /** Whether an untagged object is adopted after a crash because its name was free just before. */
  readonly adoptByName: boolean;
  /** Version constraints, by the source of a Terraform provider. */
  readonly providers: Readonly<Record<string, string>>;
  /** The files and packages that export its policies. */
  readonly policies: readonly string[];
  /** Whom a new stack's key is wrapped for. */
  readonly recipients: readonly string[];
}

export async function readProjectFile(dir: string): Promise<ProjectFile> {
  const { values, invalid } = await readSettings(join(dir, PROJECT_FILE), KEYS, `Its keys are ${KEYS.join(", ")}.`);
  const text = (value: Value | undefined, ...path: string[]): string | undefined => {
    if (value === undefined || value === null) return undefined;
    if (typeof value === "object") throw invalid(path, `${path.join(": ")} must be one line of text.`);
    return String(value).trim() || undefined;
  };

  const providers = values.providers ?? {};
  if (!isAttributes(providers)) {
    throw invalid(["providers"], "providers must map each source to a version.", 'Write hashicorp/aws: "~> 6.0".');
  }
  const list = (value: Value | undefined): readonly Value[] =>
    isList(value) ? value : value === undefined || value === null ? [] : [value];
  const policies = list(values.policies).map((policy, index) => {
    if (typeof policy === "string" && policy.trim()) return policy.trim();
    throw invalid(["policies", index], "Each policy must be a file or a package, such as ./policy.ts.");
  });
  const recipients = list(values.recipients).map((recipient, index) => {
    if (typeof recipient === "string" && /^age1[0-9a-z]{58,}$/.test(recipient)) return recipient;
    throw invalid(["recipients", index], "Each recipient must be an age public key, which starts with age1.");
  });
  const history = text(values.history, "history") ?? String(DEFAULT_HISTORY);
  if (!/^[1-9]\d{0,3}$/.test(history)) {
    throw invalid(["history"], "history must be the number of versions to keep, from 1 to 9999.");
  }
  const flag = (key: string): boolean | undefined => {
    const word = text(values[key], key)?.toLowerCase();
    if (word === undefined || word === "true" || word === "false") return word === undefined ? word : word === "true";
    throw invalid([key], `${key} must be true or false.`);
  };
  const program = text(values.program, "program");
  return {
    // Systems differ in how they compose accents.
    name: (text(values.name, "name") ?? packageName(dir))?.normalize(),
    history: Number(history),
    markCreates: flag("markCreates") ?? false,
    adoptByName: flag("adoptByName") ?? true,
    program: program ?? DEFAULT_PROGRAM,
    namesProgram: program !== undefined,
    state: text(values.state, "state"),
    providers: mapAttributes(providers, (constraint, source) => text(constraint, "providers", source) ?? ""),
    policies,
    recipients,
  };
}

export async function setProjectProvider(dir: string, source: string, constraint: string): Promise<void> {
  await readProjectFile(dir);
  await editSettings(join(dir, PROJECT_FILE), (editor) => editor.set(["providers", source], constraint));
}
