import type { Diagnostic } from "../../model/diagnostic.ts";
import type { ProviderRecord, ResourceRecord } from "../../model/state.ts";
import { LOST_PACKAGE } from "../../model/verify-state.ts";
import { Blocked } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";

/** How Node and Go say that no server is there. One that answers 403 or 503 is there. */
const NO_SERVER = /ECONNREFUSED|ENOTFOUND|EHOSTUNREACH|connection refused|no such host|no route to host/i;

/** Adds what to do about a record that could not be asked about. */
export function withWayOut(run: Run, blocked: Blocked, record: ResourceRecord, provider: ProviderRecord): Blocked {
  const diagnostics = blocked.diagnostics.map((diagnostic) => ({
    ...diagnostic,
    next: diagnostic.next ?? wayOut(run, diagnostic.summary, record, provider),
  }));
  return new Blocked(blocked.cause, record.address, diagnostics);
}

/** Forgetting all of a provider's records is suggested only where nothing answers at all. */
function wayOut(run: Run, reason: string, record: ResourceRecord, provider: ProviderRecord): Diagnostic["next"] {
  const { address } = provider;
  const forgetOne = `settle state rm ${record.address}`;
  if (provider.package === "program") {
    return { text: "Its record is kept. If it is gone for good, forget it:", commands: [forgetOne] };
  }
  if (provider.package === LOST_PACKAGE) {
    return { text: "Forget it, and import it again:", commands: [forgetOne, `settle import ${record.address} ID`] };
  }
  const kept = run.catalog.providers.has(address)
    ? "Its records are kept."
    : `Only the stored config of ${address} is left: declare that provider again, with current credentials.`;
  if (!NO_SERVER.test(reason)) return { text: `${kept} Run again once it answers, or access is granted.` };
  return {
    text: `${kept} If what it points at is gone for good, forget its resources:`,
    commands: [`settle state rm --provider ${address}`],
  };
}
