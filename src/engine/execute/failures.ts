import { causeChain, messageOf } from "../../model/diagnostic.ts";
import { OutcomeUnknownError } from "../../model/errors.ts";

/* What an error says about whether its call took effect. */

const CUT_CONNECTION =
  /^(ECONNRESET|EPIPE|ETIMEDOUT|UND_ERR_(SOCKET|HEADERS_TIMEOUT|BODY_TIMEOUT)|AbortError|TimeoutError)$/;
const DENIED =
  /\b(40[13]|EACCES|EPERM|forbidden|unauthori[sz]ed\w*|not (authori[sz]ed|allowed|permitted)|(access|permission) ?denied\w*)\b/i;

export function isLostReply(error: unknown): boolean {
  return causeChain(error).some(
    (link) =>
      link instanceof OutcomeUnknownError ||
      (link instanceof Error &&
        [link.name, (link as NodeJS.ErrnoException).code].some((tag) => CUT_CONNECTION.test(String(tag)))),
  );
}

/** The server was reached, and said that this caller may not. */
export function isDenial(error: unknown): boolean {
  return DENIED.test(messageOf(error));
}
