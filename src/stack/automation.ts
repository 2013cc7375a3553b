import type {
  CommandResult,
  DestroyOptions,
  OutputsOptions,
  PreviewOptions,
  RefreshOptions,
  StackOptions,
  UpOptions,
} from "./types.ts";

export type * from "./types.ts";

export declare class Stack {
  static open(options?: StackOptions): Promise<Stack>;
  readonly name: string;
  preview(options?: PreviewOptions): Promise<CommandResult>;
  up(options?: UpOptions): Promise<CommandResult>;
  refresh(options?: RefreshOptions): Promise<CommandResult>;
  destroy(options?: DestroyOptions): Promise<CommandResult>;
  outputs(options?: OutputsOptions): Promise<Record<string, unknown>>;
}
