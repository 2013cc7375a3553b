import type { Path } from "./path.ts";

/** Paths as a tree, for a value that has thousands of secret parts and is asked about each. */
export class PathSet {
  /** Those that end at this node or below it. */
  readonly #paths: Path[] = [];
  readonly #below = new Map<string, PathSet>();
  #isEnd = false;

  constructor(paths: Iterable<Path> = []) {
    for (const path of paths) this.add(path);
  }

  add(path: Path): void {
    let node: PathSet = this;
    for (const step of path) {
      node.#paths.push(path);
      const next = node.#below.get(String(step)) ?? new PathSet();
      node.#below.set(String(step), next);
      node = next;
    }
    node.#isEnd = true;
  }

  /** Whether `path` lies within one of them. */
  covers(path: Path): boolean {
    return this.#find(path) === "covered";
  }

  /** As `relativeTo`. */
  relativeTo(base: Path): Path[] {
    const node = this.#find(base);
    return node === "covered" ? [[]] : node ? node.#paths.map((path) => path.slice(base.length)) : [];
  }

  #find(path: Path): PathSet | "covered" | undefined {
    let node: PathSet = this;
    for (const step of path) {
      if (node.#isEnd) break;
      const next = node.#below.get(String(step));
      if (!next) return undefined;
      node = next;
    }
    return node.#isEnd ? "covered" : node;
  }
}
