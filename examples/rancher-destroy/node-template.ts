// The rancher2 provider dropped rancher2_node_template in version 13, so this example supplies the type.
import { defineResource } from "settle-iac";

export interface NodeTemplateInputs {
  name: string;
  cloudCredentialId: string;
  amazonec2Config: { region: string; vpcId: string; subnetId: string; securityGroup: string[] };
}

/** The options are the provider's own `api_url` and `token_key`. */
export function nodeTemplateType(rancher: { url: string; token: string }) {
  async function call(method: string, path: string, body?: object) {
    const response = await fetch(`${rancher.url}/v3/nodetemplates${path}`, {
      method,
      headers: { authorization: `Bearer ${rancher.token}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
    const reply = (await response.json()) as { id: string; message?: string };
    if (response.ok || response.status === 404) return { ...reply, found: response.ok };
    throw new Error(`Rancher answered ${response.status}: ${reply.message}`);
  }

  return defineResource({
    type: "example.NodeTemplate",
    async create(inputs: NodeTemplateInputs) {
      return { id: (await call("POST", "", inputs)).id };
    },
    async observe({ id }) {
      return { status: (await call("GET", `/${id}`)).found ? "ready" : "gone" };
    },
    async delete({ id }) {
      await call("DELETE", `/${id}`);
    },
  });
}
