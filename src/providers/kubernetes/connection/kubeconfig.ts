import { dirname, resolve } from "node:path";
import { SettleError } from "../../../model/diagnostic.ts";
import { type Path, valueAt } from "../../../model/path.ts";
import { didYouMean } from "../../../model/suggest.ts";
import { isAttributes, isList, type Value } from "../../../model/value.ts";
import { readTextFile } from "../../../support/text-file.ts";
import { parseYamlDocument, type YamlDocument } from "../../../support/yaml-file.ts";
import { type ExecPlugin, type Target, toPem } from "./target.ts";

export interface KubeconfigSource {
  readonly text: string;
  /** Its name in errors. */
  readonly name: string;
  /** What its relative paths start from. */
  readonly dir: string;
}

export function fileSource(path: string, text: string): KubeconfigSource {
  return { text, name: path, dir: dirname(path) };
}

/** Merges as kubectl does: the first file to name a context, cluster or user supplies all of it. */
export async function readKubeconfig(sources: readonly KubeconfigSource[], chosen?: string): Promise<Target> {
  const files = await Promise.all(sources.map(parse));
  const where = sources.map((source) => source.name).join(", ");
  const named = (kind: "context" | "cluster" | "user", name: string | undefined): Section => {
    const entries = files.flatMap((file) => file.list(`${kind}s`));
    const entry = entries.find((candidate) => name && candidate.text("name") === name);
    if (entry) return entry.at(kind);
    const names = entries.flatMap((candidate) => candidate.text("name") ?? []);
    throw new SettleError({
      code: "invalid-kubeconfig",
      summary: name ? `There is no ${kind} "${name}" in ${where}` : `No ${kind} is selected in ${where}`,
      detail: didYouMean(name ?? "", names) ?? (names.length > 0 ? `It has: ${names.join(", ")}.` : "It has none."),
      next: kind === "context" ? { text: "Name one with the provider's `context`." } : undefined,
    });
  };

  const context = named("context", chosen ?? files.map((file) => file.text("current-context")).find(Boolean));
  const cluster = named("cluster", context.text("cluster"));
  const userName = context.text("user");
  return {
    server: cluster.required("server"),
    namespace: context.text("namespace"),
    certificateAuthority: cluster.pem("certificate-authority"),
    insecureSkipTlsVerify: cluster.flag("insecure-skip-tls-verify"),
    tlsServerName: cluster.text("tls-server-name"),
    proxyUrl: cluster.text("proxy-url"),
    ...(userName ? signIn(named("user", userName), cluster) : {}),
  };
}

function signIn(user: Section, cluster: Section): Omit<Target, "server"> {
  const legacy = user.at("auth-provider");
  const idToken = legacy.at("config").text("id-token");
  if (legacy.value && !idToken) {
    throw legacy.fault("is not supported. Sign in through an exec plugin, as current versions of kubectl do");
  }
  const extra = user.at("as-user-extra");
  const extraNames = isAttributes(extra.value) ? Object.keys(extra.value) : [];
  return {
    clientCertificate: user.pem("client-certificate"),
    clientKey: user.pem("client-key"),
    token: user.text("token") ?? idToken,
    tokenFile: user.file("tokenFile"),
    username: user.text("username"),
    password: user.text("password"),
    exec: user.at("exec").value ? execPlugin(user.at("exec"), cluster) : undefined,
    impersonate: {
      user: user.text("as"),
      uid: user.text("as-uid"),
      groups: user.texts("as-groups"),
      extra: Object.fromEntries(extraNames.map((name) => [name, extra.texts(name)])),
    },
  };
}

function execPlugin(exec: Section, cluster: Section): ExecPlugin {
  const command = exec.required("command");
  const extension = cluster.list("extensions").find((it) => it.text("name") === "client.authentication.k8s.io/exec");
  return {
    // A bare name is looked for on PATH; anything with a separator is a path.
    command: /[\\/]/.test(command) ? resolve(exec.dir, command) : command,
    args: exec.texts("args"),
    env: Object.fromEntries(exec.list("env").map((entry) => [entry.required("name"), entry.text("value") ?? ""])),
    apiVersion: exec.text("apiVersion"),
    installHint: exec.text("installHint"),
    cluster: exec.flag("provideClusterInfo")
      ? {
          server: cluster.text("server"),
          "tls-server-name": cluster.text("tls-server-name"),
          "insecure-skip-tls-verify": cluster.flag("insecure-skip-tls-verify"),
          "certificate-authority-data": Buffer.from(cluster.pem("certificate-authority") ?? "").toString("base64"),
          "proxy-url": cluster.text("proxy-url"),
          config: extension?.at("extension").value,
        }
      : undefined,
  };
}

async function parse(source: KubeconfigSource): Promise<Section> {
  const document = await parseYamlDocument(source.text, source.name, { kubernetes: true });
  if (document.value === null || isAttributes(document.value)) return new Section(document, source.dir, []);
  throw new SettleError({
    code: "invalid-kubeconfig",
    summary: `${source.name} is not a kubeconfig`,
    detail: "Expected a mapping with clusters, contexts and users.",
  });
}

/** A place in a kubeconfig. Its errors give a line and never a value, which may be a credential. */
class Section {
  readonly value: Value | undefined;

  constructor(
    private readonly document: YamlDocument,
    readonly dir: string,
    private readonly path: Path,
  ) {
    this.value = valueAt(document.value, path) ?? undefined;
  }

  at(step: string | number): Section {
    return new Section(this.document, this.dir, [...this.path, step]);
  }

  text(step: string | number): string | undefined {
    const field = this.at(step);
    if (typeof field.value === "object") throw field.fault("must be text");
    return String(field.value ?? "") || undefined;
  }

  required(name: string): string {
    const text = this.text(name);
    if (text === undefined) throw this.at(name).fault("is missing");
    return text;
  }

  flag(name: string): boolean {
    const field = this.at(name);
    if (field.value !== undefined && typeof field.value !== "boolean") throw field.fault("must be true or false");
    return field.value === true;
  }

  list(name: string): Section[] {
    const field = this.at(name);
    if (field.value !== undefined && !isList(field.value)) throw field.fault("must be a list");
    return (field.value ?? []).map((_, index) => field.at(index));
  }

  texts(name: string): string[] {
    return this.list(name).map((_, index) => this.at(name).text(index) ?? "");
  }

  file(name: string): string | undefined {
    const path = this.text(name);
    return path && resolve(this.dir, path);
  }

  pem(name: string): string | undefined {
    const inline = toPem(this.text(`${name}-data`));
    const path = this.file(name);
    const pem = inline ?? (path && readTextFile(path));
    if (pem === undefined || pem.includes("-----BEGIN")) return pem;
    throw this.at(inline === undefined ? name : `${name}-data`).fault("does not hold a PEM certificate or key");
  }

  fault(complaint: string): SettleError {
    return new SettleError({
      code: "invalid-kubeconfig",
      summary: `The kubeconfig's \`${this.path.at(-1)}\` ${complaint}`,
      position: this.document.positionOf(this.path),
    });
  }
}
