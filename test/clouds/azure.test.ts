// The real azurerm provider, against the simulated Resource Manager.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { needs } from "../support/index.ts";
import { codesOf, renamable, resultsOf } from "../terraform/rigs/scripted.ts";
import { each } from "../terraform/rigs/stack.ts";
import { declareAzure } from "./azure-program.ts";
import { azureIds, azureScenario, groupId } from "./azure-scenario.ts";

const ids = azureIds("app");

describe("azurerm, on a simulator", { ...needs("hashicorp/azurerm", "openssl"), concurrency: true }, () => {
  test("eleven types are created, left alone, updated and destroyed", async (t) => {
    const { azure, stack } = await azureScenario(t, declareAzure);
    const { resources } = azure;
    const all = Object.values(ids).sort();
    await stack.converge();
    assert.deepEqual(azure.listing(), all);
    const states = all.map((id) => resources.get(id).properties.provisioningState).filter(Boolean);
    assert.deepEqual(new Set(states), new Set(["Succeeded"]));

    const { actions } = await stack.edit({ edition: 2 }).converge();
    assert.deepEqual(
      actions,
      each(
        "update",
        Object.keys(ids)
          .map((label) => `app-${label}`)
          .join(" "),
      ),
    );
    const { subnet, rule, record, pool, ...tagged } = ids;
    for (const id of Object.values(tagged)) assert.equal(resources.get(id).tags.edition, "2", id);
    const [addresses, ports, names, nodes] = [subnet, rule, record, pool].map((id) => resources.get(id).properties);
    assert.deepEqual(
      [addresses.addressPrefix, ports.destinationPortRange, names.metadata.edition, nodes.count],
      ["10.1.2.0/24", "8002", "2", 2],
    );

    resources.linger(/managedClusters\/app-cluster$/, 5);
    await stack.run("destroy");
    assert.deepEqual(azure.listing(), []);
    // Deleting the group would have taken the rest with it, so each must also have had a delete of its own.
    const expected = all.flatMap((id) => ["create", "update", "delete"].map((verb) => `${verb} ${id}`));
    assert.deepEqual(resources.changes.toSorted(), expected.sort());
  });

  test("a cluster that a failed create left is not lost, and a delete that lingers is waited for", async (t) => {
    const { azure, stack } = await azureScenario(t, declareAzure);
    const { resources } = azure;
    stack.project.write({ "settle.yaml": "markCreates: true\n" });
    resources.failCreate(/app-cluster$/, { code: "VMExtensionProvisioningError" });
    const { errors } = await stack.attempt("up");
    assert.match(JSON.stringify(errors), /VMExtensionProvisioningError/);
    assert.equal(resources.get(ids.cluster).properties.provisioningState, "Failed");

    await stack.run("up");
    assert.equal(resources.get(ids.cluster).properties.provisioningState, "Succeeded");
    assert.deepEqual(azure.listing(), Object.values(ids).sort());

    // The provider does not look again after it has deleted an identity.
    resources.linger(/app-identity$/, 2);
    let lingered;
    const onEvent = ({ type, address }) => {
      if (type === "done" && address.endsWith(":app-identity")) lingered = resources.get(ids.identity) !== undefined;
    };
    await stack.run("destroy", { onEvent });
    assert.deepEqual([lingered, azure.listing()], [false, []]);
  });

  test("renames are moves, and another subscription is refused", async (t) => {
    const { azure, stack } = await azureScenario(t, renamable(declareAzure));
    await stack.run("up");
    const before = azure.resources.changes.length;
    assert.deepEqual((await stack.edit({ suffix: "-renamed" }).converge()).actions, {});
    const provider = { subscription_id: "00000000-0000-4000-8000-000000000002" };
    assert.deepEqual(codesOf((await stack.edit({ provider }).attempt("destroy")).errors), [
      "provider-identity-changed",
    ]);
    assert.equal(azure.resources.changes.length, before);
  });

  test("a circuit that its service provider has yet to connect says so", async (t) => {
    const { azure, stack } = await azureScenario(t, (provider) =>
      provider.resource("azurerm_express_route_circuit", "circuit", {
        name: "circuit",
        resource_group_name: "theirs",
        location: "westeurope",
        service_provider_name: "Equinix",
        peering_location: "Amsterdam",
        bandwidth_in_mbps: 50,
        sku: { tier: "Standard", family: "MeteredData" },
      }),
    );
    azure.plant(groupId("theirs"), { location: "West Europe" });
    assert.match(resultsOf(await stack.run("up")).circuit, /^read back; it is NotProvisioned/);
  });

  // The provider sleeps for 20 s after it has made an assignment.
  test("a role assignment is created, left alone and destroyed", async (t) => {
    const principal_id = "00000000-0000-4000-8000-00000000000a";
    const scope = groupId("theirs");
    const { azure, stack } = await azureScenario(t, (provider) =>
      provider.resource("azurerm_role_assignment", "reader", { scope, principal_id, role_definition_name: "Reader" }),
    );
    azure.plant(scope, { location: "West Europe" });
    await stack.converge();
    const assignments = azure.resources.ids(scope).map((id) => azure.resources.get(id).properties);
    assert.deepEqual(
      assignments.map((assignment) => [assignment.principalId, assignment.scope]),
      [[principal_id, scope]],
    );

    await stack.run("destroy");
    assert.deepEqual(azure.listing(), [scope]);
  });
});
