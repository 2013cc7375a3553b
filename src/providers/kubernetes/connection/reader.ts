import { UnreachableError } from "../../../model/errors.ts";
import {
  type ApiObject,
  type Collection,
  collectionPath,
  definitionOf,
  describe,
  groupOf,
  isDefinitions,
  type Location,
  objectPath,
} from "./api.ts";
import type { Client, Request } from "./client.ts";
import type { Discovery } from "./discovery.ts";

/** So many single reads of one collection suggest that more will follow. */
const READS_BEFORE_LISTING = 4;
const PAGE_SIZE = 500;
const SNAPSHOT_LIFE = 5000;
const METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1, application/json";

interface Page {
  readonly apiVersion: string;
  readonly kind?: string;
  readonly metadata?: { readonly continue?: string };
  readonly items?: readonly ApiObject[];
}

interface Snapshot {
  readonly objects: Map<string, ApiObject | undefined>;
  readonly isComplete: boolean;
}

interface Burst {
  reads: number;
  readonly since: number;
  snapshot?: Promise<Snapshot | undefined>;
}

/** Reads objects. Undefined always means that the object was shown not to exist. */
export class Reader {
  private readonly bursts = new Map<string, Burst>();

  constructor(
    private readonly client: Client,
    private readonly discovery: Discovery,
  ) {}

  async get(location: Location, signal?: AbortSignal): Promise<ApiObject | undefined> {
    const reply = await this.client.send({ path: objectPath(location), signal });
    if (reply.lacks(location.name)) return undefined;
    if (reply.code === 404) return this.getUnserved(location, signal);
    const object = reply.body<ApiObject>();
    if (object.metadata?.name !== location.name) throw reply.failure();
    return object;
  }

  /** Like `get`, for a large object: the body of `last` stands if the server says that it has not been written since. */
  async getIfChanged(location: Location, last: ApiObject, signal?: AbortSignal): Promise<ApiObject | undefined> {
    const reply = await this.client.send({ path: objectPath(location), accept: METADATA_ONLY, signal });
    const metadata = reply.ok ? reply.body<Partial<ApiObject>>().metadata : undefined;
    const isUnchanged =
      metadata?.resourceVersion !== undefined &&
      metadata.resourceVersion === last.metadata.resourceVersion &&
      metadata.uid === last.metadata.uid &&
      location.apiVersion === last.apiVersion;
    return isUnchanged ? { ...last, metadata } : this.get(location, signal);
  }

  /** Like `get`, but many reads of a kind share one list. What the list lacks is still asked for by name. */
  async getAmongMany(location: Location, signal?: AbortSignal): Promise<ApiObject | undefined> {
    const snapshot = await this.sharedList(location, signal);
    const listed = snapshot?.objects.get(location.name);
    // Each listed object is used once: a second read of it must ask the server again.
    if (listed) snapshot?.objects.set(location.name, undefined);
    return listed ?? this.get(location, signal);
  }

  /** True when a list that many reads share shows the name to be free. False proves nothing. */
  async isListedAsFree(location: Location, signal?: AbortSignal): Promise<boolean> {
    const snapshot = await this.sharedList(location, signal);
    return snapshot?.isComplete === true && !snapshot.objects.has(location.name);
  }

  /** A write can reach any kind, through a cascade or a controller. */
  forget(): void {
    this.bursts.clear();
  }

  async list(collection: Collection, query: Request["query"] = {}, signal?: AbortSignal): Promise<ApiObject[]> {
    const objects: ApiObject[] = [];
    let next: string | undefined;
    do {
      const page = await this.page(collection, { ...query, continue: next }, signal);
      objects.push(...page.objects);
      next = page.next;
    } while (next);
    return objects;
  }

  private async page(collection: Collection, query: Request["query"], signal?: AbortSignal) {
    const path = collectionPath(collection);
    const reply = await this.client.send({ path, query: { ...query, limit: PAGE_SIZE }, signal });
    const { apiVersion, kind, items, metadata } = reply.body<Page>();
    if (!kind?.endsWith("List")) throw reply.failure();
    // Items of built-in kinds leave their kind to the list.
    const objects = (items ?? []).map((item) => ({ ...item, apiVersion, kind: item.kind ?? kind.slice(0, -4) }));
    return { objects, next: metadata?.continue };
  }

  private sharedList(collection: Collection, signal?: AbortSignal): Promise<Snapshot | undefined> | undefined {
    // Definitions are large, and a cluster may hold hundreds that are not this stack's.
    if (isDefinitions(collection)) return undefined;
    const path = collectionPath(collection);
    let burst = this.bursts.get(path);
    if (!burst || Date.now() - burst.since > SNAPSHOT_LIFE) {
      burst = { reads: 0, since: Date.now() };
      this.bursts.set(path, burst);
    }
    if (++burst.reads <= READS_BEFORE_LISTING) return undefined;
    burst.snapshot ??= this.page(collection, {}, signal).then(
      ({ objects, next }) => ({ objects: new Map(objects.map((it) => [it.metadata.name, it])), isComplete: !next }),
      // A role may grant `get` without `list`.
      () => undefined,
    );
    return burst.snapshot;
  }

  /** The path itself is unknown: the version was retired, the definition deleted, or this is not Kubernetes. */
  private async getUnserved(location: Location, signal?: AbortSignal): Promise<ApiObject | undefined> {
    this.discovery.forget();
    const served = await this.discovery.findInGroups((group) => group === groupOf(location.apiVersion), location.kind);
    const reread = served ? { ...location, ...served } : definitionOf(location);
    const reply = await this.client.send({ path: objectPath(reread), signal });
    if (reply.lacks(reread.name)) return undefined;
    const object = reply.body<ApiObject>();
    if (served) return object;
    throw new UnreachableError(`${describe(location)} cannot be read: its definition exists but serves no version`);
  }
}
