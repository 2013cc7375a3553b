import { existsSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, type Problem, SettleError } from "../../model/diagnostic.ts";
import { shellWord } from "../../model/shell-word.ts";
import type { ResourceRecord, StateRecord } from "../../model/state.ts";
import type { DataKey } from "../../secrets/data-key.ts";
import { MAX_ENVELOPE_BYTES, openEnvelope, sealEnvelope } from "../../secrets/envelope.ts";
import type { EncryptedStore } from "../../state/encrypted-store.ts";
import { LOCAL_FOLDER, makeIgnoredFolder, writeDurably } from "../../state/local-files.ts";
import { MIGRATIONS, migrate, STATE_EXPORT } from "../../state/migrations.ts";
import { parseJson } from "../../support/parse-json.ts";
import { readTextFile } from "../../support/text-file.ts";
import type { Workspace } from "../project/workspace.ts";
import { resourcesIn } from "./records.ts";
import { Viewer } from "./viewer.ts";

/*
 * A rescue file holds the state that a run could not save. It is an ordinary export, so that it can be imported into
 * another store, with one more field that says where it belongs.
 */

interface Origin {
  readonly where: string;
  /** Of the run's last commit that the store acknowledged. */
  readonly serial: number;
  /** Of every state that the run opened or tried to commit. */
  readonly fingerprints: readonly string[];
  /** The uids of the finished creates that it did not save. */
  readonly unsaved: readonly string[];
}

/** Keeps a rescue file for as long as a run's commits are stalled, since the run may be killed while it waits. */
export class Rescue {
  readonly #file: string;
  #stalled = false;
  #due: NodeJS.Immediate | undefined;
  /** The uids of the creates already named in a warning. Undefined until the first warning. */
  #reported: Set<string> | undefined;

  constructor(
    private readonly workspace: Workspace,
    private readonly store: EncryptedStore,
    private readonly where: string,
  ) {
    // With a forward slash, the name needs no quotes in a printed command, even on Windows.
    this.#file = `${LOCAL_FOLDER}/${workspace.stack}.${Date.now()}.rescue`;
  }

  update(stalled: boolean): void {
    this.#stalled = stalled;
    // Many results may arrive in one turn of the event loop.
    this.#due ??= setImmediate(() => this.flush());
  }

