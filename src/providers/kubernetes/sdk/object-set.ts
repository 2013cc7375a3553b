import type { Expression, ScopeContext } from "../../../model/declaration.ts";
import type { Site } from "../../../model/diagnostic.ts";
import { type Attributes, equal } from "../../../model/value.ts";
import { captureSite } from "../../../program/runtime/frame.ts";
import { copyOf, expressionOf } from "../../../program/sdk/expression.ts";
import { type GroupOptions, OPTION_NAMES, OptionReader } from "../../../program/sdk/options.ts";
import { outputOf } from "../../../program/sdk/output.ts";
import type { Output, Untyped } from "../../../program/sdk/output-types.ts";
import type { Resource } from "../../../program/sdk/resource.ts";
import { BuiltInScope } from "../../../program/sdk/scope.ts";
import { idOf } from "../connection/api.ts";
import type { ObjectOptions } from "./object.ts";

export interface Member {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly resource: Resource;
}

/** By `apiVersion/Kind`, then by `namespace/name`. */
export type ObjectIndex = Record<string, Record<string, Untyped>>;

/** The last part of a member's address: `default.web`, or the bare name where it has no namespace. */
export function memberName({ namespace, name }: Pick<Member, "namespace" | "name">): string {
  return namespace ? `${namespace}.${name}` : name;
}

/** The result that an `ObjectSet`'s scope must return. */
export function indexOf(members: readonly Member[]): ObjectIndex {
  const index: ObjectIndex = Object.create(null);
  for (const member of members) {
    const kind = `${member.apiVersion}/${member.kind}`;
    index[kind] ??= Object.create(null);
    Object.assign(index[kind] as object, { [idOf(member)]: member.resource });
  }
  return index;
}

export interface SetOptions extends GroupOptions {
  /** For each object. */
  readonly timeouts?: ObjectOptions["timeouts"];
  /** Options for single objects, such as `waitFor`, `ignoreChanges` or `import`. It is given each manifest. */
  readonly objectOptions?: (manifest: Untyped) => Omit<ObjectOptions, "parent" | "provider"> | undefined;
}

/** Checks a set's options, and gives those that are its scope's. */
export function groupOptionsOf(
  type: string,
  name: string,
  options: (SetOptions & { import?: unknown }) | undefined,
  site: Site,
): GroupOptions {
  const reader = new OptionReader(
    options,
    [...OPTION_NAMES.group, "timeouts", "objectOptions", "import"],
    `${type} "${name}"`,
    site,
  );
  const { timeouts: _, objectOptions, import: __, ...group } = options ?? {};
  reader.timeouts();
  if (objectOptions !== undefined && typeof objectOptions !== "function") {
    throw reader.invalid("objectOptions", "a function", objectOptions);
  }
  if (type === "helm.Chart") reader.text("import");
  else reader.flag("import");
  return group;
}

export function optionsFor(
  manifest: Attributes,
  { timeouts, objectOptions }: SetOptions,
  { warn }: Pick<ScopeContext, "warn">,
): ObjectOptions {
  if (!objectOptions) return { timeouts };
  const copy = copyOf(manifest);
  const options = { timeouts, ...objectOptions(copy) };
  if (!equal(copy, manifest)) {
    const next = { text: "To change an object, use `transforms`." };
    warn({
      code: "edit-ignored",
      summary: "objectOptions edits the manifest that it is given, which has no effect",
      next,
    });
  }
  return options;
}

/** A scope of Kubernetes objects, each a resource of its own. */
export class ObjectSet extends BuiltInScope<ObjectIndex> {
  /** One of its objects, such as `object("v1/Service", "default/web")`. One that is not there is an error. */
  object<T = Untyped>(kind: string, id: string): Output<T> {
    const site = captureSite(ObjectSet.prototype.object);
    return outputOf({ kind: "property", of: expressionOf(this) as Expression, path: [kind, id], site });
  }
}
