/** A node of a radix tree. `label` leads to it from its parent. */
interface Branch {
  label: string;
  ends: boolean;
  next?: Map<number, Branch>;
}

/**
 * Finds any of many texts in another, at a cost that does not grow with their number.
 * A radix tree rather than Aho-Corasick, whose links would have to be rebuilt as a run keeps adding secrets.
 */
export class TextSet {
  readonly #root: Branch = { label: "", ends: false };
  /** By `pairAt`: whether a text may begin so. It rules out most positions far faster than the tree can. */
  readonly #openings = new Uint8Array(1 << 14);

  add(text: string): void {
    if (text.length === 1) this.#openings.fill(1);
    else this.#openings[pairAt(text, 0)] = 1;
    let branch = this.#root;
    for (let at = 0; at < text.length; at += branch.label.length) {
      branch.next ??= new Map();
      const child = branch.next.get(text.charCodeAt(at)) ?? { label: text.slice(at), ends: false };
      branch.next.set(text.charCodeAt(at), child);
      if (!text.startsWith(child.label, at)) split(child, text, at);
      branch = child;
    }
    branch.ends = true;
  }

  /** The longest match at each position that has one, from left to right. */
  *matches(text: string): Generator<[start: number, end: number]> {
    if (!this.#root.next) return;
    for (let start = 0; start < text.length; start++) {
      if (this.#openings[pairAt(text, start)] === 0) continue;
      const end = this.#longestAt(text, start);
      if (end > start) yield [start, end];
    }
  }

  #longestAt(text: string, start: number): number {
    let end = start;
    let at = start;
    let branch = this.#root.next?.get(text.charCodeAt(at));
    while (branch && text.startsWith(branch.label, at)) {
      at += branch.label.length;
      if (branch.ends) end = at;
      branch = branch.next?.get(text.charCodeAt(at));
    }
    return end;
  }
}

function pairAt(text: string, at: number): number {
  return ((text.charCodeAt(at) & 127) << 7) | (at + 1 < text.length ? text.charCodeAt(at + 1) & 127 : 0);
}

/** Cuts a branch where its label parts from `text`. */
function split(branch: Branch, text: string, at: number): void {
  let shared = 1;
  while (branch.label.charCodeAt(shared) === text.charCodeAt(at + shared)) shared++;
  const rest = { ...branch, label: branch.label.slice(shared) };
  branch.label = branch.label.slice(0, shared);
  branch.ends = false;
  branch.next = new Map([[rest.label.charCodeAt(0), rest]]);
}
