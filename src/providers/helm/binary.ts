import { spawn } from "node:child_process";
import { once } from "node:events";
import { SettleError } from "../../model/diagnostic.ts";
import type { ConnectContext } from "../../model/provider.ts";

const PATIENCE_MS = 300_000;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

/** Whatever could lead helm to a cluster other than the chart's provider, and Settle's own settings. */
const WITHHELD = /^(HELM_(KUBE.*|NAMESPACE|DEBUG|DRIVER)|KUBERNETES_.*|SETTLE_.*)$/;

export type Project = Pick<ConnectContext, "projectDir" | "env">;

/** helm ran and said no. The message is its own. */
export class HelmRefusal extends Error {}

/** Runs helm and returns what it printed. Arguments are public on the machine, so secrets go in `input` or `env`. */
export async function helm(
  project: Project,
  args: readonly string[],
  options: { input?: string; env?: Record<string, string> } = {},
): Promise<{ stdout: string; stderr: string }> {
  const inherited = Object.entries(project.env).filter(([name]) => !WITHHELD.test(name));
  const child = spawn("helm", args, {
    cwd: project.projectDir,
    env: { ...Object.fromEntries(inherited), KUBECONFIG: "/dev/null", ...options.env },
  });
  child.stdin.on("error", () => {}).end(options.input);

  let overrun: string | undefined;
  const giveUp = (reason: string) => {
    overrun = reason;
    child.kill("SIGKILL");
  };
  const timer = setTimeout(giveUp, PATIENCE_MS, `helm did not finish in ${PATIENCE_MS / 60_000} minutes`);
  let size = 0;
  const [stdout = [], stderr = []] = [child.stdout, child.stderr].map((stream) => {
    const chunks: Buffer[] = [];
    stream.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > MAX_OUTPUT_BYTES) giveUp(`It comes to more than the limit of ${MAX_OUTPUT_BYTES / 2 ** 20} MiB.`);
      else chunks.push(chunk);
    });
    return chunks;
  });

  try {
    const [code, signal] = await once(child, "close");
    const printed = { stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() };
    if (code === 0 && !overrun) return printed;
    throw new HelmRefusal(overrun ?? (complaintIn(printed.stderr) || `helm ended: ${code ?? signal}`));
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === "ENOENT" ? notInstalled() : error;
  } finally {
    clearTimeout(timer);
  }
}

function complaintIn(stderr: string): string {
  return stderr
    .slice(Math.max(0, stderr.search(/^Error: /m)))
    .replace(/^Error: |\s*Use --debug flag.*/g, "")
    .trim();
}

function notInstalled(): SettleError {
  return new SettleError({
    code: "helm-missing",
    summary: "Charts are rendered by helm, and there is no helm on PATH",
    next: { text: "Install Helm 3.17 or later: https://helm.sh/docs/intro/install/" },
  });
}
