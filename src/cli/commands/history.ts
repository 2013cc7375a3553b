import { listHistory, type ResourceSummary, type Restoration, restoreState } from "../../stack/operations.ts";
import { mustAsk } from "../approval.ts";
import { usageError } from "../arguments.ts";
import { section } from "../render/plan.ts";
import { BLANK, columns, type Line, type Tone, toned } from "../render/text.ts";
import { EXIT_CODES } from "../session.ts";
import type { Handler } from "../table.ts";

const SIGNS = { create: "+", update: "~", replace: "±", delete: "-" } as const;

export const history: Handler = async ({ terminal, target }, _, flags) => {
  const versions = await listHistory(target);
  if (flags.json) return void terminal.json(versions, 2);
  const rows = versions.map(({ version, at, who, command, counts, commit }) => {
    const changes = (Object.keys(SIGNS) as (keyof typeof SIGNS)[]).filter((kind) => counts[kind] > 0);
    const changed = changes.map((kind) => SIGNS[kind] + counts[kind]).join(" ");
    return [String(version), at.replace(/\.\d+/, ""), who, command, changed, commit?.slice(0, 8) ?? ""];
  });
  terminal.print(columns([["VERSION", "AT", "WHO", "COMMAND", "RECORDS", "COMMIT"], ...rows]));
};

export const restore: Handler = async (session, [text = ""], flags) => {
  const { terminal, target, signal, stack } = session;
  if (!/^\d{1,15}$/.test(text)) {
    throw usageError("state restore", `"${text}" is not a version`, "Give a number that `settle state history` lists.");
  }
  const version = Number(text);
  const outcome = await restoreState(target, version, (restoration) => {
    // Shown before `mustAsk` can refuse, so that a script can see what --yes would approve.
    terminal.print(restorationLines(restoration));
    if (!mustAsk(session, "state restore", flags)) return !signal.aborted;
    return terminal.confirm(`Restore version ${version} of stack ${stack}?`, signal);
  });
  if (outcome === "declined") return EXIT_CODES[signal.aborted ? "interrupted" : "declined"];
  const next = `Nothing outside was touched. To compare it with the world: ${session.command("settle preview")}`;
  terminal.print(
    outcome === "unchanged"
      ? [[`The state of stack ${stack} is already as in version ${version}.`]]
      : [[`Restored version ${version} of stack ${stack}, as a new version.`], [next]],
  );
  return EXIT_CODES.done;
};

function restorationLines({
  version: { version, at, who, command },
  damaged,
  lost,
  regained,
  changed,
}: Restoration): Line[] {
  const listing = (title: string, tone: Tone, sign: string, resources: readonly ResourceSummary[]): Line[] =>
    section(
      title,
      resources.map(({ address, id }) => [toned(tone, `  ${sign} ${address}`), toned("quiet", id && ` (id ${id})`)]),
    );
  return [
    [`Version ${version}: ${command}, by ${who}, at ${at}`],
    ...(damaged ? [["The state cannot be read, so this compares with the newest version that opens."]] : []),
    BLANK,
    ...listing(
      "State would lose track of these. They are not deleted, and nothing will manage them",
      "destroy",
      "-",
      lost,
    ),
    ...listing("These come back into state", "create", "+", regained),
    ...listing("The records of these go back to what they were", "update", "~", changed),
  ];
}
