import { isAttributes, isList, Unknown, type Value } from "../../model/value.ts";

const TOUCHED = new Error("this value is not known yet");

/** Lets code that knows nothing of unknowns work on a value for as long as it reads only the known parts. */
export class Trap {
  /** Whether an unknown was read, even by code that then caught the error. */
  sprung = false;

  /** A copy that throws when an unknown is read. It may be changed freely. */
  set<T extends Value>(value: T): T {
    if (value instanceof Unknown)
      return new Proxy(value, {
        get: this.#spring,
        has: this.#spring,
        ownKeys: this.#spring,
        getOwnPropertyDescriptor: this.#spring,
      });
    if (!(isList(value) || isAttributes(value))) return value;
    const copy = isList(value) ? [] : {};
    for (const [name, item] of Object.entries(value)) {
      const access = item instanceof Unknown ? { get: this.#spring } : { value: this.set(item), writable: true };
      Object.defineProperty(copy, name, { ...access, enumerable: true, configurable: true });
    }
    return copy as T;
  }

  readonly #spring = (): never => {
    this.sprung = true;
    throw TOUCHED;
  };
}
