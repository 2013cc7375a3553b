import { createHash, randomUUID } from "node:crypto";
import { Refusal, type Reply, type Request } from "../server.ts";

export const OVH_KEYS = {
  applicationKey: "simulated-application",
  applicationSecret: "simulated-application-secret",
  consumerKey: "simulated-consumer-key",
};
export const OVH_CLIENT = { clientId: "EU.simulated", clientSecret: "simulated-client-secret" };

const TOLERATED_SKEW_SECONDS = 120;

export function refuse(status: number, message: string, more = {}): never {
  throw new Refusal({ status, headers: { "x-ovh-queryid": `EU.ext-1.${randomUUID()}` }, body: { message, ...more } });
}

export class Gate {
  /** Clearing this expires every access token. */
  readonly tokens = new Set<string>();

  constructor(readonly now: () => number) {}

  issueToken({ headers, body }: Request): Reply {
    const basic = Buffer.from(headers.authorization?.replace("Basic ", "") ?? "", "base64").toString();
    if (decodeURIComponent(basic) !== `${OVH_CLIENT.clientId}:${OVH_CLIENT.clientSecret}`) {
      return { status: 401, body: { error: "invalid_client", error_description: "client authentication failed" } };
    }
    const form = new URLSearchParams(body);
    if (form.get("grant_type") !== "client_credentials" || form.get("scope") !== "all") {
      return { status: 400, body: { error: "invalid_request" } };
    }
    const token = `access-${randomUUID()}`;
    this.tokens.add(token);
    return { body: { access_token: token, token_type: "Bearer", expires_in: 3599, scope: "all" } };
  }

  check({ method, url, headers, body }: Request): void {
    if (headers.authorization) {
      if (!this.tokens.has(headers.authorization.replace("Bearer ", ""))) refuse(401, "Invalid token");
      return;
    }
    if (!headers["x-ovh-signature"]) refuse(401, "You must login first");
    if (headers["x-ovh-application"] !== OVH_KEYS.applicationKey) {
      refuse(403, "This application key is invalid", { errorCode: "INVALID_KEY" });
    }
    if (headers["x-ovh-consumer"] !== OVH_KEYS.consumerKey) {
      refuse(403, "This credential does not exist", { errorCode: "NOT_CREDENTIAL" });
    }
    const timestamp = headers["x-ovh-timestamp"];
    if (!(Math.abs(Number(timestamp) - this.now()) <= TOLERATED_SKEW_SECONDS)) {
      refuse(400, "Query out of time", { errorCode: "QUERY_TIME_OUT" });
    }
    // OVH's Go client signs the URL with its port, and its Node client without.
    const accepted = [url.host, url.hostname].map((host) => {
      const target = `${url.protocol}//${host}${url.pathname}${url.search}`;
      const parts = [OVH_KEYS.applicationSecret, OVH_KEYS.consumerKey, method, target, body, timestamp];
      return `$1$${createHash("sha1").update(parts.join("+")).digest("hex")}`;
    });
    if (!accepted.includes(String(headers["x-ovh-signature"]))) {
      refuse(400, "Invalid signature", { errorCode: "INVALID_SIGNATURE" });
    }
  }
}
