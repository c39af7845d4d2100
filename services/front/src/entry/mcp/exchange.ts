import { setMaxListeners } from "node:events";
import type { Notification, ProtocolError, Request, Result } from "@modelcontextprotocol/client";
import { gatewayLimits } from "../../limits.ts";
import type { Upstream } from "../../upstreams/schemas.ts";
import { UpstreamFailure } from "./failures.ts";

export type Ending =
  | { readonly kind: "result"; readonly result: Result }
  /** The upstream's own JSON-RPC error. */
  | { readonly kind: "error"; readonly error: ProtocolError }
  | { readonly kind: "failure"; readonly failure: UpstreamFailure };

export type Ask = { readonly kind: "ask"; readonly request: Request; readonly answer: (result: Result) => void };

export type Step = Ending | Ask | { readonly kind: "notice"; readonly notification: Notification };

/** One request to an upstream, as the steps that come of it, in order. Its clock stops while the client is asked. */
export class Exchange {
  readonly #upstream: Upstream;
  readonly #steps: Step[] = [];
  readonly #ended = new AbortController();
  #wake = (): void => {};
  #timer: NodeJS.Timeout | undefined;
  #openAsks = 0;
  readonly #startedAtMs = performance.now();

  constructor(upstream: Upstream) {
    this.#upstream = upstream;
    setMaxListeners(0, this.signal);
    this.restartClock();
  }

  /** Aborts once the exchange has its ending, for whatever reason. */
  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  get isAsking(): boolean {
    return this.#openAsks > 0;
  }

  restartClock(): void {
    clearTimeout(this.#timer);
    if (this.signal.aborted || this.isAsking) return;
    const { timeoutSeconds } = this.#upstream;
    // Or progress alone would keep a call open for ever.
    if (performance.now() - this.#startedAtMs > gatewayLimits.timeoutSecondsMax * 1000) {
      this.fail(`did not finish within ${gatewayLimits.timeoutSecondsMax} s`);
      return;
    }
    this.#timer = setTimeout(() => this.fail(`did not answer within ${timeoutSeconds} s`), timeoutSeconds * 1000);
  }

  /** A flood of notices is thinned. They are advisory, and each must be recorded before it is passed on. */
  notify(notification: Notification): void {
    if (this.#steps.length < gatewayLimits.queuedNoticesMax) this.#push({ kind: "notice", notification });
  }

  ask(request: Request): Promise<Result> {
    if (this.#openAsks >= gatewayLimits.roundsMax)
      this.fail(`asked the client more than ${gatewayLimits.roundsMax} things at once`);
    if (this.signal.aborted) return Promise.reject(new Error("The call has ended"));
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(new Error("The client gave no answer"));
      this.signal.addEventListener("abort", giveUp);
      this.#count(1);
      const answer = (result: Result): void => {
        this.signal.removeEventListener("abort", giveUp);
        this.#count(-1);
        resolve(result);
      };
      this.#push({ kind: "ask", request, answer });
    });
  }

  end(ending: Ending): void {
    this.#push(ending);
    clearTimeout(this.#timer);
    this.#ended.abort();
  }

  /** Unless it has ended, this also cancels the request upstream, and drops what was still to be passed on. */
  fail(what: string): void {
    if (this.signal.aborted) return;
    this.#steps.length = 0;
    this.end({ kind: "failure", failure: new UpstreamFailure(this.#upstream.route, what) });
  }

  /** For one reader, who must stop at the ending. */
  async next(): Promise<Step> {
    for (;;) {
      const step = this.#steps.shift();
      if (step) return step;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
  }

  #count(asks: number): void {
    this.#openAsks += asks;
    this.restartClock();
  }

  #push(step: Step): void {
    if (this.signal.aborted) return;
    this.#steps.push(step);
    this.#wake();
  }
}
