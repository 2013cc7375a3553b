import { type Problem, SettleError } from "../../../model/diagnostic.ts";
import { RetryableError, UnreachableError } from "../../../model/errors.ts";
import { didYouMean } from "../../../model/suggest.ts";
import { groupOf, type ServedKind, versionPath } from "./api.ts";
import type { Client } from "./client.ts";
import { Memo } from "./memo.ts";

interface ResourceList {
  readonly resources?: readonly { name: string; kind: string; namespaced: boolean }[];
}

interface GroupList {
  readonly groups?: readonly { versions: readonly { groupVersion: string }[] }[];
}

export interface Survey {
  readonly versions: readonly string[];
  readonly kinds: readonly ServedKind[];
  /** The versions whose kinds could not be listed, each with the reason. */
  readonly unanswered: ReadonlyMap<string, unknown>;
}

/** Compared by identity: the version answered 404, as against answering with no kinds. */
const NOT_FOUND: readonly ServedKind[] = [];

/** How long discovery may lag behind a definition that was just established. */
const SERVING_LAG = 10_000;

/** Which kinds a cluster serves. Asks only about the API versions that a run touches. */
export class Discovery {
  private readonly kinds = new Memo<readonly ServedKind[]>();
  private readonly versions = new Memo<readonly string[]>();
  private readonly firstMissed = new Map<string, number>();

  constructor(private readonly client: Client) {}

  async find(apiVersion: string, kind: string): Promise<ServedKind | undefined> {
    return (await this.kindsIn(apiVersion)).find((served) => served.kind === kind);
  }

  /** For a kind that ought to be served by now. */
  async expect(apiVersion: string, kind: string): Promise<ServedKind> {
    const known = await this.find(apiVersion, kind);
    if (known) return known;
    this.forget();
    const served = await this.find(apiVersion, kind);
    if (served) return served;
    const key = `${apiVersion}/${kind}`;
    const since = this.firstMissed.get(key) ?? Date.now();
    this.firstMissed.set(key, since);
    if (Date.now() - since < SERVING_LAG) throw new RetryableError(`the cluster does not serve ${kind} yet`);
    throw new SettleError(await this.explainUnserved(apiVersion, kind));
  }

  /** The kind at the most preferred version that has it, in the first of these groups that does. */
  async findInGroups(groups: (group: string) => boolean, kind: string): Promise<ServedKind | undefined> {
    for (const apiVersion of await this.apiVersions()) {
      const served = groups(groupOf(apiVersion)) && (await this.find(apiVersion, kind));
      if (served) return served;
    }
    return undefined;
  }

  apiVersions(): Promise<readonly string[]> {
    return this.versions.get("", async () => {
      const reply = await this.client.send({ path: "/apis" });
      const { groups } = reply.body<GroupList>();
      if (!groups) throw reply.failure();
      return ["v1", ...groups.flatMap((group) => group.versions.map((version) => version.groupVersion))];
    });
  }

  kindsIn(apiVersion: string): Promise<readonly ServedKind[]> {
    return this.kinds.get(apiVersion, async () => {
      const reply = await this.client.send({ path: versionPath(apiVersion) });
      if (reply.code === 404) {
        // Anything can answer 404. Only a list of groups shows that this is Kubernetes, and that `v1` is not at fault.
        await this.apiVersions();
        if (apiVersion !== "v1") return NOT_FOUND;
      }
      const { resources } = reply.body<ResourceList>();
      if (!resources) throw reply.failure();
      return resources
        .filter(({ name }) => !name.includes("/"))
        .map(({ name, kind, namespaced }) => ({ apiVersion, kind, plural: name, namespaced }));
    });
  }

  /** Everything that is served. A broken aggregated API, commonly metrics, must not stop what does not need it. */
  async survey(): Promise<Survey> {
    const versions = await this.apiVersions();
    const unanswered = new Map<string, unknown>();
    const ask = async (version: string): Promise<readonly ServedKind[]> => {
      try {
        const kinds = await this.kindsIn(version);
        if (kinds === NOT_FOUND)
          throw new UnreachableError(`the cluster lists ${version}, and answers HTTP 404 for it`);
        return kinds;
      } catch (error) {
        unanswered.set(version, error);
        return [];
      }
    };
    return { versions, kinds: (await Promise.all(versions.map(ask))).flat(), unanswered };
  }

  /** For when a definition may have come or gone. */
  forget(): void {
    this.kinds.clear();
    this.versions.clear();
  }

  async explainUnserved(apiVersion: string, kind: string): Promise<Problem> {
    const versions = await this.apiVersions();
    const siblings = (await this.kindsIn(apiVersion)).map((served) => served.kind);
    const everywhere = await Promise.all(versions.map((version) => this.find(version, kind).catch(() => undefined)));
    const elsewhere = everywhere.flatMap((served) => served?.apiVersion ?? []);
    const near = siblings.length > 0 ? didYouMean(kind, siblings) : didYouMean(apiVersion, versions);
    return {
      code: "kind-not-served",
      summary: `The cluster has no kind ${kind} in ${apiVersion}`,
      detail: elsewhere.length > 0 ? `It serves ${kind} in ${elsewhere.join(" and ")}.` : near,
      next: { text: "Correct `apiVersion` and `kind`, or declare the CustomResourceDefinition in this program." },
    };
  }
}
