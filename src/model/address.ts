/** `[scope/]…type:name`, with everything that a shell would touch percent-encoded. */
export type Address = string;

export function encodeName(name: string): string {
  // A leading dash would read as a flag.
  return name.replace(/^-|[^\w.@+-]/gu, (character) =>
    [...Buffer.from(character)].map((byte) => `%${byte.toString(16).toUpperCase().padStart(2, "0")}`).join(""),
  );
}

/** `prefix` is empty, or what `childPrefix` returned. */
export function formatAddress(prefix: string, type: string, name: string): Address {
  return `${prefix}${encodeName(type)}:${encodeName(name)}`;
}

/** Of a group that the engine makes of the resources behind one value. No name can hold a bare `~`. */
export function joinAddress(count: number, hash: string): Address {
  return `group:${count}-resources~${hash.slice(0, 16)}`;
}

export function isJoinAddress(address: Address): boolean {
  return address.includes("~");
}

/** Splits an address. The parts stay encoded. */
export function parseAddress(address: Address): { prefix: string; type: string; name: string } {
  const start = address.lastIndexOf("/") + 1;
  const colon = address.indexOf(":", start);
  return {
    prefix: address.slice(0, start),
    type: colon < 0 ? "" : address.slice(start, colon),
    name: address.slice(Math.max(colon + 1, start)),
  };
}

/** What the addresses inside a component or scope start with. */
export function childPrefix(address: Address): string {
  const { prefix, name } = parseAddress(address);
  return `${prefix}${name}/`;
}

/**
 * An address and its prefixes, each without the key of its last part: `net@eu/aws_subnet:a.0` gives `net/` and
 * `net@eu/aws_subnet:a`.
 */
export function stemsOf(address: Address): string[] {
  const prefixes = prefixesOf(address).map((prefix) => prefix.replace(/[.@][^/]*\/$/, "/"));
  return [...prefixes, address.replace(/(?<=:[^/.@]*)[.@][^/]*$/, "")];
}

/** Every prefix that an address lies under, outermost first. */
export function prefixesOf(address: Address): string[] {
  return [...address.matchAll(/\//g)].map((slash) => address.slice(0, slash.index + 1));
}
