import { readFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { createServer } from "node:https";
import { join } from "node:path";
import { program, runOk, tempDir } from "../support/index.ts";

/** A self-signed certificate for 127.0.0.1, or for `names`. */
export async function selfSigned(names = "IP:127.0.0.1") {
  const [key, cert] = ["key", "cert"].map((name) => join(tempDir(), name));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=simulator".split(" ");
  await runOk(program("openssl"), [...request, "-addext", `subjectAltName=${names}`, "-keyout", key, "-out", cert]);
  return { key: readFileSync(key, "utf8"), cert: readFileSync(cert, "utf8"), keyFile: key, certFile: cert };
}

/** Serves a simulator over TLS until the test ends. Returns the port. */
export async function overTls(t, identity: { key: string; cert: string }, listener: RequestListener): Promise<number> {
  const front = createServer(identity, listener);
  await new Promise<void>((resolve) => front.listen(0, "127.0.0.1", resolve));
  t.after(() => {
    front.close();
    front.closeAllConnections();
  });
  return front.address().port;
}
