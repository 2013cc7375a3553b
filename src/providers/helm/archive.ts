import { createHash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { isAbsolute, join, posix, resolve } from "node:path";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { messageOf, SettleError } from "../../model/diagnostic.ts";
import { UnreachableError } from "../../model/errors.ts";
import { HelmRefusal, helm, type Project } from "./binary.ts";

/** helm's own limit. */
const MAX_CHART_BYTES = 100 * 1024 * 1024;
const BLOCK = 512;
const EXACT_VERSION = /^v?\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$/;
const OUTAGE = /dial tcp|connection re|no such host|timeout|\bEOF\b|(: |status code )(401|403|429|5\d\d)\b|credential/i;
const READS_CLUSTER = /\{\{[^}]*(\blookup\b|\.APIVersions)/;
const OWN_CRDS = /^[^/]+\/crds\/.*\.([yY][aA]?[mM][lL]|[jJ][sS][oO][nN])$/;
const SUBCHART_CRDS = /^[^/]+\/charts\/.*(\/crds\/|\.tgz$)/;

export interface ChartSource {
  readonly chart: string;
  readonly repo?: string;
  readonly version?: string;
  readonly caFile?: string;
  readonly plainHttp?: boolean;
}

interface ChartFile {
  /** Such as `nginx/crds/route.yaml`, with these slashes on every platform. */
  readonly name: string;
  readonly content: Buffer;
}

/** A chart frozen in one file, so that every render of it sees the same thing. */
export interface Archive {
  readonly path: string;
  /** Of the files' names and contents alone, so it is the same in every checkout. */
  readonly digest: string;
  /** Whether what it renders may depend on what the cluster holds. */
  readonly readsCluster: boolean;
  /** The files in `crds/`. Undefined if a subchart may have some, since only helm knows whether that is enabled. */
  readonly crds: readonly ChartFile[] | undefined;
  /** Whether any of its files holds this text. */
  mentions(text: string): boolean;
}

/** A name for a published version, which is taken never to change. Undefined for folders and version ranges. */
export function pinOf(source: ChartSource, project: Project): string | undefined {
  const { chart, repo = "", version = "" } = source;
  const isPinned = !isLocal(source, project) && (EXACT_VERSION.test(version) || chart.includes("@sha256:"));
  return isPinned ? `${repo} ${chart} ${version}` : undefined;
}

/** Packs or downloads a chart into the empty folder `into`. */
export async function obtainArchive(source: ChartSource, project: Project, into: string): Promise<Archive> {
  try {
    const path = await archivePath(source, project, into);
    const tar = await promisify(gunzip)(await readFile(path), { maxOutputLength: MAX_CHART_BYTES }).catch((error) => {
      const isLarge = error instanceof RangeError;
      throw new HelmRefusal(
        isLarge ? "It is larger than the limit of 100 MiB." : `It is not a chart: ${messageOf(error)}`,
      );
    });
    return { path, ...inspect(tar) };
  } catch (error) {
    if (!(error instanceof HelmRefusal)) throw error;
    if (!isLocal(source, project) && OUTAGE.test(error.message)) {
      throw new UnreachableError(`cannot download the chart ${source.chart}: ${error.message}`);
    }
    throw new SettleError({
      code: "chart-unavailable",
      summary: `Cannot load the chart ${source.chart}`,
      detail: error.message,
      next: adviceOn(error.message),
    });
  }
}

function adviceOn(complaint: string): { text: string } | undefined {
  if (complaint.includes("missing in charts/")) return { text: "Run `helm dependency build` in the chart's folder." };
  if (!/repo .* not found|non-absolute URLs/.test(complaint)) return undefined;
  return { text: "There is no such folder in the project either. For a published chart, give its `repo`." };
}

function isLocal({ chart, repo }: ChartSource, { projectDir }: Project): boolean {
  return !repo && (chart.startsWith(".") || isAbsolute(chart) || existsSync(resolve(projectDir, chart)));
}

async function archivePath(source: ChartSource, project: Project, into: string): Promise<string> {
  const { chart, repo, version, caFile, plainHttp } = source;
  if (isLocal(source, project)) {
    const path = resolve(project.projectDir, chart);
    const found = statSync(path, { throwIfNoEntry: false });
    if (!found) throw new HelmRefusal(`There is nothing at ${path}.`);
    if (version) throw new HelmRefusal("`version` chooses among published charts, and this one is on disk.");
    if (found.isFile()) return path;
    // Packing applies .helmignore and follows links exactly as an install would.
    await helm(project, ["package", `--destination=${into}`, path]);
  } else {
    const flags = Object.entries({ repo, version, "ca-file": caFile, "plain-http": plainHttp, destination: into });
    await helm(project, [
      "pull",
      ...flags.flatMap(([flag, value]) => (value ? `--${flag}=${value}` : [])),
      "--",
      chart,
    ]);
  }
  const [file = ""] = await readdir(into);
  return join(into, file);
}

function inspect(tar: Buffer): Omit<Archive, "path"> {
  const hash = createHash("sha256");
  let readsCluster = false;
  const entries = entriesOf(tar).sort((a, b) => (a.name < b.name ? -1 : 1));
  for (const { name, content } of entries) {
    hash.update(`${name}\0${content.length}\0`).update(content);
    readsCluster ||= name.endsWith(".tgz") || READS_CLUSTER.test(content.toString("latin1"));
  }
  const crds = entries.some(({ name }) => SUBCHART_CRDS.test(name))
    ? undefined
    : entries.filter(({ name }) => OWN_CRDS.test(name));
  return { digest: hash.digest("hex"), readsCluster, crds, mentions: (text) => tar.includes(text) };
}

function entriesOf(tar: Buffer): ChartFile[] {
  const entries: ChartFile[] = [];
  let longName: string | undefined;
  for (let at = 0; tar[at]; ) {
    const field = (start: number, end: number) => tar.toString("utf8", at + start, at + end).split("\0")[0] ?? "";
    const size = Math.abs(Number.parseInt(field(124, 136), 8)) || 0;
    const content = tar.subarray(at + BLOCK, at + BLOCK + size);
    // An extended header carries the next entry's long name, beside times that must not count.
    if (field(156, 157) === "x") longName = /^\d+ path=(.*)$/m.exec(content.toString())?.[1];
    else {
      entries.push({ name: longName ?? posix.join(field(345, 500), field(0, 100)), content });
      longName = undefined;
    }
    at += BLOCK * (1 + Math.ceil(size / BLOCK));
  }
  return entries;
}
