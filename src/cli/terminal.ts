import { colored, harmlessJson, type Line, paragraph, plain } from "./render/text.ts";

type Write = (chunk: string | Uint8Array, ...rest: unknown[]) => boolean;

/** One of the process's output streams. Control characters in Settle's own lines are escaped here. */
export class Channel {
  /** The stream's own `write`, from before anything was diverted. */
  readonly write: Write;
  readonly format: (line: Line) => string;

  constructor(readonly stream: NodeJS.WriteStream) {
    this.write = stream.write.bind(stream) as Write;
    this.format = wantsColor(stream) ? colored : plain;
    // A reader that leaves, as `head` does, must not stop a run that is half way through its changes.
    stream.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code !== "EPIPE" && !stream.isTTY) this.failure ??= error;
    });
  }

  /** Why output was lost, as on a full disk. */
  failure: Error | undefined;

  get canRedraw(): boolean {
    return this.stream.isTTY === true && process.env.TERM !== "dumb";
  }

  get columns(): number {
    return this.stream.columns || 80;
  }

  get rows(): number {
    return this.stream.rows || 24;
  }

  flush(): Promise<void> {
    // A failed write reports its error a tick after its callback.
    return new Promise((resolve) => this.write("", () => setImmediate(resolve)));
  }
}

function wantsColor(stream: NodeJS.WriteStream): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  if (FORCE_COLOR) return FORCE_COLOR !== "0" && FORCE_COLOR !== "false";
  return stream.isTTY === true && TERM !== "dumb";
}

/** The process's streams, and a footer that is redrawn in place below whatever else is written. */
export class Terminal {
  readonly out = new Channel(process.stdout);
  readonly err = new Channel(process.stderr);
  #footer: { readonly channel: Channel; readonly height: number } | undefined;
  #midLine = false;
  #stdoutReserved = false;
  /** What was printed while a question was open, and would have buried it. */
  #heldBack: (() => void)[] | undefined;

  constructor() {
    // What the user's program prints has to go round the footer, and stay out of output that a machine reads.
    this.#divert(this.out, () => (this.#stdoutReserved ? this.err : this.out));
    this.#divert(this.err, () => this.err);
  }

  /** From now on, anything that is not ours goes to stderr. */
  reserveStdout(): void {
    this.#stdoutReserved = true;
  }

  print(lines: readonly Line[], channel: Channel = this.out): void {
    if (lines.length === 0) return;
    if (this.#heldBack) {
      this.#heldBack.push(() => this.print(lines, channel));
      return;
    }
    this.#makeRoom(channel);
    channel.write(`${lines.map(channel.format).join("\n")}\n`);
  }

  /** For the user rather than for a script. */
  tell(lines: readonly Line[]): void {
    this.print(lines, this.err);
  }

  json(data: unknown, indent?: number): void {
    this.data(`${harmlessJson(data, indent)}\n`);
  }

  /** Exact text for a file or another program. */
  data(text: string): void {
    this.#makeRoom(this.out);
    this.out.write(text);
  }

  /** One value: exact for a pipe, as in `$(settle output url)`, and harmless on a terminal. */
  value(text: string): void {
    if (this.out.stream.isTTY) this.print(paragraph(text));
    else this.data(text.endsWith("\n") ? text : `${text}\n`);
  }

  /** Each line must fit the channel's width. */
  drawFooter(lines: readonly Line[], channel: Channel): void {
    if (this.#midLine) this.#makeRoom(channel);
    const erase = this.#eraser();
    this.#footer = lines.length > 0 ? { channel, height: lines.length } : undefined;
    channel.write(erase + lines.map((line) => `${channel.format(line)}\n`).join(""));
  }

  clearFooter(): void {
    this.#footer?.channel.write(this.#eraser());
    this.#footer = undefined;
  }

  get canAsk(): boolean {
    return process.stdin.isTTY === true;
  }

  /** True only for a typed "yes" or "y". The end of input and an interrupt are both "no". */
  async confirm(question: string, signal: AbortSignal): Promise<boolean> {
    this.#makeRoom(this.err);
    this.err.write(`${this.err.format([{ tone: "strong", text: question }, " [y/N] "])}`);
    const heldBack: (() => void)[] = [];
    this.#heldBack = heldBack;
    const answer = await readLine(signal);
    this.#heldBack = undefined;
    if (answer === undefined) this.err.write("\n");
    for (const print of heldBack) print();
    return /^y(es)?$/i.test(answer?.trim() ?? "");
  }

  async flush(): Promise<void> {
    this.clearFooter();
    await Promise.all([this.out.flush(), this.err.flush()]);
  }

  #eraser(): string {
    return this.#footer ? `\r\x1b[${this.#footer.height}A\x1b[J` : "";
  }

  #makeRoom(channel: Channel): void {
    this.clearFooter();
    if (this.#midLine && channel.stream.isTTY) channel.write("\n");
    this.#midLine = false;
  }

  #divert(source: Channel, target: () => Channel): void {
    const write: Write = (chunk, ...rest) => {
      const channel = target();
      if (channel.stream.isTTY && chunk.length > 0) {
        this.clearFooter();
        this.#midLine = chunk.at(-1) !== (typeof chunk === "string" ? "\n" : 10);
      }
      // A "drain" would come from the other stream, so a writer must never be told to wait for one.
      return channel.write(chunk, ...rest) || channel !== source;
    };
    source.stream.write = write;
  }
}

/** The terminal stays in its own line mode, so that Ctrl-C is still a signal. */
async function readLine(signal: AbortSignal): Promise<string | undefined> {
  const { createInterface } = await import("node:readline");
  if (signal.aborted || process.stdin.readableEnded) return undefined;
  const reader = createInterface({ input: process.stdin, terminal: false, signal });
  return new Promise((resolve) => {
    reader.once("close", () => resolve(undefined));
    reader.once("line", (line) => {
      resolve(line);
      reader.close();
    });
  });
}
