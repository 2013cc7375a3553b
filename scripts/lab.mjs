// Installs the lab: the real servers, tools and Terraform providers that tests and examples run against.
import { spawnSync } from "node:child_process";
import { existsSync, linkSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const labDir = resolve(process.env.SETTLE_LAB || join(homedir(), ".cache/settle-lab/env"));

// Pinned to the series that the tests' expectations were checked against.
const PACKAGES = {
  actionlint: "1.7",
  "cni-plugins": "1",
  etcd: "3",
  "kubernetes-client": "1.34",
  "kubernetes-helm": "4",
  "kubernetes-server": "1.34",
  moto: "5.1",
  opentofu: "1.11",
  postgresql: "18",
  seaweedfs: "4.18",
  "terraform-provider-archive": "2.8",
  "terraform-provider-aws": "6.46",
  "terraform-provider-azurerm": "4.74",
  "terraform-provider-cloudinit": "2.4",
  "terraform-provider-external": "2.4",
  "terraform-provider-google": "7.33",
  "terraform-provider-helm": "3.1",
  "terraform-provider-kubectl": "2.1",
  "terraform-provider-kubernetes": "3.1",
  "terraform-provider-local": "2.9",
  "terraform-provider-null": "3.3",
  "terraform-provider-postgresql": "1.26",
  "terraform-provider-rancher2": "13.1",
  "terraform-provider-random": "3.9",
  "terraform-provider-time": "0.14",
  "terraform-provider-tls": "4.3",
  "terraform-provider-vault": "5.9",
  vault: "2.0",
};

// conda-forge files every provider under hashicorp/. These links let programs name the real publisher.
const PUBLISHERS = { rancher2: "rancher", postgresql: "cyrilgdn" };

/** Adds whatever the lab lacks. Returns why it could not, or undefined once the lab is whole. */
export function installLab() {
  const records = join(labDir, "conda-meta");
  const installed = existsSync(records) ? readdirSync(records) : [];
  const wanted = Object.entries(PACKAGES);
  const isInstalled = ([name, series]) =>
    installed.some((record) => [".", "-"].some((next) => record.startsWith(`${name}-${series}${next}`)));

  if (!wanted.every(isInstalled)) {
    const verb = installed.length > 0 ? "install" : "create";
    const specs = wanted.map(([name, series]) => `${name}=${series}`);
    const { error, status } = spawnSync(
      "micromamba",
      [verb, "--yes", "--prefix", labDir, "--override-channels", "--channel", "conda-forge", ...specs],
      { stdio: ["ignore", "inherit", "inherit"] },
    );
    if (error) return "micromamba is not on PATH; see https://mamba.readthedocs.io for how to install it";
    if (status !== 0) return `micromamba could not install the lab into ${labDir}`;
  }
  linkPublishers();
  return undefined;
}

function linkPublishers() {
  const registry = join(labDir, "plugins/registry.terraform.io");
  for (const [provider, publisher] of Object.entries(PUBLISHERS)) {
    const from = join(registry, "hashicorp", provider);
    // OpenTofu does not follow a link to a folder in a mirror, so each file is linked.
    for (const file of readdirSync(from, { recursive: true })) {
      const link = join(registry, publisher, provider, file);
      if (existsSync(link) || !statSync(join(from, file)).isFile()) continue;
      mkdirSync(dirname(link), { recursive: true });
      linkSync(join(from, file), link);
    }
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const problem = installLab();
  console.error(problem ?? `The lab is ready in ${labDir}`);
  process.exitCode = problem ? 1 : 0;
}
