import { existsSync, readdirSync } from "node:fs";
import { posix, resolve } from "node:path";
import type { Tree } from "../../hcl/config/tree.ts";
import { contentOf, expressionOf } from "../../hcl/syntax/body.ts";
import { SettleError } from "../../model/diagnostic.ts";
import { child, valueAt } from "../../model/path.ts";
import { type Attributes, isAttributes, isList, type Value } from "../../model/value.ts";
import { plain } from "../../providers/terraform/module/lower.ts";
import type { Env } from "../../support/network.ts";
import { parseJson } from "../../support/parse-json.ts";
import { decodeText, readOptionalTextFile } from "../../support/text-file.ts";
import { MAX_STATE_BYTES } from "../state-json.ts";
import { parseTerraformState, type StateOutput, type TerraformState } from "./read.ts";

const WORKSPACES = "terraform.tfstate.d";

/** Where Terraform keeps a state. Settle only ever reads it. */
export interface Backend {
  readonly type: string;
  readonly config: Attributes;
  readonly workspace: string;
}

interface Project {
  readonly projectDir: string;
  readonly env: Env;
}

const text = (value: Value | undefined): string | undefined =>
  typeof value === "string" && value !== "" ? value : undefined;

/** From the project. */
function localStateFile({ config, workspace }: Omit<Backend, "type">): string {
  if (workspace === "default") return text(config.path) ?? "terraform.tfstate";
  return posix.join(text(config.workspace_dir) ?? WORKSPACES, workspace, "terraform.tfstate");
}

/** `state` is undefined where the backend holds none for this workspace. */
export async function readBackend(
  backend: Backend,
  project: Project,
): Promise<{ where: string; state?: TerraformState }> {
  const parsed = (json: string | undefined, where: string) => ({
    where,
    state: json?.trim() ? parseTerraformState(json, where) : undefined,
  });
  if (backend.type === "local") {
    const file = localStateFile(backend);
    return parsed(
      readOptionalTextFile(resolve(project.projectDir, file), { shownAs: file, maxBytes: MAX_STATE_BYTES }),
      file,
    );
  }
  if (backend.type !== "s3") throw unreadable(`the ${backend.type} backend`);
  const { config, workspace } = backend;
  const [bucket, name] = [text(config.bucket), text(config.key)];
  if (!bucket || !name || !URL.canParse(`s3://${bucket}`))
    throw unreadable("an s3 backend whose bucket or key is not given");
  const role = ["assume_role", "assume_role_with_web_identity", "role_arn", "sse_customer_key"].find(
    (setting) => config[setting],
  );
  if (role) throw unreadable(`an s3 backend with ${role}`);
  const key =
    workspace === "default" ? name : posix.join(String(config.workspace_key_prefix ?? "env:"), workspace, name);
  const url = new URL(`s3://${bucket}`);
  const endpoint = (isAttributes(config.endpoints) && config.endpoints.s3) || config.endpoint;
  for (const [option, value] of Object.entries({ region: config.region, profile: config.profile, endpoint })) {
    if (text(value)) url.searchParams.set(option, String(value));
  }
  const keys = {
    AWS_ACCESS_KEY_ID: text(config.access_key),
    AWS_SECRET_ACCESS_KEY: text(config.secret_key),
    AWS_SESSION_TOKEN: text(config.token),
  };
  const { Bucket } = await import("../../state/s3/bucket.ts");
  const source = new Bucket(url, { ...project.env, ...(keys.AWS_ACCESS_KEY_ID && keys) });
  const stored = await source.get(key);
  const where = `s3://${bucket}/${key}`;
  return parsed(stored && decodeText(stored.body, where), where);
}

/** For `terraform_remote_state`. */
export async function readOutputs(backend: Backend, project: Project): Promise<readonly StateOutput[]> {
  const { where, state } = await readBackend(backend, project);
  if (state) return state.outputs;
  throw new SettleError({ code: "no-remote-state", summary: `There is no state in ${where}` });
}

/** The folder's `backend` block, with the settings that `init` was given besides. */
export function backendOf({ module: { backend }, early }: Tree, projectDir: string): Omit<Backend, "workspace"> {
  if (!backend) return { type: "local", config: {} };
  const [type = backend.type] = backend.labels;
  const { attributes, blocks } = contentOf(backend.body, () => undefined);
  const written = [
    ...Array.from(attributes, ([name, attribute]) => [name, plain(early.evaluate(expressionOf(attribute)))]),
    ...blocks.map((block) => [block.type, true]),
  ];
  const shownAs = ".terraform/terraform.tfstate";
  const noted = child(
    parseJson(readOptionalTextFile(resolve(projectDir, shownAs), { shownAs }) ?? "") as Value,
    "backend",
  );
  const initialised = child(noted, "type") === type ? child(noted, "config") : undefined;
  const given = Object.entries(isAttributes(initialised) ? initialised : {}).filter(([, value]) => value !== null);
  return { type, config: Object.fromEntries([...written, ...given]) };
}

export interface LocalState {
  readonly file: string;
  readonly lineage?: string;
  readonly serial: number;
  /** True too of one that cannot be read, as when it is encrypted. */
  readonly holdsResources: boolean;
  /** Of the objects that have one. */
  readonly ids: readonly string[];
}

/** The states that lie in a folder, that of this workspace first. */
export function* localStates(projectDir: string, workspace: string): Generator<LocalState> {
  const folder = resolve(projectDir, WORKSPACES);
  for (const name of new Set([workspace, "default", ...(existsSync(folder) ? readdirSync(folder) : [])])) {
    const file = localStateFile({ config: {}, workspace: name });
    const json = readOptionalTextFile(resolve(projectDir, file), { shownAs: file, maxBytes: MAX_STATE_BYTES });
    if (!json?.trim()) continue;
    const state = parseJson(json);
    const { resources, lineage, serial }: Attributes = isAttributes(state) ? state : {};
    const managed = isList(resources)
      ? resources.filter((resource) => child(resource, "mode") === "managed")
      : undefined;
    const instances = managed?.flatMap((resource) => child(resource, "instances") ?? []) ?? [];
    const ids = instances.flatMap((instance) => text(valueAt(instance, ["attributes", "id"])) ?? []);
    yield { file, lineage: text(lineage), serial: Number(serial), holdsResources: managed?.length !== 0, ids };
  }
}

function unreadable(what: string): SettleError {
  return new SettleError({
    code: "unsupported",
    summary: `Settle cannot read a state from ${what}`,
    next: {
      text: "It reads local and s3 states. Copy any other to a file, and name that:",
      commands: ["tofu state pull > pulled.tfstate"],
    },
  });
}
