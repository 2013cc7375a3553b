/** Which `resource` blocks depend on which, among those that are carried over. */
export class BlockGraph {
  /** Dependencies first, and otherwise as given. */
  readonly order: ReadonlyMap<string, number>;

  constructor(private readonly edges: ReadonlyMap<string, ReadonlySet<string>>) {
    const order = new Map<string, number>();
    const entered = new Set<string>();
    const stack: [block: string | undefined, rest: Iterator<string>][] = [[undefined, edges.keys()]];
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const [block, rest] = top;
      const { done, value: next } = rest.next();
      if (done) {
        stack.pop();
        if (block !== undefined) order.set(block, order.size);
      } else if (edges.has(next) && !entered.has(next)) {
        entered.add(next);
        stack.push([next, (edges.get(next) ?? new Set<string>()).values()]);
      }
    }
    this.order = order;
  }

  /** The fewest of `dependencies` that, with the `covered` ones, imply them all. Stale edges that close a cycle go. */
  remaining(block: string, dependencies: Iterable<string>, covered: Iterable<string>): string[] {
    const placeOf = (name: string): number => this.order.get(name) ?? Number.POSITIVE_INFINITY;
    const implied = new Set<string>();
    // Terraform lists indirect dependencies too, so one step reaches them all.
    const cover = (name: string): void => {
      for (const reached of [name, ...(this.edges.get(name) ?? [])]) implied.add(reached);
    };
    for (const name of covered) cover(name);
    const needed: string[] = [];
    const latestFirst = [...dependencies]
      .filter((name) => placeOf(name) < placeOf(block))
      .sort((a, b) => placeOf(b) - placeOf(a));
    for (const name of latestFirst) {
      if (implied.has(name)) continue;
      needed.push(name);
      cover(name);
    }
    return needed.reverse();
  }
}
