// The rows that the two tables of docs/cli.md must hold.
import { FLAGS, flagNamed, isFlagName } from "../../src/cli/flags.ts";
import { flagUsage } from "../../src/cli/help.ts";
import { COMMANDS, usagesOf } from "../../src/cli/table.ts";

const code = (text: string) => `\`${text}\``;

export function commandRows(): string {
  return COMMANDS.map((command) => {
    const flags = (command.flags ?? []).map((name) => code(`--${name}`));
    return `| ${usagesOf(command).map(code).join("<br>")} | ${command.summary} | ${flags.join(" ")} |`;
  }).join("\n");
}

export function flagRows(): string {
  return Object.keys(FLAGS)
    .filter(isFlagName)
    .map((name) => {
      const { help, repeats } = flagNamed(name);
      const special = COMMANDS.flatMap(({ name: command, flagHelp }) =>
        flagHelp?.[name] ? `On ${code(command)}: ${flagHelp[name].replace(/^./, (first) => first.toLowerCase())}` : [],
      );
      return `| ${code(flagUsage(name))} | ${[help, ...special, ...(repeats ? ["May be repeated"] : [])].join(". ")} |`;
    })
    .join("\n");
}
