import { writeFile } from "node:fs/promises";
import { Component, config, effect, type Output } from "settle-iac";
import * as helm from "settle-iac/helm";
import { terraform } from "settle-iac/terraform";

class Web extends Component {
  readonly ip: Output<string>;

  constructor(name: string) {
    super("example.Web", name);
    const values = { image: config.get("image"), port: config.get("port") };
    const toy = new helm.Chart("toy", { chart: "./charts/nginx", namespace: "default", values }, { parent: this });
    this.ip = toy.object<{ spec: { clusterIP: string } }>("v1/Service", "default/toy-nginx").spec.clusterIP;
  }
}

const web = new Web("web");

// The server assigns the address, so a first preview has none, and does not call this.
export const octets = web.ip.apply((ip) => {
  console.log(`splitting ${ip}`);
  return ip.split(".");
});

effect("write-ip", web.ip, (ip) => writeFile(new URL("ip.txt", import.meta.url), ip));

new helm.Chart("proxy", { chart: "./charts/proxy", values: { upstream: web.ip } }, { dependsOn: [web] });

const aws = terraform("hashicorp/aws", JSON.parse(config.get("aws") ?? "{}"));
aws.resource("aws_route53_record", "web", {
  zone_id: config.require("zoneId"),
  name: "web.example.test",
  type: "A",
  ttl: 60,
  records: [web.ip],
});

// Nothing uses this callback's result. It still runs, on the `up` that makes the certificate.
const certificate = aws.resource("aws_iot_certificate", "device", { active: true });
certificate.get("certificate_pem").apply((pem) => console.log(`the certificate has ${pem.split("\n").length} lines`));
