// The real azurerm and google providers are killed while every create has taken effect and none has been answered.
import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { azureFor, azureIds } from "../clouds/azure-scenario.ts";
import { googleFor, googleIds } from "../clouds/google-scenario.ts";
import { type Call, needs, Project, repoRoot } from "../support/index.ts";

/** Each gives a cloud that holds the parents, the ids that the program wants, and one more resource to fight over. */
const CLOUDS = {
  async azurerm(t) {
    const azure = await azureFor(t);
    const theirs = azureIds("their");
    const location = "westeurope";
    const properties = { dnsPrefix: "their", agentPoolProfiles: [{ name: "system", mode: "System" }] };
    for (const label of ["group", "network", "firewall", "zone"]) azure.plant(theirs[label], { location });
    azure.plant(theirs.cluster, { location, properties });
    const named = (label: string) => ({ name: theirs[label].split("/").at(-1), id: theirs[label] });
    const inputs = { name: "contested-identity", resource_group_name: "their-group", location };
    return {
      ...azure,
      objects: azure.resources,
      program: ["azure-program.ts", "declareAzure"],
      parents: Object.fromEntries(Object.keys(theirs).map((label) => [label, named(label)])),
      ids: Object.values(azureIds("app", "their")),
      contested: {
        type: "azurerm_user_assigned_identity",
        inputs,
        id: azureIds("contested", "their").identity,
        body: { location },
      },
    };
  },

  async google(t) {
    const google = await googleFor(t);
    const theirs = googleIds("their");
    google.plant(theirs.network);
    google.plant(theirs.subnet, { network: theirs.network, ipCidrRange: "10.0.0.0/24" });
    google.plant(theirs.disk);
    google.plant(theirs.template, { properties: { disks: [], networkInterfaces: [] } });
    return {
      ...google,
      program: ["google-program.ts", "declareGoogle"],
      parents: Object.fromEntries(Object.entries(theirs).map(([label, id]) => [label, { id, name: `their-${label}` }])),
      ids: Object.values(googleIds("app")),
      contested: {
        type: "google_pubsub_topic",
        inputs: { name: "contested-topic" },
        id: googleIds("contested").topic,
        body: {},
      },
    };
  },
};

const isWrite = ({ method, url }: Call) =>
  ["PUT", "POST"].includes(method) && !/\/token$|\/list\w+Credential$/.test(url.pathname);
const isContested = (call: Call) => isWrite(call) && call.url.pathname.includes("contested");
const addressesWith = (code: string, { diagnostics }) =>
  diagnostics.filter((diagnostic) => diagnostic.code === code).map(({ address }) => address);

describe("killed while its creates are unanswered", { concurrency: true }, () => {
  for (const [name, start] of Object.entries(CLOUDS)) {
    const title = `${name}: the next run adopts each, and nothing of a stranger's`;
    test(title, needs(`hashicorp/${name}`, "openssl"), async (t) => {
      const { objects, proxy, ids, contested, ...cloud } = await start(t);
      const [file, declare] = cloud.program;
      const ours = `
        import { terraform } from "settle-iac/terraform";
        import { ${declare} } from ${JSON.stringify(join(repoRoot, "test/clouds", file))};
        const provider = terraform("hashicorp/${name}", ${JSON.stringify(cloud.config)});
        ${declare}(provider, { parents: ${JSON.stringify(cloud.parents)} });`;
      const extra = `provider.resource("${contested.type}", "contested", ${JSON.stringify(contested.inputs)});`;
      const files = { "infra.ts": ours + extra, "settle.yaml": "markCreates: true\n" };
      const project = new Project(files, { env: cloud.env });
      const theirs = [...cloud.listing(), contested.id];

      const unsent = proxy.hold(isContested, { when: "before" });
      const unanswered = proxy.hold(isWrite, { when: "after", times: ids.length });
      const running = project.spawn(["up", "--yes", "--parallel", "20"]);
      const ended = await Promise.race([
        Promise.all([unsent.reached(), unanswered.reached(ids.length)]),
        running.finished,
      ]);
      assert.ok(Array.isArray(ended), `it ended before it was killed:\n${ended.output}`);
      running.child.kill("SIGKILL");
      await running.finished;
      for (const held of [unsent, unanswered]) held.drop();
      // Somebody else takes the name that the lost request asked for, with the very same settings.
      cloud.plant(contested.id, contested.body);

      const address = `${contested.type}:contested`;
      const recovery = await project.run(["up", "--yes", "--json"]);
      const errors = recovery.diagnostics.filter(({ severity }) => severity === "error");
      assert.deepEqual(
        errors.map((error) => [error.code, error.address]),
        [["in-doubt", address]],
        JSON.stringify(errors),
      );
      const adopted = recovery.events.filter(({ message }) => message?.startsWith("Adopted "));
      assert.equal(new Set(adopted.map((event) => event.address)).size, ids.length);
      assert.deepEqual(cloud.listing(), [...theirs, ...ids].sort());
      // An update is how a second PUT of the same name would show.
      assert.deepEqual(objects.changes.toSorted(), ids.map((id) => `create ${id}`).sort());

      // To another stack, every one of these is a stranger's.
      const rival = await new Project(files, { env: cloud.env }).run(["up", "--yes", "--json"]);
      assert.deepEqual([rival.code, addressesWith("name-taken", rival).length], [1, ids.length + 1], rival.output);
      assert.equal(objects.changes.length, ids.length);

      await project.ok(["state", "rm", address, "--yes"]);
      project.write({ "infra.ts": ours });
      await project.ok(["preview", "--detailed-exitcode"]);
      await project.ok(["destroy", "--yes"]);
      assert.deepEqual(cloud.listing(), theirs.sort());
      assert.deepEqual(
        objects.changes.filter((change) => theirs.includes(change.split(" ")[1])),
        [],
      );
    });
  }
});
