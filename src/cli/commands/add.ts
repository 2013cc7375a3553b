import { type AddedProvider, addProviders } from "../../stack/project/add-provider.ts";
import { InstallProgress } from "../progress/install.ts";
import { type Line, plural, toned } from "../render/text.ts";
import type { Handler } from "../table.ts";

export const add: Handler = async ({ terminal, target, signal }, sources, flags) => {
  const added = await addProviders(target, {
    sources: [...sources],
    upgrade: flags.upgrade,
    signal,
    onProgress: new InstallProgress(terminal).show,
  });
  const nothing = ["The project names no provider yet. Add one by its source: settle add hashicorp/random"];
  terminal.print(added.length > 0 ? added.flatMap(addedLines) : [nothing]);
};

function addedLines(added: AddedProvider): Line[] {
  const { source, version, previousVersion, from, signedBy, resources, dataSources, importLine } = added;
  const was = previousVersion && previousVersion !== version ? ` (was ${previousVersion})` : "";
  return [
    [
      toned("create", `Added ${source} ${version}`),
      `${was} from the ${from}`,
      signedBy ? `, signed by ${signedBy}` : "",
    ],
    [`  ${plural(resources, "resource type")} and ${plural(dataSources, "data source")}:`],
    ["  ", toned("strong", importLine)],
  ];
}
