import { crc32 } from "node:zlib";

/** A Terraform type, spelled as the protocol's JSON spells it. */
export type CtyType =
  | "string"
  | "number"
  | "bool"
  | "dynamic"
  | readonly ["list" | "set" | "map", CtyType]
  | readonly ["tuple", readonly CtyType[]]
  | ObjectType
  | LooseType;

export type ObjectType = readonly ["object", Readonly<Record<string, CtyType>>];

/** A list or map of blocks with a dynamic attribute inside. It travels as a dynamic tuple or object. */
export type LooseType = readonly ["list" | "map", CtyType, "loose"];

export function isLoose(type: CtyType): type is LooseType {
  return typeof type !== "string" && type[2] === "loose";
}

/** The type of what lies at `step` inside a value of `type`; undefined if nothing can. */
export function memberType(type: CtyType, step: string | number): CtyType | undefined {
  if (typeof type === "string") return undefined;
  if (type[0] === "tuple") return type[1][Number(step)];
  if (type[0] === "object") return Object.hasOwn(type[1], step) ? type[1][step] : undefined;
  return type[1];
}

const dynamicInside = new WeakMap<object, boolean>();

export function hasDynamic(type: CtyType): boolean {
  if (typeof type === "string") return type === "dynamic";
  let answer = dynamicInside.get(type);
  if (answer === undefined) {
    answer =
      type[0] === "object" || type[0] === "tuple" ? Object.values(type[1]).some(hasDynamic) : hasDynamic(type[1]);
    dynamicInside.set(type, answer);
  }
  return answer;
}

const digests = new WeakMap<object, number>();

/** Changes when the type does. Parts are shared: written out in full, some aws types run to megabytes. */
export function typeDigest(type: CtyType): number {
  if (typeof type === "string") return crc32(type);
  let digest = digests.get(type);
  if (digest === undefined) {
    const members = type[0] === "object" || type[0] === "tuple" ? type[1] : [type[1]];
    digest = crc32(`${type[0]} ${Object.entries(members).map(([name, member]) => `${name} ${typeDigest(member)}`)}`);
    digests.set(type, digest);
  }
  return digest;
}

/** For messages: `a list of strings`. */
export function describeType(type: CtyType): string {
  if (type === "dynamic") return "any value";
  if (typeof type === "string") return `a ${NOUNS[type]}`;
  if (type[0] === "object") return "an object";
  if (type[0] === "tuple") return `a list of ${type[1].length}`;
  const element = type[1];
  return `a ${NOUNS[type[0]]} of ${NOUNS[typeof element === "string" ? element : element[0]]}s`;
}

const NOUNS = {
  string: "string",
  number: "number",
  bool: "boolean",
  dynamic: "value",
  list: "list",
  set: "list",
  tuple: "list",
  map: "map",
  object: "object",
} as const;
