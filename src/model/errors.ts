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

/** Thrown by `find` when it could ask, and the answer does not say whether the create made something. */
export class CannotTellError extends Error {
  override readonly name = "CannotTellError";

  /** `importId` names an object that may be the create's. */
  constructor(
    message: string,
    readonly importId?: string,
  ) {
    super(message);
  }
}

/** Thrown by `plan` or `lookup` when the provider cannot answer until something else exists. `cause` is its error. */
export class DeferredError extends Error {
  override readonly name = "DeferredError";

  /** `secretInputs` names the inputs that hold a secret, since there is no plan to say so. */
  constructor(
    message: string,
    cause?: Error,
    readonly secretInputs?: readonly string[],
  ) {
    super(message, { cause });
  }
}
