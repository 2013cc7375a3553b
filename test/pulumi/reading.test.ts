import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { needs, Project } from "../support/index.ts";
import { PulumiExport, secret } from "./export.ts";

const IMPORT = ["import", "--from", "pulumi", "stack.json"];

function pets() {
  const pulumi = new PulumiExport();
  const provider = pulumi.provider("random", "default", {});
  const pet = (name, fields = {}, inputs = {}) => {
    const outputs = { id: `${name}-cat`, length: 2, separator: "-", ...inputs };
    return pulumi.add("random:index/randomPet:RandomPet", name, {
      id: outputs.id,
      inputs,
      outputs,
      provider,
      ...fields,
    });
  };
  return { pulumi, provider, pet };
}

describe("a Pulumi export", needs("hashicorp/random"), () => {
  test("whatever is not carried is listed, and is in neither the program nor the state", async () => {
    const { pulumi, provider, pet } = pets();
    const first = pet("first");
    const command = pulumi.add("command:local:Command", "build", {
      id: "build1",
      provider: pulumi.provider("command", "default", {}),
      dependencies: [first.urn],
    });
    pet("last", { dependencies: [command.urn], deletedWith: first.urn });
    pet("borrowed", { external: true });
    pet("first", { delete: true, id: "old-cat" });
    pet("between", { pendingReplacement: true });
    pulumi.add("random:index/randomFish:RandomFish", "fish", { id: "f", provider });
    const cluster = pulumi.provider("kubernetes", "default", {});
    const patch = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "coredns" } };
    pulumi.add("kubernetes:core/v1:ConfigMapPatch", "dns", {
      id: "coredns",
      inputs: patch,
      outputs: patch,
      provider: cluster,
    });
    const project = new Project({
      "stack.json": pulumi.text({ pending_operations: [{ type: "creating", resource: { urn: "urn:half" } }] }),
    });

    const { stdout } = await project.ok(IMPORT);
    for (const name of [
      '"build"',
      '"borrowed"',
      "old-cat",
      '"between"',
      '"fish"',
      '"dns"',
      "creating urn:half",
      "deletedWith",
    ]) {
      assert.ok(stdout.includes(name), `no ${name} in ${stdout}`);
    }
    const { steps } = await project.ok(["preview", "--json", "--detailed-exitcode"]);
    assert.deepEqual(
      steps.map(({ address, dependencies }) => [address, dependencies]),
      [
        ["random_pet:first", []],
        ["random_pet:last", ["random_pet:first"]],
      ],
    );
  });

  test("an equal text is a reference only where Pulumi recorded one, and names stay text", async () => {
    const { pulumi, pet } = pets();
    const source = pet("source");
    pet(
      "made",
      { propertyDependencies: { prefix: [source.urn] } },
      { prefix: source.id, keepers: { same: source.id } },
    );
    const group = pulumi.add("a:b:C", 'we"ird`${x}\n*/', { custom: false });
    const inner = pet("class", { parent: group }, { keepers: { token: secret("canary-77aa") } });
    pet("class", { parent: inner });
    const project = new Project({ "stack.json": `\uFEFF${pulumi.text().replaceAll("\n", "\r\n")}` });
    await project.ok(IMPORT);
    project.remove("stack.json");
    assert.match(project.read("infra.ts"), /prefix: source.id,\s+keepers: \{ same: "source-cat" \}/);
    assert.equal((await project.ok(["preview", "--json", "--detailed-exitcode"])).steps.length, 4);
    assert.deepEqual(project.filesHolding("canary-77aa"), []);
  });

  const encrypted = pets();
  encrypted.pet("a", {}, { prefix: { ...secret(""), plaintext: undefined, ciphertext: "v1:abc" } });
  for (const [what, text, message] of [
    ["has encrypted secrets", encrypted.pulumi.text(), /--show-secrets/],
    ["is cut short", encrypted.pulumi.text().slice(0, 300), /cut short/],
    ["is a Terraform state", '{ "version": 4, "resources": [] }', /not the export of a Pulumi stack/],
    ["is empty of resources", pets().pulumi.text(), /holds no resources/],
  ]) {
    test(`one that ${what} is refused`, async () => {
      const project = new Project({ "stack.json": text });
      const { code, output } = await project.run(IMPORT);
      assert.match(output, message);
      assert.deepEqual([code, project.exists("infra.ts")], [1, false]);
    });
  }
});
