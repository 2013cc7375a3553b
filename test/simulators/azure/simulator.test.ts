import assert from "node:assert/strict";
import { test } from "node:test";
import { parseId } from "./ids.ts";
import { AZURE_SUBSCRIPTION } from "./index.ts";
import { Resources } from "./resources.ts";

const GROUP = `${AZURE_SUBSCRIPTION}/resourceGroups/main`;
const NETWORK = `${GROUP}/providers/Microsoft.Network/virtualNetworks/net`;
const [network, subnet] = [NETWORK, `${NETWORK}/subnets/a`].map(parseId);

function withGroup() {
  const resources = new Resources();
  resources.store(parseId(GROUP), { location: "West Europe" });
  const stateOf = (id) => resources.require(id).properties.provisioningState;
  return { resources, stateOf };
}

test("an id gives its type and its parent, also where one resource extends another", () => {
  assert.deepEqual([subnet.type, subnet.parent], ["Microsoft.Network/virtualNetworks/subnets", NETWORK]);
  const { type, parent } = parseId(`${NETWORK}/providers/Microsoft.Authorization/roleAssignments/x`);
  assert.deepEqual([type, parent], ["Microsoft.Authorization/roleAssignments", NETWORK]);
});

test("a child needs its parent, and goes when the parent's list leaves it out", () => {
  const { resources } = withGroup();
  assert.throws(() => resources.put(subnet, {}), /ParentResourceNotFound/);
  resources.put(network, {});
  resources.put(subnet, {});
  assert.equal(resources.view(NETWORK).properties.subnets[0].id, subnet.id);
  resources.put(network, { properties: { subnets: [] } });
  assert.throws(() => resources.require(subnet), /"ResourceNotFound/);
});

test("a PATCH merges properties and replaces tags", () => {
  const { resources } = withGroup();
  resources.put(network, { tags: { a: "1" }, properties: { flowTimeoutInMinutes: 5 } });
  resources.patch(network, { tags: { b: "2" }, properties: { enableDdosProtection: true } });
  const { tags, properties } = resources.get(NETWORK);
  assert.deepEqual([tags, properties.flowTimeoutInMinutes, properties.enableDdosProtection], [{ b: "2" }, 5, true]);
});

test("a create can fail and leave its object", () => {
  const { resources, stateOf } = withGroup();
  resources.failCreate(/net$/, { code: "QuotaExceeded" });
  const operation = resources.put(network, {});
  assert.deepEqual(
    [stateOf(network), stateOf(network), operation.error?.code],
    ["Updating", "Failed", "QuotaExceeded"],
  );
});

test("a delete can linger, and is refused while another resource refers to the object", () => {
  const { resources, stateOf } = withGroup();
  resources.store(network, { properties: { subnets: [{ name: "a" }] } });
  const card = parseId(`${GROUP}/providers/Microsoft.Network/networkInterfaces/card`);
  resources.store(card, { properties: { ipConfigurations: [{ properties: { subnet: { id: subnet.id } } }] } });
  assert.throws(() => resources.delete(subnet), /InUseSubnetCannotBeDeleted/);

  resources.linger(/card$/, 2);
  resources.delete(card);
  assert.deepEqual([stateOf(card), stateOf(card)], ["Deleting", "Deleting"]);
  assert.throws(() => stateOf(card), /"ResourceNotFound/);
});
