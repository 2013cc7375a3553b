import { join } from "node:path";
import { generateIdentity } from "age-encryption";
import { tempDir } from "./cleanup.ts";
import { providerMirror, repoRoot, searchPath } from "./lab.ts";

export type Env = Record<string, string | undefined>;

/** The key of every stack that this process opens. */
export const ageKey: string = await generateIdentity();

/** An environment with nothing of the user's in it. An override of `undefined` removes a variable. */
export function hermeticEnv(overrides: Env = {}): Record<string, string> {
  const home = overrides.HOME ?? tempDir("home");
  const env: Env = {
    PATH: searchPath,
    HOME: home,
    LANG: "C.UTF-8",
    NO_COLOR: "1",
    SETTLE_AGE_KEY: ageKey,
    SETTLE_PROVIDER_MIRROR: providerMirror,
    // One cache for all tests, so that each provider's schema is decoded once.
    XDG_CACHE_HOME: join(repoRoot, ".cache"),
    HELM_CACHE_HOME: join(home, ".cache/helm"),
    CHECKPOINT_DISABLE: "1",
    AWS_EC2_METADATA_DISABLED: "true",
    ...overrides,
  };
  return Object.fromEntries(Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined));
}
