import type { Client as TkeApi } from "tencentcloud-sdk-nodejs-tke/tencentcloud/services/tke/v20180525/tke_client.js";
import { systemClock } from "../../model/clock.ts";
import { OutcomeUnknownError } from "../../model/errors.ts";
import type { ConnectContext } from "../../model/provider.ts";
import { HttpClient } from "../../support/http.ts";
import { endpointUrl, neverSent, retrying } from "../../support/network.ts";
import { NoAnswerError, ThrottledError, translate } from "./errors.ts";
import type { Settings } from "./settings.ts";

const VERSIONS = { tke: "2018-05-25", as: "2018-04-19", cvm: "2017-03-12", sts: "2018-08-13" } as const;
const PAGE_SIZE = 100;
const PAUSES_MS = [100, 400];
/** The API allows about 20 calls a second to each action. */
const SPACING_MS = 1000 / 15;
const TIMEOUT_SECONDS = 30;

type Service = keyof typeof VERSIONS;
type TkeAction = Extract<keyof TkeApi, Capitalize<string>>;

export class TencentClient {
  readonly #http: HttpClient;
  readonly #nextTurn = new Map<string, number>();

  constructor(
    readonly settings: Settings,
    env: ConnectContext["env"],
  ) {
    this.#http = new HttpClient(env);
    // Refuses a bad endpoint at connect, and not at the first call.
    this.#urlOf("tke");
  }

  tke<A extends TkeAction>(action: A, request: Parameters<TkeApi[A]>[0], signal?: AbortSignal) {
    return this.call<Awaited<ReturnType<TkeApi[A]>>>("tke", action, request ?? {}, signal);
  }

  /** A `Create…` action is sent once, and throws `OutcomeUnknownError` if its reply is lost. The rest can be repeated. */
  async call<T>(service: Service, action: string, request: object, signal?: AbortSignal): Promise<T> {
    const sdk = await this.#sdkFor(service);
    const attempt = async (): Promise<T> => {
      await this.#waitForTurn(action, signal);
      return sdk.request(action, request, { signal }).catch((thrown: unknown) => {
        const error = translate(action, thrown);
        const mayHaveActed = error instanceof NoAnswerError && action.startsWith("Create") && !neverSent(error.message);
        throw mayHaveActed ? new OutcomeUnknownError(error.message) : error;
      });
    };
    const isTransient = (error: unknown): boolean => error instanceof NoAnswerError || error instanceof ThrottledError;
    return retrying(attempt, { pauses: PAUSES_MS, isTransient, signal });
  }

  /** Every page of a list, whose items each reply holds under `field`. */
  async list<T>(service: Service, action: string, field: string, request: object, signal?: AbortSignal): Promise<T[]> {
    type Page = { TotalCount?: number } & Record<string, T[] | null | undefined>;
    const items: T[] = [];
    for (;;) {
      const page = await this.call<Page>(
        service,
        action,
        { ...request, Offset: items.length, Limit: PAGE_SIZE },
        signal,
      );
      const more = page[field] ?? [];
      items.push(...more);
      if (more.length === 0 || items.length >= (page.TotalCount ?? 0)) return items;
    }
  }

  close(): void {
    this.#http.close();
  }

  async #waitForTurn(action: string, signal?: AbortSignal): Promise<void> {
    const now = systemClock.now();
    const turn = Math.max(now, this.#nextTurn.get(action) ?? 0);
    this.#nextTurn.set(action, turn + SPACING_MS);
    if (turn > now) await systemClock.sleep(turn - now, signal);
  }

  #urlOf(service: Service): URL {
    return endpointUrl(this.settings.endpoint.replaceAll("{service}", service), "The Tencent Cloud endpoint");
  }

  async #sdkFor(service: Service) {
    const { CommonClient } = await import("tencentcloud-sdk-nodejs-common");
    const url = this.#urlOf(service);
    // Given no agent, the SDK would take `http_proxy` from the process and ignore `no_proxy`.
    const httpProfile = { protocol: `${url.protocol}//`, reqTimeout: TIMEOUT_SECONDS, agent: this.#http.agentFor(url) };
    const { credential, region } = this.settings;
    const profile = { language: "en-US", httpProfile } as const;
    return new CommonClient(url.host, VERSIONS[service], { credential, region, profile });
  }
}
