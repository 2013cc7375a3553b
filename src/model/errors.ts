/** Thrown by `delete` while something still uses the object. The delete is parked and tried again. */
export class InUseError extends Error {
  override readonly name = "InUseError";
}

/** Thrown by any operation that is safe to repeat and may then succeed, such as a throttled call. */
export class RetryableError extends Error {
  override readonly name = "RetryableError";
}

/** Thrown by `create` when the request may have taken effect, as when its reply was lost. */
export class OutcomeUnknownError extends Error {
  override readonly name = "OutcomeUnknownError";
}

/** The API could not be asked (network, 401, 403, 5xx). What needs it is held; the rest goes on. */
export class UnreachableError extends Error {
  override readonly name = "UnreachableError";
}
