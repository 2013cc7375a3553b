import { createHash } from "node:crypto";
import { isAbsolute, posix } from "node:path";
import { SettleError } from "../../../../model/diagnostic.ts";
import { DEFAULT_REGISTRY, PUBLIC_REGISTRIES } from "../source.ts";

/** What is fetched as a whole. */
export type ModulePackage =
  | { readonly kind: "registry"; readonly host: string; readonly path: string }
  | { readonly kind: "git"; readonly url: string; readonly ref?: string }
  | { readonly kind: "archive"; readonly url: URL; readonly format?: string }
  | { readonly kind: "folder"; readonly path: string }
  | { readonly kind: "other"; readonly scheme: string };

export type ModuleSource = ModulePackage & {
  /** The module's folder in the package; empty for its top. */
  readonly subdir: string;
  /** One spelling for all that mean the same, with no credentials. */
  readonly address: string;
};

const REGISTRY = /^(?:([^/]*[.:][^/]*|localhost)\/)?(\w[\w-]*\/\w[\w-]*\/[a-z0-9]+)$/i;
const FORGE = /^((?:github\.com|bitbucket\.org)\/[^/]+\/[^/]+?)(?:\.git)?(?:\/(.*))?$/;
const SCP = /^(\w[\w.-]*@[\w.-]+):(?!\/\/)\/?(.+)$/;

/** Reads Terraform's forms of a source, other than a relative path. */
export function parseModuleSource(text: string): ModuleSource {
  if (isAbsolute(text)) return { kind: "folder", path: text, subdir: "", address: text };
  const [, forced, location = "", after = "", query = ""] =
    /^(?:([a-z\d]+)::)?((?:[a-z][a-z\d+]*:\/\/\/?)?.*?)(?:\/\/([^?]*))?(?:\?(.*))?$/is.exec(text.trim()) ?? [];
  const [forge, scp] = [FORGE.exec(location), SCP.exec(location)];
  const subdir = posix
    .join(".", forge?.[2] ?? "", after)
    .replace(/^\.$|\/$/, "")
    .replace(/^\.$/, "");
  if (/^\.\.(?:\/|$)|\\/.test(subdir)) throw invalidSource(text, "The folder after // leads out of the package.");
  const inside = subdir && `//${subdir}`;

  const [, written = DEFAULT_REGISTRY, path] = (!forced && !forge && !query && REGISTRY.exec(location)) || [];
  if (path) {
    const host = PUBLIC_REGISTRIES.includes(written.toLowerCase()) ? DEFAULT_REGISTRY : written.toLowerCase();
    return {
      kind: "registry",
      host,
      path,
      subdir,
      address: `${host === DEFAULT_REGISTRY ? "" : `${host}/`}${path}${inside}`,
    };
  }
  const href = forge
    ? `https://${forge[1]}.git`
    : scp
      ? `ssh://${scp[1]}/${scp[2]}`
      : isAbsolute(location)
        ? `file://${location}`
        : location;
  if (!URL.canParse(href)) {
    throw invalidSource(
      text,
      "A source is NAMESPACE/NAME/PROVIDER, git::URL, an archive's URL, or a folder that starts with ./",
    );
  }
  const url = new URL(href);
  const options = new URLSearchParams(query);
  const scheme = forced ?? (forge || scp ? "git" : url.protocol.slice(0, -1));
  const user = url.protocol === "ssh:" && url.username ? `${url.username}@` : "";
  const shown = `${url.protocol}//${user}${url.host}${url.pathname}${inside}`;
  if (scheme === "git") {
    // The user of an SSH URL is no secret, and `git@host:path` means a path from that user's home.
    const ref = options.get("ref") || undefined;
    return {
      kind: "git",
      url: scp ? location : href,
      ref,
      subdir,
      address: `git::${shown}${ref ? `?ref=${ref}` : ""}`,
    };
  }
  // A query may hold a secret signature, or choose the version. Its digest keeps sources distinct without showing it.
  const address = shown + (query && `?${digestOf(query)}`);
  if (scheme !== "https" && scheme !== "http")
    return { kind: "other", scheme, subdir, address: `${scheme}::${address}` };
  const format = options.get("archive") ?? /\.(zip|tar\.gz|tgz|tar)$/.exec(url.pathname)?.[1];
  url.search = query.replace(/(?:^|&)archive=[^&]*/, "").replace(/^&/, "");
  return { kind: "archive", url, format, subdir, address };
}

function digestOf(query: string): string {
  const isHarmless = /^(?:(?:archive|ref|tag|version|digest)=[^&]*&?)+$|^query=[\da-f]{12}$/.test(query);
  return isHarmless ? query : `query=${createHash("sha256").update(query).digest("hex").slice(0, 12)}`;
}

/** Tells a module from a provider, whose source has at most three parts, the first of three being a host. */
export function isModuleSource(text: string): boolean {
  const parts = text.replace(/@[^/]*$/, "").split("/");
  if (/^[./]|::|:\/\/|^git@|^(?:github\.com|bitbucket\.org)\//.test(text) || isAbsolute(text)) return true;
  return parts.length > 3 || (parts.length === 3 && !/[.:]|^localhost$/.test(parts[0] ?? ""));
}

/** `SOURCE[@CONSTRAINT]`. Only a registry has versions. */
export function splitVersion(text: string): { source: string; version?: string } {
  const [, source = "", version] = /^([^@.][^@]*)@([^@/]*)$/.exec(text) ?? [];
  return version !== undefined && REGISTRY.test(source.replace(/\/\/.*/, "")) ? { source, version } : { source: text };
}

function invalidSource(text: string, detail: string): SettleError {
  const shown = text
    .replace(/\/\/[^/@]*@/, "//")
    .replace(/\?.*/s, "")
    .slice(0, 200);
  return new SettleError({
    code: "invalid-module-source",
    summary: `${JSON.stringify(shown)} is not a module source`,
    detail,
  });
}
