// Tencent Cloud's TKE API, and the parts of other APIs behind it, simulated from their documented behaviour.
import { randomUUID } from "node:crypto";
import { type Reply, type Request, serve } from "../server.ts";
import { actionsByVersion } from "./actions.ts";
import { checkSignature, refuse, TENCENT_KEYS, tencentError } from "./auth.ts";
import { type Faults, World } from "./world.ts";

export { TENCENT_KEYS, tencentError };

export async function startTencent(options: { faults?: Partial<Faults>; account?: string } = {}) {
  const world = new World();
  const nameOf = ({ headers }: Request) => String(headers["x-tc-action"]);

  function handle(request: Request): Reply {
    checkSignature(request);
    const region = request.headers["x-tc-region"] ?? refuse("MissingParameter", "The request has no Region.");
    const versions = actionsByVersion(world, String(region), options.account ?? "100000000001");
    const action = versions[String(request.headers["x-tc-version"])]?.[nameOf(request)];
    if (!action) refuse("InvalidAction", `The action ${nameOf(request)} does not exist in this version.`);
    return { body: { Response: { ...action(JSON.parse(request.body)), RequestId: randomUUID() } } };
  }

  return {
    ...(await serve({ nameOf, handle })),
    faults: Object.assign(world.faults, options.faults),
    clusters: world.clusters,
    loose: world.loose,
    pools: () => world.pools(),
    machines: () => world.machines(),
  };
}

export type TencentSimulator = Awaited<ReturnType<typeof startTencent>>;
