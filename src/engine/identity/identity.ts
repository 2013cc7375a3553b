import { posix } from "node:path";
import type { ProviderRecord, ResourceRecord } from "../../model/state.ts";
import { equal } from "../../model/value.ts";

export type Identity = "same" | "different" | "cannot-tell";

/** A path from the root, a URL or an ARN. */
const FULL_NAME = /^(\/|[a-z]+:\/|arn:)/;

/**
 * Whether two records in one place stand for one object. An id alone does not say: two Lambda functions may each have a
 * permission with the id `AllowInvoke`, and `data.txt` may be `/srv/data.txt`.
 *
 * `forcingInputsDiffer` is asked last, and gives undefined if it cannot find out. If one of the two is being `imported`,
 * its inputs are partly what the program declares, and prove no difference.
 */
export async function identify(
  a: ResourceRecord,
  b: ResourceRecord,
  forcingInputsDiffer: () => Promise<boolean | undefined>,
  imported = false,
): Promise<Identity> {
  const alike = spelledAlike(nameOf(a), nameOf(b));
  if (a.type !== b.type) return alike ? "cannot-tell" : "different";
  if (a.object.identity !== undefined && b.object.identity !== undefined) {
    return a.object.identity === b.object.identity ? "same" : "different";
  }
  if (a.key !== undefined && a.key === b.key) return alike ? "same" : "cannot-tell";
  if (!alike) return "different";
  if (nameOf(a) !== nameOf(b)) return "cannot-tell";
  const unlike = imported ? "cannot-tell" : "different";
  // What is harmless to make twice often has an id that is only a value: a random number, a hash of its content.
  if (a.options.repeatable && a.key === undefined) return unlike;
  const differ = await forcingInputsDiffer();
  if (differ) return unlike;
  return differ === undefined || (a.key !== undefined && b.key !== undefined) ? "cannot-tell" : "same";
}

/** Whether two stored providers lead to the same account, cluster or server. */
export function isSamePlace(a: ProviderRecord | undefined, b: ProviderRecord | undefined): boolean {
  if (!a || !b || a.package !== b.package) return false;
  if (a.uid === b.uid) return true;
  return a.identity !== undefined && b.identity !== undefined ? a.identity === b.identity : equal(a.config, b.config);
}

export function nameOf({ object }: Pick<ResourceRecord, "object">): string {
  return object.uniqueId ?? object.id;
}

/** Equal but for case and for `./`, or one the full name that ends in the other. */
export function spelledAlike(a: string, b: string): boolean {
  if (a === "" || b === "") return false;
  const [short = "", long = ""] = [plain(a), plain(b)].sort((x, y) => x.length - y.length);
  if (short === long) return true;
  return FULL_NAME.test(long) && !FULL_NAME.test(short) && (long.endsWith(`/${short}`) || long.endsWith(`:${short}`));
}

/** The last part of a path, URL or ARN, and any other text whole. Case is ignored. */
export function shortName(text: string): string {
  return FULL_NAME.test(text) ? (plain(text).split(/[/:]/).at(-1) ?? "") : text.toLowerCase();
}

/** Texts of which two records share at least one, unless they are `different`. */
export function cluesTo(record: ResourceRecord): string[] {
  const { type, key, object } = record;
  const name = nameOf(record);
  if (name === "") return [];
  const clues = [`name ${plain(name).split(/[/:]/).at(-1)}`];
  if (key !== undefined) clues.push(`key ${type} ${key}`);
  if (object.identity !== undefined) clues.push(`identity ${type} ${object.identity}`);
  return clues;
}

function plain(name: string): string {
  return posix.normalize(name.toLowerCase().replaceAll("\\", "/")).replace(/^(\.\.\/)+|(?<=.)\/$/g, "");
}
