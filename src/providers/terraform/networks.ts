import { attempt, Fault, fail } from "../../hcl/fault.ts";
import * as networks from "../../hcl/functions/networks.ts";
import { captureSite, expressionOf, misuse } from "../kit/index.ts";

/** As in HCL: `cidrSubnet("10.0.0.0/16", 8, 2)` is `10.0.2.0/24`. */
export function cidrSubnet(prefix: string, newBits: number, index: number | bigint): string {
  return checked("cidrSubnet", prefix, () => networks.cidrSubnet(prefix, Number(whole(newBits)), whole(index)));
}

/** As in HCL: subnets one after another, each longer than the prefix by its number of bits. */
export function cidrSubnets(prefix: string, ...newBits: readonly number[]): string[] {
  return checked("cidrSubnets", prefix, () =>
    networks.cidrSubnets(
      prefix,
      newBits.map((bits) => Number(whole(bits))),
    ),
  );
}

/** As in HCL: `cidrHost("10.0.2.0/24", 5)` is `10.0.2.5`. A negative number counts from the end. */
export function cidrHost(prefix: string, host: number | bigint): string {
  return checked("cidrHost", prefix, () => networks.cidrHost(prefix, whole(host)));
}

function whole(given: number | bigint): bigint {
  return typeof given === "bigint" || Number.isSafeInteger(given) ? BigInt(given) : fail("It takes whole numbers");
}

function checked<T>(name: string, prefix: unknown, work: () => T): T {
  const advice = expressionOf(prefix) && `For an Output, use prefix.apply((prefix) => ${name}(prefix, …)).`;
  const result = attempt(() => (typeof prefix === "string" ? work() : fail("The prefix must be text", advice)));
  if (!(result instanceof Fault)) return result;
  throw misuse(captureSite(), { ...result.toProblem("invalid-argument"), summary: `In ${name}: ${result.summary}` });
}
