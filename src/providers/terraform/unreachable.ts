import { AbsentError, SettleError } from "../../model/diagnostic.ts";
import { UnreachableError } from "../../model/errors.ts";
import { textOf } from "./plugin/diagnostics.ts";

/* The protocol has no error codes, so these are the words of Go's network stack and of the common API clients. */
const NETWORK =
  /dial (?:tcp|unix)|connection (?:refused|reset)|no such host|i\/o timeout|TLS handshake|deadline exceeded/i;
const REFUSED = /(?:status ?code|HTTP|status)\W{0,3}(?:40[13]|429|5\d\d)\b|authentication failed|\bunauthorized\b/i;
const DENIED = /(?:status ?code|HTTP|status|error)\W{0,3}40[13]\b|access ?denied|forbidden|not authorized/i;
const CUT_OFF =
  /connection reset|broken pipe|\bEOF\b|i\/o timeout|deadline exceeded|Client\.Timeout|(?:status ?code|HTTP|status|error)\W{0,3}50[24]\b/i;
const ABSENT =
  /not ?found|no ?such(?! host)|does ?n[o']t exist|non-?existent|(?:couldn't|could not|cannot|unable to) find|\b404\b|empty result/i;
const NO_MATCH = /no matching|no results|no \S+ (?:was |were )?(?:found|matched)/i;
/** What is missing is the means to ask, or the answer is a gateway's. */
const NOT_THE_OBJECT = /credential|executable|\bprofile\b.*config|deserializ|page not found|<html/i;

/** The API was reached, and said that this caller may not. */
export function isDenial(failure: Error): boolean {
  return DENIED.test(failure instanceof SettleError ? textOf(failure) : failure.message);
}

/** A request was sent, and may have taken effect although no answer came. */
export function isCutOff(failure: SettleError): boolean {
  return CUT_OFF.test(textOf(failure));
}

/** Many importers fail where they could have answered that there is no such object. */
export function meansAbsent(failure: SettleError): boolean {
  return ABSENT.test(textOf(failure)) && !isDenial(failure) && unreachableOr(failure) === failure;
}

/** What a data source's failure means. */
export function lookupFailure(failure: SettleError): Error {
  const [text, meaning] = [textOf(failure), unreachableOr(failure)];
  const saysAbsent = (ABSENT.test(text) || NO_MATCH.test(text)) && !NOT_THE_OBJECT.test(text);
  return saysAbsent && meaning === failure && !isDenial(failure) ? AbsentError.from(failure) : meaning;
}

/** "Could not ask" if that is what the provider's words say; otherwise the fault as it is. */
export function unreachableOr(failure: SettleError): Error {
  const text = textOf(failure);
  return NETWORK.test(text) || REFUSED.test(text) ? new UnreachableError(text) : failure;
}
