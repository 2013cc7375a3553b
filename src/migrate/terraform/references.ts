import type { Attributes } from "../../model/value.ts";
import type { Block } from "../../providers/terraform/schema/types.ts";
import type { InstanceKey } from "./address.ts";

/** Shorter values turn up inside other texts by chance. */
const MIN_EMBEDDED = 8;
const MIN_WHOLE = 3;
/** Many objects share these without having got them from each other. */
const AMBIENT =
  /^(?:region|location|project|zone|(?:owner|account|tenant|subscription)(?:_id)?|availability_zone(?:_id)?|state|status)$/;

/** An object that others may refer to. */
export interface Referent {
  /** The address of its `resource` block. */
  readonly block: string;
  readonly module: string;
  readonly key: InstanceKey;
  /** Its place in an order that puts dependencies first. */
  readonly order: number;
  readonly type: string;
}

export interface Reference<T> {
  readonly to: T;
  readonly attribute: string;
}

/** Who is looking, and for which argument. */
export interface Reader {
  readonly argument: string;
  readonly module: string;
  readonly key: InstanceKey;
  /** Only what it depends on can be the origin of its values. Left out: anything. */
  readonly dependencies?: ReadonlySet<string>;
  /** Only what comes before this place can. */
  readonly order: number;
}

interface Entry<T> extends Reference<T> {
  /** Made by the provider, rather than given to it. */
  readonly generated: boolean;
}

/** Finds where the text in an argument came from. State has lost the expressions, but keeps the dependencies. */
export class References<T extends Referent> {
  private readonly byValue = new Map<string, Map<string, Entry<T>[]>>();
  private readonly lengthsByStart = new Map<string, Set<number>>();

  add(to: T, schema: Block, attributes: Attributes, inputs: Attributes): void {
    for (const [attribute, given] of Object.entries(attributes)) {
      const field = schema.fields.get(attribute);
      const value = typeof given === "number" && to.type === "random_integer" ? numberKey(given) : given;
      if (typeof value !== "string" || !(field?.computed || field?.required) || AMBIENT.test(attribute)) continue;
      if (value.length < MIN_WHOLE && attribute !== "id" && attribute !== "result") continue;
      const generated = field.computed && !Object.hasOwn(inputs, attribute);
      if (value === "" || !(generated || /^(?:id|name|bucket)$|_name$/.test(attribute))) continue;

      const byBlock = this.byValue.get(value) ?? new Map<string, Entry<T>[]>();
      const entries = byBlock.get(to.block) ?? [];
      entries.push({ to, attribute, generated });
      this.byValue.set(value, byBlock.set(to.block, entries));
      const start = value.slice(0, MIN_EMBEDDED);
      this.lengthsByStart.set(start, (this.lengthsByStart.get(start) ?? new Set<number>()).add(value.length));
    }
  }

  /** The text as literal parts and references, in order. */
  split(text: string, reader: Reader): (string | Reference<T>)[] {
    const whole = this.origin(text, reader, false);
    if (whole) return [whole];
    const parts: (string | Reference<T>)[] = [];
    let copied = 0;
    for (let at = 0; at + MIN_EMBEDDED <= text.length; at++) {
      const lengths = splitsWord(text, at) ? undefined : this.lengthsByStart.get(text.slice(at, at + MIN_EMBEDDED));
      for (const length of [...(lengths ?? [])].sort((a, b) => b - a)) {
        const end = at + length;
        const found = end <= text.length && !splitsWord(text, end) && this.origin(text.slice(at, end), reader, true);
        if (!found) continue;
        parts.push(text.slice(copied, at), found);
        copied = end;
        at = end - 1;
        break;
      }
    }
    return [...parts, text.slice(copied)].filter((part) => part !== "");
  }

  /** A number is only ever traced to a random one: any other match is likelier to be chance. */
  originOfNumber(value: number, reader: Reader): Reference<T> | undefined {
    return reader.dependencies && this.origin(numberKey(value), reader, false);
  }

  private origin(value: string, reader: Reader, embedded: boolean): Reference<T> | undefined {
    const byBlock = this.byValue.get(value);
    if (!byBlock) return undefined;
    const { dependencies } = reader;
    const blocks = dependencies && dependencies.size < byBlock.size ? dependencies : byBlock.keys();
    const candidates = [...blocks]
      .filter((block) => dependencies?.has(block) ?? true)
      .flatMap((block) => instanceFor(byBlock.get(block) ?? [], reader))
      .filter((entry) => entry.to.order < reader.order && isPlausible(entry, value, reader, embedded));
    // A bucket's policy has the bucket's name for an id, so the earliest object is the true origin.
    return candidates.sort((a, b) => a.to.order - b.to.order || fit(b, reader) - fit(a, reader))[0];
  }
}

function numberKey(value: number): string {
  return `\0${value}`;
}

function splitsWord(text: string, at: number): boolean {
  return at > 0 && /^[A-Za-z0-9]{2}$/.test(text.slice(at - 1, at + 1));
}

/** Where several instances of a block have the value, only the reader's own counterpart can be meant. */
function instanceFor<T extends Referent>(entries: readonly Entry<T>[], reader: Reader): readonly Entry<T>[] {
  const isOne = (some: readonly Entry<T>[]): boolean => some.every(({ to }) => to === some[0]?.to);
  if (isOne(entries)) return entries;
  const near = entries.filter(({ to }) => to.module === reader.module);
  return isOne(near) ? near : near.filter(({ to }) => to.key === reader.key);
}

function isPlausible<T extends Referent>(entry: Entry<T>, value: string, reader: Reader, embedded: boolean): boolean {
  const { attribute, generated, to } = entry;
  const distinctive =
    value.length >= MIN_EMBEDDED && (/[^a-z_-]/i.test(value) || attribute === "id" || attribute === "result");
  if (generated && (distinctive || to.type.startsWith("random_"))) return true;
  if (embedded) return false;
  // A name is referred to as `role` or `queue_name`. Another `name` that is the same was more likely made alike.
  const noun = reader.argument.replace(/_(?:names?|ids?)$|s$/, "");
  return `${to.type}_`.includes(`_${noun}_`) || (attribute !== "name" && reader.argument.includes(attribute));
}

/** Among attributes of one object that have the same value: `queue_url` means `url`, and `role` means `name`. */
function fit<T>({ attribute }: Entry<T>, { argument }: Reader): number {
  if (`_${argument.replace(/s$/, "")}`.endsWith(`_${attribute}`)) return 1000 + attribute.length;
  return attribute === "name" ? 3 : attribute === "arn" ? 2 : attribute === "id" ? 1 : -attribute.length;
}
