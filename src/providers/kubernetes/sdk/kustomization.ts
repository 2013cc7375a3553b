import { resolve } from "node:path";
import { promisify } from "node:util";
import type { ScopeContext } from "../../../model/declaration.ts";
import { SettleError } from "../../../model/diagnostic.ts";
import type { ConnectContext } from "../../../model/provider.ts";
import type { Attributes } from "../../../model/value.ts";
import { parseYaml } from "../../../support/yaml-file.ts";
import { captureSite, checkFields, currentProject, type Fields, type Inputs } from "../../kit/index.ts";
import { objectsIn } from "./documents.ts";
import { declareWritten, type ManifestsOptions } from "./manifests.ts";
import { groupOptionsOf, indexOf, ObjectSet } from "./object-set.ts";

export interface KustomizationInputs {
  /** The folder that holds `kustomization.yaml`, relative to the project. */
  directory: string;
  /** For objects that name none. Left out: the provider's. */
  namespace?: string;
}

const TYPE = "k8s.Kustomization";
const FIELDS: Fields<KustomizationInputs> = { directory: "string", namespace: "string?" };
const BUILDERS = [
  ["kustomize", "build"],
  ["kubectl", "kustomize"],
] as const;
const LIMITS = { timeout: 300_000, maxBuffer: 64 * 2 ** 20 };

/** The objects that kustomize builds from a folder. Depending on it waits for all of them. */
export class Kustomization extends ObjectSet {
  constructor(name: string, inputs: Inputs<KustomizationInputs>, options?: ManifestsOptions) {
    const project = currentProject();
    const expand = async (input: Attributes | undefined, context: ScopeContext) => {
      checkFields(TYPE, FIELDS, input ?? {});
      const { directory, namespace } = input as unknown as KustomizationInputs;
      const built = await parseYaml(await build(directory, project), `the output of ${directory}`, {
        kubernetes: true,
      });
      const objects = objectsIn(built);
      if (objects.length === 0) context.warn({ code: "no-objects", summary: `${directory} builds no object` });
      const setting = { namespace, options: options ?? {}, context };
      return { result: indexOf(objects.map(({ manifest }) => declareWritten({ manifest }, setting))) };
    };
    super({
      type: TYPE,
      name,
      input: inputs,
      options: groupOptionsOf(TYPE, name, options, captureSite(new.target)),
      expand,
    });
  }
}

async function build(
  directory: string,
  { projectDir, env }: Pick<ConnectContext, "projectDir" | "env">,
): Promise<string> {
  const run = promisify((await import("node:child_process")).execFile);
  const inherited = Object.entries(env).filter(([name]) => !name.startsWith("SETTLE_"));
  const options = { ...LIMITS, cwd: projectDir, env: Object.fromEntries(inherited) };
  for (const [program, command] of BUILDERS) {
    try {
      return (await run(program, [command, resolve(projectDir, directory)], options)).stdout;
    } catch (error) {
      const { code, stderr, message } = error as NodeJS.ErrnoException & { stderr?: string };
      if (code === "ENOENT") continue;
      const detail = stderr?.replace(/^error: /im, "").trim() || message;
      throw new SettleError({ code: "kustomization-invalid", summary: `${program} cannot build ${directory}`, detail });
    }
  }
  throw new SettleError({
    code: "kustomize-missing",
    summary: "A Kustomization is built by kustomize or kubectl, and neither is on PATH",
    next: { text: "Install one of them: https://kubernetes.io/docs/tasks/tools/" },
  });
}
