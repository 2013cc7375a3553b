import { messageOf } from "../../../../model/diagnostic.ts";
import type { RuleContext, Untyped } from "../rule.ts";

/** The argument that sends a data source to a resource's own region. Before version 6 neither has it. */
export function regionOf({ region }: Untyped): { region?: string } {
  return region ? { region } : {};
}

/** How an importer, or a data source for one object, says that there is none. */
export function isNotFound(error: unknown): boolean {
  return /no matching .* found|couldn't find resource|empty result|no association found/i.test(messageOf(error));
}

/** An import id, sent to a resource's own region. */
export function inRegion(id: string, { region }: Untyped): string {
  return region ? `${id}@${region}` : id;
}

/** The resource retries for up to minutes before it admits that one of these is absent. Its data source does not. */
export const QUICK_LOOKS: Readonly<Record<string, (values: Untyped) => Untyped>> = {
  aws_ecs_service: ({ name, cluster }) => ({ service_name: name, cluster_arn: cluster ?? "default" }),
  aws_sqs_queue: ({ name }) => ({ name }),
};

export async function isAbsent(type: string, values: Untyped, { data }: RuleContext): Promise<boolean> {
  const args = QUICK_LOOKS[type]?.(values);
  if (!args) return false;
  return data(type, { ...regionOf(values), ...args }).then(() => false, isNotFound);
}
