import type { Rule, RuleContext, Untyped } from "./rule.ts";

/** What is known of one provider's types beyond their schemas. */
export interface Tables {
  /** Readiness and the like. It extends the shipped rule, and gives no traits: those are fixed before it is loaded. */
  ruleFor?(type: string): Rule | undefined;
  /**
   * The template of a type's import id, as `naming/template.ts` reads it. It is preferred to the identity schema. Null
   * says that the type has no name, though it has an identity: several objects share that, or it cannot be imported.
   */
  importId?(type: string): string | null | undefined;
  /** The template of a name that no import takes. It only makes a rename a move. */
  key?(type: string): string | undefined;
  /** Whether a failed import's message means that there is no such object. Some importers say it by an error. */
  meansAbsent?(message: string): boolean;
  /** A quick way to learn that there is no such object, for a type whose read is slow to say so. False: read it. */
  isAbsent?(type: string, values: Untyped, context: RuleContext): Promise<boolean>;
  /** What templates and identities take from the provider's own settings: `account_id`, `project`. */
  defaults?(context: RuleContext): Promise<Readonly<Record<string, string | undefined>>>;
  /**
   * Whether the type only sets something on another object, or adds to a set. It may read as present before its create
   * and after its delete, and is harmless to send twice.
   */
  isSetting?(type: string): boolean;
  /** Whether a create with these inputs is meant to take over or overwrite what is there. */
  adopts?(type: string, inputs: Untyped): boolean;
  /** Whether this object is meant to stay after its delete. */
  outlivesDelete?(type: string, outputs: Untyped): boolean;
  /** The outputs that only the create returns, such as an access key's secret. A recovered object lacks them. */
  onceOnly?(type: string): readonly string[] | undefined;
  readonly tagging?: Tagging;
  /** For tables that hold a connection of their own. */
  readonly identity?: string;
  close?(): void;
}

/** How a provider's objects carry the token of their create. */
export interface Tagging {
  /** The map that a config sets. */
  readonly attribute: string;
  /** The computed maps that repeat it. A type has the cloud's own tags only if it has the first of these too. */
  readonly mirrors: readonly string[];
  /** How many entries an object of this type may have; 0 if it must not be marked. */
  limit(type: string): number;
  /** Whether the create call itself carries the tags, so that an object without them cannot be that create's. */
  isAtomic(type: string): boolean;
  /** The import ids of the objects with this tag, for a type that the provider cannot list. Undefined: no such search. */
  searchFor?(type: string): TagSearch | undefined;
}

export type TagSearch = (tag: { key: string; value: string }, context: RuleContext) => Promise<readonly string[]>;
