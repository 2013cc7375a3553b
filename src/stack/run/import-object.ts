import { unescape as decodeName } from "node:querystring";
import { type Address, childPrefix, formatAddress, parseAddress, stemsOf } from "../../model/address.ts";
import { matchAddress } from "../../model/address-match.ts";
import type {
  Declaration,
  ProviderDeclaration,
  ResourceDeclaration,
  ScopeDeclaration,
} from "../../model/declaration.ts";
import { SettleError } from "../../model/diagnostic.ts";
import { fromTerraformSpelling } from "../../model/terraform-address.ts";
import type { Target, Workspace } from "../project/workspace.ts";
import { resourcesIn } from "../state/records.ts";
import type { Approval, CommandOptions, CommandResult } from "../types.ts";
import { type Opened, runCommand } from "./command.ts";
import { approvalOf } from "./command-options.ts";
import { declarationFor } from "./declaration-text.ts";
import { BUILT_IN, TERRAFORM } from "./packages.ts";

type Named = { readonly type: string; readonly name: string } | { readonly address: string };

export type ImportOptions = Named &
  Approval &
  Pick<CommandOptions, "signal" | "onEvent"> & {
    readonly id: string;
    /** The provider's address or name, where several could own the type. */
    readonly provider?: string;
  };

export interface ImportResult extends CommandResult {
  readonly address?: Address;
  /** TypeScript to add to the program. Absent if the program declares it already. */
  readonly declaration?: string;
}

/** Adopts one object into state. A run like `up`: it sends events, asks `approve`, and resolves however it ends. */
export async function importObject(target: Target, options: ImportOptions): Promise<ImportResult> {
  const found: { address?: Address; declaration?: string } = {};
  const result = await runCommand(target, "up", options, async (opened) => {
    const program = await opened.evaluator.evaluate();
    const address = addressOf(options, program.declarations, opened);
    found.address = address;
    const declared = program.declarations.some((declaration) =>
      declaration.kind === "scope"
        ? covers(declaration, address)
        : declaration.kind === "resource" && declaration.address === address,
    );
    if (!declared && opened.workspace.runsAsFolder) {
      const next = { text: "Write its resource block first." };
      throw new SettleError({ code: "unknown-address", summary: `The folder does not declare ${address}`, next });
    }
    // What the program lacks is declared for it, with no inputs, so that the engine treats both cases alike.
    const added = declared ? [] : await standIn(address, program.declarations, opened, options.provider);
    const { ok } = await opened.runEngine({
      options: { adopt: { address, id: options.id } },
      approve: approvalOf(options),
      evaluator: {
        ...opened.evaluator,
        evaluate: async () => ({ ...program, declarations: [...program.declarations, ...added] }),
      },
    });
    if (ok && !declared) found.declaration = await declarationFor(address, opened.workspace);
  });
  return { ...result, ...found };
}

/** A known address if the user's words mean one, as `type:name` does inside a component; else a new one. */
function addressOf(named: Named, declarations: readonly Declaration[], { store }: Opened): Address {
  const text = "address" in named ? named.address : formatAddress("", named.type, named.name);
  const declared = declarations.filter((declaration) => declaration.kind === "resource");
  const known = [...declared, ...resourcesIn(store.records)].map(({ address }) => address);
  const [spelt] = fromTerraformSpelling(text);
  if (spelt && declarations.some((each) => each.kind === "scope" && each.stem && covers(each, spelt))) return spelt;
  const isAddress = /^([\w.@+%-]+\/)*[\w.@+%-]+:[\w.@+%-]+$/.test(text);
  return isAddress && !known.some((address) => address.endsWith(`/${text}`)) ? text : matchAddress(text, known);
}

function covers(scope: ScopeDeclaration, address: Address): boolean {
  return scope.stem ? stemsOf(address).includes(scope.stem) : address.startsWith(childPrefix(scope.address));
}

