import type { ApiObject } from "../connection/api.ts";

/** How long a wait may go without reading its object, should the watch be refused or have stalled. */
const LIFE = 2000;

/**
 * The last known state of large objects that are being waited for. A CustomResourceDefinition is often hundreds of
 * kilobytes, and reading it at every poll takes time from the API server that is busy establishing it.
 */
export class Sightings {
  private readonly byUid = new Map<string, { readonly live?: ApiObject; readonly at: number }>();

  note(live: ApiObject): void {
    this.byUid.set(live.metadata.uid, { live, at: Date.now() });
  }

  forget(uid: string): void {
    this.byUid.delete(uid);
  }

  /** A recent sighting, or else what `read` finds. */
  async latest(uid: string, read: () => Promise<ApiObject | undefined>): Promise<ApiObject | undefined> {
    const known = this.byUid.get(uid);
    if (known?.live && Date.now() - known.at < LIFE) return known.live;
    const reading = { at: Date.now() };
    this.byUid.set(uid, reading);
    const live = await read();
    // If the watch spoke during the read, even just to say that it has begun, the answer may be out of date.
    if (live?.metadata.uid === uid && this.byUid.get(uid) === reading) this.note(live);
    return live;
  }
}
