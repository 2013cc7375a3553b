import { chmodSync, statSync, writeFileSync } from "node:fs";
import { messageOf, SettleError } from "../../model/diagnostic.ts";
import type { Shown } from "../../model/plan.ts";
import * as operations from "../../stack/operations.ts";
import { usageError } from "../arguments.ts";
import { readStdin } from "../input.ts";
import { namedValues } from "../render/summary.ts";
import { BLANK, indented, type Line, plural, toned } from "../render/text.ts";
import { plainJson } from "../render/value.ts";
import { EXIT_CODES } from "../session.ts";
import type { Handler } from "../table.ts";

export const list: Handler = async ({ terminal, target, stack }, _, flags) => {
  const resources = await operations.listState(target);
  if (flags.json) terminal.json(resources, 2);
  else if (resources.length === 0) terminal.tell([[`Stack ${stack} holds no resources.`]]);
  else terminal.print([...new Set(resources.map(({ address }) => address))].map((address) => [address]));
};

export const show: Handler = async ({ terminal, target }, [address = ""], flags) => {
  const found = await operations.showState(target, address, { showSecrets: flags["show-secrets"] });
  const records = found.map((record): { [name: string]: Shown } => JSON.parse(JSON.stringify(record)));
  if (flags.json) {
    terminal.data(`${plainJson(records)}\n`);
    return;
  }
  for (const { address, deposed, ...fields } of records) {
    const note = toned("update", deposed ? "  (replaced, and waiting to be deleted)" : "");
    terminal.print([[toned("strong", String(address)), note], ...indented(2, namedValues(fields))]);
  }
};

export const remove: Handler = async ({ terminal, target, signal, stack }, addresses, flags) => {
  const { provider } = flags;
  const forget = async (dryRun: boolean): Promise<Line[]> => {
    const { removed } = await operations.removeFromState(target, { addresses, provider, dryRun });
    return removed.map(({ address, id }) => [
      `${dryRun ? "Would forget" : "Forgot"} ${address}`,
      toned("quiet", id && ` (id ${id})`),
    ]);
  };
  // `--provider` selects resources that the user has not named, so they are listed for confirmation.
  if (provider !== undefined && !flags["dry-run"] && !flags.yes && terminal.canAsk) {
    terminal.tell([...(await forget(true)), BLANK]);
    if (!(await terminal.confirm(`Forget these in stack ${stack}?`, signal))) {
      return EXIT_CODES[signal.aborted ? "interrupted" : "declined"];
    }
  }
  const lines = await forget(flags["dry-run"] === true);
  const count = plural(lines.length, "resource");
  const result = flags["dry-run"] ? `${count} would be forgotten.` : `${count} forgotten. Nothing was deleted.`;
  terminal.print([...lines, [result]]);
  return EXIT_CODES.done;
};

export const move: Handler = async ({ terminal, target }, [from = "", to], flags) => {
  const { "to-stack": toStack, "dry-run": dryRun } = flags;
  if (to === undefined && toStack === undefined) throw usageError("state mv", "Give a new address, or --to-stack NAME");
  const { moved } = await operations.moveInState(target, { from, to, toStack, dryRun });
  const where = toStack === undefined ? "" : ` in stack ${toStack}`;
  terminal.print(moved.map((each) => [`${dryRun ? "Would move" : "Moved"} ${each.from} to ${each.to}${where}`]));
};

export const exportCommand: Handler = async ({ terminal, target }, _, flags) => {
  const { format = "settle", out } = flags;
  if (format !== "settle" && format !== "terraform") {
    throw usageError("state export", `There is no format "${format}"`, "The formats are settle and terraform.");
  }
  if (format === "settle" && flags["show-secrets"]) {
    throw usageError(
      "state export",
      "Settle's own format is always encrypted",
      "--show-secrets goes with --format terraform.",
    );
  }
  if (format === "terraform" && !flags["show-secrets"]) {
    throw new SettleError({
      code: "secrets-in-the-clear",
      summary: "A Terraform state holds every secret in the clear",
      next: { text: "To print it all the same:", commands: ["settle state export --format terraform --show-secrets"] },
    });
  }
  const exported =
    format === "terraform"
      ? await (await import("../../stack/state/terraform-export.ts")).exportToTerraform(target)
      : await operations.exportState(target);
  const text = exported.endsWith("\n") ? exported : `${exported}\n`;
  if (out === undefined) terminal.data(text);
  else writePrivately(out, text);
};

export const importCommand: Handler = async ({ terminal, target, signal, stack }, [file = "-"], { force }) => {
  if (file === "-" && terminal.canAsk) throw usageError("state import", "Name the exported file, or pipe it in");
  const source = file === "-" ? { text: await readStdin(signal, operations.MAX_ENVELOPE_BYTES / 2 ** 20) } : { file };
  const { resources } = await operations.importState(target, source, { force });
  terminal.print([[`Imported ${plural(resources, "resource")} into stack ${stack}.`]]);
};

export const unlock: Handler = async ({ terminal, target, stack }) => {
  const { holder } = await operations.unlockState(target);
  terminal.print([[holder ? `Unlocked stack ${stack}. It was held by ${holder}.` : `Stack ${stack} was not locked.`]]);
};

function writePrivately(file: string, text: string): void {
  try {
    // `mode` applies only to a new file. A device such as /dev/stdout keeps its own.
    if (statSync(file, { throwIfNoEntry: false })?.isFile()) chmodSync(file, 0o600);
    writeFileSync(file, text, { mode: 0o600 });
  } catch (error) {
    throw new SettleError({ code: "export-not-written", summary: `Cannot write "${file}"`, detail: messageOf(error) });
  }
}
