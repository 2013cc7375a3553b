import { SettleError } from "../../../model/diagnostic.ts";

export const DEFAULT_REGISTRY = "registry.opentofu.org";
export const PUBLIC_REGISTRIES: readonly string[] = [DEFAULT_REGISTRY, "registry.terraform.io"];

/** The provider of `terraform_data` and `terraform_remote_state`, which is part of Settle as it is of Terraform. */
export const BUILT_IN = "terraform.io/builtin/terraform";

const PACKAGE_PREFIX = "terraform:";
const NAME = /^[a-z0-9](?:[a-z0-9_-]{0,62}[a-z0-9])?$/;
const HOST = /^[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?(?::\d{1,5})?$/;

/** Where a provider is published. Every part is lower case and safe in a path or a URL. */
export interface ProviderSource {
  readonly host: string;
  readonly namespace: string;
  readonly type: string;
  /** The canonical form, without the default host: `hashicorp/aws`, `registry.example.com/acme/widgets`. */
  readonly address: string;
}

/** Reads `[[host/]namespace/]type`. As in Terraform, a bare type is one of HashiCorp's. */
export function parseSource(text: string): ProviderSource {
  const parts = typeof text === "string" ? text.trim().toLowerCase().split("/") : [];
  const [type = "", namespace = "hashicorp", written = DEFAULT_REGISTRY] = parts.toReversed();
  if (parts.length > 3 || !NAME.test(type) || !NAME.test(namespace) || !HOST.test(written)) {
    throw new SettleError({
      code: "invalid-provider-source",
      summary: `${JSON.stringify(String(text).slice(0, 200))} is not a provider source`,
      detail: "A source is NAMESPACE/TYPE, such as hashicorp/aws, or HOST/NAMESPACE/TYPE for another registry.",
    });
  }
  const host = written.replace(/:443$/, "");
  return { host, namespace, type, address: `${host === DEFAULT_REGISTRY ? "" : `${host}/`}${namespace}/${type}` };
}

/** Both public registries serve the same providers, and OpenTofu's may be used by any tool. */
export function sourceFor(written: string): ProviderSource {
  const source = parseSource(written);
  return PUBLIC_REGISTRIES.includes(source.host) ? parseSource(`${source.namespace}/${source.type}`) : source;
}

/** The name under which state stores the provider's package: `terraform:hashicorp/aws`. */
export function packageNameOf(source: ProviderSource): string {
  return `${PACKAGE_PREFIX}${source.address}`;
}

/** The inverse of `packageNameOf`; undefined for a package of another kind. */
export function sourceOfPackage(name: string): ProviderSource | undefined {
  return name.startsWith(PACKAGE_PREFIX) ? parseSource(name.slice(PACKAGE_PREFIX.length)) : undefined;
}
