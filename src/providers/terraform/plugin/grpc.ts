import { type ClientHttp2Session, type ClientHttp2Stream, connect } from "node:http2";
import { connect as connectPlain } from "node:net";
import { connect as connectTls, type TLSSocket } from "node:tls";
import { messageOf } from "../../../model/diagnostic.ts";
import { type KeyPair, toPem } from "./certificate.ts";
import type { Handshake } from "./process.ts";

export const UNIMPLEMENTED = 12;
export const UNAVAILABLE = 14;

export class GrpcError extends Error {
  override readonly name = "GrpcError";

  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

const FRAME_HEADER = 5;
const WINDOW = 2 ** 24;

/** gRPC over one HTTP/2 connection, with no limit on a message's size and no deadline. */
export class Channel {
  private readonly session: ClientHttp2Session;
  private failure: unknown;

  constructor({ endpoint, certificate }: Handshake, own: KeyPair | undefined) {
    this.session = connect(certificate && own ? "https://localhost" : "http://localhost", {
      createConnection: () =>
        certificate && own ? this.connectPinned(endpoint, certificate, own) : connectPlain(endpoint),
      settings: { initialWindowSize: WINDOW },
      maxSessionMemory: 1024,
    });
    this.session.once("connect", () => this.session.destroyed || this.session.setLocalWindowSize(WINDOW));
    this.session.on("error", (error) => {
      this.failure = error;
    });
  }

  get isOpen(): boolean {
    return !this.session.closed && !this.session.destroyed;
  }

  /** Resolves to the messages of the reply: one, unless the method streams. */
  call(path: string, request: Uint8Array): Promise<Uint8Array[]> {
    return new Promise((resolve, reject) => {
      if (!this.isOpen) throw this.lost();
      const stream = this.send(path, request);
      const chunks: Buffer[] = [];
      let outcome: Record<string, unknown> = {};
      const note = (headers: Record<string, unknown>): void => {
        outcome = headers;
      };
      stream.on("response", note).on("trailers", note);
      stream.on("data", (chunk: Buffer) => chunks.push(chunk));
      stream.on("close", () => {
        const status = outcome["grpc-status"];
        if (status === "0") resolve(messagesIn(Buffer.concat(chunks)));
        else if (status === undefined) reject(this.lost());
        else reject(new GrpcError(Number(status), unescapeStatus(String(outcome["grpc-message"] ?? ""))));
      });
    });
  }

  /** Opens a server stream and discards what comes. */
  drain(path: string): void {
    this.send(path, new Uint8Array()).resume();
  }

  close(): void {
    this.session.destroy();
  }

  /**
   * Mutual TLS with a peer that must show exactly this certificate. Naming it as an authority would do as well, but
   * Node then parses all its built-in roots, which takes longer than starting a provider.
   */
  private connectPinned(endpoint: Handshake["endpoint"], certificate: string, own: KeyPair): TLSSocket {
    const socket = connectTls({ ...endpoint, ...own, ca: [], rejectUnauthorized: false, ALPNProtocols: ["h2"] });
    // This listener comes before the session's own, so nothing has been sent yet.
    return socket.once("secureConnect", () => {
      const shown = socket.getPeerX509Certificate()?.raw;
      if (shown && toPem(shown) === certificate) return;
      this.failure = new Error("it showed another certificate than it announced");
      this.session.destroy();
    });
  }

  private send(path: string, message: Uint8Array): ClientHttp2Stream {
    const headers = { ":method": "POST", ":path": path, "content-type": "application/grpc", te: "trailers" };
    const frame = Buffer.allocUnsafe(FRAME_HEADER + message.length);
    frame.writeUInt8(0);
    frame.writeUInt32BE(message.length, 1);
    frame.set(message, FRAME_HEADER);
    // A stream that fails also closes, and is reported then.
    return this.session
      .request(headers)
      .on("error", (error) => {
        this.failure ??= error;
      })
      .end(frame);
  }

  private lost(): GrpcError {
    return new GrpcError(UNAVAILABLE, this.failure ? messageOf(this.failure) : "the connection closed");
  }
}

function messagesIn(frames: Buffer): Uint8Array[] {
  const messages: Uint8Array[] = [];
  for (let at = FRAME_HEADER; at <= frames.length; ) {
    const end = at + frames.readUInt32BE(at - 4);
    messages.push(frames.subarray(at, end));
    at = end + FRAME_HEADER;
  }
  return messages;
}

function unescapeStatus(message: string): string {
  try {
    return decodeURIComponent(message);
  } catch {
    return message;
  }
}
