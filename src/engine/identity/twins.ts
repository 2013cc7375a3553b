import { attributesOf, type ResourceType } from "../../model/provider.ts";
import type { ResourceRecord, Uid } from "../../model/state.ts";
import { attribute, equal } from "../../model/value.ts";
import { ask } from "../runtime/attempt.ts";
import { INTERRUPTED } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import { cluesTo, type Identity, identify, isSamePlace } from "./identity.ts";

/** A record that may stand for the same object as another. */
export interface Twin {
  readonly record: ResourceRecord;
  readonly identity: Exclude<Identity, "different">;
}

export interface TwinSearch {
  readonly type: ResourceType;
  /** A candidate as it is now; undefined to leave it out. */
  candidate(uid: Uid): ResourceRecord | undefined;
  isImported?(uid: Uid): boolean;
  /** Observes a record again. Left out where both were just observed. */
  refresh?(record: ResourceRecord): Promise<ResourceRecord>;
}

/** Finds the records that may stand for the same object as a given one. */
export class Twins {
  readonly #byClue = new Map<string, Set<Uid>>();
  /** By type, the inputs that it has said force a replacement. One answer spares a question about each further pair. */
  readonly #forcing = new Map<string, Set<string>>();
  readonly #refreshed = new WeakMap<ResourceRecord, Promise<ResourceRecord>>();

  constructor(
    private readonly run: Run,
    records: Iterable<ResourceRecord>,
  ) {
    for (const record of records) this.add(record);
    run.ledger.watch((record) => this.add(record));
  }

  add(record: ResourceRecord): void {
    for (const clue of cluesTo(record)) this.#byClue.set(clue, (this.#byClue.get(clue) ?? new Set()).add(record.uid));
  }

  async of(subject: ResourceRecord, { type, candidate, isImported, refresh }: TwinSearch): Promise<Twin[]> {
    const { providers } = this.run.ledger;
    const twins: Twin[] = [];
    let fresh: Promise<ResourceRecord> | undefined;
    for (const uid of new Set(cluesTo(subject).flatMap((clue) => [...(this.#byClue.get(clue) ?? [])]))) {
      const record = uid === subject.uid ? undefined : candidate(uid);
      if (!record || !isSamePlace(providers.get(subject.provider), providers.get(record.provider))) continue;
      const forcingInputsDiffer = async (): Promise<boolean | undefined> => {
        fresh ??= refresh?.(subject);
        const current = refresh && (this.#refreshed.get(record) ?? refresh(record));
        if (current) this.#refreshed.set(record, current);
        const [mine = subject, theirs = record] = await Promise.all([fresh, current]);
        return this.#forcingInputsDiffer(mine, theirs, type);
      };
      const identity = await identify(subject, record, forcingInputsDiffer, isImported?.(uid));
      if (identity !== "different") twins.push({ record, identity });
    }
    return twins;
  }

  /** Asks the type whether turning one object into the other would replace it. */
  async #forcingInputsDiffer(a: ResourceRecord, b: ResourceRecord, type: ResourceType): Promise<boolean | undefined> {
    const [mine, theirs] = [attributesOf(a.object), attributesOf(b.object)];
    const differs = (name: string): boolean => !equal(attribute(mine, name), attribute(theirs, name));
    const forcing = this.#forcing.get(a.type) ?? new Set<string>();
    this.#forcing.set(a.type, forcing);
    if (!Object.keys({ ...mine, ...theirs }).some(differs)) return false;
    if ([...forcing].some(differs)) return true;
    try {
      const request = { prior: a.object, inputs: b.object.inputs, ignoreChanges: [] };
      const plan = await ask(this.run, a.address, (context) => type.plan(request, { ...context, warn: () => {} }));
      for (const { path, forcesReplacement } of plan.changes) {
        if (forcesReplacement && path.length === 1) forcing.add(String(path[0]));
      }
      return plan.action === "replace";
    } catch (error) {
      if (error === INTERRUPTED) throw error;
      return undefined;
    }
  }
}
