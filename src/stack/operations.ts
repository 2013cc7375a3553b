// What the CLI does besides running a stack. All but `importObject` reject with a `SettleError`.
export { MAX_ENVELOPE_BYTES } from "../secrets/envelope.ts";
export { type ConfigEntry, getConfig, listConfig, removeConfig, setConfig } from "./config.ts";
export { type ImportOptions, type ImportResult, importObject } from "./import-object.ts";
export { initProject } from "./init.ts";
export { addKey, type KeyList, listKeys, removeKey, rotateKey } from "./keys.ts";
export { readOutputs } from "./outputs.ts";
export type { ResourceSummary } from "./records.ts";
export { listStacks, removeStack, type StackSummary, unlockState } from "./stacks.ts";
export { listState, type ResourceDetail, removeFromState, showState } from "./state.ts";
export { moveInState } from "./state-move.ts";
export { exportState, importState } from "./state-transfer.ts";
export type { Target } from "./workspace.ts";
