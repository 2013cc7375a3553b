/** A map from each key to the values that were added under it, in order. */
export class MultiMap<Key, Item> {
  readonly #items = new Map<Key, Item[]>();

  add(key: Key, item: Item): void {
    const items = this.#items.get(key);
    if (items) items.push(item);
    else this.#items.set(key, [item]);
  }

  /** Live once it has an item: a loop over it also meets what is added meanwhile. */
  get(key: Key): readonly Item[] {
    return this.#items.get(key) ?? [];
  }

  take(key: Key): readonly Item[] {
    const items = this.get(key);
    this.#items.delete(key);
    return items;
  }
}
