import { CannotTellError } from "../../../model/errors.ts";
import type { CallContext } from "../../../model/provider.ts";
import { type Attributes, attribute } from "../../../model/value.ts";
import { toConfig } from "../change/config.ts";
import { wire } from "../host.ts";
import type { Instances } from "../instances.ts";
import { failureIn } from "../plugin/diagnostics.ts";
import type { Response } from "../plugin/messages.ts";
import type { RuleContext } from "../rules/rule.ts";
import type { TagSearch } from "../rules/tables.ts";
import type { Block } from "../schema/types.ts";
import type { Instance } from "../stored.ts";
import { MARK, type Marks } from "./marks.ts";
import { fetchIfThere } from "./probe.ts";

const MOST_LISTED = 100_000;
/** A list may leave tags out, and then each of its objects has to be read. */
const MOST_READ = 500;
/** What narrows a list to where a create was sent, beside what the list requires. */
const SCOPES = new Set(["region", "project", "resource_group_name"]);

type Listing = Promise<Response<"list">[]>;

/** Finds the objects of one type that bear a token. */
export class TagSearcher {
  /** By config: the listing under way, and the one that starts after it. */
  private readonly listings = new Map<string, { current: Listing; next?: Listing }>();

  private constructor(
    private readonly instances: Instances,
    private readonly marks: Marks,
    private readonly by:
      | Block
      | ((token: string, inputs: Attributes, context: CallContext) => Promise<readonly string[]>),
  ) {}

  /** Undefined for a type that cannot be searched. */
  static of(
    instances: Instances,
    search: TagSearch | undefined,
    contextFor: (context: CallContext) => RuleContext,
  ): TagSearcher | undefined {
    const { marks, host, type } = instances;
    if (!marks) return undefined;
    if (search) {
      return new TagSearcher(instances, marks, (value, inputs, context) =>
        search({ key: MARK, value }, { ...contextFor(context), inputs }),
      );
    }
    const list = host.schemas.list(type);
    return list && new TagSearcher(instances, marks, list.block);
  }

  async bearing(token: string, inputs: Attributes, context: CallContext): Promise<Instance[]> {
    const { by, instances } = this;
    const ids = typeof by === "function" ? await by(token, inputs, context) : await this.candidates(by, token, inputs);
    const found = await Promise.all(ids.map((id) => fetchIfThere(instances, id, context)));
    return found.filter((instance): instance is Instance => instance?.token === token);
  }

  private async candidates(
    block: Block,
    token: string,
    inputs: Attributes,
  ): Promise<NonNullable<Response<"list">["identity"]>[]> {
    const { instances, marks } = this;
    const narrowing = [...block.fields.values()].filter(({ name, required }) => required || SCOPES.has(name));
    const config = toConfig(
      block,
      Object.fromEntries(narrowing.map(({ name }) => [name, attribute(inputs, name) ?? null])),
      instances.type,
    );
    const events = await this.listing(block, config);
    const failure = failureIn({ diagnostics: events.flatMap(({ diagnostic = [] }) => diagnostic) }, "list-failed");
    if (failure) throw failure;
    const listed = events.flatMap(({ identity, resource_object }) =>
      identity ? { identity, state: instances.decode(resource_object) } : [],
    );
    const bearers = listed.filter(({ state }) => marks.tokenIn(state) === token);
    // One object with tags shows that this list gives them.
    const unread = listed.some(({ state }) => marks.hasTags(state)) ? [] : listed;
    if (bearers.length === 0 && (unread.length > MOST_READ || listed.length >= MOST_LISTED)) {
      throw new CannotTellError(`There are too many objects of type ${instances.type} to look at each`);
    }
    return [...bearers, ...unread].map(({ identity }) => identity);
  }

  /** Searches share a listing, but only one that starts after they ask: an earlier one could miss their object. */
  private listing(block: Block, config: Attributes): Listing {
    const key = JSON.stringify(config);
    const start = (): Listing => {
      const { host, type: type_name } = this.instances;
      const current = host.list({
        type_name,
        config: wire(config, block.type),
        include_resource_object: true,
        limit: MOST_LISTED,
      });
      this.listings.set(key, { current });
      return current;
    };
    const underWay = this.listings.get(key);
    if (!underWay) return start();
    underWay.next ??= underWay.current.then(start, start);
    return underWay.next;
  }
}
