import assert from "node:assert/strict";
import { Example, requireLab, say, startMoto } from "../../test/support/index.ts";

requireLab("moto", "hashicorp/aws");
const moto = await startMoto();
const example = new Example(import.meta.url, { env: moto.awsEnv });
const cidrsOf = async (action: string) =>
  [
    ...new Set((await moto.request("ec2", `/?Action=${action}&Version=2016-11-15`)).match(/10\.8\.\d+\.0\/\d+/g)),
  ].sort();

say("The plan lists what is inside the module, and `why` leads to its line there.");
await example.ok(["why", "net/aws_subnet:private.1"]);
await example.ok(["up", "--yes"]);
assert.deepEqual(await cidrsOf("DescribeSubnets"), ["10.8.0.0/24", "10.8.1.0/24"]);
await example.ok(["preview", "--detailed-exitcode"]);

say("A destroy takes the interface before its subnet, and leaves the VPC, as the program asks.");
await example.ok(["destroy", "--yes"]);
assert.deepEqual([await cidrsOf("DescribeSubnets"), await cidrsOf("DescribeVpcs")], [[], ["10.8.0.0/16"]]);
