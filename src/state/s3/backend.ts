import { unescape as decodePath } from "node:querystring";
import type { ConnectContext } from "../../model/provider.ts";
import { didYouMean } from "../../model/suggest.ts";
import { type Backend, type Commit, isDamage, lockLost, type Session, type Snapshot } from "../backend.ts";
import { invalidUrl } from "./access.ts";
import { Bucket } from "./bucket.ts";
import { HistoryObjects } from "./history-objects.ts";
import { Journal } from "./journal.ts";
import { Lease, type LeaseTerms } from "./lease.ts";

const OPTIONS = ["region", "endpoint", "profile", "lease", "sse", "kms_key_id"];
const DEFAULT_LEASE_SECONDS = 30;

/** Under `PREFIX/STACK/`: `lock`, `snapshot`, `journal/N` and `history/`. */
export class S3Backend implements Backend {
  readonly #bucket: Bucket;
  readonly #prefix: string;
  readonly #leaseSeconds: number;

  constructor(
    private readonly url: URL,
    env: ConnectContext["env"],
    signal?: AbortSignal,
  ) {
    const unknown = [...url.searchParams.keys()].find((name) => !OPTIONS.includes(name));
    if (unknown)
      throw invalidUrl(
        `It has no option "${unknown}". ${didYouMean(unknown, OPTIONS) ?? `There are ${OPTIONS.join(", ")}.`}`,
      );
    if (!url.host) throw invalidUrl("It names no bucket. Write s3://BUCKET/PREFIX.");
    if (url.username) throw invalidUrl("Credentials go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or a profile.");
    this.#leaseSeconds = Number(url.searchParams.get("lease") ?? DEFAULT_LEASE_SECONDS);
    if (!(this.#leaseSeconds >= 1 && this.#leaseSeconds <= 3600))
      throw invalidUrl("lease is in seconds, from 1 to 3600.");
    const folders = decodePath(url.pathname).split("/").filter(Boolean);
    this.#prefix = folders.map((folder) => `${folder}/`).join("");
    this.#bucket = new Bucket(url, env, signal);
  }

  describe(stack: string): string {
    return `s3://${this.url.host}/${this.#prefix}${stack}`;
  }

  async stacks(): Promise<string[]> {
    const { folders } = await this.#bucket.list(this.#prefix);
    const written = await Promise.all(folders.map((folder) => this.#keysIn(folder, 1)));
    return folders.filter((_, index) => written[index]?.length).map((folder) => folder.slice(this.#prefix.length, -1));
  }

  read(stack: string): Promise<Journal> {
    return Journal.read(this.#bucket, this.#folderOf(stack), this.describe(stack));
  }

  async readHistory(stack: string, name: string): Promise<Buffer | undefined> {
    return (await this.#bucket.get(this.#historyFolderOf(stack) + name))?.body;
  }

  async lock(stack: string, holder: string): Promise<Session> {
    const terms = this.#termsFor(stack);
    const lease = await Lease.take(terms, holder);
    let journal: Journal | undefined;
    /** Whether this run, or one whose lock it took, may have a write in flight. */
    let unsettled = lease.seized;
    let written = false;
    let erased = false;
    const read = async (): Promise<Snapshot> => {
      journal = await this.read(stack);
      if (unsettled) await journal.fence();
      unsettled = false;
      return journal;
    };
    const deposed = async (): Promise<boolean> => (await journal?.overtaken()) === true;
    return {
      history: new HistoryObjects(this.#bucket, this.#historyFolderOf(stack), stack, deposed),
      read,
      commit: async (commit: Commit): Promise<void> => {
        await lease.confirm();
        if (commit.overwrite) {
          if (!(await Journal.overwrite(this.#bucket, this.#folderOf(stack), commit))) throw lockLost(stack);
          return void (await read());
        }
        unsettled = true;
        if (!(await journal?.append(commit))) throw lockLost(stack);
        [unsettled, written] = [false, true];
        if (commit.purge) await journal?.compact().catch(() => {});
      },
      erase: async (): Promise<void> => {
        await lease.confirm();
        await this.#bucket.delete(await this.#keysIn(this.#folderOf(stack), 0));
        await lease.stopRenewing();
        await this.#bucket.delete([terms.key]);
        erased = true;
      },
      release: async (): Promise<void> => {
        if (erased) return;
        // One that fails leaves a longer journal, which the next run compacts.
        if (written && !unsettled && journal?.wantsCompaction) await journal.compact().catch(() => {});
        await lease.release(!unsettled);
      },
    };
  }

  unlock(stack: string): Promise<string | undefined> {
    // The holder looks at its lease only now and then. The fence fails its very next write, and so its next create.
    return Lease.break(this.#termsFor(stack), async () => {
      try {
        await (await this.read(stack)).fence();
      } catch (error) {
        // A damaged state must still be unlocked, to be mended.
        if (!isDamage(error)) throw error;
      }
    });
  }

  /** The objects of a stack's state that have at least this size. */
  async #keysIn(folder: string, size: number): Promise<string[]> {
    const listings = await Promise.all([this.#bucket.list(`${folder}journal/`), this.#bucket.list(folder)]);
    return listings
      .flatMap(({ objects }) => objects)
      .filter((object) => object.size >= size && /^(snapshot|journal\/\d{12})$/.test(object.key.slice(folder.length)))
      .map(({ key }) => key);
  }

  #folderOf(stack: string): string {
    return `${this.#prefix}${stack}/`;
  }

  #historyFolderOf(stack: string): string {
    return `${this.#folderOf(stack)}history/`;
  }

  #termsFor(stack: string): LeaseTerms {
    return { bucket: this.#bucket, key: `${this.#folderOf(stack)}lock`, stack, seconds: this.#leaseSeconds };
  }
}
