import { isIPv6 } from "node:net";
import { fail } from "../fault.ts";
import { isInteger, truncated } from "../values/number.ts";
import { bool, string, strings, type Val } from "../values/value.ts";
import { type Definitions, integer, NUMBER, num, ofStrings, STRING, STRINGS, text } from "./define.ts";

interface Network {
  readonly first: bigint;
  /** Of an address: 32 or 128. */
  readonly bits: number;
  readonly prefix: number;
}

const sizeOf = ({ bits, prefix }: Network): bigint => 1n << BigInt(bits - prefix);

/** Leading zeros are decimal, as they have always been in Terraform. */
function parseV4(input: string): bigint | undefined {
  const octets = /^\d+(?:\.\d+){3}$/.test(input) ? input.split(".").map(Number) : [];
  if (octets.length === 0 || octets.some((octet) => octet > 255)) return undefined;
  return octets.reduce((address, octet) => (address << 8n) | BigInt(octet), 0n);
}

function parseV6(input: string): bigint | undefined {
  const plain = input.replace(/(?<=:)\d+\.[\d.]+$/, (dotted) => {
    const tail = parseV4(dotted);
    return tail === undefined ? dotted : `${(tail >> 16n).toString(16)}:${(tail & 0xffffn).toString(16)}`;
  });
  const trimmed = plain.replace(/\b0+(?=[\da-f])/gi, "");
  if (!isIPv6(trimmed) || trimmed.includes("%")) return undefined;
  const [head = [], tail = []] = trimmed.split("::").map((half) => half.split(":").filter(Boolean));
  const groups = [...head, ...new Array(8 - head.length - tail.length).fill("0"), ...tail];
  return BigInt(`0x${groups.map((group) => group.padStart(4, "0")).join("")}`);
}

function parseAddress(input: string): Network | undefined {
  const bits = input.includes(":") ? 128 : 32;
  const first = bits === 32 ? parseV4(input) : parseV6(input);
  return first === undefined ? undefined : { first, bits, prefix: bits };
}

function parseNetwork(input: string): Network {
  const [, written = "", length] = /^(.*)\/(\d+)$/.exec(input) ?? [];
  const address = parseAddress(written);
  if (!address || Number(length) > address.bits) return fail("The string is not in CIDR notation, such as 10.0.0.0/16");
  const network = { ...address, prefix: Number(length) };
  return { ...network, first: network.first - (network.first % sizeOf(network)) };
}

const isMappedV4 = (address: bigint, bits: number): boolean => bits === 128 && address >> 32n === 0xffffn;

function formatAddress(address: bigint, bits: number): string {
  if (bits === 32 || isMappedV4(address, bits))
    return [24n, 16n, 8n, 0n].map((shift) => (address >> shift) & 0xffn).join(".");
  const groups = Array.from({ length: 8 }, (_, index) =>
    ((address >> BigInt(112 - 16 * index)) & 0xffffn).toString(16),
  );
  const full = `:${groups.join(":")}:`;
  const [longest] = (full.match(/(?::0){2,}:/g) ?? []).toSorted((a, b) => b.length - a.length);
  return (longest ? full.replace(longest, "::") : full).replace(/^:(?!:)|(?<!:):$/g, "");
}

function formatNetwork({ first, bits, prefix }: Network): string {
  return `${formatAddress(first, bits)}/${isMappedV4(first, bits) ? prefix - 96 : prefix}`;
}

function extended(network: Network, newBits: number): Network {
  const prefix = network.prefix + newBits;
  if (prefix > network.bits || prefix < 0) fail(`A prefix of ${network.prefix} bits cannot be extended by ${newBits}`);
  return { ...network, prefix };
}

export function cidrHost(prefix: string, host: bigint): string {
  const network = parseNetwork(prefix);
  const size = sizeOf(network);
  if (host >= size || host < -size) fail(`A prefix of ${network.prefix} bits has no host ${host}`);
  return formatAddress(network.first + (host < 0n ? size + host : host), network.bits);
}

export function cidrSubnet(prefix: string, newBits: number, index: bigint): string {
  const subnet = extended(parseNetwork(prefix), newBits);
  if (index < 0n || index >= 1n << BigInt(Math.max(0, newBits))) fail(`${newBits} more bits make no subnet ${index}`);
  const first = subnet.first + index * sizeOf(subnet);
  return formatNetwork({ ...subnet, first });
}

/** One after another, each starting on a multiple of its own size. */
export function cidrSubnets(prefix: string, newBits: readonly number[]): string[] {
  const network = parseNetwork(prefix);
  let free = network.first;
  return newBits.map((bits) => {
    if (bits < 1 || bits > 32) fail("A prefix must be extended by 1 to 32 bits");
    const subnet = extended(network, bits);
    const size = sizeOf(subnet);
    const first = ((free + size - 1n) / size) * size;
    free = first + size;
    if (free > network.first + sizeOf(network))
      fail(`There is no room left for a subnet with a prefix of ${subnet.prefix} bits`);
    return formatNetwork({ ...subnet, first });
  });
}

function contains(prefix: string, inner: string): boolean {
  const outer = parseNetwork(prefix);
  const contained = parseAddress(inner) ?? parseNetwork(inner);
  if (contained.bits !== outer.bits) fail("One is IPv4 and the other IPv6");
  return contained.first >= outer.first && contained.first + sizeOf(contained) <= outer.first + sizeOf(outer);
}

function whole(arg: Val): bigint {
  return isInteger(num(arg)) ? truncated(num(arg)) : fail("The number must be whole");
}

export const NETWORKS: Definitions = {
  cidrhost: {
    parameters: [STRING, NUMBER],
    returns: "string",
    run: ([prefix, host]) => string(cidrHost(text(prefix), whole(host))),
  },
  cidrsubnet: {
    parameters: [STRING, NUMBER, NUMBER],
    returns: "string",
    run: ([prefix, bits, index]) => string(cidrSubnet(text(prefix), integer(bits, "number of bits"), whole(index))),
  },
  cidrsubnets: {
    parameters: [STRING],
    rest: NUMBER,
    returns: STRINGS,
    run: ([prefix, ...bits]) =>
      strings(
        cidrSubnets(
          text(prefix),
          bits.map((each) => integer(each, "number of bits")),
        ),
      ),
  },
  cidrnetmask: ofStrings((prefix) => {
    const network = parseNetwork(prefix);
    return network.bits === 32 ? formatAddress((1n << 32n) - sizeOf(network), 32) : fail("IPv6 has no netmasks");
  }),
  cidrcontains: {
    parameters: [STRING, STRING],
    returns: "bool",
    mayBeNull: true,
    run: ([prefix, inner]) => bool(contains(text(prefix), text(inner))),
  },
};
