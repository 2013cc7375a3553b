// Compares two plans in Terraform's JSON form.

const UNKNOWN = Symbol("unknown");
const MASK = "[secret]";

/** Where Settle's plan is not OpenTofu's: in its instances, their actions, or their values. */
export function differences(theirs: any, ours: any): string[] {
  const byAddress = (plan: any) =>
    new Map<string, any>(
      (plan.resource_changes ?? [])
        .filter(({ mode }) => mode === "managed")
        .map((entry) => [entry.address + (entry.deposed ? " (deposed)" : ""), entry]),
    );
  const [expected, found] = [byAddress(theirs), byAddress(ours)];
  return [...new Set([...expected.keys(), ...found.keys()])].flatMap((address) => {
    const [a, b] = [expected.get(address), found.get(address)];
    const action = (entry: any) =>
      entry ? `${entry.change.actions}${entry.previous_address ? ` from ${entry.previous_address}` : ""}` : "absent";
    if (action(a) !== action(b)) return [`${address}: ${action(a)}, and in Settle ${action(b)}`];
    const [wanted, given] = [a, b].map(({ change }) => merged(change.after, change.after_unknown));
    // Settle gives every object an id.
    if (given && !("id" in wanted)) delete given.id;
    return mismatches(wanted, given, address, a.change.after_sensitive);
  });
}

function merged(value: any, pending: any): any {
  if (pending === true) return UNKNOWN;
  if (Array.isArray(value)) return value.map((item, index) => merged(item, pending?.[index]));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.keys({ ...value, ...(pending || {}) }).map((name) => [name, merged(value[name], pending?.[name])]),
  );
}

const show = (value: any) =>
  JSON.stringify(value ?? null, (_, item) => (item === UNKNOWN ? "(unknown)" : item)).slice(0, 200);

function mismatches(a: any, b: any, at: string, sensitive: any): string[] {
  if (b === MASK || (typeof b === "string" && typeof a === "string" && b.includes(MASK))) return [];
  if (sensitive === true && ![a, b].some((value) => value === UNKNOWN || value === null))
    return [`${at}: sensitive, and Settle shows it`];
  if (Array.isArray(a) && Array.isArray(b) && a.length === b.length) {
    const inOrder = a.flatMap((item, index) => mismatches(item, b[index], `${at}[${index}]`, sensitive?.[index]));
    // JSON does not tell a set from a list, so the order may differ wherever it could be a set.
    const isSet = a.every((item) => typeof item !== "string") || [...a, ...b].includes(UNKNOWN) || isSorted(a);
    const rest = [...b];
    const matched = (item: any) => {
      const index = rest.findIndex((other) => mismatches(item, other, at, false).length === 0);
      return index >= 0 && rest.splice(index, 1);
    };
    return inOrder.length > 0 && isSet && a.every(matched) ? [] : inOrder;
  }
  if (a?.constructor === Object && b?.constructor === Object) {
    return Object.keys({ ...a, ...b }).flatMap((name) =>
      mismatches(a[name], b[name], `${at}.${name}`, sensitive?.[name]),
    );
  }
  return (a ?? null) === (b ?? null) ? [] : [`${at}: ${show(a)}, and in Settle ${show(b)}`];
}

const isSorted = (texts: string[]) => texts.every((text, index) => index === 0 || texts[index - 1] < text);
