import { terraform } from "../../../src/providers/terraform/index.ts";
import type { Env } from "../../support/index.ts";
import { FAKE, FakeProvider } from "./fake-provider.ts";
import { TestStack } from "./stack.ts";

const string = { type: "string" };
const FIELDS = { name: string, size: { type: "number" }, note: string };

export const thing = (name: string, inputs = {}, options = {}) =>
  terraform(FAKE).resource("fake_thing", name, inputs, options);

/** A stack on a scripted provider whose objects can be looked for by `name`. */
export function named(settings, program, { fields = {}, env = {} }: { fields?: object; env?: Env } = {}) {
  const fake = new FakeProvider({ ...FIELDS, ...fields });
  fake.isNamed = true;
  const blank = Object.fromEntries(Object.keys({ ...FIELDS, ...fields }).map((name) => [name, null]));
  return {
    fake,
    stack: new TestStack<any>(settings, program, { env: { ...fake.env, ...env } }),
    /** Somebody else makes an object. */
    plant: (state) => void fake.ledger.set(state.id, { ...blank, ...state }),
  };
}

export const codesOf = (diagnostics: any[]): string[] => diagnostics.map(({ code }) => code);

/** By name, how each operation ended: its evidence, and what was said beside it. */
export const resultsOf = ({ events }): Record<string, string> =>
  Object.fromEntries(
    events
      .filter(({ type, operation }) => type === "done" && operation !== "read")
      .map(({ address, evidence, outcome, detail }) => [
        address.split(":").at(-1),
        [evidence ?? outcome, detail].filter(Boolean).join("; "),
      ]),
  );

/** The same program, with the setting `suffix` added to every resource's name in it. */
export const renamable = (declare) => (provider, settings) =>
  declare(
    { resource: (type, name, inputs) => provider.resource(type, name + (settings.suffix ?? ""), inputs) },
    settings,
  );
