import { type WrittenBindings, writeBindings } from "../../providers/terraform/codegen/write.ts";
import {
  type InstalledProvider,
  type InstallRequest,
  installProvider,
} from "../../providers/terraform/install/install.ts";
import { explainingFileErrors, locateProvider } from "../../providers/terraform/install/locate.ts";
import { readLock } from "../../providers/terraform/install/lock.ts";
import { parseSource } from "../../providers/terraform/install/source.ts";
import { parseConstraint } from "../../providers/terraform/install/versions.ts";
import { installContext, type Observing } from "./install-context.ts";
import { setProjectProvider } from "./project-file.ts";
import { type Target, Workspace } from "./workspace.ts";

export interface AddOptions extends Observing {
  /** Each `SOURCE[@CONSTRAINT]`. None: all that are locked or listed in `settle.yaml`. */
  readonly sources?: readonly string[];
  /** Take the newest versions allowed, rather than the locked ones. */
  readonly upgrade?: boolean;
  /** By provider: what modules ask of its version. */
  readonly required?: ReadonlyMap<string, readonly string[]>;
}

export interface AddedProvider
  extends Pick<InstalledProvider, "version" | "previousVersion" | "from" | "signedBy" | "platforms">,
    WrittenBindings {
  readonly source: string;
  /** For a program at the top of the project. */
  readonly importLine: string;
}

/** Installs Terraform providers, locks them, and writes typed classes for them. */
export async function addProviders(target: Target, options: AddOptions = {}): Promise<AddedProvider[]> {
  const workspace = await Workspace.open(target);
  const context = installContext(workspace, options);
  const listed = new Map(
    Object.entries(workspace.project.providers).map(([written, constraint]) => [
      parseSource(written).address,
      { written, constraint },
    ]),
  );
  const named = options.sources?.length
    ? options.sources
    : [...listed.keys(), ...readLock(workspace.dir).keys(), ...(options.required?.keys() ?? [])];
  const requests = new Map(named.map(parseRequest).map((request) => [request.source.address, request]));

  const added: AddedProvider[] = [];
  for (const { source, constraint: given } of requests.values()) {
    const entry = listed.get(source.address);
    const request = {
      source,
      constraint: given ?? (entry?.constraint || undefined),
      upgrade: options.upgrade,
      required: options.required?.get(source.address),
    };
    const provider = await installProvider(request, context);
    // The next bare `add` would otherwise go back to what the file says.
    if (entry && given !== undefined) await setProjectProvider(workspace.dir, entry.written, given);

    const { version, previousVersion, from, signedBy, platforms } = provider;
    options.signal?.throwIfAborted();
    options.onProgress?.({ source: source.address, version, phase: "generating" });
    const written = await explainingFileErrors(() => writeBindings(provider, context));
    const importLine = `import * as ${written.namespace} from "./${written.files[0]}";`;
    added.push({ source: source.address, version, previousVersion, from, signedBy, platforms, ...written, importLine });
  }
  return added;
}

/** Writes the classes of locked providers, by default all, and leaves the lock as it is. */
export async function restoreBindings(
  workspace: Workspace,
  sources: Iterable<string> = readLock(workspace.dir).keys(),
): Promise<void> {
  const context = installContext(workspace);
  for (const source of sources) {
    const provider = await locateProvider(parseSource(source), context);
    await explainingFileErrors(() => writeBindings(provider, context));
  }
}

export function parseRequest(text: string): InstallRequest {
  const [, source = "", constraint] = /^([^@]*)(?:@(.*))?$/s.exec(text) ?? [];
  parseConstraint(constraint);
  return { source: parseSource(source), constraint };
}
