import type { ResourceRecord } from "../../model/state.ts";
import { type Attributes, attribute, stringsIn } from "../../model/value.ts";
import { MultiMap } from "../runtime/multimap.ts";
import { shortName, spelledAlike } from "./identity.ts";

/** A text that more records than this have, such as a region, singles out none of them. */
const MOST_SHARING = 8;

/** An object that is yet to be made, and so has no id to compare. */
export interface NewObject {
  readonly type: string;
  readonly key: string | undefined;
  readonly inputs: Attributes;
}

/**
 * Among records that are to be deleted, finds those that may be the object that a create is about to make, or may undo
 * it: a bucket's versioning under a new address, or one attachment of a policy in place of three. They are of its type
 * or share a text with its inputs, and nothing names them apart.
 */
export class Conflicts {
  readonly #byText = new MultiMap<string, ResourceRecord>();

  constructor(leaving: Iterable<ResourceRecord>) {
    for (const record of leaving) {
      const { type, object } = record;
      for (const text of textsOf(type, [object.id, ...stringsIn(object.inputs)])) this.#byText.add(text, record);
    }
  }

  of(wanted: NewObject): ResourceRecord[] {
    const sharing = [...textsOf(wanted.type, stringsIn(wanted.inputs))].map((text) => this.#byText.get(text));
    const records = new Set(sharing.filter(({ length }) => length <= MOST_SHARING).flat());
    return [...records].filter((record) => !isNamedApart(wanted, record));
  }
}

function textsOf(type: string, texts: Iterable<string>): Set<string> {
  return new Set([type, ...[...texts].map(shortName).filter(Boolean)]);
}

function isNamedApart({ type, key, inputs }: NewObject, record: ResourceRecord): boolean {
  if (key !== undefined && record.key !== undefined) return !spelledAlike(key, record.key);
  if (type !== record.type) return false;
  return Object.entries(inputs).some(([input, value]) => {
    const other = attribute(record.object.inputs, input);
    return (
      /name$/i.test(input) && typeof value === "string" && typeof other === "string" && !spelledAlike(value, other)
    );
  });
}
