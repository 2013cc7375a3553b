// A proxy that holds, drops, refuses or rewrites the calls that a test picks. It has no timers: the test drives it.
import { EventEmitter, once } from "node:events";
import { type IncomingMessage, type ServerResponse, request as send } from "node:http";
import { buffer } from "node:stream/consumers";
import { awsCall, awsErrorReply } from "./aws-protocols.ts";
import type { ApiError, HttpReply, HttpRequest, Identity } from "./http.ts";
import { listen, requestOf, sendReply } from "./http.ts";
import type { Moto } from "./moto.ts";

export interface Call extends HttpRequest {
  /** `ec2:CreateVpc` for AWS, and otherwise the method and path. */
  name: string;
  /** What the server behind answered. Absent if the call never reached it. */
  reply?: HttpReply & { status: number; body: string };
}

/** A call's whole name, a pattern in its name, or any test. */
export type Match = string | RegExp | ((call: Call) => unknown);

export interface FaultOptions {
  /** `before` the server hears of the call, or `after` the call has taken effect. */
  when?: "before" | "after";
  /** How many matching calls it strikes: 1 unless told, and `Infinity` for all. */
  times?: number;
  /** How many matching calls pass first. */
  skip?: number;
}

export interface Fault {
  /** The calls that it has struck. */
  calls: Call[];
  /** Resolves with the call that it strikes first, or in this place. */
  reached(count?: number): Promise<Call>;
  /** It strikes no more calls. */
  end(): void;
}

export interface Hold extends Fault {
  /** Ends the hold, and lets its calls go on. One held `before` reaches the server even if its client has died. */
  release(): void;
  /** Ends the hold, and cuts its calls off. */
  drop(): void;
}

/** What becomes of a call: this reply, a cut connection, or nothing unusual. */
type Outcome = HttpReply | "cut" | undefined;

interface Rule extends Required<FaultOptions> {
  match: Match;
  strike(call: Call): Outcome | Promise<Outcome>;
}

export type FaultProxy = Awaited<ReturnType<typeof startFaultProxy>>;

/** Forwards to `target`, a plain HTTP server on loopback. `errorReply` writes an error as that API does. */
export async function startFaultProxy(
  target: string,
  options: { tls?: Identity; errorReply?(error: ApiError, call: Call): HttpReply } = {},
) {
  const { tls, errorReply = awsErrorReply } = options;
  const calls: Call[] = [];
  const rules = new Set<Rule>();

  /** Asks each rule in the order that they were added, until one decides. */
  async function outcomeOf(call: Call, when: Rule["when"]): Promise<Outcome> {
    for (const rule of [...rules]) {
      if (!rules.has(rule) || rule.when !== when || !matches(rule.match, call) || rule.skip-- > 0) continue;
      if (--rule.times <= 0) rules.delete(rule);
      const outcome = await rule.strike(call);
      if (outcome) return outcome;
    }
    return undefined;
  }

  async function relay(incoming: IncomingMessage, response: ServerResponse) {
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return; // The client went away in mid-request.
    const request = requestOf(incoming, body);
    const aws = awsCall(request);
    const name = aws ? `${aws.service}:${aws.action}` : `${request.method} ${request.url.pathname}`;
    const call: Call = { ...request, name };
    calls.push(call);

    let outcome = await outcomeOf(call, "before");
    if (!outcome) {
      const reply = await forward(target, incoming, body).catch(() => undefined);
      if (!reply) return void response.destroy();
      call.reply = { ...reply, body: reply.body.toString() };
      outcome = (await outcomeOf(call, "after")) ?? reply;
    }
    if (outcome === "cut") response.destroy();
    else sendReply(response, outcome);
  }

  function add(match: Match, options: FaultOptions, strike: Rule["strike"]): Fault {
    const struck: Call[] = [];
    const news = new EventEmitter();
    const rule: Rule = {
      when: options.when ?? "before",
      times: options.times ?? 1,
      skip: options.skip ?? 0,
      match,
      strike(call) {
        struck.push(call);
        news.emit("struck");
        return strike(call);
      },
    };
    if (rule.times > 0) rules.add(rule);
    return {
      calls: struck,
      async reached(count = 1) {
        while (struck.length < count) await once(news, "struck");
        return struck[count - 1]!;
      },
      end: () => void rules.delete(rule),
    };
  }

  return {
    ...(await listen(relay, tls)),
    calls,
    /** The recorded calls that match. */
    callsTo: (match: Match) => calls.filter((call) => matches(match, call)),
    /** Keeps calls waiting until the test releases or drops them. */
    hold(match: Match, options: FaultOptions & Pick<Rule, "when">): Hold {
      let decide: (outcome: Outcome) => void;
      const decided = new Promise<Outcome>((resolve) => {
        decide = resolve;
      });
      const fault = add(match, options, () => decided);
      const endWith = (outcome: Outcome) => () => {
        fault.end();
        decide(outcome);
      };
      return { ...fault, release: endWith(undefined), drop: endWith("cut") };
    },
    /** Cuts the connection: the request is lost `before`, and the reply `after`, which is the default. */
    drop: (match: Match, options?: FaultOptions) => add(match, { when: "after", ...options }, () => "cut"),
    /** Answers with an error in the call's own protocol. With `when: "after"`, the call takes effect all the same. */
    fail: (match: Match, error: ApiError, options: FaultOptions = {}) =>
      add(match, options, (call) => errorReply(error, call)),
    /** Answers in the server's place. */
    answer: (match: Match, reply: HttpReply, options: FaultOptions = {}) => add(match, options, () => reply),
    /** Replaces the body of a reply with the text or JSON that `edit` returns. Returning nothing leaves it. */
    rewrite: (match: Match, edit: (body: string, call: Call) => unknown, options?: Omit<FaultOptions, "when">) =>
      add(match, { ...options, when: "after" }, async (call) => {
        const body = await edit(call.reply!.body, call);
        if (body === undefined) return undefined;
        const headers = Object.entries(call.reply!.headers!).filter(([name]) => !/^x-amz-(crc32|checksum)/.test(name));
        return { status: call.reply!.status, headers: Object.fromEntries(headers), body };
      }),
    /** Ends every fault and forgets the calls. What is being held stays so. */
    clear(): void {
      rules.clear();
      calls.length = 0;
    },
  };
}

/** A fault proxy in front of moto, with settings that lead through it. `moto.request` still goes straight there. */
export async function startMotoProxy(moto: Moto) {
  const proxy = await startFaultProxy(moto.url);
  const repoint = <T>(value: T): T => JSON.parse(JSON.stringify(value).replaceAll(moto.url, proxy.url));
  return { ...proxy, awsConfig: repoint(moto.awsConfig), awsHcl: repoint(moto.awsHcl), awsEnv: repoint(moto.awsEnv) };
}

function matches(match: Match, call: Call): boolean {
  if (typeof match === "function") return Boolean(match(call));
  return typeof match === "string" ? call.name === match : call.name.search(match) >= 0;
}

async function forward(target: string, incoming: IncomingMessage, body: Buffer) {
  // Without `accept-encoding` the reply comes as text that a test can read and rewrite.
  const { "accept-encoding": _, "transfer-encoding": __, expect: ___, ...kept } = incoming.headers;
  const headers = { ...kept, "content-length": body.length, connection: "close" };
  const outgoing = send(target, { method: incoming.method, path: incoming.url, headers, agent: false }).end(body);
  const [reply] = (await once(outgoing, "response")) as [IncomingMessage];
  return { status: reply.statusCode!, headers: reply.headers, body: await buffer(reply) };
}
