import { createHash } from "node:crypto";

/** A program that prints a short-lived credential, as EKS, GKE and AKS use. */
export interface ExecPlugin {
  readonly command: string;
  readonly args?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  readonly apiVersion?: string;
  readonly installHint?: string;
  /** What the plugin is told about the cluster, if it asked. */
  readonly cluster?: object;
}

export interface Impersonation {
  readonly user?: string;
  readonly uid?: string;
  readonly groups?: readonly string[];
  readonly extra?: Readonly<Record<string, readonly string[]>>;
}

/** Where a cluster is and how to sign in, whichever way it was configured. Certificates and keys are PEM text. */
export interface Target {
  readonly server: string;
  readonly namespace?: string;
  readonly namespaceIsExplicit?: boolean;
  readonly certificateAuthority?: string;
  readonly insecureSkipTlsVerify?: boolean;
  readonly tlsServerName?: string;
  readonly proxyUrl?: string;
  readonly clientCertificate?: string;
  readonly clientKey?: string;
  readonly token?: string;
  readonly tokenFile?: string;
  readonly username?: string;
  readonly password?: string;
  readonly exec?: ExecPlugin;
  readonly impersonate?: Impersonation;
}

/** Clouds hand out certificates both as PEM and as base64 of PEM. */
export function toPem(text: string | undefined): string | undefined {
  if (!text) return undefined;
  return text.includes("-----BEGIN") ? text : Buffer.from(text, "base64").toString();
}

/** Tells clusters apart where `kube-system` cannot be read. It also changes when a certificate authority does. */
export function fingerprintOf(target: Target): string {
  const authority = target.certificateAuthority?.replace(/\s/g, "");
  return createHash("sha256")
    .update(authority ?? target.server)
    .digest("hex")
    .slice(0, 16);
}
