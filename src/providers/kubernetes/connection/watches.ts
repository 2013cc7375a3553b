import { setTimeout as sleep } from "node:timers/promises";
import { type ApiObject, type Collection, collectionPath } from "./api.ts";
import type { Client } from "./client.ts";

/** Shorter than the client's patience, so that a healthy stream ends before it is taken for a stalled one. */
const STREAM_SECONDS = 50;
const FIRST_PAUSE = 100;
const LONGEST_PAUSE = 5000;

/** Gets the object that changed, or nothing when changes may have been missed. */
export type Listener = (object?: ApiObject) => void;

interface Watch {
  readonly listeners: Set<Listener>;
  readonly stop: AbortController;
  /** Resolves once later changes will be heard, or the first try at that has failed. */
  readonly started: Promise<void>;
}

/** One watch for each kind and namespace, open while anything listens. It only says when to look again. */
export class Watches {
  private readonly open = new Map<string, Watch>();

  constructor(private readonly client: Client) {}

  listen(collection: Collection, listener: Listener, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return Promise.resolve();
    const path = collectionPath(collection);
    const watch = this.open.get(path) ?? this.start(path);
    watch.listeners.add(listener);
    const leave = () => {
      watch.listeners.delete(listener);
      if (watch.listeners.size > 0) return;
      this.open.delete(path);
      watch.stop.abort();
    };
    signal.addEventListener("abort", leave, { once: true });
    return watch.started;
  }

  close(): void {
    for (const watch of this.open.values()) watch.stop.abort();
  }

  private start(path: string): Watch {
    const listeners = new Set<Listener>();
    const stop = new AbortController();
    const tell: Listener = (object) => {
      for (const listener of listeners) listener(object);
    };
    const started = new Promise<void>((resolve) => void this.follow(path, tell, resolve, stop.signal));
    const watch = { listeners, stop, started };
    this.open.set(path, watch);
    return watch;
  }

  private async follow(path: string, tell: Listener, started: () => void, signal: AbortSignal): Promise<void> {
    let version: string | undefined;
    let pause = FIRST_PAUSE;
    while (!signal.aborted) {
      try {
        if (version === undefined) {
          const reply = await this.client.send({ path, query: { limit: 1 }, signal });
          version = reply.body<ApiObject>().metadata.resourceVersion;
          started();
          tell();
        }
        for await (const { type, object } of this.events(path, version, signal)) {
          // An error is nearly always 410, "too old": what happened since can only be learnt by looking.
          version = type === "ERROR" ? undefined : object.metadata.resourceVersion;
          if (type === "ERROR") break;
          pause = FIRST_PAUSE;
          if (type !== "BOOKMARK") tell(object);
        }
      } catch {
        // Whatever is wrong, the engine's own polls will meet it and report it.
        version = undefined;
        started();
      }
      await sleep(pause * (0.5 + Math.random()), undefined, { signal, ref: false }).catch(() => undefined);
      pause = Math.min(pause * 2, LONGEST_PAUSE);
    }
  }

  private async *events(path: string, resourceVersion: string | undefined, signal: AbortSignal) {
    const query = { watch: true, resourceVersion, allowWatchBookmarks: true, timeoutSeconds: STREAM_SECONDS };
    const stream = await this.client.stream({ path, query, signal });
    if (!stream) throw new Error("the watch was refused");
    let unfinished = "";
    for await (const chunk of stream.setEncoding("utf8")) {
      const lines: string[] = chunk.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      for (const line of lines.filter(Boolean)) yield JSON.parse(line) as { type: string; object: ApiObject };
    }
  }
}
