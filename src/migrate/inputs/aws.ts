import { devNull } from "node:os";
import { type Attributes, isAttributes, type Value } from "../../model/value.ts";
import type { Project } from "../../providers/terraform/install/machine.ts";
import type { ProviderSource } from "../../providers/terraform/install/source.ts";

const NOWHERE = "http://127.0.0.1:1";

export function isAws({ namespace, type }: ProviderSource): boolean {
  return type === "aws" && (namespace === "hashicorp" || namespace === "opentofu");
}

/** The provider settings that show in its objects: the commonest region, and the tags that all got by default. */
export function awsSettingsSeenIn(objects: readonly Attributes[]): Attributes {
  const counts = new Map<string, number>();
  const added = new Map<string, Value>();
  for (const { region, arn, tags: own, tags_all: all } of objects) {
    const name = typeof region === "string" ? region : String(arn).split(":")[3];
    if (name) counts.set(name, (counts.get(name) ?? 0) + 1);
    for (const [key, value] of Object.entries(isAttributes(all) ? all : {})) {
      if (!isAttributes(own) || !Object.hasOwn(own, key)) added.set(key, value);
    }
  }
  const tagged = objects.map(({ tags_all }) => tags_all).filter(isAttributes);
  // One whose tags have drifted should not hide the default.
  const everywhere = [...added].filter(
    ([key]) => tagged.filter((all) => Object.hasOwn(all, key)).length > tagged.length / 2,
  );
  const [region] = [...counts].sort(([, a], [, b]) => b - a)[0] ?? [];
  return {
    ...(region && { region }),
    ...(everywhere.length > 0 && { default_tags: { tags: Object.fromEntries(everywhere) } }),
  };
}

/** A configuration that plans as the real one would, needs no credentials, and cannot reach AWS. */
export function offlineAws(settings: Attributes, project: Project): { config: Attributes; project: Project } {
  const env = {
    ...Object.fromEntries(Object.entries(withoutNetwork(project).env).filter(([name]) => !/^AWS_/i.test(name))),
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_ENDPOINT_URL: NOWHERE,
  };
  const config = {
    region: settings.region ?? "us-east-1",
    default_tags: settings.default_tags ?? null,
    ignore_tags: settings.ignore_tags ?? null,
    access_key: "offline",
    secret_key: "offline",
    max_retries: 1,
    skip_credentials_validation: true,
    skip_region_validation: true,
    skip_requesting_account_id: true,
  };
  return { config, project: { projectDir: project.projectDir, env } };
}

/** Sends whatever honours a proxy to a closed port. */
export function withoutNetwork({ projectDir, env }: Project): Project {
  const inherited = Object.entries(env).filter(([name]) => !/^(?:no|https?)_proxy$/i.test(name));
  return { projectDir, env: { ...Object.fromEntries(inherited), HTTP_PROXY: NOWHERE, HTTPS_PROXY: NOWHERE } };
}
