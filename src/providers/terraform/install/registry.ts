import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { SettleError } from "../../../model/diagnostic.ts";
import { type Attributes, isAttributes, isList, type Value } from "../../../model/value.ts";
import { ensureCached, type Package, type Release } from "./cache.ts";
import { HASH } from "./hashes.ts";
import { atMost, failed, get } from "./http.ts";
import { type Hashes, mergeHashes } from "./lock.ts";
import { isPlatform, PLATFORM } from "./machine.ts";
import { parseArchiveName } from "./mirror.ts";
import type { InstallContext } from "./progress.ts";
import { getFile, getJson, serviceOf } from "./services.ts";
import { DEFAULT_REGISTRY, type ProviderSource } from "./source.ts";
import { isVersion } from "./versions.ts";

const MAX_ARCHIVE_BYTES = 4 * 2 ** 30;

/** A release whose checksums were found to be its publisher's. */
export interface Offer extends Release {
  readonly url: URL;
  readonly zh: string;
  readonly hashes: Hashes;
  readonly signedBy?: string;
}

/** One provider in a registry that speaks Terraform's provider registry protocol. */
export class Registry {
  private constructor(
    private readonly source: ProviderSource,
    private readonly base: URL,
    private readonly context: InstallContext,
  ) {}

  static async discover(source: ProviderSource, context: InstallContext): Promise<Registry> {
    const base = new URL(`${source.namespace}/${source.type}/`, await serviceOf(source.host, "providers", context));
    return new Registry(source, base, context);
  }

  /** Those that speak a plugin protocol that Settle does. */
  async versions(): Promise<string[]> {
    const listing = await getJson(new URL("versions", this.base), this.context);
    if (!listing) {
      throw new SettleError({
        code: "provider-not-found",
        summary: `${this.source.host} has no provider ${this.source.namespace}/${this.source.type}`,
        next: {
          text: "Check the namespace and the spelling. The source is the one in Terraform's required_providers.",
        },
      });
    }
    for (const warning of items(listing.warnings)) {
      this.context.warn?.({ code: "registry-warning", summary: `${this.source.address}: ${String(warning)}` });
    }
    return items(listing.versions)
      .filter(isAttributes)
      .filter(({ protocols }) => items(protocols).length === 0 || items(protocols).some((p) => /^[56]\b/.test(`${p}`)))
      .map(({ version }) => version)
      .filter(isVersion);
  }

  async offer(version: string): Promise<Offer> {
    const { source, context } = this;
    const url = new URL(`${version}/download/${PLATFORM.replace("_", "/")}`, this.base);
    const answer = await getJson(url, context);
    if (!answer) {
      throw new SettleError({
        code: "provider-platform-missing",
        summary: `${source.host} has no build of ${source.address} ${version} for ${PLATFORM}`,
        next: { text: "Choose another version:", commands: [`settle add ${source.address}@VERSION`] },
      });
    }
    const link = (field: string): URL => {
      const value = answer[field];
      if (typeof value === "string" && value !== "" && URL.canParse(value, url.href)) return new URL(value, url);
      throw failed(url, `The registry's answer has no "${field}".`);
    };
    const release = { source, version };
    context.onProgress?.({ source: source.address, version, phase: "verifying" });
    const sums = await getFile(link("shasums_url"), context);
    const signedBy = await this.signer(release, answer, sums, () => link("shasums_signature_url"));

    const signed: Record<string, string[]> = {};
    for (const [, sum = "", name = ""] of sums.toString().matchAll(/^([0-9a-f]{64}) [ *](\S+)\r?$/gim)) {
      const archive = parseArchiveName(name, source);
      const platform = name === answer.filename ? PLATFORM : archive?.version === version && archive.platform;
      // A signed file of another version or platform must not pass for this one.
      const misnamed = archive && (archive.version !== version || archive.platform !== platform);
      if (platform && !misnamed) signed[platform] = [`zh:${sum.toLowerCase()}`];
    }
    const zh = `zh:${String(answer.shasum).toLowerCase()}`;
    if (!signed[PLATFORM]?.includes(zh)) {
      throw untrusted(release, "The checksum that the registry gives is not in the publisher's list of checksums.");
    }
    const hashes = mergeHashes(signed, contentHashes(answer.packages));
    return { ...release, url: link("download_url"), zh, hashes, signedBy };
  }

  private async signer(release: Release, answer: Attributes, sums: Buffer, at: () => URL): Promise<string | undefined> {
    const listed = isAttributes(answer.signing_keys) ? items(answer.signing_keys.gpg_public_keys) : [];
    const keys = listed.filter(isAttributes).map((key) => String(key.ascii_armor));
    const name = `${release.source.address} ${release.version}`;
    if (keys.length === 0) {
      // OpenTofu's registry lists providers whose authors never gave it a key.
      if (release.source.host !== DEFAULT_REGISTRY) throw untrusted(release, "The registry lists no signing key.");
      this.context.warn?.({ code: "provider-unsigned", summary: `${name} has no signing key in the registry` });
      return undefined;
    }
    const { checkSignature } = await import("./signature.ts");
    const verdict = await checkSignature(sums, await getFile(at(), this.context), keys);
    if ("refused" in verdict)
      throw untrusted(release, `The signature on its checksums is not valid: ${verdict.refused}`);
    if (verdict.expired) {
      this.context.warn?.({ code: "provider-key-expired", summary: `The key that signed ${name} has since expired` });
    }
    return verdict.keyId;
  }

  download(offer: Offer): Promise<Package> {
    const { context } = this;
    const { source, version, url } = offer;
    const fetch = async (scratch: string): Promise<string> => {
      const file = join(scratch, `terraform-provider-${source.type}_${version}_${PLATFORM}.zip`);
      const sum = await get(url, context, async (body, total) => {
        const hash = createHash("sha256");
        let done = 0;
        await pipeline(async function* () {
          for await (const chunk of atMost(MAX_ARCHIVE_BYTES, body, url)) {
            done += chunk.length;
            hash.update(chunk);
            context.onProgress?.({ source: source.address, version, phase: "downloading", done, total });
            yield chunk;
          }
        }, createWriteStream(file));
        return hash.digest("hex");
      });
      if (sum === undefined) throw failed(url, "The server answered 404.");
      if (`zh:${sum}` !== offer.zh) throw untrusted(offer, "The download does not have the published checksum.");
      return file;
    };
    return ensureCached(offer, offer.zh, fetch, context);
  }
}

/** Some registries also give each platform's `h1:`, which lets a lock vouch for an unpacked mirror anywhere. */
function contentHashes(packages: Value | undefined): Hashes {
  const entries = Object.entries(isAttributes(packages) ? packages : {}).filter(([platform]) => isPlatform(platform));
  const h1 = (entry: Value): string[] =>
    (isAttributes(entry) ? items(entry.hashes) : []).map(String).filter((h) => h.startsWith("h1:") && HASH.test(h));
  return Object.fromEntries(entries.map(([platform, entry]) => [platform, h1(entry)]));
}

function untrusted({ source, version }: Release, detail: string): SettleError {
  return new SettleError({
    code: "provider-not-authentic",
    summary: `${source.address} ${version} failed verification, and was not installed`,
    detail,
    next: { text: "Try again. If it persists, tell the provider's publisher or whoever runs the registry." },
  });
}

function items(value: Value | undefined): readonly Value[] {
  return isList(value) ? value : [];
}
