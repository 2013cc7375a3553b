import { existsSync } from "node:fs";
import { join } from "node:path";
import { SettleError } from "../../../model/diagnostic.ts";
import { cacheDir } from "../../../support/cache-dir.ts";
import { writeCacheFile } from "../cache-file.ts";
import { selfSignedCertificate } from "./certificate.ts";
import { Channel, GrpcError, UNAVAILABLE, UNIMPLEMENTED } from "./grpc.ts";
import { METHODS, type MethodName, methodPath, type Protocol, type Request, type Response } from "./messages.ts";
import { type Binary, PluginProcess, type Surroundings } from "./process.ts";
import { decodeMessage, encodeMessage, type Message } from "./protobuf.ts";

/** A provider process that can be called. */
export class Plugin {
  private calls = 0;
  private retired = false;

  private constructor(
    readonly binary: Binary,
    readonly protocol: Protocol,
    private readonly process: PluginProcess,
    readonly channel: Channel,
  ) {}

  /**
   * Mutual TLS keeps other users from a provider's credentials, and doubles the time that it takes to start. A socket in
   * a private folder does the same for nothing, so a binary that has been seen to listen there is started without.
   */
  static async start(binary: Binary, surroundings: Surroundings): Promise<Plugin> {
    const mark = join(cacheDir(surroundings), "private-socket", binary.fingerprint);
    const keys = globalThis.process.platform !== "win32" && existsSync(mark) ? undefined : selfSignedCertificate();
    const process = new PluginProcess(binary, surroundings, keys?.cert);
    const handshake = await process.handshake;
    if (keys && process.isPrivate(handshake)) writeCacheFile(mark, "");
    try {
      if (!keys && !process.isPrivate(handshake)) throw listensInTheOpen(binary, mark);
      const channel = new Channel(handshake, keys);
      // What a provider prints after its handshake goes to this stream, and blocks it when nobody reads.
      channel.drain("/plugin.GRPCStdio/StreamStdio");
      return new Plugin(binary, handshake.protocol, process, channel);
    } catch (error) {
      await process.kill();
      throw error;
    }
  }

  async call<N extends MethodName>(name: N, request: Request<N>): Promise<Response<N>> {
    const [reply = {}] = await this.stream(name, request);
    return reply;
  }

  async stream<N extends MethodName>(name: N, request: Request<N>): Promise<Response<N>[]> {
    const method: { request: Message; response: Message } = METHODS[name];
    const bytes = encodeMessage(method.request, request as never);
    this.calls++;
    this.process.log?.callBegan();
    try {
      const replies = await this.channel.call(methodPath(name, this.protocol), bytes);
      return replies.map((reply) => decodeMessage(method.response, reply) as Response<N>);
    } catch (error) {
      if (!(error instanceof GrpcError)) throw error;
      if (error.status === UNIMPLEMENTED && name === "identitySchemas") return [];
      throw await this.explain(name, error);
    } finally {
      this.calls--;
      this.process.log?.callEnded();
      if (this.retired) this.closeWhenIdle();
    }
  }

  /** For a process that another has replaced. Whoever was just handed it may still begin a call. */
  closeWhenIdle(): void {
    this.retired = true;
    setImmediate(() => this.calls === 0 && this.close());
  }

  /** Until it is given a mask, nothing that the provider logs is written. */
  maskLogWith(mask: (text: string) => string): void {
    this.process.log?.maskWith(mask);
  }

  /** Cuts off any call in flight. */
  async close(): Promise<void> {
    if (this.channel.isOpen) {
      // The provider exits without answering.
      this.channel.call("/plugin.GRPCController/Shutdown", new Uint8Array()).catch(() => {});
      await this.process.endedWithin(2000);
    }
    this.channel.close();
    await this.process.kill();
  }

  private async explain(name: MethodName, error: GrpcError): Promise<SettleError> {
    const provider = `The provider ${this.binary.address} ${this.binary.version}`;
    const [call] = METHODS[name].names;
    const ending = error.status === UNAVAILABLE ? await this.process.endedWithin(2000) : undefined;
    if (ending === undefined) {
      const summary = `${provider} did not answer ${call}`;
      return new SettleError({ code: "provider-call-failed", summary, detail: error.message });
    }
    return new SettleError({
      code: "provider-crashed",
      summary: `${provider} crashed`,
      detail: `It ${ending} during ${call}.\n${this.process.lastWords()}`.trim(),
      next: {
        text: "Run again. If it crashes again, try another version and report it to the provider's maintainers.",
      },
    });
  }
}

function listensInTheOpen({ address, version }: Binary, mark: string): SettleError {
  return new SettleError({
    code: "provider-start-failed",
    summary: `The provider ${address} ${version} did not listen in its private folder, as it did before`,
    next: { text: `Delete ${mark}, and it is started with mutual TLS.` },
  });
}
