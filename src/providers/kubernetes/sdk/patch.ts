import { captureSite } from "../../../program/runtime/frame.ts";
import type { Untyped } from "../../../program/sdk/output-types.ts";
import { Resource, type ResourceOf } from "../../../program/sdk/resource.ts";
import { kindOf, PATCH_TYPE, textAt } from "../objects/naming.ts";
import type { ObjectInputs, ObjectOptions } from "./object.ts";
import { tagsOf } from "./ordering.ts";
import { defaultNamespaceOf } from "./outline.ts";
import { declaredAs, prepare } from "./prepare.ts";

class KubernetesPatch extends Resource {
  constructor(name: string, partial: unknown, options?: ObjectOptions) {
    const { manifest, behavior, objects, spec } = prepare(name, partial, options, captureSite(new.target), PATCH_TYPE);
    const needs: string[] = [];
    const targets = () =>
      objects
        .find(kindOf(manifest), declared, declared.namespace)
        .filter((each) => textAt(each.manifest, "metadata", "name") === textAt(manifest, "metadata", "name"))
        .map(({ declaration }) => declaration);
    super({
      ...spec,
      options: { ...spec.options, rule: behavior },
      needs,
      backing: { resources: targets, comesAfter: true },
    });
    const declared = declaredAs(this, manifest);
    needs.push(...tagsOf(manifest, defaultNamespaceOf(declared.declaration)).needs);
  }
}

/**
 * Some fields of an object that somebody else made. It waits for that object, and its delete gives up only its own
 * fields. Reading it gives the whole object.
 *
 * @example new k8s.Patch("pull", { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default" }, imagePullSecrets })
 */
export const Patch = KubernetesPatch as unknown as new <T = Untyped>(
  name: string,
  partialManifest: ObjectInputs,
  options?: Omit<ObjectOptions<T>, "import" | "rerunWhenMissing">,
) => ResourceOf<T>;
