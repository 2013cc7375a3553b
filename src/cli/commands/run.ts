import type { Command } from "../../model/events.ts";
import { shellWord } from "../../model/shell-word.ts";
import { Stack } from "../../stack/automation.ts";
import type { PlanOptions } from "../../stack/types.ts";
import { approval, mustAsk } from "../approval.ts";
import { usageError } from "../arguments.ts";
import type { Flags } from "../flags.ts";
import { BLANK } from "../render/text.ts";
import { checkReports } from "../report/files.ts";
import { RunView } from "../run-view.ts";
import { EXIT_CODES, type Session } from "../session.ts";
import type { Handler } from "../table.ts";

export const preview: Handler = async (session, _, flags) => {
  if (flags.destroy && flags.refresh) throw usageError("preview", "Give --destroy or --refresh, not both");
  if (flags.refresh && flags["no-refresh"]) throw usageError("preview", "Give --refresh or --no-refresh, not both");
  const of = flags.destroy ? "destroy" : flags.refresh ? "refresh" : "up";
  const onlyForUp = (["out", "replace", "keep"] as const).find((name) => flags[name]);
  if (of !== "up" && onlyForUp) throw usageError("preview", `--${onlyForUp} cannot be used with --${of}`);

  const { view, stack, options } = await begin(session, "preview", flags);
  const result = await stack.preview({ ...options, of, out: flags.out });
  const pending = result.plan?.pending === true;
  const code = await view.finish(result, { pending });
  if (code === 0 && flags.out && !session.streamsEvents) {
    const command = session.command(`settle up --plan ${shellWord(flags.out)}`);
    session.terminal.print([BLANK, [`The plan is saved. To carry it out: ${command}`]]);
  }
  return code === 0 && pending && flags["detailed-exitcode"] ? EXIT_CODES.pending : code;
};

export const up: Handler = async (session, _, flags) => {
  const asks = flags.plan === undefined && mustAsk(session, "up", flags);
  const { view, stack, options } = await begin(session, "up", flags);
  return view.finish(
    await stack.up({
      ...options,
      ...approval(asks, view, `Apply this plan to stack ${session.stack}?`),
      approveUnplanned: asks ? (steps) => view.approveUnplanned(steps) : undefined,
      allowUnplanned: flags["allow-unplanned"],
      plan: flags.plan,
    }),
  );
};

export const refresh: Handler = async (session, _, flags) => {
  const asks = mustAsk(session, "refresh", flags);
  const { view, stack, options } = await begin(session, "refresh", flags);
  const question = `Record this in the state of stack ${session.stack}?`;
  return view.finish(await stack.refresh({ ...options, ...approval(asks, view, question) }));
};

export const destroy: Handler = async (session, _, flags) => {
  const asks = mustAsk(session, "destroy", flags);
  const { view, stack, options } = await begin(session, "destroy", flags);
  const question = `Delete these from stack ${session.stack}? This cannot be undone.`;
  return view.finish(await stack.destroy({ ...options, ...approval(asks, view, question) }));
};

async function begin(
  session: Session,
  command: Command,
  flags: Flags,
): Promise<{ view: RunView; stack: Stack; options: PlanOptions }> {
  if (flags.parallel !== undefined && !/^[1-9]\d{0,5}$/.test(flags.parallel)) {
    throw usageError(command, `--parallel needs a whole number from 1 to 999999, not "${flags.parallel}"`);
  }
  checkReports(flags.report ?? []);
  const view = await RunView.open(session, command, flags);
  const options = {
    signal: session.signal,
    onEvent: view.onEvent,
    targets: flags.target,
    excludes: flags.exclude,
    replace: flags.replace,
    keep: flags.keep,
    objects: flags.report?.some((file) => /\.json$/i.test(file)),
    rebind: flags.rebind,
    parallel: flags.parallel === undefined ? undefined : Number(flags.parallel),
    refresh: flags["no-refresh"] ? false : undefined,
  };
  return { view, options, stack: await Stack.open(session.target) };
}
