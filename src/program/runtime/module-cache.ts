import { executionAsyncResource } from "node:async_hooks";
import { ownerOf } from "./activity.ts";
import type { Frame } from "./frame.ts";
import { captureCallStack, stackLines } from "./sources.ts";

const WHOLE_STACK = 100;
const checked = new WeakSet<object>();

/**
 * Whether the running code is the top level of a module that Node will cache. The next run in this process would not
 * run it again, and would take its resources for removed. Reading a stack is slow, so it is done once a turn.
 */
export function isLoadingCachedModule(frame: Frame): boolean {
  const turn = executionAsyncResource();
  if (ownerOf(turn)?.frame !== frame || checked.has(turn)) return false;
  const lines = stackLines(captureCallStack(WHOLE_STACK, isLoadingCachedModule));
  const loader = lines.findIndex((line) => /^\s+at (ModuleJob\.run|Module\._compile) /.test(line));
  const bundle = frame.run.sources.bundle?.name;
  if (loader > 0 && !(bundle && lines[loader - 1]?.includes(bundle))) return true;
  checked.add(turn);
  return false;
}
