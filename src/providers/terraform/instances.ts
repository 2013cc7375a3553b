import { mapMembers } from "../../cty/dynamic.ts";
import { parseExactJson, stringifyExactJson } from "../../cty/exact-json.ts";
import { type CtyType, memberType, typeDigest } from "../../cty/type.ts";
import { SettleError } from "../../model/diagnostic.ts";
import type { CallContext, LiveObject } from "../../model/provider.ts";
import { type Attributes, isAttributes, isList, mapAttributes, Unknown, type Value } from "../../model/value.ts";
import { toConfig } from "./change/config.ts";
import { type Host, wire } from "./host.ts";
import { DEFAULT_REGISTRY, parseSource } from "./install/source.ts";
import { failureIn } from "./plugin/diagnostics.ts";
import type { WireValue } from "./plugin/messages.ts";
import type { Marks } from "./recovery/marks.ts";
import type { Schema } from "./schema/types.ts";
import { emptyField, mapFields } from "./schema/walk.ts";
import { type Instance, type Kept, keptIn, stateIn, toLiveObject } from "./stored.ts";

export type WireIdentity = { identity_data?: WireValue };

/** Moves the objects of one resource type between state, the wire and the host. */
export class Instances {
  private readonly writer: string;

  constructor(
    readonly host: Host,
    readonly type: string,
    readonly schema: Schema,
    readonly marks?: Marks,
  ) {
    // Not the binary's fingerprint, which differs between machines and would have each rewrite every record.
    this.writer = `${host.binary.version}/${typeDigest(schema.block.type).toString(36)}`;
  }

  store(instance: Instance, inputs: Attributes): LiveObject {
    return toLiveObject(instance, inputs, this.schema, this.writer);
  }

  /** The object at the current schema version. What this release wrote needs no call. */
  async load(object: LiveObject, context: CallContext): Promise<Instance> {
    const kept = keptIn(object);
    const current = kept.writer === this.writer && kept.version === this.schema.version;
    return {
      state: current ? stateIn(object) : await this.upgrade(object, kept, context),
      data: kept.data === undefined ? undefined : Buffer.from(kept.data, "base64"),
      identity: await this.upgradeIdentity(kept, context),
    };
  }

  /** An object of another type of this provider, as one of this type. */
  async convert(from: string, object: LiveObject, context: CallContext): Promise<Instance> {
    const { version, data } = keptIn(object);
    const { namespace, type, host } = parseSource(this.host.binary.address);
    const reply = await this.host.ask("moveState", {
      // Providers compare this with the address under which they were first published.
      source_provider_address: `${host === DEFAULT_REGISTRY ? "registry.terraform.io" : host}/${namespace}/${type}`,
      source_type_name: from,
      source_schema_version: version,
      source_state: { json: Buffer.from(stringifyExactJson(stateIn(object))) },
      source_private: data === undefined ? undefined : Buffer.from(data, "base64"),
      target_type_name: this.type,
    });
    const failure = failureIn(reply, "move-failed", context.warn);
    if (failure) throw failure;
    const moved = this.received(reply.target_state, reply.target_private, reply.target_identity);
    if (!moved) throw this.host.fault("moved a state to nothing", "The stored object has been left as it was.");
    return moved;
  }

  /** Undefined when the provider says that the object is gone; an error when it could not say. */
  async read(instance: Instance, context: CallContext): Promise<Instance | SettleError | undefined> {
    const request = {
      type_name: this.type,
      current_state: this.encode(instance.state),
      private: instance.data,
      current_identity: this.encodeIdentity(instance.identity),
    };
    const reply = await this.host.ask("read", request);
    const failure = failureIn(reply, "read-failed", context.warn);
    const live = failure ?? this.received(reply.new_state, reply.private, reply.new_identity, instance);
    // Emptying the id is how the legacy SDK is told that an object is gone, and some providers pass that on as it is.
    return !(live instanceof SettleError) && live?.state.id === "" && instance.state.id ? undefined : live;
  }

  /** The stub that an import id stands for. A JSON object is taken as the object's identity, where it has one. */
  private async importStub(id: string | WireIdentity, context: CallContext): Promise<Instance | undefined> {
    const identity = typeof id === "string" ? this.encodeIdentity(this.identityIn(id)) : id;
    const request = { type_name: this.type, ...(identity ? { identity } : { id: String(id) }) };
    const reply = await this.host.ask("import", request);
    const failure = failureIn(reply, "import-failed", context.warn);
    if (failure) throw failure;
    const [found, ...others] = (reply.imported_resources ?? []).filter(({ type_name }) => type_name === this.type);
    if (others.length > 0) {
      const summary = `That id stands for ${others.length + 1} objects of type ${this.type}`;
      throw new SettleError({ code: "import-failed", summary, next: { text: "Import each by an id of its own." } });
    }
    return found && this.received(found.state, found.private, found.identity);
  }

