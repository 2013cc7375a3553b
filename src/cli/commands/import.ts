import { importObject } from "../../stack/operations.ts";
import { approval, mustAsk } from "../approval.ts";
import { usageError } from "../arguments.ts";
import type { Flags } from "../flags.ts";
import { BLANK, paragraph, plural, toned } from "../render/text.ts";
import { RunView } from "../run-view.ts";
import type { Session } from "../session.ts";
import type { Handler } from "../table.ts";

export const importCommand: Handler = async (session, operands, flags) => {
  if (flags.from !== undefined) return fromTool(session, operands[0] ?? "", flags);
  if (flags.out !== undefined) throw usageError("import", "--out goes with --from");
  const [first = "", second = "", third] = operands;
  const object = third === undefined ? { address: first, id: second } : { type: first, name: second, id: third };
  const asks = mustAsk(session, "import", flags);
  const view = await RunView.open(session, "up");
  const result = await importObject(session.target, {
    ...object,
    ...approval(asks, view, `Import this into stack ${session.stack}?`),
    provider: flags.provider,
    signal: session.signal,
    onEvent: view.onEvent,
  });
  const { address, declaration } = result;
  const code = await view.finish(result, { address, declaration });
  if (declaration !== undefined && !session.streamsEvents) {
    const advice = `Add this to the program, or the next up will delete ${address}:`;
    session.terminal.print([BLANK, [toned("strong", advice)], BLANK, ...paragraph(declaration)]);
  }
  return code;
};

const TOOLS = {
  terraform: async () => (await import("../../stack/state/terraform-import.ts")).importFromTerraform,
  pulumi: async () => (await import("../../stack/state/pulumi-import.ts")).importFromPulumi,
};

async function fromTool(session: Session, file: string, flags: Flags): Promise<number> {
  if (flags.from !== "terraform" && flags.from !== "pulumi") {
    throw usageError(
      "import",
      `Cannot import from "${flags.from}"`,
      "Use --from pulumi, or --from terraform, for OpenTofu too.",
    );
  }
  const [takeOver, { InstallProgress }] = await Promise.all([TOOLS[flags.from](), import("../progress/install.ts")]);
  const progress = new InstallProgress(session.terminal);
  const result = await takeOver(session.target, {
    file,
    out: flags.out,
    signal: session.signal,
    onProgress: progress.show,
  });
  if (!session.streamsEvents) {
    const { program, resources, secrets, providers, notes } = result;
    session.terminal.print([
      [toned("create", `Imported ${plural(resources, "resource")}`), ` and wrote ${program}.`],
      ...[...new Set(providers.map(({ source, version }) => `  provider ${source} ${version}`))].map((line) => [line]),
      ...(secrets.length > 0 ? [[`  ${plural(secrets.length, "secret")} moved to the stack's encrypted config`]] : []),
      ...notes.flatMap((note) => [BLANK, ...paragraph(note)]),
      BLANK,
      [`Nothing outside was touched. Check that the plan is empty: ${session.command("settle preview")}`],
    ]);
  }
  return session.conclude("done", result);
}
