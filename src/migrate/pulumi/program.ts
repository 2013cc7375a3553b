import { formatPath } from "../../model/path.ts";
import type { SecretRegistry } from "../../model/secrets.ts";
import { stringsIn, type Value } from "../../model/value.ts";
import { camelCase, Names } from "../../providers/terraform/codegen/names.ts";
import { access, Call, Code, comment, construction, type DraftObject, print, quote } from "../program/code.ts";
import type { ConfigKeys } from "../program/config-keys.ts";
import { type Drafting, draftInputs, draftValue, NO_SOURCES, type Reference } from "../program/drafting.ts";
import { exportStatement, type Import, programText, SDK_NAMES } from "../program/text.ts";
import type { Carried } from "./carried.ts";
import { DEFAULT } from "./carry.ts";
import type { Dependencies } from "./dependencies.ts";
import type { Properties } from "./read.ts";
import { candidatesIn, leavesOf, sourcesOf } from "./references.ts";

export interface ProgramParts {
  readonly header: string;
  /** By URN. */
  readonly carried: ReadonlyMap<string, Carried>;
  /** The providers whose settings go into the stack's config. */
  readonly configured: ReadonlySet<Carried>;
  readonly dependencies: Dependencies;
  readonly outputs: Properties;
  /** By module. */
  readonly imports: ReadonlyMap<string, Import>;
  readonly keys: ConfigKeys;
  readonly secrets: SecretRegistry;
}

/** Writes the program that declares what was carried over. */
export class ProgramWriter {
  /** What each resource uses, and through which input if through any. */
  readonly uses: Map<Carried, { to: Carried; input?: string }[]> = new Map();
  readonly #names = new Names(SDK_NAMES);
  readonly #imports = new Map<string, Import>();
  readonly #variables = new Map<Carried, string>();
  readonly #drafting: Drafting<Carried>;
  /** Printed last, when it is known which resources need a variable. */
  readonly #statements: ((imports: boolean) => string)[] = [];

  constructor(private readonly parts: ProgramParts) {
    const { keys, secrets, configured, outputs } = parts;
    const carried = [...new Set(parts.carried.values())];
    this.#drafting = { keys, secrets, variableOf: (each) => this.#variableOf(each) };
    // An output's name is fixed, so those are taken before any other.
    const exported = Object.keys(outputs.value).map(
      (name) => [name, this.#names.take(name, `${camelCase(name)}Output`)] as const,
    );
    for (const [module, { specifier, namespace }] of parts.imports) {
      if (carried.some((each) => each.module === module && !configured.has(each)))
        this.#imports.set(module, { specifier, namespace: this.#names.take(namespace) });
    }
    for (const each of carried) if (!configured.has(each)) this.#declare(each);
    for (const [name, variable] of exported) this.#export(name, variable, carried);
  }

  /** With `imports`, what has yet to be read from the cluster says so in its options. */
  write(imports: boolean): string {
    const body = this.#statements.map((statement) => statement(imports)).join("\n\n");
    return programText(this.parts.header, [...this.#imports.values()], body);
  }

  #declare(carried: Carried): void {
    const { kind, type, name, address, inputs, examined, parent, provider, importId, resource } = carried;
    const { dependencies } = this.parts;
    const uses: { to: Carried; input?: string }[] = [];
    const owner = {
      name: address,
      secretPaths: inputs.secretPaths,
      sources: sourcesOf(carried, (input) => dependencies.ofInput(carried, input)),
    };
    const note = ({ to }: Reference<Carried>, [input]: readonly unknown[]): void =>
      void uses.push({ to, input: String(input) });
    const draft = examined
      ? draftInputs(examined, owner, this.#drafting, note)
      : (draftValue(inputs.value, owner, this.#drafting, note) as DraftObject);

    const variables = (all: readonly Carried[]): Code[] => all.map((each) => new Code(this.#variableOf(each)));
    const rest =
      kind === "component"
        ? []
        : this.#unimplied(
            dependencies.of(carried),
            uses.map(({ to }) => to),
          );
    this.uses.set(carried, [...uses, ...rest.map((to) => ({ to }))]);
    const followed = [...stringsIn(resource.raw.replaceWith)]
      .flatMap((urn) => this.parts.carried.get(urn) ?? [])
      .filter((each) => this.uses.has(each) && each.attributes);
    const options: DraftObject = {
      ...(parent && { parent: new Code(this.#variableOf(parent)) }),
      ...(provider && provider.name !== DEFAULT && { provider: new Code(this.#variableOf(provider)) }),
      ...(rest.length > 0 && { dependsOn: variables(rest) }),
      ...(followed.length > 0 && kind !== "release" && { replaceWith: variables(followed) }),
      ...carried.options,
    };
    const remarks = (carried.remarks ?? []).map((remark) => `${comment(remark)}\n`).join("");
    this.#statements.push((imports) => {
      const variable = this.#variables.get(carried);
      const start = `${variable ? `const ${variable} = ` : ""}new `;
      if (kind === "component")
        return `${remarks}${start}Component(${quote(type)}, ${quote(name)}${parent ? `, ${print(options)}` : ""});`;
      const callee = `${start}${this.#imports.get(carried.module ?? "")?.namespace}.${carried.className}(`;
      return (
        remarks + construction(callee, name, draft, imports && importId ? { ...options, import: importId } : options)
      );
    });
  }

  /** The dependencies that need a `dependsOn`: those that no reference or other dependency already implies. */
  #unimplied(needed: readonly Carried[], referred: readonly Carried[]): Carried[] {
    const open = needed.filter((each) => !referred.includes(each));
    if (open.length === 0) return open;
    const before = (each: Carried): Carried[] => this.uses.get(each)?.map(({ to }) => to) ?? [];
    const implied = new Set([...referred, ...open].flatMap(before));
    for (const each of implied) for (const earlier of before(each)) implied.add(earlier);
    return open.filter((each) => !implied.has(each));
  }

  /** Pulumi does not record where an output came from, so its value is written out, and a likely origin only named. */
  #export(name: string, variable: string, carried: readonly Carried[]): void {
    const { value: all, secretPaths } = this.parts.outputs;
    const value = all[name] as Value;
    const secret = secretPaths.some((path) => path.length === 0 || path[0] === name);
    const draft = draftValue(
      value,
      { name: `output.${name}`, sources: NO_SOURCES, secretPaths: secret ? [[]] : [] },
      this.#drafting,
    );
    const hints = [...leavesOf(value, [name])].flatMap(([path, leaf]) => {
      const origin = carried.flatMap(candidatesIn).find((each) => each.generated && each.value === leaf);
      return origin
        ? `${comment(`${formatPath(path)} is now the same as ${access(this.#variableOf(origin.to), origin.attribute)}`)}\n`
        : [];
    });
    this.#statements.push(
      () =>
        hints.join("") +
        exportStatement(name, variable, secret && !(draft instanceof Code) ? new Call("secret(", draft, ")") : draft),
    );
  }

  #variableOf(carried: Carried): string {
    const { name, className } = carried;
    const own = camelCase(name).slice(0, 60);
    const variable = this.#variables.get(carried) ?? this.#names.take(own, own + className);
    this.#variables.set(carried, variable);
    return variable;
  }
}
