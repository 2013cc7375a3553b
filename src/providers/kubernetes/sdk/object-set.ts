import type { Expression } from "../../../model/declaration.ts";
import { captureSite } from "../../../program/runtime/frame.ts";
import { expressionOf } from "../../../program/sdk/expression.ts";
import { outputOf } from "../../../program/sdk/output.ts";
import type { Output, Untyped } from "../../../program/sdk/output-types.ts";
import type { Resource } from "../../../program/sdk/resource.ts";
import { BuiltInScope } from "../../../program/sdk/scope.ts";
import { idOf } from "../connection/api.ts";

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

/** A scope of Kubernetes objects, each a resource of its own. */
export class ObjectSet extends BuiltInScope<ObjectIndex> {
  /** One of its objects, such as `object("v1/Service", "default/web")`. One that is not there is an error. */
  object<T = Untyped>(kind: string, id: string): Output<T> {
    const site = captureSite(ObjectSet.prototype.object);
    return outputOf({ kind: "property", of: expressionOf(this) as Expression, path: [kind, id], site });
  }
}
