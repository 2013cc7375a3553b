import { request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import { BlockList, isIP, type Socket } from "node:net";
import { SettleError } from "../../../model/diagnostic.ts";
import type { Env, Target } from "./target.ts";

export interface Endpoint {
  readonly host: string;
  readonly port: number;
}

export function endpointOf(url: URL): Endpoint {
  const usualPort = url.protocol === "https:" ? 443 : url.protocol === "http:" ? 80 : 1080;
  return { host: url.hostname.replace(/^\[|\]$/g, ""), port: Number(url.port || usualPort) };
}

/** The proxy that kubectl would use. */
export function proxyFor(target: Target, env: Env): URL | undefined {
  const server = new URL(target.server);
  const variable = (name: string) => env[name] || env[name.toLowerCase()];
  const ambient = variable(server.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY");
  const text = target.proxyUrl ?? (isExempt(endpointOf(server), variable("NO_PROXY") ?? "") ? undefined : ambient);
  if (!text) return undefined;
  const url = text.includes("://") ? text : `http://${text}`;
  if (/^(https?|socks5h?):/.test(url) && URL.canParse(url)) return new URL(url);
  throw new SettleError({
    code: "invalid-provider-config",
    summary: "The proxy for the Kubernetes cluster is not an http, https or socks5 URL",
  });
}

function isExempt({ host, port }: Endpoint, noProxy: string): boolean {
  return `localhost,127.0.0.0/8,::1,${noProxy}`.split(",").some((entry) => {
    const pattern = entry.trim().toLowerCase();
    if (pattern === "*") return true;
    if (pattern.includes("/")) return isInRange(host, pattern);
    const name = pattern.replace(new RegExp(`:${port}$`), "").replace(/^\*|[[\]]/g, "");
    return name !== "" && (host === name || host.endsWith(name.startsWith(".") ? name : `.${name}`));
  });
}

function isInRange(host: string, range: string): boolean {
  const [network = "", bits] = range.split("/");
  const family = isIP(network);
  if (family === 0 || family !== isIP(host) || !(Number(bits) <= (family === 4 ? 32 : 128))) return false;
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family === 4 ? "ipv4" : "ipv6");
  return list.check(host, family === 4 ? "ipv4" : "ipv6");
}

/** A connection to `destination` through the proxy, which also resolves its name. */
export async function tunnel(proxy: URL, destination: Endpoint, timeout: number): Promise<Socket> {
  const userId = decodeURIComponent(proxy.username);
  const password = decodeURIComponent(proxy.password);
  if (proxy.protocol.startsWith("socks")) {
    const { SocksClient } = await import("socks");
    const via = { ...endpointOf(proxy), type: 5 as const, userId, password };
    return (await SocksClient.createConnection({ proxy: via, command: "connect", destination, timeout })).socket;
  }
  const path = `${isIP(destination.host) === 6 ? `[${destination.host}]` : destination.host}:${destination.port}`;
  const signIn = userId
    ? { "proxy-authorization": `Basic ${Buffer.from(`${userId}:${password}`).toString("base64")}` }
    : {};
  const { host, port } = endpointOf(proxy);
  const request = (proxy.protocol === "https:" ? httpsRequest : httpRequest)({
    host,
    port,
    servername: isIP(host) ? "" : host,
    method: "CONNECT",
    path,
    headers: { host: path, ...signIn },
    agent: false,
    timeout,
  });
  return new Promise((resolve, reject) => {
    request.on("error", reject).on("timeout", () => request.destroy(new Error("the proxy did not answer")));
    request.on("connect", ({ statusCode }, socket) => {
      if (statusCode === 200) return resolve(socket.setTimeout(0));
      socket.destroy();
      reject(new Error(`the proxy at ${proxy.host} answered ${statusCode}`));
    });
    request.end();
  });
}
