import { fail } from "../fault.ts";
import { convert } from "../values/convert.ts";
import { EPHEMERAL, flagged, has, hidden, SECRET, SENSITIVE, without } from "../values/marks.ts";
import { describeType, type Type } from "../values/type.ts";
import { canConvert } from "../values/unify.ts";
import {
  allMarks,
  bool,
  describe,
  mapMembers,
  marked,
  nullOf,
  typeOf,
  unknown,
  type Val,
  withMarks,
} from "../values/value.ts";
import { ANY_AT_ALL, type Definition, type Definitions } from "./define.ts";

function to(type: Type): Definition {
  return {
    parameters: [{ ...ANY_AT_ALL, unknown: false }],
    returns: ([value]) =>
      canConvert(typeOf(value), type) ? type : fail(`Cannot convert ${describe(value)} to ${describeType(type)}`),
    mayBeNull: true,
    run: ([value]) => convert(value, type),
  };
}

function remarking(change: (value: Val) => Val): Definition {
  return { parameters: [ANY_AT_ALL], returns: "dynamic", mayBeNull: true, run: ([value]) => change(value) };
}

function withoutEphemerals(value: Val): Val {
  if (has(value.marks, EPHEMERAL)) return marked(nullOf(typeOf(value)), without(value.marks, EPHEMERAL));
  return has(allMarks(value), EPHEMERAL) ? mapMembers(value, withoutEphemerals) : value;
}

export const CONVERSIONS: Definitions = {
  tobool: to("bool"),
  tolist: to(["list", "dynamic"]),
  tomap: to(["map", "dynamic"]),
  tonumber: to("number"),
  toset: to(["set", "dynamic"]),
  tostring: to("string"),
  sensitive: remarking((value) => marked(value, flagged(SENSITIVE))),
  nonsensitive: remarking((value) => withMarks(value, without(value.marks, SENSITIVE | SECRET))),
  ephemeralasnull: remarking(withoutEphemerals),
  issensitive: remarking((value) => {
    if (value.kind !== "unknown" || has(value.marks, SENSITIVE)) return bool(has(value.marks, SENSITIVE));
    return marked(unknown("bool"), hidden(value.marks));
  }),
};
