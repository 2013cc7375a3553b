import type { Schemas } from "../../providers/terraform/schema/types.ts";
import { fieldFor } from "./attributes.ts";
import TOKENS from "./tokens.json" with { type: "json" };

/** Of an object's properties, the share that a type must have a place for. Some were dropped in later versions. */
const LEAST_FIT = 0.7;

interface Tokens {
  /** The Terraform provider that the package bridges. */
  readonly source: string;
  /** By module: what its types' names may start with, beyond the module's own name. */
  readonly prefixes?: Readonly<Record<string, readonly string[]>>;
  /** By `module/Name`: the types whose names follow no rule. */
  readonly types?: Readonly<Record<string, string>>;
}

const PACKAGES: ReadonlyMap<string, Tokens> = new Map(Object.entries(TOKENS));
const bare = (name: string): string => name.replace(/[^A-Za-z0-9]/g, "").toLowerCase();

export function packageOf(token: string): string {
  return token.split(":")[0] as string;
}

export function knownSourceOf(pulumiPackage: string): string | undefined {
  return PACKAGES.get(pulumiPackage)?.source;
}

/** Finds the Terraform type behind a token such as `aws:ec2/vpc:Vpc`. */
export class TypeFinder {
  readonly #byName: ReadonlyMap<string, string>;

  constructor(private readonly schemas: Schemas) {
    this.#byName = new Map(schemas.namesOf("resources").map((type) => [bare(type.replace(/^[^_]+_/, "")), type]));
  }

  /** Both its name and its properties must fit: many types share the one or the other. */
  find(token: string, properties: readonly string[]): string | undefined {
    const [pulumiPackage = "", path = "", name = ""] = token.split(":");
    const module = path.split("/")[0] as string;
    const { prefixes, types } = PACKAGES.get(pulumiPackage) ?? {};
    const listed = types?.[`${module}/${name}`];
    const starts = module === "index" ? [""] : [module, ...(prefixes ? (prefixes[module] ?? []) : [""])];
    const stems = [name, name.replace(/V2$/, ""), name.replace(new RegExp(`^${bare(pulumiPackage)}`, "i"), "")];
    const names = listed ? [listed] : stems.flatMap((stem) => starts.map((start) => start + stem));
    return names.map((each) => this.#byName.get(bare(each))).find((type) => type && this.#fits(type, properties));
  }

  #fits(type: string, properties: readonly string[]): boolean {
    const fields = this.schemas.of("resources", type)?.block.fields ?? new Map();
    const own = properties.filter((name) => !name.startsWith("__") && name !== "id");
    return own.filter((name) => fieldFor(fields, name, own, type)).length >= LEAST_FIT * own.length;
  }
}
