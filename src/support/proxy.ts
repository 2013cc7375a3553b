import { request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import { BlockList, isIP, type Socket } from "node:net";
import { unescape as decode } from "node:querystring";
import { messageOf, SettleError } from "../model/diagnostic.ts";
import { type Env, isLoopback } from "./network.ts";

export interface Endpoint {
  readonly host: string;
  readonly port: number;
}

export function endpointOf(url: URL): Endpoint {
  const usualPort = url.protocol === "https:" ? 443 : url.protocol === "http:" ? 80 : 1080;
  return { host: url.hostname.replace(/^\[|\]$/g, ""), port: Number(url.port || usualPort) };
}

/** The proxy for a URL: `given`, or else the environment's. The rule is close to Go's, which providers and kubectl follow. */
export function proxyFor(url: URL, env: Env, given?: string): URL | undefined {
  const variable = (name: string): string => env[name] || env[name.toLowerCase()] || "";
  const name = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const text = given ?? (isLoopback(url) || isExempt(endpointOf(url), variable("NO_PROXY")) ? "" : variable(name));
  if (!text) return undefined;
  const proxy = text.includes("://") ? text : `http://${text}`;
  if (/^(https?|socks5h?):/i.test(proxy) && URL.canParse(proxy)) return new URL(proxy);
  // The text may hold a password, so it is not repeated.
  throw new SettleError({
    code: given ? "invalid-provider-config" : "bad-proxy",
    summary: `${given ? `The proxy for ${url.host}` : name} is not an http, https or socks5 URL`,
    next: { text: "Write http://HOST:PORT, percent-encoding any special character in a password." },
  });
}

function isExempt({ host, port }: Endpoint, noProxy: string): boolean {
  return noProxy
    .toLowerCase()
    .split(/[\s,]+/)
    .some((pattern) => {
      if (pattern === "*") return true;
      if (pattern.includes("/")) return isInRange(host, pattern);
      const name = pattern.replace(new RegExp(`:${port}$`), "").replace(/^\*?\.?|[[\]]/g, "");
      return name !== "" && `.${host}`.endsWith(`.${name}`);
    });
}

function isInRange(host: string, range: string): boolean {
  const [network = "", bits = ""] = range.split("/");
  const family = isIP(network);
  if (family === 0 || family !== isIP(host) || !/^\d+$/.test(bits) || Number(bits) > (family === 4 ? 32 : 128))
    return false;
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family === 4 ? "ipv4" : "ipv6");
  return list.check(host, family === 4 ? "ipv4" : "ipv6");
}

interface TunnelOptions {
  readonly timeout: number;
  /** For a proxy that is itself reached over TLS. */
  readonly ca: string[] | undefined;
}

/** A connection to `destination` through the proxy, which also resolves its name. */
export function tunnel(proxy: URL, destination: Endpoint, options: TunnelOptions): Promise<Socket> {
  return askProxy(proxy, destination, options).catch((error: unknown) => {
    throw new Error(`the proxy at ${proxy.host} made no connection: ${messageOf(error)}`);
  });
}

async function askProxy(proxy: URL, destination: Endpoint, { timeout, ca }: TunnelOptions): Promise<Socket> {
  const userId = decode(proxy.username);
  const password = decode(proxy.password);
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
    ca,
    timeout,
  });
  return new Promise((resolve, reject) => {
    request.on("error", reject).on("timeout", () => request.destroy(new Error("it did not answer")));
    request.on("connect", ({ statusCode }, socket) => {
      if (statusCode === 200) return resolve(socket.setTimeout(0));
      socket.destroy();
      reject(new Error(`it answered ${statusCode}`));
    });
    request.end();
  });
}