  /** The object that an import id stands for, as the provider reads it. Undefined if there is none. */
  async fetch(id: string | WireIdentity, context: CallContext): Promise<Instance | undefined> {
    const stub = await this.importStub(id, context);
    const live = stub && (await this.read(stub, context));
    if (live instanceof SettleError) throw live;
    return live;
  }

  /** A state from the provider, fit to be stored. Undefined for null. `before` is what the provider was sent. */
  received(state?: WireValue, data?: Uint8Array, identity?: WireIdentity, before?: Instance): Instance | undefined {
    const value = this.decode(state);
    if (!isAttributes(value)) return undefined;
    const whole = this.storable(value);
    return {
      ...(this.marks?.without(whole, before?.state) ?? { state: whole }),
      data,
      identity: this.decodeIdentity(identity) ?? before?.identity,
    };
  }

  encode(state: Value): WireValue {
    return wire(state, this.schema.block.type);
  }

  decode(state: WireValue | undefined): Value {
    return this.host.decode(state, this.schema.block.type);
  }

  encodeIdentity(identity: Value | undefined): WireIdentity | undefined {
    const type = this.schema.identity?.block.type;
    return type && isAttributes(identity) ? { identity_data: wire(identity, type) } : undefined;
  }

  private decodeIdentity(identity: WireIdentity | undefined): Value | undefined {
    const type = this.schema.identity?.block.type;
    return (type && withoutUnknowns(this.host.decode(identity?.identity_data, type))) ?? undefined;
  }

  /** The legacy SDK sends null for blocks that are empty, and a faulty provider could send anything. */
  private storable(state: Attributes): Attributes {
    return mapFields(this.schema.block, withoutUnknowns(state) as Attributes, (field, value) =>
      field.writeOnly ? null : (value ?? emptyField(field)),
    );
  }

  private identityIn(id: string): Value | undefined {
    const { identity } = this.schema;
    if (!identity || !id.trimStart().startsWith("{")) return undefined;
    let given: Value;
    try {
      given = parseExactJson(id);
    } catch {
      const detail = `It is a JSON object of: ${[...identity.block.fields.keys()].join(", ")}.`;
      throw new SettleError({ code: "import-failed", summary: "The identity to import is not valid JSON", detail });
    }
    return toConfig(identity.block, given as Attributes, `The identity of ${this.type}`);
  }

  private async upgrade(object: LiveObject, { version, flat }: Kept, context: CallContext): Promise<Attributes> {
    if (version > this.schema.version) throw this.tooNew("schema", version, this.schema.version);
    const stored = stateIn(object);
    const state =
      version === this.schema.version ? (withoutStrays(stored, this.schema.block.type) as Attributes) : stored;
    const raw_state = flat
      ? { flatmap: Object.entries(stored).map(([key, value]) => ({ key, value: String(value) })) }
      : { json: Buffer.from(stringifyExactJson(state)) };
    const reply = await this.host.ask("upgrade", { type_name: this.type, version, raw_state });
    const failure = failureIn(reply, "upgrade-failed", context.warn);
    if (failure) throw failure;
    const upgraded = this.received(reply.upgraded_state, undefined, undefined, { state });
    if (!upgraded) throw this.host.fault("upgraded a state to nothing", "The stored object has been left as it was.");
    return upgraded.state;
  }

  private async upgradeIdentity({ identity }: Kept, context: CallContext): Promise<Value | undefined> {
    const current = this.schema.identity?.version;
    if (!identity || current === undefined || identity.version === current) return identity?.value;
    if (identity.version > current) throw this.tooNew("identity", identity.version, current);
    const raw_identity = { json: Buffer.from(stringifyExactJson(identity.value)) };
    const request = { type_name: this.type, version: identity.version, raw_identity };
    const reply = await this.host.ask("upgradeIdentity", request);
    const failure = failureIn(reply, "upgrade-failed", context.warn);
    if (failure) throw failure;
    return this.decodeIdentity(reply.upgraded_identity);
  }

  private tooNew(what: string, stored: number, known: number): SettleError {
    const { address, version } = this.host.binary;
    return new SettleError({
      code: "provider-too-old",
      summary: `This ${this.type} was written by a newer version of ${address}`,
      detail: `It has ${what} version ${stored}, and ${address} ${version} knows up to ${known}.`,
      next: {
        text: "Go back to the version that wrote it, or a later one:",
        commands: [`settle add ${address}@VERSION`],
      },
    });
  }
}

function withoutUnknowns(value: Value): Value {
  if (value instanceof Unknown) return null;
  if (isList(value)) return value.map(withoutUnknowns);
  return isAttributes(value) ? mapAttributes(value, withoutUnknowns) : value;
}

/** Providers drop attributes without raising the schema's version, and then refuse a state that still has them. */
function withoutStrays(value: Value, type: CtyType): Value {
  const known =
    isAttributes(value) && type[0] === "object"
      ? Object.fromEntries(Object.entries(value).filter(([name]) => memberType(type, name)))
      : value;
  return mapMembers(known, type, withoutStrays);
}
