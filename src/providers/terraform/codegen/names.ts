const RESERVED = new Set(
  (
    "arguments await break case catch class const continue debugger default delete do else enum eval export extends " +
    "false finally for function if implements import in instanceof interface let new null package private protected " +
    "public return static super switch this throw true try typeof undefined var void while with yield " +
    "Infinity JSON NaN Number Object Record"
  ).split(" "),
);

export function pascalCase(text: string): string {
  const words = text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .split(/[^A-Za-z0-9]+/);
  return words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("");
}

export function camelCase(text: string): string {
  return pascalCase(text).replace(/^./, (first) => first.toLowerCase());
}

/** Hands out identifiers, each once. */
export class Names {
  private readonly taken: Set<string>;
  private readonly counts = new Map<string, number>();

  constructor(reserved: Iterable<string> = []) {
    this.taken = new Set([...RESERVED, ...reserved]);
  }

  /** The first of these that is free, or else the last with a number. */
  take(...choices: [string, ...string[]]): string {
    let name = choices.find((choice) => /^[A-Za-z_$][\w$]*$/.test(choice) && !this.taken.has(choice));
    const stem = (choices.at(-1) ?? "").replace(/^(?=\d|$)/, "_");
    while (name === undefined || this.taken.has(name)) {
      const count = (this.counts.get(stem) ?? 1) + 1;
      this.counts.set(stem, count);
      name = this.taken.has(stem) ? `${stem}_${count}` : stem;
    }
    this.taken.add(name);
    return name;
  }
}

/** What a provider's generated module exports, by Terraform type. */
export interface ExportNames {
  readonly classes: ReadonlyMap<string, string>;
  readonly functions: ReadonlyMap<string, string>;
}

/** `aws_s3_bucket` is the class `S3Bucket`, and its data source the function `getS3Bucket`. */
export function exportNames(resources: readonly string[], dataSources: readonly string[]): ExportNames {
  // These names are exported, never declared, so that `Object` and `Record` need not be avoided.
  const taken = new Set(["Provider"]);
  const named = (types: readonly string[], prefix: string): Map<string, string> =>
    new Map(
      types.toSorted().map((type) => {
        let name = prefix + pascalCase(withoutProvider(type));
        if (taken.has(name) || !/^[A-Za-z]/.test(name)) name = prefix + pascalCase(type).replace(/^(?=\d|$)/, "_");
        while (taken.has(name)) name += "_";
        taken.add(name);
        return [type, name];
      }),
    );
  return { classes: named(resources, ""), functions: named(dataSources, "get") };
}

export function withoutProvider(type: string): string {
  return type.replace(/^[^_]+_(?=.)/, "");
}
