import { appendFileSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf, SettleError } from "../../../model/diagnostic.ts";
import type { ConnectContext } from "../../../model/provider.ts";
import { MASK } from "../../../model/secrets.ts";

const LEVELS = ["trace", "debug", "info", "warn", "error"];
/** Time for the engine to learn the secrets in a reply, before the lines that may quote them are written. */
const SETTLING_TIME = 250;

const SECRET_NAME =
  "[\\w.-]*(?:passw(?:or)?d|secret|token|private_?key|access_?key|api_?key|credential|authorization|cookie|signature)[\\w.-]*";
/** A value after such a name in JSON, XML, a form or a header. It may be one that Settle has never been told. */
const NAMED_VALUE = new RegExp(
  `(${SECRET_NAME}(?:\\\\*"\\s*:\\s*\\\\*"|=|>))(?:\\\\{2,}"|[^"&<\\n])+?(?=\\\\?"|[&<\\n]|$)|(${SECRET_NAME}: )[^\\n"]+`,
  "gi",
);

/** What a provider logs, for `TF_LOG`. Lines are held while a call is open, since its reply may bring a new secret. */
export class ProviderLog {
  private held = "";
  private open = 0;
  private mask: ((text: string) => string) | undefined;
  private timer: NodeJS.Timeout | undefined;

  private constructor(
    readonly level: string,
    private readonly provider: string,
    private readonly write: (text: string) => void,
  ) {}

  static wantedBy(env: ConnectContext["env"], projectDir: string, provider: string): ProviderLog | undefined {
    const asked = (env.TF_LOG_PROVIDER || env.TF_LOG || "off").toLowerCase();
    if (asked === "off") return undefined;
    // As in Terraform, any other word means everything.
    const level = LEVELS.includes(asked) ? asked : "trace";
    if (!env.TF_LOG_PATH) return new ProviderLog(level, provider, (text) => process.stderr.write(text));
    const path = resolve(projectDir, env.TF_LOG_PATH);
    const append = (text: string): void => appendFileSync(path, text, { mode: 0o600 });
    try {
      append("");
    } catch (error) {
      const summary = `TF_LOG_PATH names ${path}, which cannot be written`;
      throw new SettleError({ code: "invalid-log-path", summary, detail: messageOf(error) });
    }
    return new ProviderLog(level, provider, append);
  }

  maskWith(mask: (text: string) => string): void {
    this.mask = mask;
  }

  add(text: string): void {
    this.held += text;
  }

  callBegan(): void {
    this.open++;
    clearTimeout(this.timer);
  }

  callEnded(): void {
    if (--this.open === 0) this.timer = setTimeout(() => this.flush(), SETTLING_TIME).unref();
  }

  flush(): void {
    const { mask } = this;
    if (!mask) return;
    const lines = this.held.split(/\r?\n/);
    this.held = lines.pop() ?? "";
    const hide = (text: string): string =>
      mask(text).replace(NAMED_VALUE, (_, name, header) => `${name ?? header}${MASK}`);
    const records = lines.map(recordIn).filter(({ level }) => LEVELS.indexOf(level) >= LEVELS.indexOf(this.level));
    const text = records.map(
      ({ at, level, words }) => `${at} [${level.toUpperCase()}] ${this.provider}: ${printable(hide(words))}\n`,
    );
    try {
      if (text.length > 0) this.write(text.join(""));
    } catch {
      // A full disk must not cut a run short between a call and the saving of its result.
    }
  }
}

/** The SDKs log JSON, and older providers plain lines that start with a level. */
function recordIn(line: string): { at: string; level: string; words: string } {
  const at = new Date().toISOString();
  try {
    const { "@timestamp": time = at, "@level": level = "debug", "@message": message, ...fields } = JSON.parse(line);
    const details = Object.entries(fields).filter(([name]) => !name.startsWith("@"));
    const pairs = details.map(
      ([name, value]) => `\n  ${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
    );
    return { at: time, level, words: `${message}${pairs.join("")}` };
  } catch {
    return { at, level: /\[(TRACE|DEBUG|INFO|WARN|ERROR)\]/.exec(line)?.[1]?.toLowerCase() ?? "debug", words: line };
  }
}

/** A log quotes what servers sent, and may be shown in a terminal. */
function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "");
}
