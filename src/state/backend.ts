import { hostname, userInfo } from "node:os";
import { type Problem, SettleError } from "../model/diagnostic.ts";
import type { ConnectContext } from "../model/provider.ts";

/**
 * Keeps opaque rows for each stack, and locks them. Encryption, batching and retrying are `EncryptedStore`'s.
 * An `UnreachableError` means that trying again may help; a `SettleError` that it will not.
 */
export interface Backend {
  /** Where a stack is kept, for messages. Holds no credential. */
  describe(stack: string): string;
  stacks(): Promise<string[]>;
  /** A consistent view. Needs only read access, takes no lock, and changes nothing. */
  read(stack: string): Promise<Snapshot>;
  /** One file of a stack's history. Like `read`, it takes no lock. */
  readHistory(stack: string, name: string): Promise<Buffer | undefined>;
  /** Rejects at once if somebody holds the lock. */
  lock(stack: string, holder: string, warn?: (problem: Problem) => void): Promise<Session>;
  /** Takes the lock from its holder, who can then write nothing. Returns who that was. */
  unlock(stack: string): Promise<string | undefined>;
}

export interface Snapshot {
  /** Absent for a stack that was never written. */
  readonly head?: string;
  readonly rows: ReadonlyMap<string, Buffer>;
}

export interface Commit {
  readonly head: string;
  readonly put: ReadonlyMap<string, Buffer>;
  readonly remove: readonly string[];
  /** Every row is written again, and what they held before must not linger: the key changed. */
  readonly purge?: boolean;
  /** `put` is the whole state. Whatever is stored goes, even if it cannot be read. */
  readonly overwrite?: boolean;
}

/** Named files beside a stack's state. They stay readable when the state is not, and version 0.1.0 never sees them. */
export interface HistoryFiles {
  get(name: string): Promise<Buffer | undefined>;
  /** Atomic and durable. To replace a file, `get` it first. */
  put(name: string, body: Buffer): Promise<void>;
  list(): Promise<string[]>;
  remove(names: readonly string[]): Promise<void>;
}

/** A held lock. Calls are made one at a time. */
export interface Session {
  readonly history: HistoryFiles;
  /** Separate from taking the lock, so that a stack that cannot be read can still be erased. */
  read(): Promise<Snapshot>;
  /** Atomic and durable. After an `UnreachableError` it is called again with the same commit. */
  commit(commit: Commit): Promise<void>;
  erase(): Promise<void>;
  /** Never rejects: a lock that cannot be released lapses by itself. */
  release(): Promise<void>;
}

/** Who is about to take a lock, in words for whoever finds it taken. */
export function describeHolder(command: string, env: ConnectContext["env"]): string {
  const job = env.GITHUB_RUN_ID ?? env.CI_JOB_ID ?? env.BUILD_ID;
  const where = [`settle ${command}`, `process ${process.pid}`, ...(job ? [`CI job ${job}`] : [])].join(", ");
  const since = new Date().toISOString().replace(/\.\d+/, "");
  return `${describeUser(env)} (${where}) since ${since}`;
}

export function describeUser(env: ConnectContext["env"]): string {
  return `${env.GITHUB_ACTOR ?? env.USER ?? userName()}@${hostname()}`;
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a uid that has no name.
    return "unknown";
  }
}

export const UNNAMED_HOLDER = "a run that is just starting";

export function locked(stack: string, holder: string, how: { lapses: string; breakable: boolean }): SettleError {
  return new SettleError({
    code: "stack-locked",
    summary: `Stack "${stack}" is locked by another run`,
    detail: `Held by ${holder}.\n${how.lapses}`,
    next: how.breakable
      ? {
          text: "Wait for it to end. If it is stuck, take its lock:",
          commands: [`settle state unlock --stack ${stack}`],
        }
      : { text: "Wait for it to end, or stop that process." },
  });
}

export function lockLost(stack: string): SettleError {
  return new SettleError({
    code: "lock-lost",
    summary: `This run no longer holds the lock on stack "${stack}"`,
    detail:
      "The lock lapsed or was taken away, so this run saves and starts nothing more. " +
      "Calls that it had already sent are in the journal, and the next run settles them.",
  });
}

export function isDamage(error: unknown): error is SettleError {
  return error instanceof SettleError && error.diagnostics[0]?.code === "corrupt-state";
}

export function corrupt(where: string, detail: string): SettleError {
  return new SettleError({
    code: "corrupt-state",
    summary: `The state in ${where} is damaged`,
    detail: `${detail} Nothing was changed.`,
    next: {
      text: "Restore it from a backup. To load an export instead, keep a copy of what is there, then:",
      commands: ["settle stack rm STACK --force", "settle state import FILE --stack STACK"],
    },
  });
}
