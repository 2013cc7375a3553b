import { messageOf, SettleError } from "../../../model/diagnostic.ts";
import { OutcomeUnknownError, RetryableError, UnreachableError } from "../../../model/errors.ts";
import { isAttributes } from "../../../model/value.ts";
import { parseJson } from "../../../support/parse-json.ts";

export interface Cause {
  readonly reason?: string;
  readonly message?: string;
  readonly field?: string;
}

export interface Status {
  readonly message?: string;
  readonly reason?: string;
  readonly details?: { readonly name?: string; readonly kind?: string; readonly causes?: readonly Cause[] };
}

/** For the `catch` of a create: a request that got no answer may still have been carried out. */
export function rethrowAsUnknown(error: unknown): never {
  throw error instanceof UnreachableError ? new OutcomeUnknownError(messageOf(error)) : error;
}

export class Reply {
  readonly ok: boolean;
  private readonly json: unknown;

  constructor(
    readonly code: number,
    readonly text: string,
    private readonly server: string,
  ) {
    this.ok = code >= 200 && code < 300;
    this.json = parseJson(text);
  }

  /** Present when Kubernetes itself answered with a `Status`, rather than something in front of it. */
  get status(): Status | undefined {
    return isAttributes(this.json) && this.json.kind === "Status" ? (this.json as Status) : undefined;
  }

  get message(): string {
    return this.status?.message ?? `HTTP ${this.code}`;
  }

  get causes(): readonly Cause[] {
    return this.status?.details?.causes ?? [];
  }

  /** Only this proves that an object is absent. Any other 404 may come from a proxy, or be about the whole kind. */
  lacks(name: string): boolean {
    return this.code === 404 && this.status?.details?.name === name;
  }

  /** The body of a success. Anything else throws. */
  body<T>(): T {
    if (this.ok && isAttributes(this.json)) return this.json as T;
    throw this.failure();
  }

  failure(): Error {
    const { code, server, status } = this;
    if (code === 429) return new RetryableError(`${server} is throttling requests`);
    if (!status) return new UnreachableError(`${server} answered HTTP ${code}, and not as Kubernetes does`);
    if ([401, 403, 404].includes(code) || code >= 500) {
      return new UnreachableError(`${server} answered HTTP ${code}: ${this.message}`);
    }
    return new SettleError({ code: "kubernetes-refused", summary: "Kubernetes refused it", detail: this.message });
  }
}
