import { listStacks, removeStack } from "../../stack/operations.ts";
import { usageError } from "../arguments.ts";
import { columns, plural } from "../render/text.ts";
import type { Handler } from "../table.ts";

export const list: Handler = async ({ terminal, target }, _, flags) => {
  const stacks = await listStacks(target);
  if (flags.json) terminal.json(stacks, 2);
  else terminal.print(columns(stacks.map(({ name, hasState }) => [name, hasState ? "" : "(config only)"])));
};

export const remove: Handler = async (session, [operand], { stack, force }) => {
  const name = operand ?? stack;
  // The default stack is never removed by default.
  if (name === undefined || (stack !== undefined && stack !== name)) {
    throw usageError("stack rm", "Name the one stack to remove");
  }
  session.stack = name;
  const { forgotten } = await removeStack(session.target, { force });
  const left = forgotten > 0 ? ` It forgot ${plural(forgotten, "resource")}; none was deleted.` : "";
  session.terminal.print([[`Removed stack ${name}.${left}`]]);
};
