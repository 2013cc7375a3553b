import { importObject } from "../../stack/operations.ts";
import { usageError } from "../arguments.ts";
import { BLANK, paragraph, toned } from "../render/text.ts";
import { RunView } from "../run-view.ts";
import type { Handler } from "../table.ts";
import { approval, mustAsk } from "./run.ts";

export const importCommand: Handler = async (session, operands, flags) => {
  if (flags.out !== undefined) throw usageError("import", "--out goes with --from terraform");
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
