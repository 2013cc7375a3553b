// The real azurerm provider, against the simulated Resource Manager.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { needs } from "../support/index.ts";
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
