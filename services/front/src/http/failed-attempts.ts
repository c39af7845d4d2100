/** Slows down and logs attempts to guess a credential. */

import type { FastifyRequest } from "fastify";
import { LRUCache } from "lru-cache";
import type { Front } from "../front.ts";
import { limits } from "../limits.ts";
import type { EntryPoint } from "../metrics.ts";
import { createDelayer } from "./response-delays.ts";

const CREDENTIAL_HEADERS = ["x-api-key", "x-tenant-key", "x-admin-key", "authorization", "x-agent-token", "cookie"];
const LOG_INTERVAL_MS = 10_000;
const REMEMBERED_MAX = 1000;

/** This many recent guesses are answered at once. Each further one adds a step to the delay, up to the maximum. */
const UNDELAYED_GUESSES = 20;
const DELAY_STEP_MS = 25;
const DELAY_MS_MAX = 1000;
const RECENT_GUESSES_MAX = UNDELAYED_GUESSES + DELAY_MS_MAX / DELAY_STEP_MS;
const GUESS_FORGOTTEN_MS = 500;

/**
 * Counts, logs and delays the answers to requests whose credential was refused. Only those answers are delayed, and the
 * client's address plays no part, so a good key behind the same proxy is as fast as ever.
 */
export class FailedAttempts {
  readonly #front: Pick<Front, "logger" | "metrics" | "sealer">;
  /** Keyed digests of the credentials that failed lately. */
  readonly #seen = new LRUCache<string, true>({ max: REMEMBERED_MAX });
  readonly #delay = createDelayer(limits.delayedFailuresMax);
  #recentGuesses = 0;
  #lastGuessAtMs = 0;
  #isLogPaused = false;
  #unlogged: { readonly attempts: number; readonly latest: object } | null = null;

  constructor(front: Pick<Front, "logger" | "metrics" | "sealer">) {
    this.#front = front;
  }

  /**
   * Sends the response, now or later. `isGuess` is false if the server knew who was calling, as it does for a revoked
   * key.
   */
  respond(request: FastifyRequest, isGuess: boolean, send: () => void): void {
    const credentials = CREDENTIAL_HEADERS.map((name) => request.headers[name] ?? "");
    // A client with no credential has tried none. MCP clients begin that way, to learn how to sign in.
    const delayMs = credentials.some(Boolean) ? this.#record(request, isGuess, credentials.join("\n")) : 0;
    this.#delay(send, delayMs);
  }

  /** Counts and logs an attempt, and gives the delay of its response. */
  #record(request: FastifyRequest, isGuess: boolean, credentials: string): number {
    const entry = entryPointOf(request);
    this.#front.metrics.countFailedAttempt(entry);
    // The route's pattern is logged in place of the URL, in which a client may have put its key.
    const latest = { entry, route: request.routeOptions.url, address: request.socket.remoteAddress };
    this.#unlogged = { attempts: (this.#unlogged?.attempts ?? 0) + 1, latest };
    if (!this.#isLogPaused) this.#log();
    if (!isGuess) return 0;

    // A client that repeats one wrong key is badly configured, and learns nothing by it.
    const digest = this.#front.sealer.digest("comparison", credentials);
    if (this.#seen.get(digest)) return 0;
    this.#seen.set(digest, true);
    const nowMs = performance.now();
    const remembered = Math.max(0, this.#recentGuesses - (nowMs - this.#lastGuessAtMs) / GUESS_FORGOTTEN_MS);
    [this.#recentGuesses, this.#lastGuessAtMs] = [Math.min(remembered + 1, RECENT_GUESSES_MAX), nowMs];
    return Math.max(0, Math.ceil(this.#recentGuesses) - UNDELAYED_GUESSES) * DELAY_STEP_MS;
  }

  /** The first failure is logged at once. Later ones are summed up, in one line for each interval. */
  #log(): void {
    this.#isLogPaused = this.#unlogged !== null;
    if (!this.#unlogged) return;
    this.#front.logger.warn(this.#unlogged, "authentication failed");
    this.#unlogged = null;
    setTimeout(() => this.#log(), LOG_INTERVAL_MS).unref();
  }
}

function entryPointOf({ routeOptions: { config, url = "" } }: FastifyRequest): EntryPoint {
  if (config.access === "operator") return "operator";
  if (config.isGateway) return "gateway";
  if (url.startsWith("/v1/hooks/")) return "hooks";
  return url.startsWith("/v1/auth/") ? "sign_in" : "api";
}
