import type { ResourceRecord } from "../../model/state.ts";
import { hclMarkOf } from "../../providers/terraform/module/hcl-mark.ts";
import { blockAddress } from "./address.ts";
import type { Place } from "./places.ts";

/** A stack's edges as a Terraform state has them: between `resource` blocks, the indirect ones too. */
export class Dependencies {
  /** By each thing that a record can depend on: another record, a component or a scope. */
  readonly #behind = new Map<string, Set<string>>();
  readonly #direct = new Map<string, Set<string>>();
  readonly #reached = new Map<string, Set<string>>();
  readonly #behindCreateFirst = new Set<string>();

  /** `places` are by uid. */
  constructor(resources: readonly ResourceRecord[], places: ReadonlyMap<string, Place>) {
    const blockOf = ({ uid }: ResourceRecord): string => blockAddress(places.get(uid) as Place);
    for (const record of resources)
      for (const key of [record.uid, ...(record.groups ?? [])]) addTo(this.#behind, key, [blockOf(record)]);
    for (const record of resources) if (!record.deposed) addTo(this.#direct, blockOf(record), this.#usedBy(record));
    const createFirst = new Set(resources.filter((record) => hclMarkOf(record)?.createBeforeDestroy).map(blockOf));
    for (const block of createFirst)
      for (const reached of this.#reachedFrom(block)) this.#behindCreateFirst.add(reached);
  }

  /** The imported state's dependencies are kept too, unless one has since been reversed. */
  of(record: ResourceRecord, place: Place): string[] {
    const own = blockAddress(place);
    const used = this.#usedBy(record);
    const indirect =
      hclMarkOf(record) && !record.options.inputsInferred ? used.flatMap((block) => [...this.#reachedFrom(block)]) : [];
    const former = place.dependencies?.filter((block) => record.deposed || !this.#reachedFrom(block).has(own)) ?? [];
    return [...new Set([...former, ...used, ...indirect])].filter((block) => block !== own).sort();
  }

  /** Terraform gives `create_before_destroy` to all that a block with it depends on. */
  isBehindCreateFirst(place: Place): boolean {
    return this.#behindCreateFirst.has(blockAddress(place));
  }

  #usedBy({ dependencies }: ResourceRecord): string[] {
    return dependencies.flatMap((edge) => [...(this.#behind.get(edge) ?? [])]);
  }

  #reachedFrom(block: string): ReadonlySet<string> {
    const known = this.#reached.get(block);
    if (known) return known;
    const reached = new Set(this.#direct.get(block));
    for (const next of reached) for (const further of this.#direct.get(next) ?? []) reached.add(further);
    this.#reached.set(block, reached);
    return reached;
  }
}

function addTo(sets: Map<string, Set<string>>, key: string, items: readonly string[]): void {
  const set = sets.get(key) ?? new Set<string>();
  for (const item of items) set.add(item);
  sets.set(key, set);
}
