import type { Path } from "../../model/path.ts";
import type { InstanceKey } from "../../model/terraform-address.ts";
import type { Attributes } from "../../model/value.ts";
import type { Block } from "../../providers/terraform/schema/types.ts";
import type { Reference as Drafted, Sources as DraftedSources } from "../program/drafting.ts";

/** Shorter values turn up inside other texts by chance. */
export const MIN_EMBEDDED = 8;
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

export interface Reference<T> extends Drafted<T> {
  readonly attribute: string;
}

export type Part<T> = string | Reference<T>;
export type Sources<T> = DraftedSources<Reference<T>>;

/** The resource or output whose values are being traced. */
export interface Onlooker {
  /** An address, or `output.NAME`. */
  readonly name: string;
  /** Only what it depends on can be the origin of its values. Left out: anything. */
  readonly dependencies?: ReadonlySet<string>;
  /** Only what comes before this place can. */
  readonly order: number;
}

interface Reader extends Onlooker {
  readonly argument: string;
  readonly path: Path;
}

/** A value that others have too. With one candidate it became a reference, and with more it stayed as it was. */
export interface Guess<T> {
  readonly name: string;
  readonly path: Path;
  readonly candidates: readonly Reference<T>[];
}

interface Entry<T> extends Reference<T> {
  /** Made by the provider, rather than given to it. */
  readonly generated: boolean;
}

/** Guesses where values came from, for an object whose HCL is not at hand. State keeps only its dependencies. */
export class References<T extends Referent> {
  readonly guesses: Guess<T>[] = [];
  private readonly byValue = new Map<string, Map<string, Entry<T>[]>>();
  private readonly lengthsByStart = new Map<string, Set<number>>();

  add(to: T, schema: Block, attributes: Attributes, inputs: Attributes): void {
    for (const [attribute, given] of Object.entries(attributes)) {
      const field = schema.fields.get(attribute);
      const value = typeof given === "number" && to.type === "random_integer" ? numberKey(given) : given;
      if (typeof value !== "string" || !(field?.computed || field?.required) || AMBIENT.test(attribute)) continue;
      if (value.length < MIN_WHOLE && attribute !== "id" && attribute !== "result") continue;
      // An id that only repeats a name was not made by the provider either.
      const generated = field.computed && !Object.hasOwn(inputs, attribute) && !Object.values(inputs).includes(value);
      if (value === "" || !(generated || /^(?:id|name|bucket)$|_name$/.test(attribute))) continue;

      const byBlock = this.byValue.get(value) ?? new Map<string, Entry<T>[]>();
      const entries = byBlock.get(to.block) ?? [];
      entries.push({ to, attribute, generated });
      this.byValue.set(value, byBlock.set(to.block, entries));
      const start = value.slice(0, MIN_EMBEDDED);
      this.lengthsByStart.set(start, (this.lengthsByStart.get(start) ?? new Set<number>()).add(value.length));
    }
  }

  sourcesFor(onlooker: Onlooker): Sources<T> {
    const readerAt = (path: Path): Reader => ({
      ...onlooker,
      path,
      argument: path.findLast((step) => typeof step === "string") ?? onlooker.name.replace(/.*\./, ""),
    });
    return {
      split: (text, path) => this.split(text, readerAt(path)),
      // A number is only ever traced to a random one: any other match is likelier to be chance.
      originOfNumber: (value, path) => onlooker.dependencies && this.origin(numberKey(value), readerAt(path), false),
    };
  }

  private split(text: string, reader: Reader): Part<T>[] {
    const whole = this.origin(text, reader, false);
    if (whole) return [whole];
    const parts: Part<T>[] = [];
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

  private origin(value: string, reader: Reader, embedded: boolean): Reference<T> | undefined {
    const byBlock = this.byValue.get(value);
    if (!byBlock) return undefined;
    const { dependencies } = reader;
    const blocks = dependencies && dependencies.size < byBlock.size ? dependencies : byBlock.keys();
    const candidates = [...blocks]
      .filter((block) => dependencies?.has(block) ?? true)
      .flatMap((block) => byBlock.get(block) ?? [])
      .filter((entry) => entry.to.order < reader.order && isPlausible(entry, value, reader, embedded));
    // Of each object, the attribute that fits best.
    const best = [
      ...new Map(candidates.sort((a, b) => fit(a, reader) - fit(b, reader)).map((entry) => [entry.to, entry])).values(),
    ];
    if (best.length > 0) this.guesses.push({ name: reader.name, path: reader.path, candidates: best });
    return best.length === 1 ? best[0] : undefined;
  }
}

function numberKey(value: number): string {
  return `\0${value}`;
}

export function splitsWord(text: string, at: number): boolean {
  return at > 0 && /^[A-Za-z0-9]{2}$/.test(text.slice(at - 1, at + 1));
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
