// Writes Pulumi's export of objects that other tools made, by the rules in the source of pulumi-terraform-bridge
// (pkg/tfbridge/names.go, schema.go) and pulumi-kubernetes (provider.go, helm_release.go).

const SECRET = { "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270" };
export const secret = (value) => ({ ...SECRET, plaintext: JSON.stringify(value) });

const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const plural = (name) => (name.endsWith("s") ? name : name.replace(/([^aeiou])y$/, "$1ie").replace(/$/, "s"));

function plain(value, type) {
  if (value === null || typeof type === "string") return value;
  if (Array.isArray(value)) return value.map((item) => plain(item, type[1]));
  if (type[0] === "map") return value;
  const attributes = Object.fromEntries(Object.entries(type[1]).map(([name, inner]) => [name, { type: inner }]));
  return bridged(value, { attributes }).properties;
}

/** A Terraform object as the bridge stores it. `block` is from `tofu providers schema -json`. */
export function bridged(object, block, renamed = {}) {
  const [properties, names] = [{}, {}];
  for (const [name, value] of Object.entries<any>(object)) {
    const [attribute, nested] = [block.attributes?.[name], block.block_types?.[name]];
    if (value === null || name === "timeouts") continue;
    const isOne = nested?.max_items === 1;
    const isMany = !isOne && /^(list|set)$/.test(nested?.nesting_mode ?? attribute.type?.[0]);
    const clashes = plural(name) !== name && (block.attributes?.[plural(name)] ?? block.block_types?.[plural(name)]);
    names[name] = renamed[name] ?? camel(isMany && !clashes ? plural(name) : name);
    const inner = (item) => bridged(item, nested.block).properties;
    const shaped = !nested
      ? plain(value, attribute.type ?? "dynamic")
      : Array.isArray(value)
        ? value.map(inner)
        : inner(value);
    const single = isOne && Array.isArray(shaped) ? (shaped[0] ?? null) : shaped;
    properties[names[name]] = attribute?.sensitive ? secret(single) : single;
  }
  return { properties, names };
}

export class PulumiExport {
  readonly resources: any[] = [];
  readonly stack = this.add("pulumi:pulumi:Stack", "shop-prod", { custom: false, parent: undefined });

  /** Returns its entry. */
  add(type, name, fields = {}) {
    const parent = "parent" in fields ? fields.parent : this.stack;
    const chain = parent && parent !== this.stack ? `${parent.urn.split("::")[2]}$` : "";
    const dependencies = [
      ...new Set([Object.values(fields.propertyDependencies ?? {}), fields.dependencies ?? []].flat(2)),
    ];
    const entry = {
      urn: `urn:pulumi:prod::shop::${chain}${type}::${name}`,
      custom: true,
      type,
      ...fields,
      dependencies,
      parent: parent?.urn,
    };
    this.resources.push(entry);
    return entry;
  }

  /** Returns what its resources name it by. */
  provider(pulumiPackage, name, inputs, fields = {}) {
    const id = `00000000-0000-4000-8000-${String(this.resources.length).padStart(12, "0")}`;
    return `${this.add(`pulumi:providers:${pulumiPackage}`, name, { id, inputs, outputs: inputs, parent: undefined, ...fields }).urn}::${id}`;
  }

  text(more = {}) {
    const manifest = { time: "2026-01-01T00:00:00Z", magic: "", version: "" };
    return JSON.stringify({ version: 3, deployment: { manifest, resources: this.resources, ...more } }, null, 4);
  }
}
