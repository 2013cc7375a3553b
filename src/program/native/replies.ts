import type { SettleError, Site } from "../../model/diagnostic.ts";
import { didYouMean } from "../../model/suggest.ts";
import type { Attributes } from "../../model/value.ts";
import { misuse } from "../runtime/frame.ts";
import { describe, isPlainObject, toValue } from "../sdk/expression.ts";

/** What one of a type's operations returned, which may not have been type-checked. */
export class Reply {
  readonly #fields: Readonly<Record<string, unknown>>;

  /** `source` names the operation: "The create of demo.Pool". */
  constructor(
    reply: unknown,
    private readonly source: string,
    private readonly site: Site,
  ) {
    if (!isPlainObject(reply)) throw this.#invalid(`returned ${describe(reply)} instead of an object`);
    this.#fields = reply;
  }

  /** Catches `{ id, endpoint }` for `{ id, outputs: { endpoint } }`, which would lose the value without a word. */
  only(...names: string[]): this {
    const stray = Object.keys(this.#fields).find((name) => !names.includes(name));
    if (stray === undefined) return this;
    throw this.#invalid(`returned "${stray}"`, didYouMean(stray, names) ?? `A reply may have ${names.join(", ")}.`);
  }

  id(): string {
    const { id } = this.#fields;
    if ((typeof id === "string" && id !== "") || Number.isSafeInteger(id)) return String(id);
    throw this.#invalid("returned no id", "Return { id, outputs }, where id is text that names the object.");
  }

  status<S extends string>(...allowed: S[]): S {
    const { status } = this.#fields;
    if (allowed.includes(status as S)) return status as S;
    const found = typeof status === "string" ? `the status "${status}"` : "no status";
    throw this.#invalid(`returned ${found}`, `It must be one of ${allowed.join(", ")}.`);
  }

  detail(): string | undefined {
    const { detail } = this.#fields;
    return detail === undefined || detail === null ? undefined : String(detail);
  }

  usable(): string[] | undefined {
    const { usable } = this.#fields;
    if (usable === undefined) return undefined;
    if (Array.isArray(usable) && usable.every((name) => typeof name === "string")) return [...usable];
    throw this.#invalid("returned a usable that is not a list of names");
  }

  /** `base` with the reply's field laid over it. A name that the reply sets to `undefined` is removed. */
  over(base: Attributes, field: "inputs" | "outputs"): Attributes {
    const given = this.#fields[field];
    if (given === undefined) return base;
    if (!isPlainObject(given)) throw this.#invalid(`returned ${describe(given)} as ${field}, instead of an object`);
    const kept = Object.entries(base).filter(([name]) => !Object.hasOwn(given, name));
    const fresh = toValue(given, `the ${field} from ${this.source}`, this.site) as Attributes;
    return { ...Object.fromEntries(kept), ...fresh };
  }

  #invalid(fault: string, detail?: string): SettleError {
    return misuse(this.site, { code: "invalid-reply", summary: `${this.source} ${fault}`, detail });
  }
}
