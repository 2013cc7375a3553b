import type { SettleError } from "../../model/diagnostic.ts";
import { UnreachableError } from "../../model/errors.ts";
import { textOf } from "./plugin/diagnostics.ts";

/* The protocol has no error codes, so these are the words of Go's network stack and of the common API clients. */
const NETWORK =
  /dial (?:tcp|unix)|connection (?:refused|reset)|no such host|i\/o timeout|TLS handshake|deadline exceeded/i;
const REFUSED = /(?:status ?code|HTTP|status)\W{0,3}(?:40[13]|429|5\d\d)\b|authentication failed|\bunauthorized\b/i;

/** "Could not ask" if that is what the provider's words say; otherwise the fault as it is. */
export function unreachableOr(failure: SettleError): Error {
  const text = textOf(failure);
  return NETWORK.test(text) || REFUSED.test(text) ? new UnreachableError(text) : failure;
}
