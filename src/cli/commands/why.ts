import { childPrefix, stemsOf } from "../../model/address.ts";
import { matchAddress } from "../../model/address-match.ts";
import { blockStem, fromTerraformSpelling } from "../../model/terraform-address.ts";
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
  const [spelt, block] = fromTerraformSpelling(wanted);
  const stem = blockStem(block ?? wanted);
  const prefixes = [wanted.replace(/\/$/, ""), spelt ?? []].flat().map(childPrefix);
  const members = plan.steps.filter(
    ({ address }) =>
      prefixes.some((prefix) => address.startsWith(prefix)) ||
      (stem && address !== spelt && stemsOf(address).includes(stem)),
  );
  // A component has no step of its own, so it is known only by what lies in it.
  if (members.length > 0 && !addresses.some((address) => childPrefix(address) === prefixes[0])) {
    session.terminal.print(groupLines(spelt || stem ? wanted : (prefixes[0] as string), members, session.directory));
  } else {
    session.terminal.print(whyLines(matchAddress(wanted, addresses), plan, errors, session.directory));
  }
  return EXIT_CODES[outcome];
};
