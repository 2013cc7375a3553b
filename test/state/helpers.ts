import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { Keychain } from "../../src/secrets/keychain.ts";
import { EncryptedStore } from "../../src/state/encrypted-store.ts";
import { openBackend } from "../../src/state/open-backend.ts";

/** Where a project's state is, as plain data that another process can be given. */
export interface Place {
  url?: string;
  projectDir: string;
  env: Record<string, string | undefined>;
}

export const backendAt = (place: Place) => openBackend(place.url, "the URL", place);

/** The same place, for the commands. */
export const targetOf = ({ url, projectDir, env }: Place) => ({ cwd: projectDir, env: { ...env, SETTLE_STATE: url } });

/** With a `holder` it takes the lock. */
export async function openStore(place: Place, holder?: string, options: object = {}) {
  const keychain = new Keychain({ env: place.env, warn() {} });
  const backend = await backendAt(place);
  const firstKey = () => keychain.create([]);
  return EncryptedStore.open({ backend, stack: "dev", keychain, holder, firstKey, warn() {}, ...options });
}

export async function save(place: Place, put, options: object = {}) {
  const store = await openStore(place, "a test", options);
  await store.write({ put }).finally(() => store.close());
}

export const memo = (uid: string, value: any = uid) => ({ kind: "memo" as const, uid, address: `test:${uid}`, value });

/** The stored memos as `{ uid: value }`. */
export async function contents(place: Place, options: object = {}) {
  const { records } = await openStore(place, undefined, options);
  return Object.fromEntries(records.map((record: any) => [record.uid, record.value]));
}

/** For `assert.rejects`. */
export function problem(code: string, text = /./) {
  return (error) => {
    if (error.diagnostics?.[0].code === code && text.test(error.message)) return true;
    throw error;
  };
}

/** A network in front of a loopback port, which a test can break. */
export async function startLink(port: number) {
  const sockets = new Set<Socket>();
  const link = {
    port: 0,
    bytesSent: 0,
    down: false,
    /** Lets through the next request that holds this text, and cuts the connection in place of its reply. */
    loseReplyTo: undefined as string | undefined,
    cut() {
      link.down = true;
      for (const socket of sockets) socket.destroy();
    },
  };
  const server = createServer({ noDelay: true }, (client) => {
    if (link.down) return void client.destroy();
    const upstream = connect({ port, host: "127.0.0.1", noDelay: true });
    let doomed = false;
    client.on("data", (chunk) => {
      link.bytesSent += chunk.length;
      if (link.loseReplyTo && chunk.includes(link.loseReplyTo)) [doomed, link.loseReplyTo] = [true, undefined];
      upstream.write(chunk);
    });
    upstream.on("data", (chunk) => (doomed ? client.destroy() : client.write(chunk)));
    for (const [socket, other] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(socket.unref());
      socket.on("error", () => {}).on("close", () => sockets.delete(socket) && other.end());
    }
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  link.port = (server.address() as AddressInfo).port;
  return link;
}
