// Azure Resource Manager and its sign-in service, for the real azurerm provider. One set of routes serves every type.
import { startFaultProxy } from "../../support/fault-proxy.ts";
import type { HttpReply, HttpRequest } from "../../support/http.ts";
import { type Operation, serveApi } from "../inventory.ts";
import { selfSigned } from "../tls.ts";
import { errorReply, GROUP_TYPE, parseId, refuse, SUBSCRIPTION, TENANT } from "./ids.ts";
import { Resources } from "./resources.ts";
import { typeOf } from "./types.ts";

export const AZURE_SUBSCRIPTION = `/subscriptions/${SUBSCRIPTION}`;

const CLIENT = { client_id: "c11e0700-0000-4000-8000-000000000001", client_secret: "azure-client-secret" };
const CLAIMS = { tid: TENANT, appid: CLIENT.client_id, oid: "0b1ec700-0000-4000-8000-000000000001" };
const TOKEN = [{ alg: "none" }, CLAIMS, ""]
  .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
  .join(".");
const READER = `${AZURE_SUBSCRIPTION}/providers/Microsoft.Authorization/roleDefinitions/acdd72a7-3385-48ef-bd42-f606fba81ae7`;

export type AzureSimulator = Awaited<ReturnType<typeof startAzure>>;

export async function startAzure() {
  const resources = new Resources();
  resources.store(parseId(READER), { properties: { roleName: "Reader", type: "BuiltInRole" } });

  function handle(request: HttpRequest): HttpReply {
    const { method, url, headers } = request;
    const path = decodeURIComponent(url.pathname).replace(/^\/+/, "/");
    if (path === "/metadata/endpoints") return { body: metadata(`https://${url.host}`) };
    if (path === `/${TENANT}/oauth2/v2.0/token`) return signIn(new URLSearchParams(request.body));
    if (headers.authorization !== `Bearer ${TOKEN}`) refuse(401, "InvalidAuthenticationToken", "The token is invalid.");
    if (!url.searchParams.has("api-version")) refuse(400, "MissingApiVersionParameter", "api-version is required.");
    if (!`${path}/`.startsWith(`${AZURE_SUBSCRIPTION}/`)) {
      refuse(404, "SubscriptionNotFound", `The subscription '${path.split("/")[2]}' could not be found.`);
    }
    if (path === AZURE_SUBSCRIPTION) {
      return { body: { id: path, subscriptionId: SUBSCRIPTION, tenantId: TENANT, state: "Enabled" } };
    }

    const last = path.slice(path.lastIndexOf("/") + 1);
    if (path.startsWith(`${AZURE_SUBSCRIPTION}/operations/`)) return progress(resources.operations.get(last)!.poll());
    if (path.split("/").length % 2 === 1) return onResource(request, path);
    if (method === "GET") return { body: { value: list(path, url.searchParams.get("$filter")) } };
    const id = parseId(path.slice(0, -last.length - 1));
    const action = typeOf(id).actions?.[last] ?? refuse(400, "InvalidAction", `${id.type} has no action ${last}.`);
    return { body: action(resources.require(id)) };
  }

  function onResource({ method, url, body }: HttpRequest, path: string): HttpReply {
    const id = parseId(path);
    if (method === "GET") return { body: resources.require(id) };
    if (method === "DELETE" && !resources.get(id.id)) return { status: 204 };

    const operation =
      method === "DELETE" ? resources.delete(id) : resources[method === "PUT" ? "put" : "patch"](id, JSON.parse(body));
    if (operation.done && operation.error) return errorReply({ status: 500, ...operation.error });
    const monitor = `https://${url.host}${AZURE_SUBSCRIPTION}/operations/${operation.name}${url.search}`;
    const immediate = typeOf(id).immediate?.includes(operation.verb);
    const headers = immediate ? {} : { "azure-asyncoperation": monitor, "retry-after": "10" };
    if (method === "DELETE") return { status: immediate ? 200 : 202, headers };
    return { status: operation.verb === "create" ? 201 : 200, headers, body: resources.view(id.id) };
  }

  /** Lists one type under a subscription, a group or a parent; or, as `resources`, whatever stands in a group. */
  function list(path: string, filter: string | null): object[] {
    const member = parseId(`${path}/_`);
    resources.requireParent(member);
    const scope = member.type.endsWith("/roleDefinitions") ? undefined : member.parent;
    const wanted = path.endsWith("/resources")
      ? (id) => id.type !== GROUP_TYPE && resources.get(id.id).location !== undefined
      : (id) => id.type.toLowerCase() === member.type.toLowerCase();
    const [, property, value] = /^(\w+) eq '(.*)'$/.exec(filter ?? "") ?? [];
    if (filter && !property) refuse(400, "InvalidFilterInQueryString", `The simulator cannot filter by ${filter}.`);
    return resources
      .ids(scope)
      .filter((id) => wanted(parseId(id)))
      .map((id) => resources.view(id))
      .filter(({ properties }) => !property || properties[property] === value);
  }

  const identity = await selfSigned();
  const server = await serveApi(handle);
  const proxy = await startFaultProxy(server.url, { tls: identity, errorReply });
  return {
    /** Holds, drops or refuses calls, which are named like `PUT /subscriptions/…`. */
    proxy,
    resources,
    /** The hosts that a provider tried to reach instead of the simulator. They were refused. */
    escapes: server.tunnels,
    /** Makes a resource as somebody else would have. */
    plant: (id: string, body: object) => resources.store(parseId(id), body),
    config: {
      ...CLIENT,
      features: [{}],
      metadata_host: new URL(proxy.url).host,
      subscription_id: SUBSCRIPTION,
      tenant_id: TENANT,
      use_cli: false,
      use_msi: false,
      resource_provider_registrations: "none",
    },
    env: {
      SSL_CERT_FILE: identity.certFile,
      HTTP_PROXY: server.url,
      HTTPS_PROXY: server.url,
      ARM_PROVIDER_ENHANCED_VALIDATION: "false",
      // The SDK's own switch for tests. Without it, each operation takes at least 10 s.
      GO_AZURE_SDK_SKIP_POLLING_DELAY: "true",
    },
  };
}

/** The provider takes every address from here, and refuses a cloud whose `authentication` looks like Azure Stack's. */
function metadata(origin: string) {
  return {
    name: "Simulator",
    resourceManager: origin,
    microsoftGraphResourceId: origin,
    authentication: { loginEndpoint: origin, audiences: [origin], tenant: "common", identityProvider: "AAD" },
    suffixes: { storage: "storage.invalid", keyVaultDns: "vault.invalid" },
  };
}

function signIn(form: URLSearchParams): HttpReply {
  return Object.entries(CLIENT).every(([name, value]) => form.get(name) === value)
    ? { body: { token_type: "Bearer", expires_in: 3599, access_token: TOKEN } }
    : { status: 401, body: { error: "invalid_client", error_description: "AADSTS7000215: Invalid client secret." } };
}

function progress({ name, done, error }: Operation): HttpReply {
  if (!done) return { body: { name, status: "InProgress" } };
  return { body: error ? { name, status: "Failed", ...errorReply(error).body } : { name, status: "Succeeded" } };
}
