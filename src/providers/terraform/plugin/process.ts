import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, SettleError } from "../../../model/diagnostic.ts";
import type { ConnectContext } from "../../../model/provider.ts";
import { toPem } from "./certificate.ts";
import { ProviderLog } from "./log.ts";
import type { Protocol } from "./messages.ts";

/** An installed provider. `fingerprint` changes whenever the executable does. */
export interface Binary {
  readonly address: string;
  readonly version: string;
  readonly executable: string;
  readonly fingerprint: string;
}

export type Surroundings = Pick<ConnectContext, "projectDir" | "env">;

export interface Handshake {
  readonly protocol: Protocol;
  readonly endpoint: { readonly path: string } | { readonly host: string; readonly port: number };
  /** Absent when mutual TLS was not asked for, or the provider is too old for it. */
  readonly certificate?: string;
}

/**
 * A provider does not watch its parent. So a subshell holds a pipe from this process, and when that closes, for
 * whatever reason, ends the provider's process group. Being in the group, it keeps the pid from being reused.
 * Windows needs none of this: there Node's children share a job that ends with it.
 */
const WATCHDOG = `exec 3<&0 </dev/null
(read _ <&3; kill -9 $$; rm -rf "$1"; kill -9 0) >/dev/null 2>&1 &
exec "$0" 3<&-`;

const LOG_SWITCHES = ["SDK", "SDK_PROTO", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "SDK_MUX"];
const KEPT_OUTPUT = 16_384;
const DEFAULT_START_SECONDS = 60;

/** One running provider binary, up to the point where it says where it listens. */
export class PluginProcess {
  readonly handshake: Promise<Handshake>;
  /** Resolves, with how it ended, once its last words have been read. */
  readonly ended: Promise<string>;
  readonly log: ProviderLog | undefined;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly socketDir: string;
  private stderr = "";
  private crashed = false;

  constructor(
    private readonly binary: Binary,
    { projectDir, env }: Surroundings,
    clientCertificate: string | undefined,
  ) {
    this.log = ProviderLog.wantedBy(env, projectDir, binary.address);
    const socketDir = makeSocketDir();
    this.socketDir = socketDir;
    const options = { cwd: projectDir, env: environment(binary, env, socketDir, clientCertificate, this.log?.level) };
    this.child =
      process.platform === "win32"
        ? spawn(binary.executable, [], { ...options, windowsHide: true })
        : spawn("/bin/sh", ["-c", WATCHDOG, binary.executable, socketDir], { ...options, detached: true });
    this.child.stdin.on("error", () => {});
    this.child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.keep(text);
      this.log?.add(text);
    });
    this.ended = new Promise<string>((resolve) => {
      this.child.once("error", (error) => resolve(`could not be run (${messageOf(error)})`));
      this.child.once("exit", (code, signal) => {
        const ending = signal ? `was ended by ${signal}` : `exited with code ${code}`;
        this.child.once("close", () => resolve(ending));
        // Something that it started may hold its pipes open for ever.
        setTimeout(resolve, 500, ending).unref();
      });
    }).finally(() => rmSync(socketDir, { recursive: true, force: true }));
    this.handshake = this.awaitHandshake(Number(env.SETTLE_PROVIDER_START_TIMEOUT) || DEFAULT_START_SECONDS);
  }

  /** Whether it listens in a folder that only this user can enter. */
  isPrivate({ endpoint }: Handshake): boolean {
    return "path" in endpoint && dirname(endpoint.path) === this.socketDir;
  }

  /** The start of its crash trace if it left one, else the end of what it printed. Log records are left out. */
  lastWords(): string {
    const lines = this.stderr.split(/\r?\n/).filter((line) => line.trim() !== "" && !line.startsWith('{"'));
    return (this.crashed ? lines.slice(0, 16) : lines.slice(-8)).join("\n");
  }

  /** How it ended, or undefined if it still runs after `ms`. */
  endedWithin(ms: number): Promise<string | undefined> {
    return Promise.race([this.ended, sleep(ms, undefined, { ref: false })]);
  }

  async kill(): Promise<void> {
    this.child.kill("SIGKILL");
    await this.ended;
    this.child.stdout.destroy();
    this.child.stderr.destroy();
    this.log?.flush();
  }

  private keep(text: string): void {
    if (this.crashed && this.stderr.length > KEPT_OUTPUT) return;
    this.stderr += text;
    if (this.crashed) return;
    const trace = this.stderr.search(/^(?:panic|fatal error): /m);
    this.crashed = trace >= 0;
    this.stderr = this.stderr.slice(this.crashed ? trace : -KEPT_OUTPUT);
  }

  private async awaitHandshake(seconds: number): Promise<Handshake> {
    const firstLine = new Promise<Handshake | string>((resolve) => {
      let text = "";
      const collect = (chunk: string): void => {
        text += chunk;
        if (!text.includes("\n") && text.length < KEPT_OUTPUT) return;
        // The stream goes on flowing, unread: a provider blocks when its pipe is full.
        this.child.stdout.off("data", collect);
        resolve(parseHandshake(text.split(/\r?\n/, 1)[0] ?? ""));
      };
      this.child.stdout.setEncoding("utf8").on("data", collect);
    });
    const outcome = await Promise.race([firstLine, this.endedWithin(seconds * 1000)]);
    if (typeof outcome === "object") return outcome;
    await this.kill();
    const { address, version, executable } = this.binary;
    throw new SettleError({
      code: "provider-start-failed",
      summary: `The provider ${address} ${version} did not start`,
      detail: `${executable} ${outcome ?? `said nothing for ${seconds} s`}.\n${this.lastWords()}`.trim(),
      next: { text: "Check that it is a Terraform provider built for this platform, or install it again." },
    });
  }
}

