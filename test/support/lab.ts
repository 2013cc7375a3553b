import { appendFileSync, existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { labDir } from "../../scripts/lab.mjs";

export { labDir };
export const repoRoot = join(fileURLToPath(import.meta.url), "../../..");
export const labBin: string = join(labDir, "bin");
export const providerMirror: string = join(labDir, "plugins");

/** The lab comes last: it also holds a Python and an OpenSSL that should shadow nothing. */
export const searchPath = [process.env.PATH, "/usr/sbin", "/sbin", labBin].join(delimiter);

/** The path of a program, the lab's own build first. */
export function findProgram(name: string): string | undefined {
  return [labBin, ...searchPath.split(delimiter)].map((folder) => join(folder, name)).find((path) => existsSync(path));
}

export function program(name: string): string {
  const path = findProgram(name);
  if (!path) throw new Error(`${name} is not installed; run: npm run lab`);
  return path;
}

const KUBE = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl", "ss", "setsid"];
const PARTS: Record<string, string[]> = {
  moto: ["moto_server"],
  postgres: ["initdb", "postgres", "psql"],
  s3: ["weed"],
  kube: KUBE,
  "kube-node": [...KUBE, "root", "kubelet", "containerd", "runc", "busybox", "iptables", "socat", "pgrep"],
};

/** What is absent of: `moto`, `postgres`, `s3`, `kube`, `kube-node`, `publisher/provider`, or any program. */
export function missing(...parts: string[]): string[] {
  const has = (name: string) => {
    if (name === "root") return process.getuid?.() === 0;
    return name.includes("/") ? existsSync(join(providerMirror, "registry.terraform.io", name)) : findProgram(name);
  };
  return [...new Set(parts.flatMap((part) => PARTS[part] ?? part))].filter((name) => !has(name));
}

/** Options for `describe` or `test`, which skip it loudly when a part is missing. In CI that is a failure. */
export function needs(...parts: string[]): { skip: string | false } {
  const absent = missing(...parts);
  return { skip: absent.length > 0 && skipLoudly(`needs ${absent.join(", ")}`) };
}

/** Announces a skip, now and again at the end of the whole suite, and returns its reason. */
export function skipLoudly(reason: string): string {
  const line = `${process.argv[1]?.replace(`${repoRoot}/`, "")} ${reason}`;
  if (process.env.CI) throw new Error(`CI allows no skipped suite: ${line}`);
  console.error(`SKIPPED: ${line}`);
  if (process.env.SETTLE_TEST_SKIPS) appendFileSync(process.env.SETTLE_TEST_SKIPS, `${line}\n`);
  return reason;
}
