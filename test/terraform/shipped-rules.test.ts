import assert from "node:assert/strict";
import { test } from "node:test";
import { parseSource } from "../../src/providers/terraform/install/source.ts";
import { providerPackage } from "../../src/providers/terraform/package.ts";
import { mergeRules } from "../../src/providers/terraform/rules/rule.ts";
import { shippedRules } from "../../src/providers/terraform/rules/shipped.ts";

const ruleOf = (source, type): any => shippedRules(parseSource(source))?.ruleFor(type);

test("aws errors that mean in use park a delete, and no others do", () => {
  const inUse = (code) =>
    ruleOf("aws", "aws_vpc").inUse(`deleting it: operation error, StatusCode: 400, api error ${code}: no`);
  const parked = [
    "DependencyViolation",
    "DeleteConflict",
    "ResourceInUseException",
    "ResourceInUse",
    "InvalidGroup.InUse",
    "VolumeInUse",
  ];
  assert.deepEqual([...parked, "BucketNotEmpty", "AccessDenied", "InvalidVpcID.NotFound"].filter(inUse), parked);
});

test("a key needs a name, and tells regions apart", () => {
  const { key } = ruleOf("aws", "aws_sqs_queue");
  assert.deepEqual(
    [{ name: "q" }, { name: "q", region: "eu-west-1" }, { name_prefix: "q" }, { name: "", region: "eu-west-1" }].map(
      key,
    ),
    ["q", "eu-west-1 q", undefined, undefined],
  );
  assert.equal(ruleOf("local", "local_file").key({ filename: "./a/../b" }), "b");
});

test("another publisher's provider of the same name gets no rules", () => {
  assert.equal(ruleOf("registry.terraform.io/hashicorp/random", "random_id").repeatable, true);
  assert.equal(ruleOf("acme/random", "random_id"), undefined);
});

test("a rule adds to the shipped one, unless it sets that aside", () => {
  const shipped = ruleOf("aws", "aws_route");
  const own = { attachedTo: ["gateway_id"], inUse: (message) => message === "mine" };
  const extended = mergeRules([shipped, own]);
  assert.deepEqual(extended.attachedTo, ["route_table_id", "gateway_id"]);
  assert.ok(extended.inUse!("mine") && extended.inUse!("DependencyViolation"));
  assert.equal(mergeRules([shipped, { ...own, extends: false }]).inUse!("DependencyViolation"), false);
});

test("a provider is located by its address, not by its credentials or proxy", () => {
  const config = {
    host: "",
    api_url: "",
    endpoint: "",
    token: "",
    password: "",
    proxy_url: "",
    token_url: "",
    region: "",
  };
  assert.deepEqual(providerPackage("acme/any").locatedBy!(config), ["host", "api_url", "endpoint"]);
});
