import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import type { Provisioner, ResourceBlock } from "../../../hcl/config/module.ts";
import type { ContextName } from "../../../hcl/config/references.ts";
import type { Tree } from "../../../hcl/config/tree.ts";
import { evaluate } from "../../../hcl/evaluate/evaluate.ts";
import { errorAt, explained, problemAt } from "../../../hcl/fault.ts";
import type { Expr, Traversal } from "../../../hcl/syntax/ast.ts";
import { convert } from "../../../hcl/values/convert.ts";
import { has, NEVER_SHOWN } from "../../../hcl/values/marks.ts";
import type { Type } from "../../../hcl/values/type.ts";
import { allMarks, type Val } from "../../../hcl/values/value.ts";
import type { ResourceDeclaration } from "../../../model/declaration.ts";
import { messageOf } from "../../../model/diagnostic.ts";
import type { Formula } from "../../../model/formula.ts";
import type { CallContext, LiveObject } from "../../../model/provider.ts";
import type { InstanceKey } from "../../../model/terraform-address.ts";
import type { Compiled } from "./entries.ts";
import { lift, liftBlock, withSecrets } from "./lift.ts";
import { plain } from "./lower.ts";
import type { Root } from "./root.ts";
import { contextValue, type Viewpoint } from "./viewpoint.ts";

const TYPES: Readonly<Record<string, Type>> = {
  command: "string",
  interpreter: ["list", "string"],
  working_dir: "string",
  environment: ["map", "string"],
  quiet: "bool",
};
const SHELL = process.platform === "win32" ? ["cmd", "/C"] : ["/bin/sh", "-c"];
const LINES_QUOTED = 20;

interface Command {
  readonly command?: string | null;
  readonly interpreter?: readonly string[] | null;
  readonly working_dir?: string | null;
  readonly environment?: Readonly<Record<string, string | null>> | null;
  readonly quiet?: boolean | null;
}

/** The `local-exec` provisioners that follow a create. */
export function setUpOf(
  config: ResourceBlock,
  compiled: Formula<Compiled>,
  view: Viewpoint,
): ResourceDeclaration["setUp"] {
  const provisioners = config.provisioners.filter(({ when }) => when === "create");
  if (provisioners.length === 0) return undefined;
  return async ({ outputs, secretPaths = [], private: about }, formulas, context) => {
    const value = liftBlock((await formulas.need(compiled)).schema, { value: outputs, secretPaths, about });
    const own = view.withSelf({ id: config.id, value });
    for (const provisioner of provisioners) {
      await run(provisioner, async (expr) => (await own.evaluate(expr, formulas)).value, view.module.root, context);
    }
  };
}

/** Runs destroy-time provisioners. They see only the object and its key, so its instance need not be declared. */
export async function tearDown(
  provisioners: readonly Provisioner[],
  place: { readonly root: Root; readonly tree: Tree; readonly key: InstanceKey },
  object: LiveObject,
  context: CallContext,
): Promise<void> {
  const self = withSecrets(lift(object.outputs), object.secretPaths ?? []);
  const resolveName = ({ root, steps }: Traversal) => {
    const name = `${root.replace("tofu", "terraform")}.${steps[0]?.key.data}` as Exclude<ContextName, "each.value">;
    return root === "self"
      ? { value: self, steps: 0 }
      : { value: contextValue(name, place, place.key, true), steps: 1 };
  };
  const environment = { host: { ...place.root.host, applying: true }, resolve: resolveName };
  for (const provisioner of provisioners.filter(({ when }) => when === "destroy")) {
    await run(provisioner, async (expr) => evaluate(expr, environment), place.root, context);
  }
}

async function run(
  provisioner: Provisioner,
  evaluated: (expr: Expr) => Promise<Val>,
  { project }: Root,
  context: CallContext,
): Promise<void> {
  const values = new Map<string, Val>();
  for (const [name, expr] of provisioner.arguments) {
    const value = await evaluated(expr);
    values.set(
      name,
      explained(expr, () => convert(value, TYPES[name] as Type)),
    );
  }
  const { command, interpreter, working_dir, environment, quiet }: Command = Object.fromEntries(
    Array.from(values, ([name, value]) => [name, plain(value)]),
  );
  if (!command) throw errorAt(provisioner, "provisioner-failed", "The command of local-exec is empty");
  // What a command prints may hold its secrets in any form.
  const hushed = [...values.values()].some((value) => has(allMarks(value), NEVER_SHOWN));
  if (hushed || !quiet)
    context.log(hushed ? "local-exec (not shown, since it holds a sensitive value)" : `local-exec: ${command}`);

  const [program = "", ...args] = [...(interpreter?.length ? interpreter : SHELL), command];
  const given = Object.entries(environment ?? {}).map(([name, value]) => [name, value ?? ""]);
  const lines: string[] = [];
  let failure: string | undefined;
  try {
    const child = spawn(program, args, {
      cwd: resolve(project.projectDir, working_dir ?? "."),
      env: { ...project.env, ...Object.fromEntries(given) },
      stdio: ["ignore", hushed ? "ignore" : "pipe", hushed ? "ignore" : "pipe"],
    });
    const outputs = [child.stdout, child.stderr].filter((stream) => stream !== null);
    for (const input of outputs) {
      createInterface({ input }).on("line", (line) => {
        context.log(line);
        if (lines.push(line) > LINES_QUOTED) lines.shift();
      });
    }
    const closed = once(child, "close").catch(() => {});
    const [code, signal] = await once(child, "exit");
    // Something that it left running may hold its output open.
    await Promise.race([closed, once(AbortSignal.timeout(1000), "abort")]);
    for (const stream of outputs) stream.destroy();
    if (code !== 0) failure = signal ? `was ended by ${signal}` : `exited with ${code}`;
  } catch (error) {
    failure = `could not be started: ${messageOf(error)}`;
  }
  if (!failure) return;
  const complaint = [
    provisioner,
    "provisioner-failed",
    `The command of local-exec ${failure}`,
    lines.join("\n"),
  ] as const;
  if (!provisioner.continueOnFailure) throw errorAt(...complaint);
  context.warn(problemAt(...complaint));
}
