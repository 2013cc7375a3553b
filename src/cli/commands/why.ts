import { childPrefix } from "../../model/address.ts";
import { matchAddress } from "../../model/address-match.ts";
import { Stack } from "../../stack/automation.ts";
import { groupLines, whyLines } from "../render/why.ts";
import { EXIT_CODES } from "../session.ts";
import type { Handler } from "../table.ts";

export const why: Handler = async (session, [wanted = ""], flags) => {
  const stack = await Stack.open(session.target);
  const { plan, diagnostics, outcome } = await stack.preview({
    of: flags.destroy ? "destroy" : "up",
    refresh: flags["no-refresh"] ? false : undefined,
    positions: true,
    signal: session.signal,
  });
  const errors = diagnostics.filter((diagnostic) => diagnostic.severity === "error");
  for (const error of errors) session.report(error);
  if (!plan) return EXIT_CODES[outcome];

  const addresses = plan.steps.map((step) => step.address);
  const prefix = childPrefix(wanted.replace(/\/$/, ""));
  const members = plan.steps.filter((step) => step.address.startsWith(prefix));
  // A component has no step of its own, so it is known only by what lies in it.
  if (members.length > 0 && !addresses.some((address) => childPrefix(address) === prefix)) {
    session.terminal.print(groupLines(prefix, members, session.directory));
  } else {
    session.terminal.print(whyLines(matchAddress(wanted, addresses), plan, errors, session.directory));
  }
  return EXIT_CODES[outcome];
};
