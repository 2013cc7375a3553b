import type { Problem } from "../../../model/diagnostic.ts";
import type { LiveObject, Neighbour } from "../../../model/provider.ts";
import { groupOf } from "../connection/api.ts";
import { textAt } from "./naming.ts";

const SHOWN = 5;

type Contains = (container: LiveObject, object: LiveObject) => boolean;

/** Types whose delete takes other objects with it. */
const CONTAINERS: Readonly<Record<string, Contains>> = {
  "k8s.Namespace": (namespace, { outputs }) => textAt(outputs, "metadata", "namespace") === namespace.id,
  "k8s.CustomResourceDefinition": ({ outputs: definition }, { outputs }) =>
    groupOf(textAt(outputs, "apiVersion") ?? "") === textAt(definition, "spec", "group") &&
    outputs.kind === textAt(definition, "spec", "names", "kind"),
};

/** Refuses a delete that would also remove objects which the plan shows as staying. */
export function vetoFor(type: string) {
  const contains = CONTAINERS[type];
  if (!contains) return undefined;
  return async (container: LiveObject, others: readonly Neighbour[]): Promise<Problem | undefined> => {
    const lost = others.filter(({ stays, object }) => stays && contains(container, object));
    if (lost.length === 0) return undefined;
    const names = lost.slice(0, SHOWN).map(({ object }) => `${object.outputs.kind} ${object.id}`);
    return {
      code: "delete-would-cascade",
      summary: `Deleting ${container.outputs.kind} ${container.id} would also delete objects that this stack keeps`,
      detail: `${names.join(", ")}${lost.length > SHOWN ? ` and ${lost.length - SHOWN} more` : ""}.`,
      next: { text: "Remove or replace those too. To leave it in the cluster, apply `retainOnDelete: true` first." },
    };
  };
}
