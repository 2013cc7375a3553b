// What the Azure and Google simulators keep: objects by id, and the operations under way on them.
// There are no timers. An operation moves on each time that it, or its object, is read.
import { randomUUID } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { type ApiError, type HttpReply, type HttpRequest, listen, requestOf, sendReply } from "../support/http.ts";
import { Refusal } from "./server.ts";

export type Verb = "create" | "update" | "delete";

export class Operation {
  readonly name = randomUUID();
  done = false;

  constructor(
    readonly verb: Verb,
    readonly target: string,
    private reads: number,
    /** What it ends with, if it is to fail. */
    readonly error: ApiError | undefined,
    private readonly onDone: (operation: Operation) => void,
  ) {
    if (reads === 0) this.finish();
  }

  poll(): this {
    if (this.reads-- <= 0) this.finish();
    return this;
  }

  /** A later operation on the same object decides how that ends up. */
  supersede(): void {
    this.done = true;
  }

  private finish(): void {
    if (this.done) return;
    this.done = true;
    this.onDone(this);
  }
}

export class Inventory {
  /** Every change that was accepted, as `create ID`. */
  readonly changes: string[] = [];
  readonly operations = new Map<string, Operation>();
  private readonly objects = new Map<string, { id: string; body: any; operation?: Operation }>();
  private readonly troubles: { verb: Verb; pattern: RegExp; reads?: number; error?: ApiError }[] = [];

  /** Ids are matched without regard to case. Looking here does not count as a read. */
  get(id: string): any {
    return this.objects.get(id.toLowerCase())?.body;
  }

  /** The sorted ids of everything that exists, or of what lies below `parent`. */
  ids(parent?: string): string[] {
    const prefix = parent === undefined ? "" : `${parent.toLowerCase()}/`;
    return [...this.objects].flatMap(([key, { id }]) => (key.startsWith(prefix) ? [id] : [])).sort();
  }

  /** The ids in a collection, without what lies below each. */
  members(collection: string): string[] {
    return this.ids(collection).filter((id) => id.lastIndexOf("/") === collection.length);
  }

  /** The id of an object, other than its own parts and parents, that refers to this one. */
  userOf(id: string): string | undefined {
    const reference = `${id.toLowerCase()}"`;
    const related = (other: string) => `${other}/`.startsWith(`${id}/`) || id.startsWith(`${other}/`);
    return this.ids().find(
      (other) => !related(other) && JSON.stringify(this.get(other)).toLowerCase().includes(reference),
    );
  }

  read(id: string): any {
    this.objects.get(id.toLowerCase())?.operation?.poll();
    return this.get(id);
  }

  set(id: string, body: object): void {
    this.objects.set(id.toLowerCase(), { id, ...this.objects.get(id.toLowerCase()), body });
  }

  /** Removes an object and all that lies below it. */
  remove(id: string): void {
    for (const gone of [id, ...this.ids(id)]) this.objects.delete(gone.toLowerCase());
  }

  /** Starts an operation on an object. It takes `reads` reads, unless a test has asked for trouble. */
  begin(verb: Verb, id: string, reads: number, onDone: (operation: Operation) => void): Operation {
    const due = this.troubles.findIndex((trouble) => trouble.verb === verb && trouble.pattern.test(id));
    const [trouble] = due < 0 ? [] : this.troubles.splice(due, 1);
    const entry = this.objects.get(id.toLowerCase())!;
    this.changes.push(`${verb} ${entry.id}`);
    entry.operation?.supersede();
    entry.operation = new Operation(verb, entry.id, trouble?.reads ?? reads, trouble?.error, onDone);
    this.operations.set(entry.operation.name, entry.operation);
    return entry.operation;
  }

  /** The next create of a matching id ends in this error, and leaves its object behind. */
  failCreate(pattern: RegExp, error: ApiError): void {
    this.troubles.push({ verb: "create", pattern, error });
  }

  /** The next delete of a matching id is accepted, and its object still answers this many reads. */
  linger(pattern: RegExp, reads: number): void {
    this.troubles.push({ verb: "delete", pattern, reads });
  }
}

/** RFC 7396: maps are merged, `null` removes, and anything else replaces. */
export function mergePatch(target: any, patch: any): any {
  if (!isMap(patch)) return patch;
  const merged = isMap(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else if (value !== undefined) merged[key] = mergePatch(merged[key], value);
  }
  return merged;
}

/** What was sent, with the service's defaults wherever it says nothing. */
export function withDefaults(sent: any, defaults: any): any {
  if (!isMap(defaults) || !isMap(sent)) return sent === undefined || sent === null || sent === "" ? defaults : sent;
  return {
    ...sent,
    ...Object.fromEntries(Object.keys(defaults).map((key) => [key, withDefaults(sent[key], defaults[key])])),
  };
}

const isMap = (value: unknown) => typeof value === "object" && value !== null && !Array.isArray(value);

/** Serves an API, for a fault proxy to stand in front of. A handler answers with an error by throwing a `Refusal`. */
export function serveApi(handle: (request: HttpRequest) => HttpReply) {
  return listen(async (incoming, response) => {
    const request = requestOf(incoming, await buffer(incoming));
    try {
      sendReply(response, handle(request));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      sendReply(response, error.reply);
    }
  });
}
