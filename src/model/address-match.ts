import { type Address, encodeName, parseAddress } from "./address.ts";
import { SettleError } from "./diagnostic.ts";
import { nearest } from "./suggest.ts";
import { fromTerraformSpelling } from "./terraform-address.ts";

/** Finds the one address that a user means by a full address, `scope/name`, `type:name`, a bare name or Terraform's spelling. */
export function matchAddress(text: string, known: Iterable<Address>): Address {
  const addresses = [...new Set(known)];
  if (addresses.includes(text)) return text;
  const matches = addresses.filter((address) =>
    shortForms(address).some((form) => [text, encodeName(text)].includes(form)),
  );
  if (matches.length === 1 && matches[0] !== undefined) return matches[0];
  const spelt = fromTerraformSpelling(text).find((address) => addresses.includes(address));
  if (spelt !== undefined) return spelt;
  if (matches.length > 1) {
    throw new SettleError({
      code: "ambiguous-address",
      summary: `"${text}" matches ${matches.length} addresses`,
      detail: `Use one of them in full:\n${matches.slice(0, 20).join("\n")}`,
    });
  }
  const nearForms = new Set(
    nearest(
      text,
      addresses.flatMap((address) => [address, ...shortForms(address)]),
    ),
  );
  const near = addresses.filter((address) => [address, ...shortForms(address)].some((form) => nearForms.has(form)));
  throw new SettleError({
    code: "unknown-address",
    summary: `Nothing has the address "${text}"`,
    detail: near.length > 0 ? `Did you mean ${near.slice(0, 3).join(" or ")}?` : undefined,
    next: { text: "List the stack's addresses:", commands: ["settle state list"] },
  });
}

function shortForms(address: Address): string[] {
  const { prefix, type, name } = parseAddress(address);
  return [name, `${type}:${name}`, `${prefix}${name}`];
}
