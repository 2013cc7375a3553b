// Names an AWS call, and writes an error, in whichever of AWS's protocols the call speaks.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { ApiError, HttpReply, HttpRequest } from "./http.ts";
import { labDir } from "./lab.ts";

type Protocol = "query" | "json" | "cbor" | "rest-xml" | "rest-json";

interface Route {
  action: string;
  method: string;
  path: RegExp;
  query: [name: string, value?: string][];
  headers: string[];
  /** The most particular route that fits a request wins. */
  rank: number;
}

/** The service is the name that the call is signed for, which is also its prefix in IAM. */
export function awsCall(request: HttpRequest): { service: string; action: string; protocol: Protocol } | undefined {
  const { method, url, headers, body } = request;
  const service = /\/([\w-]+)\/aws4_request/.exec(headers.authorization ?? "")?.[1];
  if (!service) return undefined;
  const target = headers["x-amz-target"] as string | undefined;
  if (target) return { service, action: target.split(".").at(-1)!, protocol: "json" };
  if (headers["smithy-protocol"]) return { service, action: url.pathname.split("/").at(-1)!, protocol: "cbor" };
  const isForm = headers["content-type"]?.includes("x-www-form-urlencoded");
  const named = url.searchParams.get("Action") ?? (isForm && new URLSearchParams(body).get("Action"));
  if (named) return { service, action: named, protocol: "query" };

  // Several APIs can share a signing name, such as S3 and S3 Control. The SDKs say which one they call.
  const api = /\bapi\/([\w-]+)#/.exec(headers["user-agent"] ?? "")?.[1];
  const model = (api && restModel(api)) || restModel(service);
  const route = model?.routes.find((route) => fits(route, request));
  return { service, action: route?.action ?? `${method} ${url.pathname}`, protocol: model?.protocol ?? "rest-json" };
}

function fits(route: Route, { method, url, headers }: HttpRequest): boolean {
  const inQuery = ([name, value]: Route["query"][0]) =>
    value ? url.searchParams.get(name) === value : url.searchParams.has(name);
  const inHeaders = (name: string) => name in headers;
  return (
    route.method === method &&
    route.path.test(url.pathname) &&
    route.query.every(inQuery) &&
    route.headers.every(inHeaders)
  );
}

const models = new Map<string, { protocol: Protocol; routes: Route[] } | undefined>();

/** A REST call does not carry its action's name. AWS's own model of the API, which moto installs, gives the routes. */
function restModel(api: string) {
  if (models.has(api)) return models.get(api);
  const python = readdirSync(join(labDir, "lib")).find((name) => /^python3\.\d+$/.test(name))!;
  const data = join(labDir, "lib", python, "site-packages/botocore/data");
  const plain = (name: string) => name.replaceAll(/[-_]/g, "");
  const folder = readdirSync(data).find((name) => plain(name) === plain(api));
  if (!folder) return models.set(api, undefined).get(api);

  const newest = join(data, folder, readdirSync(join(data, folder)).sort().at(-1)!);
  const { metadata, operations, shapes } = JSON.parse(readFileSync(join(newest, "service-2.json"), "utf8"));
  const routes = Object.values(operations).map((operation) => routeOf(operation, shapes));
  return models.set(api, { protocol: metadata.protocol, routes: routes.sort((a, b) => b.rank - a.rank) }).get(api);
}

function routeOf({ name, http, input, deprecated }: any, shapes: any): Route {
  const [template, fixed] = http.requestUri.split("?");
  const { required = [], members } = shapes[input?.shape] ?? {};
  const requiredIn = (location: string): string[] =>
    required.filter((key) => members[key].location === location).map((key) => members[key].locationName);
  const query: Route["query"] = [...new URLSearchParams(fixed), ...requiredIn("querystring").map((key) => [key])];
  const headers = requiredIn("header").map((key) => key.toLowerCase());
  const pattern = template
    .replace(/\/$/, "")
    .replaceAll(/\{\w+\+\}/g, ".+")
    .replaceAll(/\{\w+\}/g, "[^/]+");
  const literal = template.replaceAll(/\{.*?\}/g, "").length;
  const rank = (query.length + headers.length) * 1000 + literal - (deprecated ? 0.5 : 0);
  return { action: name, method: http.method, path: new RegExp(`^${pattern}/?$`), query, headers, rank };
}

export function awsErrorReply({ status = 400, code, message = code }: ApiError, request: HttpRequest): HttpReply {
  const { service, protocol = "json" } = awsCall(request) ?? {};
  if (protocol === "cbor") {
    const text = (value: string) => {
      const bytes = Buffer.from(value);
      return Buffer.concat([Buffer.of(0x79, bytes.length >> 8, bytes.length & 0xff), bytes]);
    };
    const body = Buffer.concat([Buffer.of(0xa2), ...["__type", code, "message", message].map(text)]);
    return { status, headers: { "content-type": "application/cbor", "smithy-protocol": "rpc-v2-cbor" }, body };
  }
  if (protocol.endsWith("json")) {
    const headers = { "x-amzn-errortype": code, "x-amzn-query-error": `${code};Sender` };
    return { status, headers, body: { __type: code, message } };
  }
  const escaped = message.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const error = `<Error><Code>${code}</Code><Message>${escaped}</Message></Error>`;
  const wrapped = { ec2: `<Response><Errors>${error}</Errors></Response>`, s3: error }[service!];
  const body = wrapped ?? `<ErrorResponse>${error}</ErrorResponse>`;
  return { status, headers: { "content-type": "text/xml" }, body };
}
