import { type Policy, validateStoredPolicy } from "@headgate/policy";
import { lifetimeMsOf, type Question, Replay, type Report } from "@headgate/replay";
import { limits } from "../limits.ts";
import type { Order, Start } from "../protocol.ts";
import { LateVerdicts } from "./late-verdicts.ts";
import type { Source } from "./source.ts";
import { placeAt, Walk } from "./walk.ts";

/** How many lifetimes before its window a replay begins at most, and how that lead grows when it proves too short. */
const LEAD_FACTOR = 4;

type Pass = { readonly start: Start; readonly walk: Walk; readonly leadMs: number };

/**
 * A replay over the log. A session lasts for as long as it is used, so no lead is sure to be enough: when a call in
 * the window belongs to one that may have begun earlier, the replay starts again from further back. It also starts
 * again if it has counted a verdict that nobody heard.
 */
export class Replaying {
  readonly #source: Source;
  readonly #question: Question;
  readonly #lateVerdicts: LateVerdicts;
  #replay: Replay;
  #pass: Pass | null = null;
  #latest = Promise.resolve();

  constructor(source: Source, order: Order) {
    this.#source = source;
    this.#lateVerdicts = new LateVerdicts(source);
    this.#question = { ...order, policy: policyOf(order.policy), baseline: policyOf(order.baseline) };
    this.#replay = new Replay(this.#question);
  }

  /** Calls take turns. */
  advance(until: number): Promise<void> {
    this.#latest = this.#latest.then(() => this.#reach(until));
    return this.#latest;
  }

  report(): Report {
    return this.#replay.report();
  }

  async #reach(until: number): Promise<void> {
    const lateVerdicts = this.#lateVerdicts;
    // Most histories have no late verdict, so only a shadow's short steps are read ahead without a reason.
    if (this.#pass) await lateVerdicts.readAhead(this.#pass.walk.place.from, until);
    this.#pass ??= await this.#begin(await this.#firstLeadMs(), until);
    for (;;) {
      const { walk, leadMs } = this.#pass;
      const isDone = !lateVerdicts.hasMissedOne && (await this.#walk(this.#pass, until));
      if (lateVerdicts.hasMissedOne) await lateVerdicts.readAhead(walk.place.from, until);
      else if (isDone) return;
      this.#pass = await this.#begin(lateVerdicts.hasMissedOne ? leadMs : LEAD_FACTOR * leadMs, until);
    }
  }

  async #firstLeadMs(): Promise<number> {
    const { policy, baseline, sinceMs } = this.#question;
    const afterMs = policy ? lifetimeMsOf(policy) : await this.#source.shelf.lifetimeMs(sinceMs ?? 0);
    const lifetimeMs = Math.max(afterMs, baseline ? lifetimeMsOf(baseline) : 0);
    return Math.min(LEAD_FACTOR * lifetimeMs, lifetimeMs + limits.leadMarginMsMax);
  }

  async #begin(leadMs: number, until: number): Promise<Pass> {
    const { shelf } = this.#source;
    const { sinceMs, untilMs, afterSequence } = this.#question;
    let start = await shelf.startAt((sinceMs ?? 0) - leadMs);
    // A decision set the shadow, so the log can only end before that time if the decision's clock was ahead.
    if (afterSequence > 0 && start.from >= until) start = await shelf.startAt(0);
    this.#replay = new Replay(this.#question);
    this.#lateVerdicts.restart();
    return { start, leadMs, walk: new Walk(this.#source, placeAt(start), untilMs, this.#lateVerdicts) };
  }

  async #walk({ start, walk }: Pass, until: number): Promise<boolean> {
    const { shelf } = this.#source;
    const { untilMs } = this.#question;
    const replay = this.#replay;
    const end = untilMs === null ? until : Math.min(until, (await shelf.startAt(untilMs)).from);
    const toRead = Math.max(0, end - start.from);
    const afterPage = (): void =>
      void shelf.noteProgress(Math.min(walk.place.from - start.from, toRead), toRead).catch(() => {});
    afterPage();
    return walk.advance(until, {
      take: (entry) => replay.take(entry),
      hasEnough: () => this.#lateVerdicts.hasMissedOne || (!start.isEarliest && replay.needsEarlierHistory),
      afterPage,
    });
  }
}

function policyOf(document: string | null): Policy | null {
  if (document === null) return null;
  const result = validateStoredPolicy(JSON.parse(document));
  if (!result.valid) throw new Error(`the policy is not valid: ${result.errors.join("; ")}`);
  return result.policy;
}
