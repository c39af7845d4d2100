/** Tracks one request to an upstream, from when it is sent until it ends or times out. */

import { setMaxListeners } from "node:events";
import type { Notification, ProtocolError, Request, Result } from "@modelcontextprotocol/client";
import { gatewayLimits } from "../../limits.ts";
import type { Upstream } from "../../upstreams/schemas.ts";
import { UpstreamFailure } from "./failures.ts";

/** How a request to an upstream ended. */
export type RequestOutcome =
  | { readonly kind: "result"; readonly result: Result }
  /** The upstream's own JSON-RPC error. */
  | { readonly kind: "error"; readonly error: ProtocolError }
  | { readonly kind: "failure"; readonly failure: UpstreamFailure };

/** The upstream's request for input from the client: sampling, elicitation or roots. */
export type InputRequest = {
  readonly kind: "input-request";
  readonly request: Request;
  readonly answer: (result: Result) => void;
};

type UpstreamEvent =
  RequestOutcome | InputRequest | { readonly kind: "notification"; readonly notification: Notification };

/**
 * One request to an upstream, as a queue of the events that it causes. Its timeout is suspended while the client is
 * being asked for input.
 */
export class UpstreamRequest {
  readonly #upstream: Upstream;
  readonly #events: UpstreamEvent[] = [];
  readonly #ended = new AbortController();
  #wake = (): void => {};
  #timer: NodeJS.Timeout | undefined;
  #openInputRequests = 0;
  readonly #startedAtMs = performance.now();

  constructor(upstream: Upstream) {
    this.#upstream = upstream;
    setMaxListeners(0, this.signal);
    this.restartTimeout();
  }

  /** Aborts once the request has ended, for whatever reason. */
  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  get isAwaitingInput(): boolean {
    return this.#openInputRequests > 0;
  }

  restartTimeout(): void {
    clearTimeout(this.#timer);
    if (this.signal.aborted || this.isAwaitingInput) return;
    const { timeoutSeconds } = this.#upstream;
    // Progress restarts the timeout, so without an overall limit it could keep a call open for ever.
    if (performance.now() - this.#startedAtMs > gatewayLimits.timeoutSecondsMax * 1000) {
      this.fail(`did not finish within ${gatewayLimits.timeoutSecondsMax} s`);
      return;
    }
    this.#timer = setTimeout(() => this.fail(`did not answer within ${timeoutSeconds} s`), timeoutSeconds * 1000);
  }

  /**
   * Queues a notification, or drops it if the queue is full. Notifications are advisory, and each one must be recorded
   * before it is forwarded.
   */
  notify(notification: Notification): void {
    if (this.#events.length < gatewayLimits.queuedNoticesMax) this.#push({ kind: "notification", notification });
  }

  requestInput(request: Request): Promise<Result> {
    if (this.#openInputRequests >= gatewayLimits.roundsMax)
      this.fail(`asked the client more than ${gatewayLimits.roundsMax} things at once`);
    if (this.signal.aborted) return Promise.reject(new Error("The call has ended"));
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(new Error("The client gave no answer"));
      this.signal.addEventListener("abort", giveUp);
      this.#countInputRequests(1);
      const answer = (result: Result): void => {
        this.signal.removeEventListener("abort", giveUp);
        this.#countInputRequests(-1);
        resolve(result);
      };
      this.#push({ kind: "input-request", request, answer });
    });
  }

  end(outcome: RequestOutcome): void {
    this.#push(outcome);
    clearTimeout(this.#timer);
    this.#ended.abort();
  }

  /**
   * Fails the request unless it has already ended. This cancels it upstream, and drops the events that are still
   * queued.
   */
  fail(what: string): void {
    if (this.signal.aborted) return;
    this.#events.length = 0;
    this.end({ kind: "failure", failure: new UpstreamFailure(this.#upstream.route, what) });
  }

  /** Waits for the next event. There may be only one reader, which must stop at the outcome. */
  async next(): Promise<UpstreamEvent> {
    for (;;) {
      const event = this.#events.shift();
      if (event) return event;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
  }

  #countInputRequests(change: number): void {
    this.#openInputRequests += change;
    this.restartTimeout();
  }

  #push(event: UpstreamEvent): void {
    if (this.signal.aborted) return;
    this.#events.push(event);
    this.#wake();
  }
}
