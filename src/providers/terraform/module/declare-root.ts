import type { Tree } from "../../../hcl/config/tree.ts";
import { formatAddress } from "../../../model/address.ts";
import type { Problem, Site } from "../../../model/diagnostic.ts";
import { chooseProvider, type Frame, OptionReader, type Placement } from "../../kit/index.ts";
import { useProvider } from "../family.ts";
import { checkTree } from "./check.ts";
import { Imports } from "./imports.ts";
import { ModuleInstance, type Placing } from "./instance.ts";
import { sourceNamed } from "./plugins.ts";
import { configures, Providers } from "./providers.ts";
import { ModuleRecords } from "./records.ts";
import { Root, type RootSettings } from "./root.ts";
import { transformerOf } from "./transforms.ts";

interface RootCall extends Pick<Placing, "caller" | "before">, Pick<RootSettings, "adjust"> {
  readonly placement: Placement;
  readonly site: Site;
  /** The aliased configurations that a program passes in. The default ones are added to it. */
  readonly providers?: Providers;
  readonly warnings?: readonly Problem[];
}

/** Declares a tree of modules in the running program: a Terraform folder, or a module that a program calls. */
export function declareRoot(frame: Frame, tree: Tree, call: RootCall): ModuleInstance {
  const { run, declarations } = frame;
  const { placement, site, caller, before, adjust, providers = new Providers() } = call;
  const { prefix, formerPrefixes, groups } = placement;
  const root = new Root(tree, {
    project: run.settings,
    prefix,
    imports: new Imports(tree),
    packageOf: ({ address }) => run.bind(useProvider(address).family.package),
    adjust,
    transform: transformerOf(frame, placement, site),
  });
  const warnings = [...(call.warnings ?? []), ...checkTree(root)];

  const { module } = tree;
  const configured = module.providers.filter((block) => !block.alias && configures(block));
  for (const address of root.plugins.all.keys()) {
    if (configured.some(({ name }) => sourceNamed(module, name).address === address)) continue;
    const noOptions = new OptionReader(undefined, [], address, site);
    providers.set(address, undefined, chooseProvider(frame, useProvider(address).family, placement, noOptions));
  }
  declarations.push(new ModuleRecords(root, prefix, formerPrefixes), {
    kind: "formula",
    address: formatAddress(prefix, "check", "module"),
    site,
    async compute(context) {
      for (const warning of warnings) context.warn(warning);
    },
  });
  const instance = new ModuleInstance(
    root,
    tree,
    { prefix, steps: [], groups, caller, providers, before },
    declarations,
  );
  for (const check of root.checks) declarations.push(check);
  return instance;
}
