import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";

/** Delays all that a client sends, reads included, so it is a little harder than the case it stands for. */
export async function slowLink(port: number, delay: number, onData?: (chunk: Buffer) => void): Promise<number> {
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port, host: "127.0.0.1", noDelay: true });
    const later = (action: () => void) => (delay > 0 ? setTimeout(action, delay) : action());
    client.on("data", (chunk) => later(() => upstream.write(chunk)));
    client.on("close", () => later(() => upstream.destroy()));
    if (onData) client.on("data", onData);
    upstream.pipe(client);
    for (const socket of [client, upstream]) socket.on("error", () => {});
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return (server.address() as AddressInfo).port;
}
