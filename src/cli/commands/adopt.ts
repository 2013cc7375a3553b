import { adoptFolder } from "../../stack/state/adopt.ts";
import { usageError } from "../arguments.ts";
import { InstallProgress } from "../progress/install.ts";
import { BLANK, plural, toned } from "../render/text.ts";
import type { Handler } from "../table.ts";

export const adopt: Handler = async (session, [file], { empty }) => {
  if (empty && file !== undefined) throw usageError("adopt", "Give a state file or --empty, not both");
  const { terminal, target, signal, stack } = session;
  const result = await adoptFolder(target, { file, empty, signal, onProgress: new InstallProgress(terminal).show });
  const preview = session.command("settle preview");
  if (session.streamsEvents) return session.conclude("done", result);
  terminal.print(
    result.from === undefined
      ? [[`Stack ${stack} starts from nothing. See what it would make: ${preview}`]]
      : [
          [
            toned("create", `Adopted ${plural(result.resources, "resource")}`),
            ` from ${result.from} into stack ${stack}.`,
          ],
          ["That state is as it was, and Settle will not update it. Stop applying it with Terraform."],
          BLANK,
          [`Check that the plan is empty: ${preview}`],
        ],
  );
  return session.conclude("done", result);
};
