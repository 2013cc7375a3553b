import { createInterface } from "node:readline";
import { addAbortSignal, Writable } from "node:stream";
import { SettleError } from "../model/diagnostic.ts";
import { decodeText } from "../support/text-file.ts";
import { harmless } from "./render/text.ts";
import type { Session } from "./session.ts";

/** All of stdin, read like any file that a user wrote. */
export async function readStdin(signal: AbortSignal, mebibytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of addAbortSignal(signal, process.stdin)) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > mebibytes * 2 ** 20) {
      throw new SettleError({ code: "file-too-large", summary: `stdin is larger than the limit of ${mebibytes} MiB` });
    }
  }
  return decodeText(Buffer.concat(chunks), "stdin");
}

/** Asks on the terminal, without showing what is typed if it is a secret. Rejects on Ctrl-C. */
export async function askForValue(session: Session, key: string, secret: boolean): Promise<string> {
  const { terminal, signal } = session;
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  // As a terminal, readline takes over the echo, and here sends it nowhere.
  const reader = createInterface({ input: process.stdin, output: nowhere, terminal: secret, signal });
  terminal.err.write(`Value of ${harmless(key)}${secret ? " (not shown)" : ""}: `);
  const lines: string[] = [];
  reader.on("SIGINT", () => session.abort());
  reader.on("line", (line) => {
    lines.push(line);
    setImmediate(() => reader.close());
  });
  await new Promise((resolve) => reader.once("close", resolve));
  if (secret || lines.length === 0) terminal.err.write("\n");
  signal.throwIfAborted();
  if (lines.length <= 1) return lines[0] ?? "";
  throw new SettleError({
    code: "usage",
    summary: "A value of several lines cannot be typed or pasted here",
    next: { text: "Send it from a file:", commands: [`settle config set KEY${secret ? " --secret" : ""} < FILE`] },
  });
}