  flush(): void {
    if (!this.#due) return;
    clearImmediate(this.#due);
    this.#due = undefined;
    const { workspace, store, where } = this;
    const path = join(workspace.dir, this.#file);
    // A file that stays behind is harmless: the state has all that it holds.
    if (!this.#stalled) return void attempt(() => rmSync(path, { force: true }));

    const { records, fingerprints, unsaved: backlog } = store.progress();
    const known = new Set(objectsIn(store.records).map(({ uid }) => uid));
    const created = objectsIn(records).filter(({ uid }) => !known.has(uid));
    const { key, serial } = store;
    if (created.length === 0 || !key) return;
    const unsaved = created.filter(({ uid }) => backlog.has(uid));
    const failure = attempt(() => {
      makeIgnoredFolder(dirname(path));
      writeDurably(
        path,
        sealRescue(key, records, { where, serial, fingerprints, unsaved: unsaved.map(({ uid }) => uid) }),
      );
    });

    const news = unsaved.filter(({ uid }) => !this.#reported?.has(uid));
    if (this.#reported && news.length === 0) return;
    this.#reported = new Set(unsaved.map(({ uid }) => uid));
    const ids = news.length > 0 ? `Created, and not in the state:\n${listIds(news, records)}` : undefined;
    workspace.warn(failure === undefined ? rescued(this.#file, ids) : notRescued(this.#file, failure, ids));
  }
}

function rescued(file: string, ids: string | undefined): Problem {
  return {
    code: "results-rescued",
    summary: `Until the state has them, the results of this run are kept, encrypted, in ${file}`,
    detail: ids,
    next: {
      text: "The next run in this folder takes that file in. If the store is gone for good, name a new one, then:",
      commands: [`settle state import ${shellWord(file)}`],
    },
  };
}

function notRescued(file: string, failure: string, ids: string | undefined): Problem {
  return {
    code: "results-not-saved",
    summary: `The results of this run cannot be kept in ${file} either`,
    detail: [failure, ids].filter(Boolean).join("\n"),
    next: { text: "If the run ends without saving them, adopt each later:", commands: ["settle import ADDRESS ID"] },
  };
}

/** Returns why it failed. */
function attempt(work: () => void): string | undefined {
  try {
    return void work();
  } catch (error) {
    return messageOf(error);
  }
}

/** Lays a stack's rescue files over its state. A writer stores the result and removes them; a reader changes nothing. */
export async function takeInRescues(
  workspace: Workspace,
  store: EncryptedStore,
  where: string,
  writing: boolean,
): Promise<void> {
  for (const file of rescueFiles(workspace)) {
    const { records, origin } = await openRescue(workspace, file);
    const untouched =
      store.fingerprint === "" ? where === origin.where : origin.fingerprints.includes(store.fingerprint);
    if (!untouched && where !== origin.where) {
      workspace.warn({
        code: "rescue-elsewhere",
        summary: `${file} holds results that belong in ${origin.where}, so it was not taken in`,
        next: { text: "Run against that state, or import the file into this one and then delete it." },
      });
      continue;
    }
    // A store that went back in time may also lack creates that it had acknowledged.
    const unsaved = new Set(origin.unsaved);
    const wanted = objectsIn(records).filter(({ uid }) => unsaved.has(uid) || store.serial < origin.serial);
    const merged = untouched ? { records, left: [] } : mergeCreates(store.records, wanted);
    await store.adopt(merged.records);
    if (merged.left.length > 0) {
      workspace.warn({
        code: "rescue-conflict",
        summary: `The state changed after ${file} was written, and has no place for these objects`,
        detail: listIds(merged.left, records),
        next: { text: "Nothing manages them. Delete them by hand, or import them under other names." },
      });
    }
    workspace.warn({
      code: "rescue-taken-in",
      summary: writing
        ? `Took in the results that an earlier run left in ${file}`
        : `This counts the results that an earlier run left in ${file}. The next run stores them`,
    });
    if (writing) rmSync(join(workspace.dir, file));
  }
}

/** Deletes the rescue files of a removed stack. One for another store may be the only record of its objects, so it stays. */
export async function removeRescues(workspace: Workspace): Promise<void> {
  const where = (await workspace.backend()).describe(workspace.stack);
  for (const file of rescueFiles(workspace)) {
    const rescue = await openRescue(workspace, file).catch(() => undefined);
    if (!rescue || rescue.origin.where === where) rmSync(join(workspace.dir, file));
  }
}

/** Relative to the project, oldest first. */
export function rescueFiles({ dir, stack }: Workspace): string[] {
  const folder = join(dir, LOCAL_FOLDER);
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  return names
    .filter((name) => /^(.+)\.\d+\.rescue$/.exec(name)?.[1] === stack)
    .map((name) => `${LOCAL_FOLDER}/${name}`);
}

/**
 * Merges rescued creates into a state that another run has changed since. That state wins: a create is taken in only if
 * its intent is still open, or if its address is free and its provider known. `left` are the creates with no place.
 */
function mergeCreates(
  stored: readonly StateRecord[],
  creates: readonly ResourceRecord[],
): { records: StateRecord[]; left: ResourceRecord[] } {
  const merged = new Map(stored.map((record) => [record.uid, record]));
  const objectOf = ({ type, address, object }: ResourceRecord): string => JSON.stringify([type, address, object.id]);
  const known = new Set(objectsIn(stored).map(objectOf));
  const taken = new Set(resourcesIn(stored).map(({ address }) => address));
  const left: ResourceRecord[] = [];
  for (const record of creates.filter((create) => !known.has(objectOf(create)))) {
    const intent = merged.get(record.uid);
    if (intent?.kind === "resource" && intent.status === "creating") {
      merged.set(record.uid, { ...record, address: intent.address, deposed: intent.deposed });
    } else if (!intent && !taken.has(record.address) && merged.has(record.provider)) {
      merged.set(record.uid, record);
    } else if (!intent || (intent.kind === "resource" && intent.object.id !== record.object.id)) left.push(record);
  }
  return { records: [...merged.values()], left };
}

/** The records that stand for an object that is known to have been made. */
function objectsIn(records: readonly StateRecord[]): ResourceRecord[] {
  return resourcesIn(records).filter(({ status }) => status !== "creating");
}

function listIds(resources: readonly ResourceRecord[], records: readonly StateRecord[]): string {
  return resources
    .map(new Viewer(records).summary)
    .map(({ address, id }) => `  ${address} (id ${id})`)
    .join("\n");
}

function sealRescue(key: DataKey, records: readonly StateRecord[], origin: Origin): string {
  const envelope: object = JSON.parse(sealEnvelope(STATE_EXPORT, key, records));
  return JSON.stringify({ ...envelope, origin: key.seal(JSON.stringify(origin), "rescue").toString("base64") });
}

async function openRescue(
  workspace: Workspace,
  file: string,
): Promise<{ records: readonly StateRecord[]; origin: Origin }> {
  try {
    const text = readTextFile(join(workspace.dir, file), { shownAs: file, maxBytes: MAX_ENVELOPE_BYTES });
    const { content, key, format } = await openEnvelope(STATE_EXPORT, text, file, workspace.keychain);
    const origin = key.open(Buffer.from(String(JSON.parse(text).origin), "base64"), "rescue");
    if (origin === undefined) throw new Error("It is not as Settle wrote it.");
    return { records: migrate(content as StateRecord[], format, MIGRATIONS), origin: parseJson(origin) as Origin };
  } catch (error) {
    throw new SettleError({
      code: "unreadable-rescue",
      summary: `Cannot take in ${file}, where an earlier run left results that it could not save`,
      detail: messageOf(error),
      next: { text: "Mend that, or move the file away and import the objects that the run named." },
    });
  }
}
