/** Runs a job's or a shadow's replay over the log, on a worker thread. */

import { type Policy, validateStoredPolicy } from "@headgate/policy";
import { lifetimeMsOf, Replay, type ReplayOptions, type Report } from "@headgate/replay";
import { limits } from "../limits.ts";
import type { Start, WorkerRequest } from "../protocol.ts";
import type { HistorySource } from "./source.ts";
import { SupersededVerdicts } from "./superseded-verdicts.ts";
import { HistoryWalk, placeAt } from "./walk.ts";

/** How many lifetimes a replay first looks back at most, and the factor by which a lookback that is too short grows. */
const LOOKBACK_FACTOR = 4;

type Pass = { readonly start: Start; readonly walk: HistoryWalk; readonly lookbackMs: number };

/**
 * A replay over the log. A session lasts for as long as it is used, so no lookback is sure to be enough. When a call in
 * the window belongs to a session that may have begun earlier, the replay starts again from further back. It also
 * starts again if it has counted a verdict that turns out to be superseded.
 */
export class LogReplay {
  readonly #source: HistorySource;
  readonly #options: ReplayOptions;
  readonly #superseded: SupersededVerdicts;
  #replay: Replay;
  #pass: Pass | null = null;
  #latest = Promise.resolve();

  constructor(source: HistorySource, request: WorkerRequest) {
    this.#source = source;
    this.#superseded = new SupersededVerdicts(source);
    this.#options = { ...request, policy: parsePolicy(request.policy), baseline: parsePolicy(request.baseline) };
    this.#replay = new Replay(this.#options);
  }

  /** Takes the replay as far as this offset. Calls of this method run one after another. */
  advance(until: number): Promise<void> {
    this.#latest = this.#latest.then(() => this.#reach(until));
    return this.#latest;
  }

  report(): Report {
    return this.#replay.report();
  }

  async #reach(until: number): Promise<void> {
    const superseded = this.#superseded;
    // Most histories have no superseded verdict, so only a shadow's short steps are always read ahead.
    if (this.#pass) await superseded.readAhead(this.#pass.walk.place.from, until);
    this.#pass ??= await this.#begin(await this.#firstLookbackMs(), until);
    for (;;) {
      const { walk, lookbackMs } = this.#pass;
      const isDone = !superseded.hasMissedOne && (await this.#walk(this.#pass, until));
      if (superseded.hasMissedOne) await superseded.readAhead(walk.place.from, until);
      else if (isDone) return;
      this.#pass = await this.#begin(superseded.hasMissedOne ? lookbackMs : LOOKBACK_FACTOR * lookbackMs, until);
    }
  }

  async #firstLookbackMs(): Promise<number> {
    const { policy, baseline, sinceMs } = this.#options;
    const afterMs = policy ? lifetimeMsOf(policy) : await this.#source.history.lifetimeMs(sinceMs ?? 0);
    const lifetimeMs = Math.max(afterMs, baseline ? lifetimeMsOf(baseline) : 0);
    return Math.min(LOOKBACK_FACTOR * lifetimeMs, lifetimeMs + limits.lookbackMarginMsMax);
  }

  async #begin(lookbackMs: number, until: number): Promise<Pass> {
    const { history } = this.#source;
    const { sinceMs, untilMs, afterSequence } = this.#options;
    let start = await history.startAt((sinceMs ?? 0) - lookbackMs);
    // A decision set the shadow, so the log can only end before that time if the decision's clock was ahead.
    if (afterSequence > 0 && start.from >= until) start = await history.startAt(0);
    this.#replay = new Replay(this.#options);
    this.#superseded.restart();
    return { start, lookbackMs, walk: new HistoryWalk(this.#source, placeAt(start), untilMs, this.#superseded) };
  }

  async #walk({ start, walk }: Pass, until: number): Promise<boolean> {
    const { history } = this.#source;
    const { untilMs } = this.#options;
    const replay = this.#replay;
    const end = untilMs === null ? until : Math.min(until, (await history.startAt(untilMs)).from);
    const toRead = Math.max(0, end - start.from);
    const afterPage = (): void =>
      void history.noteProgress(Math.min(walk.place.from - start.from, toRead), toRead).catch(() => {});
    afterPage();
    return walk.advance(until, {
      take: (entry) => replay.apply(entry),
      hasEnough: () => this.#superseded.hasMissedOne || (!start.isEarliest && replay.needsEarlierHistory),
      afterPage,
    });
  }
}

function parsePolicy(document: string | null): Policy | null {
  if (document === null) return null;
  const result = validateStoredPolicy(JSON.parse(document));
  if (!result.valid) throw new Error(`the policy is not valid: ${result.errors.join("; ")}`);
  return result.policy;
}
