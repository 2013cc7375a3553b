/** A set of one provider's types, written without their common prefix. `*` stands for any text. */
export class TypeList {
  readonly entries: readonly string[];
  private readonly names: ReadonlySet<string>;
  private readonly patterns: readonly RegExp[];

  constructor(prefix: string, text: string) {
    this.entries = (text.match(/\S+/g) ?? []).map((name) => prefix + name);
    this.names = new Set(this.entries);
    this.patterns = this.entries
      .filter((entry) => entry.includes("*"))
      .map((entry) => new RegExp(`^${entry.replaceAll("*", ".*")}$`));
  }

  has(type: string): boolean {
    return this.names.has(type) || this.patterns.some((pattern) => pattern.test(type));
  }
}