/** What the line says, or what is wrong with it. */
function parseHandshake(line: string): Handshake | string {
  const [core, version, network, address = "", transport, certificate = ""] = line.trim().split("|");
  if (core !== "1" || (network !== "unix" && network !== "tcp")) {
    return `printed ${JSON.stringify(line.slice(0, 200))} instead of a plugin handshake`;
  }
  if ((version !== "5" && version !== "6") || transport !== "grpc") {
    return `speaks plugin protocol ${version} over ${transport ?? "net/rpc"}, and Settle speaks 5 and 6 over gRPC`;
  }
  const secure = certificate.length > 50;
  // A Unix socket is in a private folder, but any local user could reach a port and use the provider's credentials.
  if (network === "tcp" && !secure) return "listens on a TCP port without mutual TLS";
  const colon = address.lastIndexOf(":");
  return {
    protocol: Number(version) as Protocol,
    endpoint:
      network === "unix"
        ? { path: address }
        : { host: address.slice(0, colon), port: Number(address.slice(colon + 1)) },
    certificate: secure ? toPem(Buffer.from(certificate, "base64")) : undefined,
  };
}

function makeSocketDir(): string {
  // A socket's path is limited to about 104 bytes, and a provider that cannot listen exits without a word.
  const base = process.platform === "win32" || Buffer.byteLength(tmpdir()) <= 64 ? tmpdir() : "/tmp";
  return mkdtempSync(join(base, "settle-"));
}

function environment(
  binary: Binary,
  env: Surroundings["env"],
  socketDir: string,
  certificate: string | undefined,
  level = "off",
) {
  const name = binary.address.slice(binary.address.lastIndexOf("/") + 1).toUpperCase();
  const logs = [...LOG_SWITCHES, `PROVIDER_${name.replaceAll("-", "_")}`];
  return {
    // Providers log at trace level unless told not to, which costs them more than their work does.
    ...Object.fromEntries(logs.map((log) => [`TF_LOG_${log}`, level])),
    CHECKPOINT_DISABLE: "1",
    // Most have a heap of a few megabytes, which Go by default collects so often that it takes a third of their time.
    GOGC: "300",
    ...env,
    TF_PLUGIN_MAGIC_COOKIE: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    PLUGIN_PROTOCOL_VERSIONS: "5,6",
    PLUGIN_MIN_PORT: "10000",
    PLUGIN_MAX_PORT: "25000",
    PLUGIN_UNIX_SOCKET_DIR: socketDir,
    PLUGIN_CLIENT_CERT: certificate,
    PLUGIN_MULTIPLEX_GRPC: undefined,
    // A provider that wrote there itself would do so unmasked.
    TF_LOG_PATH: undefined,
    // Older providers know no PLUGIN_UNIX_SOCKET_DIR, and listen in the temporary folder.
    ...(Buffer.byteLength(env.TMPDIR ?? "") > 64 && { TMPDIR: socketDir }),
  };
}
