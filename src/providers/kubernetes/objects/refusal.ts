import type { Address } from "../../../model/address.ts";
import type { Problem } from "../../../model/diagnostic.ts";
import { parsePath } from "../../../model/path.ts";
import { MASK } from "../../../model/secrets.ts";
import { type ApiObject, describe, idOf, type Location } from "../connection/api.ts";
import type { Reply } from "../connection/reply.ts";
import type { Handling } from "./behavior.ts";

export interface Conflict {
  readonly field: string;
  readonly manager: string;
  /** The manager declares the field as we do, rather than having merely written to it. */
  readonly isDeclared: boolean;
}

/** Apply reports a misspelt or mistyped field as a server error. */
const SCHEMA_ERROR =
  /^failed to (create typed patch object \([^)]*\): (errors:\s*)?|convert new object .* unable to convert unstructured object to .*?Kind=\w+: )/;

export function isInvalid(reply: Reply): boolean {
  return reply.status !== undefined && ([400, 413, 422].includes(reply.code) || SCHEMA_ERROR.test(reply.message));
}

export function conflictsIn(reply: Reply): Conflict[] {
  return reply.causes
    .filter(({ reason }) => reason === "FieldManagerConflict")
    .map(({ field = "", message = "" }) => {
      const [, manager = message, rest = ""] = /^conflict with "(.*?)"(.*)/.exec(message) ?? [];
      const isDeclared = !rest.includes(" using ") && !manager.startsWith("kubectl");
      return { field: field.replace(/^\./, ""), manager, isDeclared };
    });
}

export function refusal(location: Location, reply: Reply): Problem {
  const conflicts = conflictsIn(reply);
  if (conflicts.length > 0) {
    return {
      code: "field-conflict",
      summary: `Another manager owns fields of ${describe(location)}`,
      detail: conflicts.map(({ field, manager }) => `${field} belongs to "${manager}"`).join("\n"),
      next: {
        text: "Leave those fields out, list them in `ignoreChanges`, or take them with the option `force: true`.",
      },
    };
  }
  const causes = reply.causes.filter(({ field, message }) => field && message);
  const detail =
    causes.length > 0
      ? [...new Set(causes.map(({ field, message }) => `${field}: ${message}`))].join("\n")
      : reply.message
          .replace(SCHEMA_ERROR, "")
          .replace(/^\s*\./gm, "")
          .replace(/&value\.valueUnstructured\{Value:(.*)\}/g, location.kind === "Secret" ? MASK : "$1");
  return {
    code: isInvalid(reply) ? "invalid-object" : "kubernetes-refused",
    summary: `Kubernetes refuses ${describe(location)}`,
    detail,
    path: causes[0]?.field ? parsePath(causes[0].field) : undefined,
  };
}

export function alreadyExists(
  location: Location,
  existing: ApiObject,
  address: Address,
  { inSet, chart }: Handling,
): Problem {
  const managers = new Set(
    (existing.metadata.managedFields ?? []).flatMap((it) => (it.subresource ? [] : (it.manager ?? []))),
  );
  const owner = managers.size > 0 ? ` Its fields are managed by "${[...managers].join('", "')}".` : "";
  const option = `\`import: "${idOf(location)}"\``;
  const how = inSet
    ? `by giving it ${option} in \`objectOptions\`${chart ? "" : ", or all that exist with `import: true`"}`
    : `with the option ${option}`;
  return {
    code: "already-exists",
    summary: `${describe(location)} already exists, and this stack did not make it`,
    detail: `It was left as it is.${owner}`,
    next: {
      text: `Give ${address} another name, or adopt the object ${how}.`,
    },
  };
}
