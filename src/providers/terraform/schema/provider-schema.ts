import { join } from "node:path";
import { crc32 } from "node:zlib";
import { readCacheFile, writeCacheFile } from "../cache-file.ts";
import { cacheDir } from "../install/machine.ts";
import { failureIn } from "../plugin/diagnostics.ts";
import type { Protocol } from "../plugin/messages.ts";
import { Plugin } from "../plugin/plugin.ts";
import type { Binary, Surroundings } from "../plugin/process.ts";
import { decodeFunction, decodeIdentitySchema, decodeSchema } from "./decode.ts";
import type { Block, FunctionSchema, Schema, Schemas, TypeKind } from "./types.ts";

type Span = readonly [offset: number, length: number];
type Spans = Readonly<Record<string, Span>>;

interface Index {
  readonly protocol: Protocol;
  readonly plansDestroy: boolean;
  readonly needsSchemaCall: boolean;
  readonly hasMeta: boolean;
  readonly provider: Span;
  readonly resources: Spans;
  readonly dataSources: Spans;
  readonly ephemerals: Spans;
  readonly functions: Spans;
  readonly identities: Spans;
  readonly lists: Spans;
}

/** A checksum of the rest, then the length of the index. */
const HEADER = 8;

/** A binary's schemas. Each stays in the bytes that the provider sent until it is asked for: aws has over 2,000. */
export class ProviderSchema implements Schemas {
  readonly index: Index;
  private readonly body: Buffer;
  private readonly decoded = new Map<Span, Schema>();

  constructor(file: Buffer) {
    const end = HEADER + file.readUInt32BE(4);
    this.index = JSON.parse(file.toString("utf8", HEADER, end));
    this.body = file.subarray(end);
  }

  get provider(): Block {
    return this.schemaAt(this.index.provider).block;
  }

  of(kind: TypeKind, type: string): Schema | undefined {
    const span = spanOf(this.index[kind], type);
    return span && this.schemaAt(span, kind === "resources" ? spanOf(this.index.identities, type) : undefined);
  }

  resource(type: string): Schema | undefined {
    return this.of("resources", type);
  }

  dataSource(type: string): Schema | undefined {
    return this.of("dataSources", type);
  }

  function(name: string): FunctionSchema | undefined {
    const span = spanOf(this.index.functions, name);
    return span && decodeFunction(this.bytesAt(span));
  }

  namesOf(kind: TypeKind | "functions"): string[] {
    return Object.keys(this.index[kind]);
  }

  /** The config of the call that lists the objects of a resource type. */
  list(type: string): Schema | undefined {
    const span = spanOf(this.index.lists, type);
    return span && this.schemaAt(span);
  }

  private bytesAt([offset, length]: Span): Buffer {
    return this.body.subarray(offset, offset + length);
  }

  private schemaAt(span: Span, identity?: Span): Schema {
    const schema = this.decoded.get(span) ?? {
      ...decodeSchema(this.bytesAt(span), this.index.protocol),
      identity: identity && decodeIdentitySchema(this.bytesAt(identity)),
    };
    this.decoded.set(span, schema);
    return schema;
  }
}

function spanOf(spans: Spans, type: string): Span | undefined {
  return Object.hasOwn(spans, type) ? spans[type] : undefined;
}

/** From the cache, or else from a process started for the purpose. */
export async function openProviderSchema(binary: Binary, surroundings: Surroundings): Promise<ProviderSchema> {
  const cached = await cachedProviderSchema(binary, surroundings);
  if (cached) return cached;
  const plugin = await Plugin.start(binary, surroundings);
  return fetchProviderSchema(plugin, surroundings).finally(() => plugin.close());
}

export async function cachedProviderSchema(
  binary: Binary,
  surroundings: Surroundings,
): Promise<ProviderSchema | undefined> {
  const file = await readCacheFile(cachePath(binary, surroundings));
  const intact = file && file.length > HEADER && file.readUInt32BE() === crc32(file.subarray(4));
  return intact ? new ProviderSchema(file) : undefined;
}

export async function fetchProviderSchema(plugin: Plugin, surroundings: Surroundings): Promise<ProviderSchema> {
  const reply = await plugin.call("schema", {});
  const failure = failureIn(reply, "provider-schema");
  if (failure) throw failure;
  const { identity_schemas } = await plugin.call("identitySchemas", {});

  const parts: Uint8Array[] = [];
  let offset = 0;
  const add = (bytes: Uint8Array = new Uint8Array()): Span => {
    parts.push(bytes);
    offset += bytes.length;
    return [offset - bytes.length, bytes.length];
  };
  const addAll = (entries: typeof identity_schemas = []): Spans =>
    Object.fromEntries(entries.map(({ key = "", value }) => [key, add(value)]));
  const index: Index = {
    protocol: plugin.protocol,
    plansDestroy: reply.server_capabilities?.plan_destroy ?? false,
    needsSchemaCall: !reply.server_capabilities?.get_provider_schema_optional,
    hasMeta: reply.provider_meta !== undefined,
    provider: add(reply.provider),
    resources: addAll(reply.resource_schemas),
    dataSources: addAll(reply.data_source_schemas),
    ephemerals: addAll(reply.ephemeral_resource_schemas),
    functions: addAll(reply.functions),
    identities: addAll(identity_schemas),
    lists: addAll(reply.list_resource_schemas),
  };
  const indexBytes = Buffer.from(JSON.stringify(index));
  const file = Buffer.concat([Buffer.alloc(HEADER), indexBytes, ...parts]);
  file.writeUInt32BE(indexBytes.length, 4);
  file.writeUInt32BE(crc32(file.subarray(4)));
  writeCacheFile(cachePath(plugin.binary, surroundings), file);
  return new ProviderSchema(file);
}

function cachePath({ address, version, fingerprint }: Binary, surroundings: Surroundings): string {
  return join(cacheDir(surroundings), "schemas-3", `${address.replace(/\W/g, "-")}-${version}-${fingerprint}`);
}
