// A program of its own, built as dist/aws-credentials.cjs. The SDK's chain reads `process.env` and caches files in its
// modules, and many runs share Settle's process. It prints credentials as JSON, or fails with the reason on stderr.
import { fromIni } from "@aws-sdk/credential-provider-ini";
import { defaultProvider } from "@aws-sdk/credential-provider-node";
import { messageOf } from "../../model/diagnostic.ts";
import { HttpClient } from "../../support/http.ts";

interface SdkRequest {
  readonly protocol: string;
  readonly hostname: string;
  readonly port?: number;
  readonly path: string;
  readonly query?: Record<string, string>;
  readonly method: string;
  readonly headers: Record<string, string>;
  readonly body?: string | Uint8Array;
}

const http = new HttpClient(process.env);

/** Calls to STS and SSO take the proxy and authorities that the bucket does. */
const requestHandler = {
  async handle({ protocol, hostname, port, path, query, method, headers, body }: SdkRequest): Promise<object> {
    const url = new URL(`${protocol}//${hostname}${port ? `:${port}` : ""}${path}`);
    url.search = new URLSearchParams(query).toString();
    const reply = await http.stream(url, { method, headers, body: body && Buffer.from(body), silence: 15_000 });
    return { response: { statusCode: reply.status, headers: reply.headers, body: reply.body } };
  },
};

const [region, profile] = process.argv.slice(2);
const options = { clientConfig: { requestHandler }, parentClientConfig: { region } };
// The whole chain would pass over a profile that fails, and sign in as the machine instead.
const provider = profile ? fromIni({ ...options, profile }) : defaultProvider(options);
provider().then(
  (credentials) => process.stdout.write(JSON.stringify(credentials), () => process.exit(0)),
  (error: unknown) => process.stderr.write(messageOf(error), () => process.exit(1)),
);
