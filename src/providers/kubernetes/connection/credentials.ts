import { UnreachableError } from "../../../model/errors.ts";
import type { ConnectContext } from "../../../model/provider.ts";
import { parseJson } from "../../../support/parse-json.ts";
import { readTextFile } from "../../../support/text-file.ts";
import type { ExecPlugin, Target } from "./target.ts";
import { type Invocation, windowsInvocation } from "./windows-command.ts";

/** The kubelet rotates projected tokens in place. */
const TOKEN_FILE_LIFE = 60_000;
const EXPIRY_MARGIN = 10_000;
const PLUGIN_TIMEOUT = 120_000;
/** A plugin that has written to stderr and still runs after this long may be waiting for the user, as with a device code. */
const PROMPT_DELAY = 2000;

export interface Credential {
  readonly token?: string;
  readonly clientCertificate?: string;
  readonly clientKey?: string;
  readonly expiresAt?: number;
}

export type Surroundings = Pick<ConnectContext, "projectDir" | "env" | "addSecret" | "warn">;

/** The credential to send now. However many requests are in flight, an expired one is renewed once. */
export class Credentials {
  private held?: Credential;
  private renewal?: Promise<Credential>;

  constructor(
    private readonly target: Target,
    private readonly surroundings: Surroundings,
  ) {}

  current(): Promise<Credential> {
    if (this.held && Date.now() < (this.held.expiresAt ?? Number.POSITIVE_INFINITY)) return Promise.resolve(this.held);
    this.renewal ??= this.renew().finally(() => {
      this.renewal = undefined;
    });
    return this.renewal;
  }

  /** Drops a credential that the server refused. True if another one can be had. */
  refused(credential: Credential): boolean {
    if (!this.target.exec && !this.target.tokenFile) return false;
    if (this.held === credential) this.held = undefined;
    return true;
  }

  private async renew(): Promise<Credential> {
    const { token, tokenFile, exec, clientCertificate, clientKey, password } = this.target;
    let credential: Credential = { token, clientCertificate, clientKey };
    if (tokenFile) {
      credential = { ...credential, token: readTextFile(tokenFile).trim(), expiresAt: Date.now() + TOKEN_FILE_LIFE };
    } else if (exec && !token) {
      credential = { ...credential, ...(await runPlugin(exec, this.surroundings)) };
    }
    for (const secret of [credential.token, credential.clientKey, password]) {
      if (secret) this.surroundings.addSecret(secret);
    }
    this.held = credential;
    return credential;
  }
}

async function runPlugin(plugin: ExecPlugin, { projectDir, env, warn }: Surroundings): Promise<Credential> {
  const { execFile } = await import("node:child_process");
  const { command, args = [], apiVersion = "client.authentication.k8s.io/v1beta1", cluster } = plugin;
  const request = { kind: "ExecCredential", apiVersion, spec: { interactive: false, cluster } };
  const failed = (why: string) => new UnreachableError(`the credential plugin "${command}" ${why}`.trim());
  const printed = await new Promise<string>((resolve, reject) => {
    const options = {
      cwd: projectDir,
      env: { ...env, ...plugin.env, KUBERNETES_EXEC_INFO: JSON.stringify(request) },
      timeout: PLUGIN_TIMEOUT,
    };
    const direct: Invocation = { file: command, args };
    const { file, args: line, ...how } = process.platform === "win32" ? windowsInvocation(direct, options) : direct;
    let said = "";
    const relay = setInterval(() => {
      const detail = said.trim();
      said = "";
      if (detail) warn({ code: "credential-prompt", summary: `The credential plugin "${command}" says:`, detail });
    }, PROMPT_DELAY);
    const child = execFile(file, line, { ...options, ...how }, (error, stdout, stderr) => {
      clearInterval(relay);
      if (!error) resolve(stdout);
      else if (error.code === "ENOENT") reject(failed(`is not installed. ${plugin.installHint ?? ""}`));
      else reject(failed(`${error.killed ? "did not answer" : `failed (${error.code})`}: ${stderr.slice(-1000)}`));
    });
    child.stdin?.end();
    child.stderr?.on("data", (text) => {
      said += text;
    });
  });

  // A parser's message would quote the output, which may be a bare token.
  const status = (parseJson(printed.trim()) as { status?: Record<string, string | undefined> } | undefined)?.status;
  if (!status?.token && !status?.clientCertificateData) throw failed("did not print an ExecCredential");
  const expiry = Date.parse(status.expirationTimestamp ?? "");
  const life = expiry - Date.now();
  return {
    token: status.token?.trim(),
    ...(status.clientCertificateData && {
      clientCertificate: status.clientCertificateData,
      clientKey: status.clientKeyData,
    }),
    expiresAt: Number.isNaN(expiry) ? undefined : expiry - Math.min(EXPIRY_MARGIN, life / 2),
  };
}
