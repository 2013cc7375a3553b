import type { IncomingHttpHeaders, OutgoingHttpHeaders } from "node:http";
import type { Readable } from "node:stream";

export interface Exchange {
  readonly method: string;
  readonly path: string;
  readonly headers: OutgoingHttpHeaders;
  readonly body?: string;
  /** The longest silence to put up with, in milliseconds. */
  readonly patience: number;
  readonly signal?: AbortSignal;
  /** Its reply stays open, as a watch's does. */
  readonly lasting?: boolean;
}

export interface Response {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly text: string;
  /** In place of `text`, for a lasting exchange that succeeded. */
  readonly stream?: Readable;
}

export function silence({ patience }: Exchange): Error {
  return new Error(`no answer in ${patience / 1000}s`);
}
