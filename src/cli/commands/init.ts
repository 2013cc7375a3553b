import { initProject } from "../../stack/operations.ts";
import { BLANK, toned } from "../render/text.ts";
import type { Handler } from "../table.ts";

export const init: Handler = async (session) => {
  const { created, kept } = await initProject(session.target);
  session.terminal.print([
    ...created.map((file) => [toned("create", "created "), file]),
    ...kept.map((file) => [toned("quiet", "kept    "), file]),
    BLANK,
    ["Next, see what the program would do, then do it:"],
    ...["settle preview", "settle up"].map((command) => ["  ", toned("strong", session.command(command))]),
  ]);
};