async function standIn(
  address: Address,
  declarations: readonly Declaration[],
  opened: Opened,
  wanted: string | undefined,
): Promise<Declaration[]> {
  const type = decodeName(parseAddress(address).type);
  const provider = await providerFor(type, declarations, opened, wanted);
  const resource: ResourceDeclaration = {
    kind: "resource",
    address,
    site: () => undefined,
    groups: [],
    type,
    provider,
    asFound: true,
    inputs: [],
    traits: {},
    dependsOn: [],
    aliases: [],
    protect: false,
    retainOnDelete: false,
    createBeforeDelete: false,
    ignoreChanges: [],
    replaceOnChanges: [],
    timeouts: {},
  };
  return declarations.includes(provider) ? [resource] : [provider, resource];
}

/** One of the program's own, or else a default instance as the stack's config describes it. */
async function providerFor(
  type: string,
  declarations: readonly Declaration[],
  { evaluator, workspace }: Opened,
  wanted: string | undefined,
): Promise<ProviderDeclaration> {
  const all = declarations.filter((declaration) => declaration.kind === "provider");
  const byAddress = (candidates: readonly ProviderDeclaration[], text: string): ProviderDeclaration | undefined => {
    const address = matchAddress(
      text,
      candidates.map((provider) => provider.address),
    );
    return candidates.find((provider) => provider.address === address);
  };
  const owners = all.filter(({ address }) => owns(parseAddress(address).type, type));
  if (wanted !== undefined || owners.length > 1) {
    const named = wanted === undefined ? undefined : byAddress(owners.length > 0 ? owners : all, wanted);
    const chosen = named ?? owners.find(({ address }) => address.endsWith(":default"));
    if (chosen) return chosen;
    throw new SettleError({
      code: "ambiguous-provider",
      summary: `${owners.length} providers could manage a ${type}`,
      next: { text: `Choose with --provider: ${owners.map(({ address }) => address).join(", ")}` },
    });
  }
  if (owners[0]) return owners[0];

  const [name, providerType] = (await installed(workspace)).find(([, candidate]) => owns(candidate, type)) ?? OWN_TYPES;
  if (name === OWN_TYPES[0] && !type.includes(".")) {
    throw new SettleError({
      code: "unknown-type",
      summary: `No provider of this project has the type ${type}`,
      next: {
        text: "Add its provider, or name one of the program's with --provider:",
        commands: ["settle add SOURCE"],
      },
    });
  }
  const address = formatAddress("", providerType, "default");
  const { value = {}, secretPaths = [] } = evaluator.configFor(address) ?? {};
  const config: ProviderDeclaration["config"] = Object.entries(value).map(([key, item]) => {
    const literal = { kind: "literal", value: item } as const;
    return [key, secretPaths.some(([step]) => step === key) ? { kind: "secret", of: literal } : literal];
  });
  const fresh = { address, site: () => undefined, config, dependsOn: [], aliases: [] };
  return (
    all.find((provider) => provider.address === address) ?? {
      kind: "provider",
      package: await evaluator.loadPackage(name),
      ...fresh,
    }
  );
}

type Family = readonly [packageName: string, providerType: string];

/** Where types from `defineResource` belong, whatever they are called. */
const OWN_TYPES: Family = ["program", "program.Provider"];

async function installed({ dir }: Workspace): Promise<Family[]> {
  const { readLock } = await import("../../providers/terraform/install/lock.ts");
  return [
    ...[...BUILT_IN].map(([name, { namespace }]): Family => [name, `${namespace}.Provider`]),
    ...[...readLock(dir).keys()].map(
      (source): Family => [TERRAFORM + source, `terraform.${source.split("/").at(-1)}.Provider`],
    ),
  ];
}

/** `k8s.Provider` owns `k8s.Service`, and `terraform.aws.Provider` owns `aws_vpc`. */
function owns(providerType: string, type: string): boolean {
  const [, terraform, namespace] = /^(terraform\.)?(.+)\.Provider$/.exec(providerType) ?? [];
  return terraform ? type.split("_")[0] === namespace?.replace(/-beta$/, "") : type.startsWith(`${namespace}.`);
}
