import { child } from "../../../model/path.ts";
import { isAttributes, isList, mapAttributes, type Value } from "../../../model/value.ts";
import { textAt } from "./naming.ts";

/** The lists in which a create allows two items with one key, and server-side apply does not. */
const KEYS: Readonly<Record<string, (item: Value) => string | undefined>> = {
  env: (item) => textAt(item, "name"),
  imagePullSecrets: (item) => textAt(item, "name"),
  ports(item) {
    const port = child(item, "containerPort");
    return typeof port === "number" ? `${port}/${textAt(item, "protocol") ?? "TCP"}` : undefined;
  },
};

/** Keeps the last of the items that share a key, which is the one that a container would get. */
export function withoutRepeats(value: Value, name = ""): Value {
  if (isAttributes(value)) return mapAttributes(value, withoutRepeats);
  if (!isList(value)) return value;
  const keyOf = Object.hasOwn(KEYS, name) ? KEYS[name] : undefined;
  if (!keyOf) return value.map((item) => withoutRepeats(item));
  const keys = value.map(keyOf);
  const dropped = new Map<string, string | undefined>();
  return value.flatMap((item, index) => {
    const key = keys[index];
    // A variable may be built from one that is dropped: PATH=$(PATH):/bin.
    const text = textAt(item, "value")?.replace(/\$\$|\$\(([^)]+)\)/g, (use, of) => dropped.get(of) ?? use);
    if (key !== undefined && keys.lastIndexOf(key) > index) {
      dropped.set(key, text);
      return [];
    }
    dropped.delete(key ?? "");
    return [text !== undefined && isAttributes(item) ? { ...item, value: text } : item];
  });
}
