import { type ConnectionOptions, checkServerIdentity, createSecureContext } from "node:tls";
import { messageOf } from "../model/diagnostic.ts";
import { trustedAuthorities } from "../support/dialer.ts";
import type { Env } from "../support/network.ts";
import { readOptionalTextFile, readTextFile } from "../support/text-file.ts";
import { choice, invalidUrl, type Parameters, type Server, userFile } from "./postgres-url.ts";

const MODES = ["prefer", "disable", "allow", "require", "verify-ca", "verify-full", "no-verify"] as const;

/** `false` is a connection in the clear. */
export type Transport = ConnectionOptions | false;

/** What libpq's `sslmode` tries, in order. */
export function transportsTo(server: Server, parameters: Parameters, env: Env): Transport[] {
  const trustsSystem = parameters.sslrootcert === "system";
  const direct = parameters.sslnegotiation === "direct";
  const usual = trustsSystem || direct ? "verify-full" : undefined;
  const mode = choice({ sslmode: parameters.sslmode ?? usual }, "sslmode", MODES);
  // Anyone can get a certificate from a public authority, so only its name proves anything.
  if (trustsSystem && mode !== "verify-full") throw invalidUrl("sslrootcert=system needs sslmode=verify-full.");
  if (mode === "disable" || server.address.startsWith("/")) return [false];

  const read = (name: string, usualFile: string): string | undefined =>
    parameters[name] ? readTextFile(parameters[name]) : readOptionalTextFile(userFile(env, `.postgresql/${usualFile}`));
  const root = trustsSystem || mode === "no-verify" ? undefined : read("sslrootcert", "root.crt");
  const cert = read("sslcert", "postgresql.crt");
  // Where libpq refuses to verify without a root certificate, the system's are used, and the name is checked too.
  const system = root === undefined && mode.startsWith("verify");
  const checksName = mode === "verify-full" || system;
  const tls: ConnectionOptions = {
    secureContext: secureContext({
      ca: system ? trustedAuthorities(env) : root,
      crl: root && read("sslcrl", "root.crl"),
      cert,
      key: cert && read("sslkey", "postgresql.key"),
      passphrase: parameters.sslpassword,
    }),
    // A root certificate is used in every mode, if there is one.
    rejectUnauthorized: root !== undefined || system,
    checkServerIdentity: (_, certificate) => (checksName ? checkServerIdentity(server.host, certificate) : undefined),
  };
  return mode === "prefer" ? [tls, false] : mode === "allow" ? [false, tls] : [tls];
}

function secureContext(options: ConnectionOptions): ConnectionOptions["secureContext"] {
  try {
    return createSecureContext(options);
  } catch (error) {
    throw invalidUrl(`Its sslcert, sslkey or sslcrl cannot be used: ${messageOf(error)}`);
  }
}
