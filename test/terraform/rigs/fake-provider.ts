import { chmodSync, existsSync, watch } from "node:fs";
import { createServer } from "node:http2";
import { join } from "node:path";
import { fromMsgpack } from "../../../src/cty/decode.ts";
import { toMsgpack } from "../../../src/cty/msgpack-write.ts";
import { UNKNOWN, Unknown } from "../../../src/model/value.ts";
import { PLATFORM } from "../../../src/providers/terraform/install/machine.ts";
import { METHODS, methodPath } from "../../../src/providers/terraform/plugin/messages.ts";
import { decodeMessage, encodeMessage } from "../../../src/providers/terraform/plugin/protobuf.ts";
import { tempDir } from "../../support/index.ts";
import { writeFiles } from "../../support/project.ts";
import { blockOf, type Fields, identityBytes, schemaBytes } from "./fake-schema.ts";

export const FAKE = "acme/fake";

const VALUES = ["config", "prior_state", "proposed_new_state", "planned_state", "current_state"];
const RESULTS = ["planned_state", "new_state", "upgraded_state", "state"];
const IDENTITY = ["object", { name: "string" }] as const;
const NAMES = new Map(Object.keys(METHODS).map((name: any) => [methodPath(name, 6), name]));

/** A mirror whose one provider is a shell script. */
export function mirrorWith(script: string, mirror = tempDir("mirror"), version = "1.0.0", source = FAKE) {
  const path = `registry.opentofu.org/${source}/${version}/${PLATFORM}/terraform-provider-${source.split("/")[1]}`;
  writeFiles(mirror, { [path]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(mirror, path), 0o755);
  return { SETTLE_PROVIDER_MIRROR: mirror, SETTLE_CACHE_DIR: join(mirror, "cache") };
}

export const error = (summary: string) => ({ diagnostics: [{ severity: 1, summary }] });

/**
 * A protocol 6 provider with one type, `fake_thing`, as resource and as data source. Its "binary" is a script that
 * points the host at a server in this process, so a test scripts it with closures. `on.apply = (request, usual) => reply`
 * replaces a call; values in requests and replies are decoded.
 */
export class FakeProvider {
  readonly on: Record<string, (request: any, usual: () => any) => any> = {};
  readonly calls: { name: string; request: any }[] = [];
  /** What exists, by id. */
  readonly ledger = new Map<string, any>();
  readonly env;
  /** Gets the stream on which a provider's own printing travels. */
  onStdio = (_stream: any) => {};
  /** Whether its identity requires `name`, so that an object can be looked for by that. */
  isNamed = false;
  versions = { schema: 0, identity: 0 };
  private readonly dir = tempDir("fake");
  private block;
  private made = 0;

  /** `as` has it play another provider, with that type and those data sources. */
  constructor(
    private fields: Fields,
    private readonly as: { source?: string; type?: string; dataSources?: Record<string, Fields> } = {},
  ) {
    this.env = this.release("1.0.0", fields);
    // Each process asks for a socket of its own, so that a call can be traced to the process that it is meant for.
    watch(this.dir, (event, file) => {
      const pid = Number(file);
      if (event !== "rename" || !pid || !existsSync(join(this.dir, file!))) return;
      createServer({ maxSessionMemory: 100 })
        .on("stream", (stream, headers) => this.serve(stream, headers[":path"], pid))
        .listen(join(this.dir, `${pid}.socket`))
        .unref();
    }).unref();
  }

  /** Puts a newer version in the mirror. */
  release(version: string, fields: Fields) {
    this.fields = { id: { type: "string", computed: true }, ...fields };
    this.block = blockOf(this.fields);
    const script = `trap 'printf "panic: scripted\\n\\ngoroutine 1 [running]:\\n" >&2; exit 2' USR1
      : > ${this.dir}/$$; until [ -S ${this.dir}/$$.socket ]; do sleep 0.01; done
      echo "1|6|unix|${this.dir}/$$.socket|grpc|"; sleep 600 >/dev/null 2>&1 & wait`;
    return mirrorWith(script, this.dir, version, this.as.source);
  }

  /** The requests of one kind since this was last asked. */
  take(name: string): any[] {
    return this.calls.splice(0).flatMap((call) => (call.name === name ? [call.request] : []));
  }

  private async serve(stream, path, pid) {
    stream.on("error", () => {});
    if (path.endsWith("/StreamStdio")) return this.onStdio(stream);
    if (path.endsWith("/Shutdown")) return void process.kill(pid);
    const name = NAMES.get(path);
    const chunks: Buffer[] = [];
    await new Promise((resolve) => stream.on("data", (chunk) => chunks.push(chunk)).on("end", resolve));
    const request: any = decodeMessage(METHODS[name].request, Buffer.concat(chunks).subarray(5));
    const dataSource = this.as.dataSources?.[request.type_name];
    const { type } = dataSource ? blockOf(dataSource) : this.block;
    for (const key of VALUES)
      if (request.type_name && request[key]) request[key] = fromMsgpack(request[key].msgpack, type);
    this.calls.push({ name, request });

    const usual = () => this.usual(name, request);
    const reply = await (this.on[name] ? this.on[name](request, usual) : usual());
    if (reply === "crash") return void [process.kill(pid, "SIGUSR1"), stream.session.destroy()];
    for (const key of RESULTS) {
      if (key in reply && !reply[key]?.msgpack && !reply[key]?.json) reply[key] = this.encode(reply[key], type);
    }
    const body = encodeMessage(METHODS[name].response, reply);
    const header = Buffer.alloc(5);
    header.writeUInt32BE(body.length, 1);
    if (stream.destroyed) return;
    stream.respond({ ":status": 200, "content-type": "application/grpc" }, { waitForTrailers: true });
    stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": "0" })).end(Buffer.concat([header, body]));
  }

  encode(value, type = this.block.type) {
    return { msgpack: toMsgpack(value, type) };
  }

  private usual(name, request) {
    const { prior_state: prior, proposed_new_state: proposed, planned_state: planned } = request;
    const thing = (value) => [{ key: this.as.type ?? "fake_thing", value }];
    switch (name) {
      case "schema": {
        const schemas = thing(schemaBytes(this.fields, this.versions.schema));
        const provider = schemaBytes({ endpoint: { type: "string" }, token: { type: "string", sensitive: true } });
        const others = Object.entries(this.as.dataSources ?? {}).map(([key, each]) => ({
          key,
          value: schemaBytes(each),
        }));
        return { provider, resource_schemas: schemas, data_source_schemas: [...schemas, ...others] };
      }
      case "identitySchemas":
        return { identity_schemas: thing(identityBytes(["name"], this.versions.identity, this.isNamed)) };
      case "upgrade":
        return { upgraded_state: { json: request.raw_state.json } };
      case "read":
        return { new_state: this.ledger.get(request.current_state.id) ?? null, private: request.private };
      case "import": {
        const identity = request.identity && fromMsgpack(request.identity.identity_data.msgpack, IDENTITY);
        const isIt = ({ id, name }) => (identity ? name === identity.name : id === request.id);
        const found = [...this.ledger.values()].filter(isIt);
        return {
          imported_resources: found.map((state) => ({ type_name: request.type_name, state: this.encode(state) })),
        };
      }
      case "readData":
        return { state: { ...request.config, id: "found" } };
      case "plan": {
        const hidden = [...this.block.fields.values()]
          .filter((field) => field.writeOnly)
          .map(({ name }) => [name, null]);
        const planned_state = { ...proposed, ...Object.fromEntries(hidden), id: prior?.id ?? UNKNOWN };
        return { planned_state, planned_private: request.prior_private };
      }
      case "apply": {
        if (!planned) this.ledger.delete(prior.id);
        const new_state = planned && {
          ...planned,
          id: planned.id instanceof Unknown ? `t-${++this.made}` : planned.id,
        };
        if (new_state) this.ledger.set(new_state.id, new_state);
        return { new_state, private: request.planned_private };
      }
      default:
        return {};
    }
  }
}
