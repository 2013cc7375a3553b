import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { SettleError } from "../../model/diagnostic.ts";
import type { StateRecord } from "../../model/state.ts";
import { MAX_ENVELOPE_BYTES, openEnvelope, sealEnvelope } from "../../secrets/envelope.ts";
import { MIGRATIONS, migrate, STATE_EXPORT } from "../../state/migrations.ts";
import { readTextFile } from "../../support/text-file.ts";
import { type Target, Workspace } from "../project/workspace.ts";
import { withOpenState } from "./open-state.ts";
import { resourcesIn } from "./records.ts";
import { rescueFiles } from "./rescue.ts";

/** Text that is encrypted under the stack's key. */
export async function exportState(target: Target): Promise<string> {
  const workspace = await Workspace.open(target);
  return workspace.withState("read", async (store) => {
    await workspace.requireState(store);
    return sealEnvelope(STATE_EXPORT, store.key ?? (await workspace.firstKey()), store.records);
  });
}

/** `file` is relative to `cwd`. Refuses a stack that holds resources, unless `force`. */
export async function importState(
  target: Target,
  source: { file: string } | { text: string },
  options: { force?: boolean } = {},
): Promise<{ resources: number }> {
  const workspace = await Workspace.open(target);
  const name = "file" in source ? source.file : "The input";
  const limits = { shownAs: name, maxBytes: MAX_ENVELOPE_BYTES };
  const text = "file" in source ? readTextFile(resolve(workspace.dir, source.file), limits) : source.text;
  if (/"terraform_version"\s*:/.test(text.slice(0, 200))) {
    throw new SettleError({
      code: "invalid-state-export",
      summary: `${name} is a Terraform state`,
      next: { text: "Move it in with:", commands: ["settle import --from terraform FILE --out infra.ts"] },
    });
  }
  const { content, key, format } = await openEnvelope(STATE_EXPORT, text, name, workspace.keychain);
  const records = migrate(content as StateRecord[], format, MIGRATIONS);

  const path = "file" in source && resolve(workspace.dir, source.file);
  const isRescue = rescueFiles(workspace).some((file) => resolve(workspace.dir, file) === path);
  return withOpenState(
    workspace,
    { mode: "write", command: "state import", ignoreRescues: isRescue },
    async (store) => {
      if (resourcesIn(store.records).length > 0 && !options.force) {
        throw new SettleError({
          code: "stack-not-empty",
          summary: `Stack "${workspace.stack}" already holds resources, which an import would forget`,
          next: { text: "Import into another stack, or add --force." },
        });
      }
      // A stack that has a key keeps it: an old export must not bring a removed recipient back.
      await store.replace(records, store.key ?? (await workspace.configKey()) ?? key);
      if (path && isRescue) rmSync(path);
      return { resources: resourcesIn(records).length };
    },
  );
}
