import { type Change, diff } from "../../model/diff.ts";
import { overlaps, type Path, valueAt, withValueAt } from "../../model/path.ts";
import { attributesOf, type PlanRequest, type TypePlan } from "../../model/provider.ts";
import {
  type Attributes,
  isAttributes,
  isList,
  mapAttributes,
  UNKNOWN,
  Unknown,
  type Value,
} from "../../model/value.ts";
import type { CheckedType } from "./checked-type.ts";

/** What must be done to bring an object of a defined type to these inputs. Pure. */
export function planChange(type: CheckedType, request: PlanRequest): TypePlan {
  const { prior } = request;
  const { secretPaths, definition } = type;
  if (!prior) {
    const { inputs } = request;
    const outputNames = request.replacing?.private as string[] | undefined;
    const attributes = foreseen(outputNames ? inputs : mapAttributes(inputs, mayGrow), outputNames ?? []);
    return { action: "create", changes: diff({}, inputs), inputs, secretPaths, attributes };
  }

  const inputs = ignoring(request.ignoreChanges, request.inputs, prior.inputs);
  const forces = (change: Change): boolean =>
    !definition.update ||
    type.replaceOn.some((path) => touches(change, path)) ||
    (definition.replaces?.(change, prior, inputs) ?? false);
  const changes = diff(prior.inputs, inputs).map((change) =>
    forces(change) ? { ...change, forcesReplacement: true } : change,
  );
  const outputNames = Object.keys(prior.outputs);

  if (changes.some((change) => change.forcesReplacement)) {
    return {
      action: "replace",
      changes,
      inputs,
      secretPaths,
      attributes: foreseen(request.inputs, outputNames),
      private: outputNames,
    };
  }
  if (changes.length === 0 && !(request.interrupted && definition.update)) {
    return { action: "same", changes, inputs, secretPaths, attributes: attributesOf(prior) };
  }
  const kept = Object.entries(prior.outputs).filter(([name]) => type.stable.includes(name));
  const attributes = foreseen(inputs, outputNames, { ...Object.fromEntries(kept), id: prior.id });
  return { action: "update", changes, inputs, secretPaths, attributes };
}

/** The attributes known at plan. An output overrides the input of the same name, so such an input is left out. */
function foreseen(inputs: Attributes, outputNames: readonly string[], certain: Attributes = {}): Unknown {
  const visible = Object.entries(inputs).filter(([name]) => name !== "id" && !outputNames.includes(name));
  return new Unknown({ ...Object.fromEntries(visible), ...certain });
}

/** Before the first create the outputs' names are unknown, so any input may come back with more in it, as a `spec` does. */
function mayGrow(value: Value): Value {
  if (isList(value)) return UNKNOWN;
  return isAttributes(value) ? new Unknown(mapAttributes(value, mayGrow)) : value;
}

function ignoring(paths: readonly Path[], inputs: Attributes, stored: Attributes): Attributes {
  return paths.reduce((result, path) => withValueAt(result, path, valueAt(stored, path)) as Attributes, inputs);
}

/** A change to a whole object or list touches a path inside it only if that part differs. */
function touches(change: Change, path: Path): boolean {
  if (!overlaps(change.path, path)) return false;
  const rest = path.slice(change.path.length);
  return diff(valueAt(change.before, rest), valueAt(change.after, rest)).length > 0;
}
