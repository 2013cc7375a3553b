import { SettleError } from "../model/diagnostic.ts";
import type { StateRecord, Uid } from "../model/state.ts";
import { encode } from "../model/value-codec.ts";
import type { DataKey } from "../secrets/data-key.ts";
import { type EnvelopeKind, openEnvelope, sealEnvelope } from "../secrets/envelope.ts";
import type { Keychain } from "../secrets/keychain.ts";
import type { HistoryFiles } from "./backend.ts";
import { countChanges, type Difference, difference, type RecordCounts } from "./difference.ts";
import { formatAfter, MIGRATIONS, migrate } from "./migrations.ts";
import { applyVersion, sealVersion, type VersionFile, versionOfFile } from "./version-file.ts";

const INDEX = "index";
const KIND: EnvelopeKind = { name: "state history", format: 1 };

export interface Author {
  /** An ISO 8601 time. */
  readonly at: string;
  readonly who: string;
  readonly command: string;
  /** The git commit that the project was at. */
  readonly commit?: string;
}

export interface Version extends Author {
  readonly version: number;
  readonly counts: RecordCounts;
}

/** A stack's state at one moment. */
export interface State {
  readonly records: readonly StateRecord[];
  /** Empty for a stack that was never written. */
  readonly fingerprint: string;
  /** Absent if version 0.1.0 wrote it. */
  readonly author?: Author;
}

export interface HistorySettings {
  /** How many versions to keep. */
  readonly keep: number;
  readonly project?: string;
  readonly key: DataKey;
}

interface Entry {
  readonly about: Version;
  readonly fingerprint: string;
  /** Of its records. */
  readonly format: number;
  /** Its file holds every record. The others hold what changed since the entry before. */
  readonly whole: boolean;
  readonly file: VersionFile;
}

interface Index {
  readonly project?: string;
  /** The oldest version that is kept. Entries before it are there only because later ones build on them. */
  readonly oldest: number;
  /** Oldest first. */
  readonly entries: readonly Entry[];
}

/**
 * The versions of one stack: an index, encrypted under the stack's key, and a file for each version. A version is
 * recorded apart from the commits that made it, so the state may be ahead of the history: after a kill, or a run of
 * version 0.1.0. Such a state counts as the newest version, and the next writer records it before changing it.
 */
export class History {
  private constructor(
    private readonly get: HistoryFiles["get"],
    private readonly index: Index = { oldest: 1, entries: [] },
    /** What the index is encrypted under. */
    readonly key?: DataKey,
    /** Why the index could not be opened. The history then counts as empty. */
    readonly failure?: SettleError,
  ) {}

  static async read(get: HistoryFiles["get"], keychain: Keychain, where: string): Promise<History> {
    const body = await get(INDEX);
    if (!body) return new History(get);
    try {
      const { content, key } = await openEnvelope(KIND, body.toString(), `the history of ${where}`, keychain);
      return new History(get, content as Index, key);
    } catch (error) {
      if (!(error instanceof SettleError) || error.diagnostics[0]?.code === "newer-format") throw error;
      return new History(get, undefined, undefined, error);
    }
  }

  static async erase(files: HistoryFiles): Promise<void> {
    const names = (await files.list()).filter((name) => name.startsWith(INDEX) || versionOfFile(name) !== undefined);
    await files.remove(names);
  }

  get project(): string | undefined {
    return this.index.project;
  }

  /** Newest first. */
  async versions(current?: State): Promise<Version[]> {
    const { entries, oldest } = this.index;
    const versions = entries.map(({ about }) => about).filter(({ version }) => version >= oldest);
    if (current && this.#lacks(current)) versions.push((await this.#next(current, this.#newest)).about);
    return versions.reverse();
  }

  /** Undefined if its file, or one that it builds on, is damaged. */
  async records(version: number): Promise<readonly StateRecord[] | undefined> {
    const entries = this.index.entries.filter(({ about }) => about.version <= version);
    const entry = entries.at(-1);
    if (entry?.about.version !== version) return undefined;
    const records = new Map<Uid, StateRecord>();
    for (const { file } of entries.slice(entries.findLastIndex(({ whole }) => whole))) {
      if (!applyVersion(records, file, await this.get(file.name))) return undefined;
    }
    return migrate([...records.values()], entry.format, MIGRATIONS);
  }

  /** The versions that still open, newest first. Reads every file once. */
  async intact(): Promise<number[]> {
    const intact: number[] = [];
    let sound = false;
    for (const { about, whole, file } of this.index.entries) {
      sound = (whole || sound) && applyVersion(new Map(), file, await this.get(file.name));
      if (sound && about.version >= this.index.oldest) intact.unshift(about.version);
    }
    return intact;
  }

  /**
   * Makes `state` the newest version unless it is, prunes, and leaves the index under `key`. Safe to interrupt and to
   * repeat: a file counts only once the index names it. `previous` saves reading the version before.
   */
  async record(files: HistoryFiles, state: State, settings: HistorySettings, previous?: State): Promise<void> {
    const { keep, key, project } = settings;
    const entries = [...this.index.entries];
    if (this.#lacks(state)) {
      // Without an index, the files' names still tell which numbers were used.
      const newest = this.failure
        ? Math.max(0, ...(await files.list()).map((name) => versionOfFile(name) ?? 0))
        : this.#newest;
      const { about, change } = await this.#next(state, newest, previous);
      const format = formatAfter(MIGRATIONS);
      // Older files can be deleted only up to a whole copy, so there is one in every `keep` versions.
      const builtOn = entries.slice(entries.findLastIndex((entry) => entry.whole));
      const delta = builtOn.length < keep && builtOn[0]?.format === format ? change : undefined;
      const { file, body } = sealVersion(about.version, delta ?? { put: state.records, remove: [] });
      await files.put(file.name, body);
      entries.push({ about, fingerprint: state.fingerprint, format, whole: !delta, file });
    } else if (!this.key || encode(this.key.ring) === encode(key.ring)) return;

    const oldest = Math.max(this.index.oldest, entries.at(-keep)?.about.version ?? 0);
    const needed = entries.slice(
      Math.max(
        0,
        entries.findLastIndex(({ whole, about }) => whole && about.version <= oldest),
      ),
    );
    const index: Index = { project, oldest, entries: needed };
    await files.put(INDEX, Buffer.from(sealEnvelope(KIND, key, index)));
    if (needed.length === entries.length) return;
    const first = needed[0]?.about.version ?? 0;
    await files.remove((await files.list()).filter((name) => (versionOfFile(name) ?? first) < first));
  }

  get #newest(): number {
    return this.index.entries.at(-1)?.about.version ?? 0;
  }

  #lacks({ fingerprint }: State): boolean {
    return fingerprint !== "" && fingerprint !== this.index.entries.at(-1)?.fingerprint;
  }

  /** `state` as the version after `newest`, with what changed if that one can be read. */
  async #next(state: State, newest: number, previous?: State): Promise<{ about: Version; change?: Difference }> {
    const atHand = previous && previous.fingerprint === this.index.entries.at(-1)?.fingerprint;
    const before = atHand ? previous.records : await this.records(newest);
    const change = difference(before ?? [], state.records);
    const { at, who, command, commit }: Author = state.author ?? {
      at: new Date().toISOString(),
      who: "unknown",
      command: "unknown",
    };
    const about = { version: newest + 1, at, who, command, commit, counts: countChanges(before ?? [], change) };
    return { about, change: before && change };
  }
}
