import type { Address } from "../../model/address.ts";
import type { Marked, Provider, ProviderPackage } from "../../model/provider.ts";
import type { Attributes } from "../../model/value.ts";
import { encode } from "../../model/value-codec.ts";
import { ask } from "./attempt.ts";
import type { Run } from "./context.ts";
import { learnSecrets } from "./secrecy.ts";

export interface Connection {
  readonly provider: Provider;
  readonly identity: string | undefined;
}

/** One connection for each package and config. */
export class Connections {
  readonly #opened = new Map<string, Promise<Connection>>();
  readonly #providers: Promise<Provider>[] = [];

  constructor(private readonly run: Run) {}

  open(address: Address, source: ProviderPackage, config: Marked<Attributes>): Promise<Connection> {
    const key = `${source.name} ${encode(config.value)}`;
    const existing = this.#opened.get(key);
    if (existing) return existing;
    learnSecrets(this.run.secrets, config.value, config.secretPaths);
    const connection = this.#connect(address, source, config.value);
    this.#opened.set(key, connection);
    return connection;
  }

  /** What a config leads to can change when a resource does: a cluster is replaced behind the same path. */
  reopen(address: Address, source: ProviderPackage, config: Marked<Attributes>): Promise<Connection> {
    learnSecrets(this.run.secrets, config.value, config.secretPaths);
    return this.#connect(address, source, config.value);
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#providers.map(async (provider) => (await provider).close?.()));
  }

  async #connect(address: Address, source: ProviderPackage, config: Attributes): Promise<Connection> {
    const { run } = this;
    const provider = await ask(run, address, ({ warn }) => {
      const connecting = source.connect(config, {
        ...run.request.project,
        addSecret: (text) => run.secrets.add(text),
        mask: (text) => run.secrets.mask(text),
        warn,
      });
      this.#providers.push(connecting);
      return connecting;
    });
    return { provider, identity: provider.identity && (await ask(run, address, async () => provider.identity?.())) };
  }
}
