import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { atExit, tempDir } from "./cleanup.ts";
import { hermeticEnv } from "./env.ts";
import { labBin, program, repoRoot } from "./lab.ts";
import { runOk } from "./process.ts";

export type Kube = Awaited<ReturnType<typeof startKube>>;

export const images = {
  busybox: "localhost/lab/busybox:1",
  /** Serves "ok" on port 8080. */
  httpd: "localhost/lab/httpd:1",
  pause: "localhost/lab/pause:1",
  unpullable: "127.0.0.1:1/none",
};

/**
 * A real Kubernetes control plane. With `node`, it also runs pods.
 * `SETTLE_TEST_KUBE` names the folder of a lab to use instead, and to leave running; `fresh` ignores that.
 */
export async function startKube(options: { node?: boolean; fresh?: boolean } = {}) {
  const borrowed = options.fresh ? undefined : process.env.SETTLE_TEST_KUBE;
  const dir = borrowed || tempDir("kube");
  const path = join(dir, "kubeconfig");
  const env = hermeticEnv({ KUBE_LAB_BIN: labBin, KUBECONFIG: path });
  const script = join(repoRoot, "scripts/kube-lab");
  const lab = async (command: string, ...flags: string[]) => {
    await runOk(script, [command, dir, ...flags], { env });
  };
  if (!borrowed) {
    atExit(() => spawnSync(script, ["down", dir], { env, stdio: "inherit" }));
    // Labs that start together may pick one port, and a starved API server gives up. A failed start cleans up.
    const up = () => lab("up", ...(options.node ? ["--node"] : []));
    await up().catch(up).catch(up);
  }

  const kubectl = (args: readonly string[], input?: string) => runOk(program("kubectl"), args, { env, input });
  return {
    dir,
    /** The kubeconfig's path, and its text. */
    path,
    kubeconfig: readFileSync(path, "utf8"),
    kubectl,
    helm: (args: readonly string[], input?: string) => runOk(program("helm"), args, { env, input }),
    /** `get("deployment", "web", "-n", "shop")`: the object or list, or undefined if there is none. */
    async get(...args: string[]): Promise<any> {
      const text = await kubectl(["get", ...args, "--ignore-not-found", "-o", "json"]);
      return text ? JSON.parse(text) : undefined;
    },
    stopApi: () => lab("stop-api"),
    startApi: () => lab("start-api"),
    stop: async () => (borrowed ? undefined : lab("down")),
  };
}
