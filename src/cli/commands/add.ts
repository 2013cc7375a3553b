import { type Added, add as addToProject } from "../../stack/project/add.ts";
import { usageError } from "../arguments.ts";
import { InstallProgress } from "../progress/install.ts";
import { type Line, listed, plural, toned } from "../render/text.ts";
import type { Handler } from "../table.ts";

export const add: Handler = async ({ terminal, target, signal }, sources, { upgrade, name }) => {
  if (sources[0] === "crd") {
    const [, path, ...surplus] = sources;
    if (path === undefined || surplus.length > 0)
      throw usageError("add", "settle add crd takes one file, folder or chart");
    const { addDefinitions } = await import("../../stack/project/add-definitions.ts");
    const { classes, importLine } = await addDefinitions(target, path, name);
    terminal.print([[toned("create", `Added ${listed(classes, 12)}`)], ["  ", toned("strong", importLine)]]);
    return;
  }
  const onProgress = new InstallProgress(terminal).show;
  const { providers, modules, classes } = await addToProject(target, { sources, upgrade, name, signal, onProgress });
  const lines = [
    ...providers.flatMap(providerLines),
    ...modules
      .filter(({ key }) => !classes.some((each) => each.name === key))
      .map((module) => [...headline(module), ` for ${module.key}`]),
    ...classes.flatMap((each) => classLines(each, modules.find(({ key }) => key === each.name)?.previousVersion)),
  ];
  const nothing = ["The project names no provider yet. Add one by its source: settle add hashicorp/random"];
  terminal.print(lines.length > 0 ? lines : [nothing]);
};

function headline({ source, version, previousVersion }: Omit<Added["modules"][number], "key">): Line {
  const was = previousVersion && previousVersion !== version ? ` (was ${previousVersion})` : "";
  return [toned("create", ["Added", source, version].filter(Boolean).join(" ")), was];
}

function providerLines(added: Added["providers"][number]): Line[] {
  const { from, signedBy } = added;
  const first = [
    ...headline(added),
    from ? ` from the ${from}` : ", as .terraform.lock.hcl has it",
    signedBy ? `, signed by ${signedBy}` : "",
  ];
  if (!("importLine" in added)) return [first];
  return [
    first,
    [`  ${plural(added.resources, "resource type")} and ${plural(added.dataSources, "data source")}:`],
    ["  ", toned("strong", added.importLine)],
  ];
}

function classLines(added: Added["classes"][number], previousVersion: string | undefined): Line[] {
  return [
    headline({ ...added, previousVersion }),
    [`  ${plural(added.inputs, "input")} and ${plural(added.outputs, "output")}:`],
    ["  ", toned("strong", added.importLine)],
  ];
}
