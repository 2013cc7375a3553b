// What the CLI does besides running a stack. All but `importObject` reject with a `SettleError`.
export { MAX_ENVELOPE_BYTES } from "../secrets/envelope.ts";
export { getConfig, isCollection, listConfig, removeConfig, setConfig } from "./project/config.ts";
export { initProject } from "./project/init.ts";
export { addKey, type KeyList, listKeys, removeKey, rotateKey } from "./project/keys.ts";
export { listStacks, removeStack, unlockState } from "./project/stacks.ts";
export type { Target } from "./project/workspace.ts";
export { importObject } from "./run/import-object.ts";
export { listHistory, type Restoration, restoreState } from "./state/history.ts";
export { readOutputs } from "./state/outputs.ts";
export type { ResourceSummary } from "./state/records.ts";
export { listState, removeFromState, showState } from "./state/state.ts";
export { moveInState } from "./state/state-move.ts";
export { exportState, importState } from "./state/state-transfer.ts";
