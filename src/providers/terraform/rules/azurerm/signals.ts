import type { Question, Signal, SignalTable } from "../readiness/signal.ts";
import { byStatuses, type StatusRow } from "../readiness/status.ts";
import type { Readiness, Untyped } from "../rule.ts";

/** How a role assignment, an access policy or an identity that has not propagated yet is refused. */
export const NOT_PROPAGATED =
  /AuthorizationFailed|AuthorizationPermissionMismatch|ForbiddenByRbac|ForbiddenByPolicy|PrincipalNotFound/;

const from =
  (type: string) =>
  ({ name, resource_group_name }: Untyped): Question => [type, { name, resource_group_name }];

const machine = { path: "power_state", source: from("azurerm_virtual_machine"), ready: "running", pending: "starting" };
const backup = {
  path: "protection_state",
  ready: "ProtectionConfigured",
  pending: "ConfiguringProtection UpdatingProtection",
  failed: "ConfiguringProtectionFailed ProtectionError",
};
const privateLink: Omit<StatusRow, "path"> = {
  ready: "Approved",
  failed: "Rejected Disconnected",
  unfinished: ["Pending", "the other side has yet to approve it"],
};

export const STATUSES: Readonly<Record<string, StatusRow>> = {
  azurerm_data_protection_backup_instance_blob_storage: backup,
  azurerm_data_protection_backup_instance_disk: backup,
  azurerm_data_protection_backup_instance_kubernetes_cluster: backup,
  azurerm_data_protection_backup_instance_postgresql_flexible_server: backup,
  azurerm_express_route_circuit: {
    path: "service_provider_provisioning_state",
    ready: "Provisioned",
    unfinished: ["NotProvisioned Provisioning", "its service provider has yet to connect it"],
  },
  azurerm_linux_virtual_machine: machine,
  azurerm_private_endpoint: {
    ...privateLink,
    path: "private_service_connection.0.status",
    source: from("azurerm_private_endpoint_connection"),
  },
  azurerm_route_server: { path: "routing_state", ready: "Provisioned", pending: "Provisioning", failed: "Failed" },
  azurerm_search_shared_private_link_service: { ...privateLink, path: "status" },
  azurerm_virtual_machine_run_command: {
    path: "instance_view.0.execution_state",
    ready: "Succeeded",
    pending: "Pending Running",
    failed: "Failed TimedOut Canceled",
  },
  azurerm_windows_virtual_machine: machine,
};

const scaleSet: Signal<Readiness> = {
  // The data source makes a call for each instance.
  asks: ({ outputs, afterChange }) => (afterChange ? [from("azurerm_virtual_machine_scale_set")(outputs)] : undefined),
  judge({ outputs }, [{ instances } = {}]) {
    const count = (state: string): number =>
      instances.filter(({ power_state }: Untyped) => power_state === state).length;
    const detail = `${count("running")}/${outputs.instances} instances running`;
    if (count("starting") > 0) return { status: "pending", detail };
    return count("running") >= outputs.instances ? { status: "ready" } : undefined;
  },
};

export const SIGNALS: SignalTable = {
  ...byStatuses(STATUSES),
  azurerm_linux_virtual_machine_scale_set: { ready: scaleSet },
  azurerm_windows_virtual_machine_scale_set: { ready: scaleSet },
};
