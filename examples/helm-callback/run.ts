import assert from "node:assert/strict";
import { Example, images, requireLab, say, startKube, startMoto } from "../../test/support/index.ts";

requireLab("kube-node", "helm", "moto", "hashicorp/aws");
say("Start a Kubernetes node, and moto in place of AWS.");
const [kube, moto] = await Promise.all([startKube({ node: true }), startMoto()]);
const body =
  "<CreateHostedZoneRequest><Name>example.test</Name><CallerReference>1</CallerReference></CreateHostedZoneRequest>";
const [, zoneId] = /hostedzone\/(\w+)/.exec(
  await moto.request("route53", "/2013-04-01/hostedzone", { body, headers: { "content-type": "text/xml" } }),
);
const dnsRecords = () => moto.request("route53", `/2013-04-01/hostedzone/${zoneId}/rrset`);

const example = new Example(import.meta.url, { env: { KUBECONFIG: kube.path } });
const settings = { image: images.httpd, port: "8080", zoneId, aws: JSON.stringify(moto.awsConfig) };
for (const [key, value] of Object.entries(settings)) await example.quietly(["config", "set", key, value]);

say("The first preview has no address and no certificate, so it calls no callback.");
const preview = await example.ok(["preview"]);
assert.doesNotMatch(preview.output, /splitting|the certificate has/);
assert.equal(example.exists("ip.txt"), false);

say("One `up` gives everything the real address.");
const up = await example.ok(["up", "--yes"]);
const ip = (await kube.get("service", "toy-nginx")).spec.clusterIP;
assert.match(up.output, /the certificate has \d+ lines/);
assert.deepEqual((await example.outputs()).octets, ip.split("."));
assert.equal(example.read("ip.txt"), ip);
const proxy = await kube.get("configmap", "proxy");
assert.equal(proxy.data.upstream, ip);
assert.ok((await dnsRecords()).includes(ip));

// The second chart depends on the component, so it waited for the first chart's pods.
const { conditions } = (await kube.get("deployment", "toy-nginx")).status;
const available = conditions.find(({ type }) => type === "Available");
assert.ok(available.status === "True" && available.lastTransitionTime <= proxy.metadata.creationTimestamp);

say("A misspelt attribute fails the run, even where nothing uses the result.");
const program = example.read("infra.ts");
example.write({ "infra.ts": `${program}certificate.certificate_pen.apply(console.log);\n` });
const misspelt = await example.run(["preview"]);
assert.equal(misspelt.code, 1);
assert.match(misspelt.output, /Did you mean "certificate_pem"/);
assert.match(misspelt.output, new RegExp(`infra.ts:${program.split("\n").length}\\b`));
example.write({ "infra.ts": program });

say("One `destroy` removes it all.");
await example.ok(["destroy", "--yes"]);
assert.equal(await kube.get("service", "toy-nginx"), undefined);
assert.ok(!(await dnsRecords()).includes(ip));
