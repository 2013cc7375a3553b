import { SettleError } from "../model/diagnostic.ts";
import type { Approval } from "../stack/types.ts";
import type { Flags } from "./flags.ts";
import type { RunView } from "./run-view.ts";
import type { Session } from "./session.ts";

/** Refuses at once when nobody could answer, so that a script fails the same way whether or not anything is pending. */
export function mustAsk(session: Session, command: string, flags: Flags): boolean {
  if (flags.yes) return false;
  if (session.terminal.canAsk) return true;
  throw new SettleError({
    code: "approval-needed",
    summary: `"settle ${command}" needs approval, and there is no terminal to ask on`,
    detail: "Nothing was changed.",
    next: { text: "To approve in advance, add --yes." },
  });
}

export function approval(asks: boolean, view: RunView, question: string): Approval {
  return { approve: (plan) => (asks ? view.approve(question, plan) : view.approveInAdvance()) };
}
