import { valueIn } from "../../naming/template.ts";
import type { Readiness, Untyped } from "../rule.ts";
import { isOff } from "../values.ts";
import type { Question, Signals, SignalTable } from "./signal.ts";

/**
 * A type whose health is one word. Each list of words is separated by spaces, and case is ignored. A word in no list
 * verifies nothing and holds nothing up: a machine may have been stopped on purpose, and clouds add new words.
 */
export interface StatusRow {
  readonly path: string;
  /** The data source that has it, where the resource does not. It is read only after a change. */
  readonly source?: (outputs: Untyped) => Question;
  readonly ready: string;
  readonly pending?: string;
  readonly failed?: string;
  /** Words that only a person, a peer or a long time can end, and what to say instead of waiting. */
  readonly unfinished?: readonly [words: string, caveat: string];
  /** The path of the cloud's own explanation. */
  readonly reason?: string;
  /** The input that a program sets to false to opt out of waiting. */
  readonly optOut?: string;
}

export function byStatus(row: StatusRow): Signals {
  const { source, optOut } = row;
  return {
    ready: {
      asks({ inputs, outputs, afterChange }) {
        if (optOut && isOff(inputs[optOut])) return undefined;
        if (!source) return [];
        return afterChange ? [source(outputs)] : undefined;
      },
      judge: ({ outputs }, [answer]) => judgeStatus(row, answer ?? outputs),
    },
  };
}

function judgeStatus(row: StatusRow, attributes: Untyped): Readiness | undefined {
  const word = String(valueIn(attributes, row.path));
  const reason = row.reason && valueIn(attributes, row.reason);
  const isIn = (words = ""): boolean => word !== "" && words.toLowerCase().split(/\s+/).includes(word.toLowerCase());
  const detail = `it is ${word}${reason ? `: ${reason}` : ""}`;
  if (isIn(row.ready)) return { status: "ready" };
  if (isIn(row.pending)) return { status: "pending", detail };
  if (isIn(row.failed)) return { status: "failed", detail };
  return isIn(row.unfinished?.[0]) ? { status: "ready", caveat: `it is ${word}: ${row.unfinished?.[1]}` } : undefined;
}

export function byStatuses(rows: Readonly<Record<string, StatusRow>>): SignalTable {
  return Object.fromEntries(Object.entries(rows).map(([type, row]) => [type, byStatus(row)]));
}
