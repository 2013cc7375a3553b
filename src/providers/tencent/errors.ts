import { messageOf, SettleError } from "../../model/diagnostic.ts";
import { RetryableError, UnreachableError } from "../../model/errors.ts";

/** The API understood the request and will not do it. */
export class Refusal extends SettleError {
  constructor(
    readonly apiCode: string,
    summary: string,
  ) {
    super({ code: "tencent-refused", summary });
  }
}

/** The credentials are wrong, or lack a permission. */
class DeniedError extends UnreachableError {}

export class ThrottledError extends RetryableError {}

/** The network failed or the API broke down, so the request may or may not have been carried out. */
export class NoAnswerError extends UnreachableError {}

// The same suffix appears under several prefixes, and `InternalError.` is often a mistake of the caller's.
const DENIED = /^(AuthFailure|UnauthorizedOperation)|CamNoAuth$/;
const BUSY = /\.ClusterState$|^ResourceInUse/;
const BROKEN = /^(InternalError|ServiceUnavailable)$|Unex(pect|cept)edInternal$|QueryFailed$|\.Db$|Timeout$/;

/** Says what an error thrown by the SDK means to the engine. */
export function translate(action: string, error: unknown): Error {
  const { code, requestId, httpCode } = error as { code?: unknown; requestId?: string; httpCode?: number };
  if (typeof code !== "string" || !requestId) {
    const reason = httpCode ? `HTTP ${httpCode}` : messageOf(error);
    return new (httpCode === 429 ? ThrottledError : NoAnswerError)(`Tencent Cloud did not answer ${action}: ${reason}`);
  }
  const summary = `Tencent Cloud refused ${action}: ${messageOf(error)} (${code}, request ${requestId})`;
  if (code.startsWith("RequestLimitExceeded")) return new ThrottledError(summary);
  if (DENIED.test(code) && !action.startsWith("Create")) return new DeniedError(summary);
  if (BUSY.test(code)) return new RetryableError(summary);
  return BROKEN.test(code) ? new NoAnswerError(summary) : new Refusal(code, summary);
}

/** Pools have no such error code of their own. */
export function isClusterMissing(error: unknown): error is Refusal {
  return error instanceof Refusal && error.apiCode.endsWith(".ClusterNotFound");
}

/** Undefined where the API says that the cluster does not exist. */
export async function unlessClusterMissing<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isClusterMissing(error)) return undefined;
    throw error;
  }
}

/** Undefined where a permission is lacking, for calls that only add to what TKE itself says. */
export async function unlessDenied<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof DeniedError) return undefined;
    throw error;
  }
}
