/**
 * The load generator. It shares the cores with what it measures, so it sends ready-made bytes on bare sockets. wrk is
 * as cheap, but can neither hold a fixed rate nor tell which request an answer belongs to.
 */
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

export type Exchange = { readonly request: Buffer; isRight(body: string): boolean };

/** Gives the next exchange each time, and null when there are no more. */
export type Script = () => Exchange | null;

export function post(path: string, headers: Record<string, string>, value: object): Buffer {
  const body = JSON.stringify(value);
  const all = { host: "bench", "content-type": "application/json", ...headers };
  const lines = Object.entries({ ...all, "content-length": Buffer.byteLength(body) }).map((pair) => pair.join(": "));
  return Buffer.from(`POST ${path} HTTP/1.1\r\n${lines.join("\r\n")}\r\n\r\n${body}`);
}

const INBOX = Buffer.alloc(64 * 1024);
const REFUSALS = [429, 503];
const OPEN_LOOP_CONNECTIONS = 256;

/** One connection, with one request at a time. */
async function openLine(url: string, onAnswer: (line, status: number, body: string) => void) {
  const { hostname: host, port } = new URL(url);
  let text = "";
  const callback = (length: number) => {
    text += INBOX.toString("latin1", 0, length);
    const start = text.indexOf("\r\n\r\n") + 4;
    if (start < 4 || text.length < start + Number(/content-length: (\d+)/i.exec(text)[1])) return true;
    const answer = text;
    text = "";
    onAnswer(line, Number(answer.slice(9, 12)), answer.slice(start));
    return true;
  };
  const socket = connect({ host, port: Number(port), noDelay: true, onread: { buffer: INBOX, callback } });
  const line = {
    socket,
    exchange: null,
    dueAtMs: 0,
    send(exchange: Exchange, dueAtMs: number) {
      [line.exchange, line.dueAtMs] = [exchange, dueAtMs];
      socket.write(exchange.request);
    },
  };
  await once(socket, "connect");
  return line;
}

class Results {
  readonly #startedAtMs = performance.now();
  readonly #latenciesMs: number[] = [];
  readonly #refusalsMs: number[] = [];
  #wrong = 0;

  count({ exchange, dueAtMs }, status: number, body: string) {
    const isRefused = REFUSALS.includes(status);
    (isRefused ? this.#refusalsMs : this.#latenciesMs).push(performance.now() - dueAtMs);
    if (!isRefused && (status !== 200 || !exchange.isRight(body))) this.#wrong += 1;
  }

  get summary() {
    const calls = this.#latenciesMs.length;
    const [p50Ms, p99Ms] = percentiles(this.#latenciesMs, [0.5, 0.99]);
    const [refusalP50Ms, refusalP99Ms] = percentiles(this.#refusalsMs, [0.5, 0.99]);
    const perSecond = Math.round((1000 * calls) / (performance.now() - this.#startedAtMs));
    const refused = this.#refusalsMs.length;
    return { calls, perSecond, p50Ms, p99Ms, wrong: this.#wrong, refused, refusalP50Ms, refusalP99Ms };
  }
}

export function percentiles(values: readonly number[], shares: readonly number[]): number[] {
  const sorted = Float64Array.from(values).sort();
  return shares.map((share) => Number((sorted[Math.floor(share * sorted.length)] ?? Number.NaN).toFixed(2)));
}

/** `onFree` is given each line that has its answer. A line that the server closes fails the run. */
async function openLines(url: string, count: number, onFree: (line, status: number) => void) {
  let results: Results;
  const onAnswer = (line, status: number, body: string) => {
    results.count(line, status, body);
    onFree(line, status);
  };
  const lines = [];
  while (lines.length < count) lines.push(await openLine(url, onAnswer));
  results = new Results();
  const broken = Promise.any(lines.map(({ socket }) => once(socket, "close").catch(() => {})));
  async function summaryAfter(work: Promise<unknown>) {
    const isWhole = await Promise.race([work.then(() => true), broken.then(() => false)]);
    const { summary } = results;
    for (const { socket } of lines) socket.destroy();
    if (!isWhole) throw new Error(`${url} closed a connection`);
    return summary;
  }
  return { lines, summaryAfter };
}

/** Each connection waits for its answer, and then sends the next call: after a refusal, `retryMs` later. */
export async function saturate(url: string, script: Script, connections: number, seconds = Infinity, retryMs = 0) {
  let [busy, endsAtMs, finish] = [connections, 0, (_?: unknown) => {}];
  const goOn = (line) => {
    const nowMs = performance.now();
    const exchange = nowMs < endsAtMs ? script() : null;
    if (exchange) line.send(exchange, nowMs);
    else if (--busy === 0) finish();
  };
  const { lines, summaryAfter } = await openLines(url, connections, (line, status) =>
    retryMs > 0 && REFUSALS.includes(status) ? setTimeout(goOn, retryMs, line) : goOn(line),
  );
  endsAtMs = performance.now() + seconds * 1000;
  return summaryAfter(
    new Promise((resolve) => {
      finish = resolve;
      lines.forEach(goOn);
    }),
  );
}

/** Each call is timed from when it was due, however late it was sent, so a stall counts against every call it delays. */
export async function atFixedRate(
  url: string,
  script: Script,
  perSecond: number,
  seconds: number,
  onceOpen = async () => {},
) {
  const free = [];
  const { lines, summaryAfter } = await openLines(url, OPEN_LOOP_CONNECTIONS, (line) => free.push(line));
  free.push(...lines);
  async function sendAll() {
    await onceOpen();
    const [startedAtMs, calls] = [performance.now(), perSecond * seconds];
    for (let sent = 0; sent < calls || free.length < lines.length; ) {
      const dueAtMs = startedAtMs + (1000 * sent) / perSecond;
      if (sent === calls || free.length === 0 || performance.now() < dueAtMs) await sleep(1);
      else {
        free.shift().send(script(), dueAtMs);
        sent += 1;
      }
    }
  }
  return summaryAfter(sendAll());
}
