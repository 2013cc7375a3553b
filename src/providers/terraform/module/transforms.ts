import type { Declaration, ResourceDeclaration } from "../../../model/declaration.ts";
import { messageOf, SettleError, type Site } from "../../../model/diagnostic.ts";
import { GATE } from "../../../model/formula.ts";
import { formatPath } from "../../../model/path.ts";
import { Activity } from "../../../program/runtime/activity.ts";
import { Frame } from "../../../program/runtime/frame.ts";
import { copyOf } from "../../../program/sdk/expression.ts";
import { applyTransforms, misuse, OptionReader, outputOf, type Placement, toEntries } from "../../kit/index.ts";
import { sourceOfPackage } from "../install/source.ts";
import { OF_RESOURCE, readOptions } from "./inner-options.ts";
import type { RootSettings } from "./root.ts";

/** Runs a program's transforms on the resources of a module. An argument that is not a literal is an `Output` to them. */
export function transformerOf({ run }: Frame, placement: Placement, site: Site): RootSettings["transform"] {
  if (placement.transforms.length === 0) return undefined;
  const transform = (declaration: ResourceDeclaration): ResourceDeclaration => {
    const { type, address, protect, retainOnDelete, createBeforeDelete, provider } = declaration;
    const written = declaration.inputs.filter(([name]) => name !== GATE);
    const inputs = Object.fromEntries(
      written.map(([name, each]) => [name, each.kind === "literal" ? copyOf(each.value) : outputOf(each)]),
    );
    const options = {
      protect,
      retainOnDelete,
      createBeforeDelete,
      ignoreChanges: declaration.ignoreChanges.map(formatPath),
    };
    const result = applyTransforms(placement.transforms, { type, address, inputs, options }, site);
    const reader = new OptionReader(result.options, OF_RESOURCE, address, site);
    const gate = declaration.inputs.filter(([name]) => name === GATE);
    return {
      ...declaration,
      ...readOptions(reader, sourceOfPackage(provider.package.name), type),
      inputs: [...gate, ...toEntries(result.inputs, `the inputs of ${address}`, site)],
    };
  };
  // Most instances are declared after the program has ended, so each gets a frame for the callbacks that it makes.
  return (declaration, into: Declaration[]) => {
    const frame = new Frame(run, "apply", placement, `${declaration.address}.`);
    const activity = new Activity(frame, false);
    try {
      return activity.enter(() => transform(declaration));
    } catch (error) {
      if (error instanceof SettleError) throw error;
      const summary = `A transform of ${declaration.address} threw`;
      throw misuse(site, { code: "invalid-transform", summary, detail: messageOf(error) });
    } finally {
      activity.end();
      into.push(...frame.declarations);
    }
  };
}
