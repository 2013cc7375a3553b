import type { ConnectContext } from "../../../model/provider.ts";
import { type Attributes, attribute, isAttributes, stringsIn, type Value } from "../../../model/value.ts";
import type { Tagging } from "../rules/tables.ts";
import type { Block } from "../schema/types.ts";
import { isReadOnly } from "../schema/walk.ts";

/** Valid as a tag on aws and Azure, and as a label on Google Cloud. */
export const MARK = "settle-token";

/**
 * Puts the token of a create into the tags of one type, and takes it out of every state that comes back. The provider
 * is never told of it again, so it shows in no plan.
 */
export class Marks {
  private constructor(
    private readonly tagging: Tagging,
    private readonly type: string,
    /** Whether new objects are marked. Old marks are hidden either way. */
    readonly enabled: boolean,
  ) {}

  /** Undefined for a type that has no tags. */
  static of(
    type: string,
    block: Block,
    tagging: Tagging | undefined,
    config: Attributes,
    context: ConnectContext,
  ): Marks | undefined {
    const field = tagging && block.fields.get(tagging.attribute);
    if (!field || isReadOnly(field) || field.type[0] !== "map" || field.type[1] !== "string") return undefined;
    if (tagging.mirrors.slice(0, 1).some((name) => !block.fields.has(name))) return undefined;
    return new Marks(
      tagging,
      type,
      context.markCreates === true && tagging.limit(type) > 0 && !isIgnored(config, context.env),
    );
  }

  get isAtomic(): boolean {
    return this.tagging.isAtomic(this.type);
  }

  /** Whether a create with this planned state can be marked. */
  fits(planned: Attributes): boolean {
    const { attribute: name, mirrors } = this.tagging;
    const own = attribute(planned, name) ?? null;
    if (!this.enabled || !(own === null || isAttributes(own))) return false;
    const keys = new Set([name, ...mirrors].flatMap((each) => Object.keys(mapAt(planned, each) ?? {})));
    return !keys.has(MARK) && keys.size < this.tagging.limit(this.type);
  }

  /** A config or a planned state, with the mark. A mirror that is unknown or left out stays so. */
  with(state: Attributes, token: string): Attributes {
    const { attribute: name, mirrors } = this.tagging;
    const marked = [name, ...mirrors.filter((mirror) => mapAt(state, mirror))];
    return { ...state, ...Object.fromEntries(marked.map((each) => [each, { ...mapAt(state, each), [MARK]: token }])) };
  }

  /** `sent` is the state that the provider was given. If that has the tag, it is the program's own. */
  without(state: Attributes, sent: Attributes | undefined): { state: Attributes; token?: string } {
    const token = this.tokenIn(state);
    const name = this.tagging.attribute;
    if (token === undefined || mapAt(sent, name)?.[MARK] !== undefined) return { state };
    const unmarked = withoutMark(this.tagging, state);
    // Some providers tell "no tags" from "empty tags", and would plan a change from one to the other.
    const wasNull = Object.keys(mapAt(unmarked, name) ?? {}).length === 0 && !mapAt(sent, name);
    return { state: wasNull ? { ...unmarked, [name]: null } : unmarked, token };
  }

  tokenIn(state: Value): string | undefined {
    const tokens = [this.tagging.attribute, ...this.tagging.mirrors].map((name) => mapAt(state, name)?.[MARK]);
    return tokens.find((token) => typeof token === "string");
  }

  hasTags(state: Value): boolean {
    return [this.tagging.attribute, ...this.tagging.mirrors].some(
      (name) => Object.keys(mapAt(state, name) ?? {}).length > 0,
    );
  }
}

export function withoutMark({ attribute: name, mirrors }: Tagging, state: Attributes): Attributes {
  const cleaned = [name, ...mirrors].flatMap((each) => {
    const { [MARK]: token, ...rest } = mapAt(state, each) ?? {};
    return token === undefined ? [] : [[each, rest]];
  });
  return cleaned.length > 0 ? { ...state, ...Object.fromEntries(cleaned) } : state;
}

function mapAt(state: Value | undefined, name: string): Attributes | undefined {
  const value = isAttributes(state) ? attribute(state, name) : undefined;
  return isAttributes(value) ? value : undefined;
}

/** A provider that has been told to ignore the tag neither sends nor shows it. */
function isIgnored({ ignore_tags }: Attributes, env: ConnectContext["env"]): boolean {
  const fromEnv = [env.TF_AWS_IGNORE_TAGS_KEYS, env.TF_AWS_IGNORE_TAGS_KEY_PREFIXES].flatMap(
    (list) => list?.split(",") ?? [],
  );
  return [...stringsIn(ignore_tags), ...fromEnv].some((key) => key.trim() !== "" && MARK.startsWith(key.trim()));
}
