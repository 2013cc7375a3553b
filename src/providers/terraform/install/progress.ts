import type { Problem } from "../../../model/diagnostic.ts";
import type { Project } from "./machine.ts";

export interface InstallProgress {
  readonly source: string;
  readonly version?: string;
  readonly phase: "resolving" | "downloading" | "verifying" | "unpacking" | "generating" | "importing";
  /** Bytes while downloading and unpacking, objects while importing. A server need not tell the total. */
  readonly done?: number;
  readonly total?: number;
}

export interface InstallContext extends Project {
  readonly signal?: AbortSignal;
  onProgress?(progress: InstallProgress): void;
  warn?(problem: Problem): void;
}
