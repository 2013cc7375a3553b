import type { ResourceDeclaration } from "../../../model/declaration.ts";
import { SettleError, type Site } from "../../../model/diagnostic.ts";
import { valueAt } from "../../../model/path.ts";
import type { Attributes } from "../../../model/value.ts";
import { misuse, runningFrame } from "../../../program/runtime/frame.ts";
import { expressionOf } from "../../../program/sdk/expression.ts";
import { OPTION_NAMES, OptionReader, type ResourceOptions } from "../../../program/sdk/options.ts";
import type { Untyped } from "../../../program/sdk/output-types.ts";
import { surroundingsOf } from "../../../program/sdk/placement.ts";
import type { Resource, ResourceSpec } from "../../../program/sdk/resource.ts";
import { transformed } from "../../../program/sdk/transforms.ts";
import { type Behavior, type Settings, settingsOf } from "../objects/behavior.ts";
import { isSecret } from "../objects/manifest.ts";
import { typeOf } from "../objects/naming.ts";
import { type Declared, type DeclaredObjects, declaredObjects } from "./declared.ts";
import type { ObjectOptions } from "./object.ts";
import { checkedOutline, defaultNamespaceOf } from "./outline.ts";
import { family } from "./provider.ts";

const BEHAVIORS = ["waitFor", "failAfter", "force", "rerunWhenMissing"];
const OPTIONS = [...OPTION_NAMES.resource.filter((name) => name !== "rule"), ...BEHAVIORS];

interface Prepared {
  /** With an unknown for each `Output`. */
  readonly manifest: Attributes;
  readonly behavior: Behavior;
  readonly settings: Settings;
  readonly objects: DeclaredObjects;
  /** It has, or inherits, `restartOnConfigChange`. */
  readonly restarts?: boolean;
  readonly spec: ResourceSpec & { readonly inputs: Untyped; readonly options: ResourceOptions<unknown> };
}

/** What an object and a patch have in common, once their transforms have run. */
export function prepare(name: string, written: unknown, given: unknown, site: Site, ownType?: string): Prepared {
  const typeFor = ({ apiVersion, kind }: Attributes) => ownType ?? typeOf(String(apiVersion), String(kind));
  const original = checkedOutline(name, written, site);
  const { inputs, options } = transformed(typeFor(original), name, written, given, site);
  const manifest = inputs === written ? original : checkedOutline(name, inputs, site);
  const type = typeFor(manifest);
  const reader = new OptionReader(options, OPTIONS, `${type} "${name}"`, site);
  const { waitFor, failAfter, force: _, rerunWhenMissing: __, ...common } = (options ?? {}) as ObjectOptions;
  const behavior: Behavior = {
    waitFor,
    failAfter,
    force: reader.flag("force"),
    rerunWhenMissing: reader.flag("rerunWhenMissing"),
  };
  const ignoreChanges = reader
    .list("ignoreChanges")
    .map((path) => (typeof path === "string" ? withItemSteps(path) : path)) as string[];
  const frame = runningFrame(`${reader.subject} was declared`, site);
  return {
    manifest,
    behavior,
    settings: at(site, () => settingsOf(manifest, behavior)),
    objects: declaredObjects.in(frame.run),
    restarts: reader.flag("restartOnConfigChange") ?? surroundingsOf(frame, reader).restartOnConfigChange,
    spec: {
      type,
      provider: family,
      name,
      inputs,
      options: { ...common, ignoreChanges },
      site,
      final: true,
      traits: { readLag: 0, mayBeSecret: (input: string) => isSecret(manifest) && /^(data|stringData)$/.test(input) },
    },
  };
}

/** `containers[*]` and `containers[name=api]`, spelt as any other path is. */
function withItemSteps(path: string): string {
  return path.replace(/\["(?:[^"\\]|\\.)*"\]|\[(\*|\w+=[^\]]*)\]/g, (whole, step) =>
    step ? `[${JSON.stringify(step)}]` : whole,
  );
}

/** Which provider it has, and so which namespace it may fall into, is only decided by declaring it. */
export function declaredAs(resource: Resource, manifest: Attributes): Declared {
  const declaration = expressionOf(resource) as ResourceDeclaration;
  const namespace = valueAt(manifest, ["metadata", "namespace"]) ?? defaultNamespaceOf(declaration);
  return { declaration, manifest, namespace: typeof namespace === "string" ? namespace : undefined };
}

function at<T>(site: Site, check: () => T): T {
  try {
    return check();
  } catch (error) {
    const problem = error instanceof SettleError && error.diagnostics[0];
    throw problem ? misuse(site, problem) : error;
  }
}
