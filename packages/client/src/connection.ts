/**
 * Sends requests to the server, with timeouts and retries. The client has no dependencies, so it has its own backoff.
 */

import { RequestFailed } from "./errors.ts";
import { fieldOf, listOf, textOf } from "./fields.ts";

/** How to reach the server. */
export type ConnectionOptions = {
  /**
   * The server's address, such as `http://127.0.0.1:8787`. The type allows undefined only so that an environment
   * variable fits.
   */
  readonly url: string | undefined;
  /** The agent's key, of scope `runtime`. */
  readonly key: string | undefined;
  /**
   * An agent token. A token lasts for minutes, so a long session should give a function, which is called before each
   * request.
   */
  readonly agentToken?: string | (() => string | Promise<string>) | undefined;
  /** The longest wait for one answer. 60,000 by default. */
  readonly timeoutMs?: number | undefined;
  /** How often a request is repeated if the server is busy or out of reach. 3 by default. */
  readonly retries?: number | undefined;
};

type Request = {
  readonly path: string;
  /** The body, as JSON. Without it the request is a GET. */
  readonly body?: string;
  readonly signal?: AbortSignal | undefined;
  /** How long the server may delay its response on purpose. */
  readonly pollMs?: number;
  readonly key?: string;
};

const FIRST_BACKOFF_MS = 250;
const TIMER_MS_MAX = 2 ** 31 - 1;
const REASONS: Readonly<Record<number, RequestFailed["reason"]>> = {
  400: "invalid",
  401: "unauthorized",
  403: "unauthorized",
  413: "invalid",
  422: "invalid",
  429: "unavailable",
  502: "unreachable",
  503: "unavailable",
  504: "timeout",
};

export class Connection {
  readonly #url: string;
  readonly #key: string;
  readonly #agentToken: ConnectionOptions["agentToken"];
  readonly #timeoutMs: number;
  readonly #retries: number;

  constructor({ url, key, agentToken, timeoutMs = 60_000, retries = 3 }: ConnectionOptions) {
    this.#url = baseOf(url);
    this.#key = secretOf("key", key);
    this.#agentToken = agentToken;
    this.#timeoutMs = amountOf("timeoutMs", timeoutMs);
    this.#retries = amountOf("retries", retries);
  }

  /** Gives the JSON of a 200 answer. An abort throws the signal's reason, as fetch does. */
  async send(request: Request): Promise<unknown> {
    for (let attempt = 0; ; attempt++) {
      const answer = await this.#attempt(request);
      if (!(answer instanceof RequestFailed)) return answer;
      const delayMs = answer.retryAfterMs ?? FIRST_BACKOFF_MS * 2 ** attempt;
      const mayRetry = answer.reason === "unreachable" || answer.reason === "unavailable";
      if (!mayRetry || attempt >= this.#retries || delayMs > this.#timeoutMs) throw answer;
      // The jitter keeps calls that were refused together from coming back together.
      await pause(delayMs * (1 + Math.random() / 4), request.signal);
    }
  }

  async #attempt({ path, body, signal, pollMs = 0, key = this.#key }: Request): Promise<unknown> {
    const token = typeof this.#agentToken === "function" ? await this.#agentToken() : this.#agentToken;
    const headers = {
      "x-api-key": key,
      ...(body !== undefined && { "content-type": "application/json" }),
      ...(this.#agentToken !== undefined && { "x-agent-token": secretOf("agentToken", token) }),
    };
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), Math.min(this.#timeoutMs + pollMs, TIMER_MS_MAX));
    try {
      const response = await fetch(this.#url + path, {
        method: body === undefined ? "GET" : "POST",
        headers,
        body,
        // fetch would send the key on to wherever a redirect points.
        redirect: "manual",
        signal: AbortSignal.any(signal ? [signal, late.signal] : [late.signal]),
      });
      const json = jsonIn(await response.text());
      return response.status === 200 ? json : failureOf(response, json);
    } catch (cause) {
      signal?.throwIfAborted();
      if (late.signal.aborted) {
        return new RequestFailed("timeout", `Headgate at ${this.#url} did not answer in ${this.#timeoutMs} ms`);
      }
      const why = textOf(cause, "cause", "code") ?? textOf(cause, "cause", "message") ?? textOf(cause, "message");
      return new RequestFailed("unreachable", `Headgate cannot be reached at ${this.#url}: ${why}`, { cause });
    } finally {
      clearTimeout(timer);
    }
  }
}

export function pause(delayMs: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, delayMs);
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** Checks a key or token here, because fetch would quote a bad header in its error, which the model may read. */
export function secretOf(name: string, secret: string | undefined): string {
  const trimmed = secret?.trim();
  if (!trimmed) throw new TypeError(`Headgate's ${name} is missing`);
  if (/[^ -~]/.test(trimmed)) throw new TypeError(`Headgate's ${name} has a character that no header can carry`);
  return trimmed;
}

export function amountOf(name: string, amount: number): number {
  if (typeof amount === "number" && amount >= 0) return amount;
  throw new TypeError(`Headgate's ${name} must be a number, 0 or more`);
}

function baseOf(url: string | undefined): string {
  if (!url) throw new TypeError("Headgate's url is missing");
  const parsed = URL.canParse(url) ? new URL(url) : null;
  if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.href !== parsed.origin + parsed.pathname) {
    throw new TypeError("Headgate's url must start with http:// or https://, and have no user, query or fragment");
  }
  return parsed.href.replace(/\/$/, "");
}

/** A proxy's error page is not JSON, and its status says enough. */
function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function failureOf({ status, headers }: Response, json: unknown): RequestFailed {
  const problems = listOf(json, "detail").map((it) => `${listOf(it, "loc").slice(1).join(".")}: ${fieldOf(it, "msg")}`);
  const detail = textOf(json, "detail") ?? (problems.join("; ") || "no reason was given");
  const retryAfterMs = retryAfterMsOf(headers.get("retry-after") ?? "");
  const message = `Headgate answered ${status}: ${detail}`;
  return new RequestFailed(REASONS[status] ?? "unexpected", message, { status, retryAfterMs });
}

function retryAfterMsOf(header: string): number | null {
  const delayMs = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(delayMs) ? null : Math.max(0, delayMs);
}
