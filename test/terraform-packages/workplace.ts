import assert from "node:assert/strict";
import { join } from "node:path";
import { installProvider } from "../../src/providers/terraform/install/install.ts";
import { locateProvider } from "../../src/providers/terraform/install/locate.ts";
import { readLock } from "../../src/providers/terraform/install/lock.ts";
import { parseSource } from "../../src/providers/terraform/install/source.ts";
import { tempDir } from "../support/index.ts";

/** An empty project with a cache of its own. */
export function workplace(env: Record<string, string> = {}, projectDir = tempDir()) {
  const warnings: any[] = [];
  const progress: any[] = [];
  const context = {
    projectDir,
    env: { SETTLE_CACHE_DIR: join(tempDir(), "caché partagé"), ...env },
    warn: (problem: any) => warnings.push(problem),
    onProgress: (event: any) => progress.push(event),
  };
  return {
    ...context,
    warnings,
    progress,
    add: (source: string, options = {}) => installProvider({ source: parseSource(source), ...options }, context),
    locate: (source: string) => locateProvider(source, context),
    lock: () => readLock(projectDir),
  };
}

/** Asserts a clear error with this code, and returns it. */
export async function refused(work: Promise<unknown>, code: string, message = /./): Promise<any> {
  const error: any = await work.then(
    () => assert.fail(`expected ${code}`),
    (error) => error,
  );
  assert.equal(error.diagnostics?.[0].code, code, error.stack);
  assert.match(error.message, message);
  return error.diagnostics[0];
}
