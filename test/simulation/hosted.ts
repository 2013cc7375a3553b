// What the types of a Terraform provider do, and a definition cannot give.
import { DeferredError } from "../../src/model/errors.ts";
import { isKnown } from "../../src/model/value.ts";
import { outputsOf } from "./cloud.ts";
import { idOf, looksFirst, slotOf } from "./kinds.ts";

/** Named kinds look before a create, a `Unique` derives its key, and a `Plain` cannot plan with an unknown `note`. */
export function asHosted(type, kind, cloud, process, realm) {
  const look = ({ inputs }) =>
    cloud.request(process, realm, () => {
      const holder = isKnown(inputs.name) && cloud.visible(cloud.inSlot(realm, slotOf(kind, inputs)));
      if (!holder) return { noted: "free" };
      const id = idOf(kind, holder.inputs, holder.ref);
      return { existing: { object: { id, inputs: holder.inputs, outputs: outputsOf(holder) }, importId: id } };
    });
  const plan = async (request, context) => {
    if (!isKnown(request.inputs.note)) throw new DeferredError("It has to know its note");
    return type.plan(request, context);
  };
  const own = {
    ...(looksFirst(kind) && { look }),
    ...(kind === "Unique" && { deriveKey: ({ name }) => name }),
    ...(kind === "Plain" && { plan }),
  };
  return new Proxy(type, { get: (_, name) => own[name] ?? type[name]?.bind?.(type) ?? type[name] });
}
