import { matchAddress } from "../../model/address-match.ts";
import type { Marked } from "../../model/provider.ts";
import type { ProviderRecord, Uid } from "../../model/state.ts";
import { type Attributes, attribute, isKnown } from "../../model/value.ts";
import { LOST_PACKAGE } from "../../model/verify-state.ts";
import type { Pass } from "../evaluate/pass.ts";
import { Blocked, couldNotAsk } from "../runtime/blocked.ts";
import type { Connection } from "../runtime/connections.ts";
import type { Run } from "../runtime/context.ts";
import { SKIPPED, Strength, type Task, TaskTable } from "../runtime/tasks.ts";
import { identityChanged, isSameInstance, type Locality, locality, type ProviderView } from "./locality.ts";
import { hasMoved, type Relocation, relocation, type Settings, settingsOf } from "./relocation.ts";

export interface Route extends Connection {
  /** Through the config in state, because the program's is unknown, absent, or leads somewhere new. */
  readonly stored: boolean;
  /** Its settings say that it may lead somewhere else than where the resources were made. */
  readonly moved?: Relocation;
}

/** How to reach what each stored provider made: by today's config wherever that still leads there. */
export class Routes {
  readonly #routes: TaskTable<Uid, Route>;
  readonly #rebound: ReadonlySet<string>;
  readonly #accepted = new Map<Uid, Relocation>();

  constructor(
    private readonly run: Run,
    private readonly pass: Pass,
  ) {
    const addresses = [...run.ledger.providers.values()].map((record) => record.address);
    this.#rebound = new Set(run.options.rebind?.map((text) => matchAddress(text, addresses)));
    this.#routes = new TaskTable(
      run.tasks,
      (uid) => this.recordOf(uid).address,
      (uid, task) => run.on(this.recordOf(uid), () => this.#find(this.recordOf(uid), task)),
    );
  }

  to(providerUid: Uid): Task<Route> {
    return this.#routes.of(providerUid);
  }

  recordOf(providerUid: Uid): ProviderRecord {
    const record = this.run.ledger.providers.get(providerUid);
    if (!record) throw new Error(`the state lacks the provider record ${providerUid}`);
    return record;
  }

  locality(stored: ProviderRecord, view: ProviderView): Exclude<Locality, "astray"> {
    const found = locality(stored, view);
    if (found !== "astray") return found;
    if (this.#rebound.has(stored.address)) return "here";
    throw identityChanged(stored, view.connection?.identity);
  }

  /** Whether what was made through this stored provider is where a declared one points. */
  isHere(providerUid: Uid, view: ProviderView): boolean {
    return this.locality(this.recordOf(providerUid), view) === "here";
  }

  /** The way through a declared provider that `isHere`. */
  through(stored: ProviderRecord, view: ProviderView, connection: Connection): Route {
    return { ...connection, stored: false, moved: this.relocation(stored, settingsOf(view)) };
  }

  /** How a provider's settings have moved from what state pins, unless the user has accepted that. */
  relocation(stored: ProviderRecord, now: Settings): Relocation | undefined {
    const found = relocation(stored, now);
    if (!found) return undefined;
    if (!this.#rebound.has(stored.address)) {
      this.run.reporter.warn(hasMoved(found));
      return found;
    }
    this.#accepted.set(stored.uid, found);
    return undefined;
  }

  /** The stored providers that the user allowed to point elsewhere, with what they reach now. */
  async rebound(): Promise<ProviderRecord[]> {
    const records: ProviderRecord[] = [];
    for (const [uid, task] of this.#routes.started) {
      const record = this.run.ledger.providers.get(uid);
      const route = record && this.#rebound.has(record.address) && (await task.result.catch(() => undefined));
      if (route) records.push({ ...record, ...this.#accepted.get(uid)?.after, identity: route.identity });
    }
    return records;
  }

  async #find(stored: ProviderRecord, task: Task): Promise<Route> {
    const { catalog, connections, request } = this.run;
    if (stored.package === LOST_PACKAGE) throw couldNotAsk(stored, "the state has no record of its provider");
    const declared = catalog.providers.get(stored.address);
    const view = declared && isSameInstance(stored, declared) ? await this.#viewOf(declared, task) : undefined;
    if (view?.connection && this.locality(stored, view) === "here") return this.through(stored, view, view.connection);

    const fresh = declared || stored.superseded ? undefined : request.evaluator.configFor(stored.address);
    const source =
      declared?.package.name === stored.package
        ? declared.package
        : await request.evaluator.loadPackage(stored.package);
    const config = {
      value: { ...stored.config, ...fresh?.value },
      secretPaths: [...stored.secretPaths, ...(fresh?.secretPaths ?? [])],
    };
    const connection = await connections.open(stored.address, source, withEphemerals(stored, config, view));
    const { identity } = connection;
    if (stored.identity !== undefined && identity !== undefined && identity !== stored.identity) {
      if (stored.superseded || view?.connection)
        throw couldNotAsk(stored, `its stored config now leads to ${identity}`);
      if (!this.#rebound.has(stored.address)) throw identityChanged(stored, identity);
    }
    return { ...connection, stored: true, moved: this.relocation(stored, { package: source, config, connection }) };
  }

  async #viewOf(declared: ProviderView["declaration"], task: Task): Promise<ProviderView | undefined> {
    try {
      const view = await task.prefer(this.pass.providers.of(declared), Strength.preferred);
      return view === SKIPPED ? undefined : view;
    } catch (error) {
      // The stored config stands in when something that the declared one reads has failed, but not when the provider
      // itself rejects the declared one: that would hide expired credentials, or a mistake.
      if (error instanceof Blocked && error.address !== declared.address) return undefined;
      throw error;
    }
  }
}

/** Without them a provider would fall back on whatever credentials it finds, which may lead anywhere. */
function withEphemerals(
  stored: ProviderRecord,
  config: Marked<Attributes>,
  view: ProviderView | undefined,
): Marked<Attributes> {
  return (stored.ephemeral ?? []).reduce((whole, name) => {
    const value = attribute(config.value, name) ?? (view && attribute(view.config.value, name));
    if (value === undefined || !isKnown(value)) {
      throw couldNotAsk(stored, `its setting ${name} is ephemeral, and the program cannot give it now`, {
        text: "Keep the provider in the program until its resources are gone, and remove them before replacing what it points at.",
      });
    }
    return { value: { ...whole.value, [name]: value }, secretPaths: [...whole.secretPaths, [name]] };
  }, config);
}
